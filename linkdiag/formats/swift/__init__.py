"""What a Swift module says about linking, in each of its forms."""
