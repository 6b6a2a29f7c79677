"""Checks one file that the user named."""

from __future__ import annotations

from collections.abc import Sequence

from linkdiag.evidence.inventory import inventory, is_remarkable
from linkdiag.evidence.rings import Hints
from linkdiag.formats.identify import Binary
from linkdiag.loader.confinement import is_external
from linkdiag.loader.context import Machine, Outcome
from linkdiag.model.findings import Finding
from linkdiag.model.needs import LibraryNeed, Need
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
        from linkdiag.inquiries.module import check_module  # most checks involve no Swift

        return check_module(machine, path, hints, link)
    outcome = machine.judge(path, file)
    needs = [need for need in outcome.needs if not (isinstance(need, LibraryNeed) and is_external(need.name, external))]
    program = outcome.process.program
    host = program.path if program and program.path != path else None
    summary = inventory(machine.files, path, file)._replace(host=host, assumed=len(outcome.assumed))
    if needs or hidden or is_remarkable(outcome.process, path, file):
        return _explained(summary, file, outcome, needs, hints, hidden=hidden)
    return summary, []


def _explained(
    summary: FileSummary, file: Binary, outcome: Outcome, needs: Sequence[Need], hints: Hints, *, hidden: bool
) -> tuple[FileSummary, list[Finding]]:
    # To import the causes takes a good part of the time that a healthy file needs in all.
    from linkdiag.causes.engine import diagnose, review
    from linkdiag.causes.scene import Scene
    from linkdiag.evidence.hidden import hidden_groups

    scene = Scene(outcome.process, needs, hints, summary.path)
    if outcome.refuses(summary.path):
        return summary, diagnose(scene)
    groups = hidden_groups(scene.survey, file) if hidden else None
    return summary._replace(hidden=groups), [*diagnose(scene), *review(summary.path, file, scene)]
