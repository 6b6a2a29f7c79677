"""Other copies of a library: under the name that is wanted, or under a related one."""

from __future__ import annotations

import os
from typing import Literal, NamedTuple

from linkdiag.evidence.rings import Ring
from linkdiag.evidence.survey import Survey
from linkdiag.formats.archive import Archive
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.identify import Binary
from linkdiag.formats.linker_script import LinkerScript
from linkdiag.loader.admission import objection

Relation = Literal["same name", "same soname", "other version", "archive", "unusable"]


class Copy(NamedTuple):
    path: str
    file: Binary | None
    ring: Ring
    relation: Relation
    detail: str = ""

    @property
    def serves(self) -> bool:
        return self.relation in ("same name", "same soname")


def copies(survey: Survey, name: str) -> list[Copy]:
    """Those that could serve come first, nearest first."""
    name = os.path.basename(name)
    best: dict[object, Copy] = {}
    for ring in Ring:
        for path in survey.namesakes(name, ring):
            copy = _classify(survey, name, path, ring)
            key = copy and (copy.file if isinstance(copy.file, ElfFile | Archive) else path)
            if copy and (key not in best or (copy.relation == "same name" and best[key].relation != "same name")):
                best[key] = copy
    return sorted(best.values(), key=lambda copy: (not copy.serves, copy.ring, copy.relation != "same name"))


def _classify(survey: Survey, name: str, path: str, ring: Ring) -> Copy | None:
    file, runtime = survey.process.files.find(path), survey.process.runtime
    if isinstance(file, ElfFile | Archive) and file in survey.hints.excluded:
        return None
    exact = os.path.basename(path) == name
    if file is None:
        target = os.readlink(path) if os.path.islink(path) else None
        return Copy(path, None, ring, "unusable", f"a broken link to {target}" if target else "not readable")
    if isinstance(file, Archive):
        return Copy(path, file, ring, "archive", "a static archive, of no use to the loader")
    if isinstance(file, LinkerScript) and not exact:
        return None
    refused = objection(file, runtime)
    if refused or not isinstance(file, ElfFile):
        return Copy(path, file, ring, "unusable", refused.detail if refused else "")
    if file.libc not in (None, runtime.libc):
        return Copy(path, file, ring, "unusable", f"built for {file.libc}")
    soname = file.dynamic.soname
    if exact or soname == name:
        return Copy(path, file, ring, "same name" if exact else "same soname")
    known_as = f" ({soname})" if soname not in (None, os.path.basename(path)) else ""
    return Copy(path, file, ring, "other version", f"another version{known_as}")
