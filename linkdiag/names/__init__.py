"""Demangling, the parts of a name, and when two names are nearly the same."""
