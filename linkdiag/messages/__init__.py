"""Finds linkage errors in pasted text, logs, saved notebooks and exceptions. It only reads text."""
