"""Observation of real processes. Nothing here diagnoses or prints."""
