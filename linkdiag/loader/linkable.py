"""Files that only a linker reads: archives and objects. The loader has no say in whether they are sound."""

from __future__ import annotations

import re

from linkdiag.formats.archive import Archive
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.identify import Binary
from linkdiag.formats.source import DamagedError
from linkdiag.model.needs import LibraryNeed, Need, Place, Refusal


def is_for_the_loader(path: str, file: Binary) -> bool:
    """An archive under a shared library's name will be given to the loader all the same."""
    try:
        passive = isinstance(file, Archive) or (isinstance(file, ElfFile) and file.kind not in ("library", "program"))
        is_debug_file = isinstance(file, ElfFile) and file.kind == "debug file"
    except DamagedError:
        return True
    if is_debug_file and re.search(r"/\.?debug/|\.(debug|dbg|sym)$", path):
        return False
    return not passive or re.search(r"\.so(\.\d[^/]*)?$", path) is not None


def link_needs(path: str, file: Binary, *, thorough: bool = True) -> list[Need]:
    try:
        if isinstance(file, Archive):
            file.validate(members_too=thorough)
        elif isinstance(file, ElfFile) and file.kind == "object" and file.symbol_table:
            file.symbol_table.at(file.symbol_table.global_positions())
    except DamagedError as error:
        return [LibraryNeed(path, None, refusals=(Refusal(Place(path, "given"), "damaged", str(error)),))]
    return []
