"""The one view of files that the loader model and the search for evidence use."""
