"""In a tree, an error is only a warning where something that the files cannot show may well meet the need."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from linkdiag.causes.phrases import A_COPY, EXPORTED_BY, short
from linkdiag.causes.scene import Scene
from linkdiag.filesystem.view import is_within
from linkdiag.formats.elf.file import ElfFile
from linkdiag.loader.confinement import Confinement
from linkdiag.loader.plugin_hosts import known_host
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import Fix, advice
from linkdiag.model.quoting import quote
from linkdiag.model.wording import listing
from linkdiag.names.query import Spelling

_OF_SYMBOLS = ("undefined", "underlinked", "abi-mismatch", "never-emitted", "not-exported", "static-only")
_OF_AN_OLDER_COPY = ("version-missing", "undefined", "abi-mismatch")


def with_allowance(finding: Finding, scene: Scene, confinement: Confinement, *, is_wheel: bool) -> Finding:
    if finding.file is None or finding.severity != "error":
        return finding
    allowed = (
        _for_python_code(finding, scene, is_wheel=is_wheel)
        or _for_a_plugin(finding, scene)
        or _for_a_dependency(finding, scene, confinement)
    )
    return allowed or finding


def _doubted(finding: Finding, reason: str, *fixes: Fix) -> Finding:
    return replace(
        finding,
        severity="warning",
        modes=finding.modes.but({"dlopen": "unknown"}),
        evidence=(*finding.evidence, Evidence("but", reason)),
        fixes=(*fixes, *finding.fixes),
    )


def _offered(finding: Finding) -> list[str]:
    return [fact.file for fact in finding.evidence if fact.label in (EXPORTED_BY, A_COPY) and fact.file]


def _for_python_code(finding: Finding, scene: Scene, *, is_wheel: bool) -> Finding | None:
    """It may load a sibling library before the file that needs it."""
    package = _package_of(scene, finding.file) if finding.code in ("underlinked", "library-not-found") else None
    if not (package or is_wheel) or scene.subject_is_program:
        return None
    home = os.path.dirname(package) if package else scene.survey.hints.search[0]
    siblings = [path for path in _offered(finding) if is_within(path, home) and _would_be_reused(scene, path, finding)]
    if not siblings:
        return None
    # auditwheel puts the libraries of a package beside it, in PACKAGE.libs.
    module = os.path.basename(package).removesuffix(".libs") if package else "PACKAGE"
    reason = f"the package's Python code may load {short(siblings[0])} first"
    return _doubted(finding, reason, advice(f"see whether it does: linkdiag import {quote(module)}"))


def _for_a_plugin(finding: Finding, scene: Scene) -> Finding | None:
    """Its host may be in another package, or load another plugin first."""
    path, program = finding.file or "", scene.process.program
    if finding.code not in _OF_SYMBOLS or scene.subject_is_program or scene.in_python:
        return None
    if program is None:
        host = known_host(scene.files.find(path))
        # What a library is seen to export is no business of the host's, unless it is named like the host's own.
        if host and (finding.code == "undefined" or any(host.may_export(each.name) for each in finding.symbols)):
            return _doubted(finding, f"it is a plugin for {host.name}, which is not here, and may supply that")
        return None
    beside = [each for each in _offered(finding) if is_within(each, os.path.dirname(path))]
    if finding.code == "underlinked" and any(not short(each).startswith("lib") for each in beside):
        return _doubted(finding, f"{short(program.path)} may load that other plugin first")
    return None


def _for_a_dependency(finding: Finding, scene: Scene, confinement: Confinement) -> Finding | None:
    """What the package will be installed with need not be what this machine has."""
    if finding.code == "library-not-found" and not _offered(finding):
        absent = confinement.unaccounted(scene.runtime)
        return _doubted(finding, f"it may come with {listing(absent)}, which the package declares") if absent else None
    user = scene.process.at(finding.file) if finding.code in _OF_AN_OLDER_COPY else None
    copies = [each for each in user.providers() if confinement.may_be_newer(each)] if user else []
    if finding.code == "undefined":
        families = dict.fromkeys(_family(symbol.name) for symbol in finding.symbols)
        homes = [[each for each in copies if _has_some_of(each.file, family)] for family in families]
        copies = list(dict.fromkeys(each for found in homes for each in found)) if all(homes) else []
    else:
        named = {fact.file for fact in finding.evidence}
        copies = [each for each in copies if each.path in named]
    if not copies:
        return None
    return _doubted(finding, f"this machine's {listing(each.name for each in copies)} may be older than the user's")


def _family(name: str) -> str:
    """How the names of one library start: `PQ`, `libssh2_`, or a namespace."""
    parts = Spelling(name).parts
    if parts.language == "c++":
        return f"N{len(parts.path[0])}{parts.path[0]}"
    return name[: name.index("_", 1) + 1] if "_" in name[1:] else name[:2]


def _has_some_of(library: ElfFile, family: str) -> bool:
    return any(each.name.removeprefix("_Z").startswith(family) for each in library.dynamic.symbols.containing([family]))


def _package_of(scene: Scene, path: str | None) -> str | None:
    """The top folder of the Python package that a file lies in."""
    top, folder = None, os.path.dirname(path or "/")
    while folder != "/" and not folder.endswith("-packages"):
        if "__init__.py" in scene.files.entries(folder) or os.path.dirname(folder).endswith("-packages"):
            top = folder
        folder = os.path.dirname(folder)
    return top


def _would_be_reused(scene: Scene, path: str, finding: Finding) -> bool:
    """A library that was loaded by its path answers to a name only if that is its SONAME."""
    file = scene.files.find(path)
    wanted = {getattr(need, "name", None) for need in scene.needs}
    return finding.code == "underlinked" or (isinstance(file, ElfFile) and file.dynamic.soname in wanted)


def despite_its_company(findings: Iterable[Finding], *, is_plugin: bool) -> Iterator[Finding]:
    """A library that works only in a program which links the rest fails in every notebook."""
    for finding in findings:
        if finding.code in ("static-only", "underlinked") and finding.confidence == "high":
            yield finding if finding.code == "static-only" and not is_plugin else replace(finding, severity="warning")
