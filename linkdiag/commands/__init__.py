"""One module for each question. These functions are the Python API."""
