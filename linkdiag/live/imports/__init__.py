"""Imports modules in a child process, and records what the loader was asked to open."""
