"""ELF files. pyelftools decodes the file's header and its section headers; the tables are unpacked in bulk."""
