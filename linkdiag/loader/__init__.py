"""What a process would see, worked out from the files alone."""
