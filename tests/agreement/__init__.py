"""Compares the loader model with the real loaders, on generated worlds and on installed files."""
