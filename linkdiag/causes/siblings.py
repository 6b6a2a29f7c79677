"""Python code may load a sibling library before the file that needs it, which the files cannot show."""

from __future__ import annotations

import os
from dataclasses import replace

from linkdiag.causes.scene import Scene
from linkdiag.filesystem.view import is_within
from linkdiag.formats.elf.file import ElfFile
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import advice


def for_a_python_package(finding: Finding, scene: Scene, *, is_wheel: bool) -> Finding:
    package = _package_of(scene, finding.file) if finding.code in ("underlinked", "library-not-found") else None
    if finding.file is None or not (package or is_wheel) or scene.subject_is_program:
        return finding
    home = os.path.dirname(package) if package else scene.survey.hints.search[0]
    offered = [fact.file for fact in finding.evidence if fact.label in ("exported by", "a copy is at") and fact.file]
    siblings = [path for path in offered if is_within(path, home) and _would_be_reused(scene, path, finding)]
    if not siblings:
        return finding
    # auditwheel puts the libraries of a package beside it, in PACKAGE.libs.
    module = os.path.basename(package).removesuffix(".libs") if package else "PACKAGE"
    return replace(
        finding,
        severity="warning",
        modes=finding.modes.but({"dlopen": "unknown"}),
        evidence=(
            *finding.evidence,
            Evidence("but", f"the package's Python code may load {os.path.basename(siblings[0])} first"),
        ),
        fixes=(advice(f"see whether it does: linkdiag import {module}"), *finding.fixes),
    )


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
