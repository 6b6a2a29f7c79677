"""What one file says. Readers are lazy, and never load or run what they read."""
