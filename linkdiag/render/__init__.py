"""A Report as text or as a machine format. Nothing else prints."""
