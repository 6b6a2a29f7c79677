"""Checks one file that the user named."""

from __future__ import annotations

from collections.abc import Sequence

from linkdiag.causes.engine import diagnose, review
from linkdiag.causes.scene import Scene
from linkdiag.evidence.inventory import hidden_groups, inventory
from linkdiag.evidence.rings import Hints
from linkdiag.formats.identify import Binary
from linkdiag.loader.confinement import is_external
from linkdiag.loader.context import Machine
from linkdiag.model.findings import Finding
from linkdiag.model.needs import LibraryNeed
from linkdiag.model.sections import FileSummary


def check_file(
    machine: Machine,
    path: str,
    file: Binary | None,
    hints: Hints,
    *,
    link: Sequence[str] = (),
    external: Sequence[str] = (),
    hidden: bool = False,
) -> tuple[FileSummary, list[Finding]]:
    """`file` is None for a Swift module."""
    if file is None:
        from linkdiag.commands.check_module import check_module  # most checks involve no Swift

        return check_module(machine, path, hints, link)
    outcome = machine.judge(path, file)
    needs = [need for need in outcome.needs if not (isinstance(need, LibraryNeed) and is_external(need.name, external))]
    scene = Scene(outcome.process, needs, hints, path)
    findings, summary = diagnose(scene), inventory(machine.files, path, file)
    if not outcome.refuses(path):
        findings += review(path, file, scene)
        summary = summary._replace(hidden=hidden_groups(scene.survey, file) if hidden else None)
    program = outcome.process.program
    host = program.path if program and program.path != path else None
    return summary._replace(host=host, assumed=len(outcome.assumed)), findings
