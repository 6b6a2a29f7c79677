"""The symbols that a file keeps local, by the archive that they came from."""

from __future__ import annotations

from linkdiag.evidence.absorbed import locals_by_archive
from linkdiag.evidence.rings import Ring
from linkdiag.evidence.survey import Survey
from linkdiag.formats.archive import Archive
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.identify import Binary
from linkdiag.model.findings import SymbolName
from linkdiag.model.sections import HiddenGroup
from linkdiag.names.demangle import demangle


def hidden_groups(survey: Survey, file: Binary) -> tuple[HiddenGroup, ...]:
    if not isinstance(file, ElfFile):
        return ()
    archives = (seen for ring in Ring for seen in survey.sightings(ring) if isinstance(seen.file, Archive))
    groups = locals_by_archive(survey.process.files, file, archives)
    return tuple(
        HiddenGroup(archive, tuple(SymbolName(*pair) for pair in demangle(names).items()))
        for archive, names in groups.items()
    )
