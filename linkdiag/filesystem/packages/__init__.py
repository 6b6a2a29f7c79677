"""Tarballs, zip files, wheels, conda packages and debs, unpacked where they can do no harm."""
