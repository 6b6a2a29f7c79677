"""How much a file exports, and how much it keeps to itself."""

from __future__ import annotations

import os

from linkdiag.filesystem.view import FileSystem
from linkdiag.formats.archive import Archive
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.identify import Binary
from linkdiag.formats.source import DamagedError
from linkdiag.loader.loaded import Loaded
from linkdiag.loader.local_symbols import local_symbols, unexported
from linkdiag.loader.process import Process
from linkdiag.model.sections import FileSummary


def inventory(files: FileSystem, path: str, file: Binary) -> FileSummary:
    try:
        if isinstance(file, Archive):
            return FileSummary(path, "archive", exported=len(set(file.names)))
        if not isinstance(file, ElfFile):
            return FileSummary(path, "other")
        if file.kind not in ("library", "program", "object"):
            return FileSummary(path, file.kind)
        kept = local_symbols(files, file)
        offered = file.symbol_table if file.kind == "object" else file.dynamic.symbols if file.is_dynamic else None
        exported = len(offered.global_positions()) if offered else 0
        local = len(unexported(file, kept)) if kept else None
        return FileSummary(path, file.kind, exported=exported, local=local, stripped=kept is None)
    except DamagedError:
        return FileSummary(path, "other")


def releases_together(process: Process) -> list[tuple[Loaded, Loaded]]:
    """The pairs like libf.so.1 and libf.so.2 that are in one scope, the earlier one first."""
    earliest: dict[str, Loaded] = {}
    pairs = []
    for library in process.loaded:
        stem, numbered, _ = (library.file.dynamic.soname or "").partition(".so.")
        first = earliest.setdefault(stem, library) if numbered else library
        if first is not library and first in process.scope_of(library):
            pairs.append((first, library))
    return pairs


def is_remarkable(process: Process, path: str, file: Binary) -> bool:
    """False for a file in which no cause's `review` could find anything."""
    if not isinstance(file, ElfFile) or file.kind == "object" or file.section_damage or releases_together(process):
        return True
    files = process.files
    folders = (os.path.dirname(path), os.path.dirname(files.real(path)))
    beside = any(name.endswith(".a") for folder in folders for name in files.entries(folder))
    return file.kind == "library" and (beside or file.executable_stack is not None)
