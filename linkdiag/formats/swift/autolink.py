"""The libraries that a Swift object file asks the linker for."""

from __future__ import annotations

import re

from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.source import text_of


def autolink_entries(file: ElfFile) -> list[str]:
    """Link names without their `-l`, in order, each once. ELF linkers ignore the section: only swiftc reads it."""
    flags = re.findall(rb"[^\0 ]+", file.section(".swift1_autolink_entries") or b"")
    return list(dict.fromkeys(text_of(flag[2:]) for flag in flags if flag.startswith(b"-l") and flag[2:]))
