"""How much a file exports, and how much it keeps to itself."""

from __future__ import annotations

from linkdiag.evidence.absorbed import locals_by_archive
from linkdiag.evidence.rings import Ring
from linkdiag.evidence.survey import Survey
from linkdiag.filesystem.view import FileSystem
from linkdiag.formats.archive import Archive
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.identify import Binary
from linkdiag.formats.source import DamagedError
from linkdiag.loader.local_symbols import local_symbols, unexported
from linkdiag.model.findings import SymbolName
from linkdiag.model.sections import FileSummary, HiddenGroup
from linkdiag.names.demangle import demangle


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


def hidden_groups(survey: Survey, file: Binary) -> tuple[HiddenGroup, ...]:
    if not isinstance(file, ElfFile):
        return ()
    archives = (seen for ring in Ring for seen in survey.sightings(ring) if isinstance(seen.file, Archive))
    groups = locals_by_archive(survey.process.files, file, archives)
    return tuple(
        HiddenGroup(archive, tuple(SymbolName(*pair) for pair in demangle(names).items()))
        for archive, names in groups.items()
    )
