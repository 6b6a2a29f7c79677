"""Tries each workaround against the real failure, in child processes and a temporary folder."""
