"""ELF. pyelftools decodes the headers and records; the large tables are unpacked in bulk where it says they are."""
