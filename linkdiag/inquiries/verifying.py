"""`--verify` for any command: what to do with the error that a trial runs into."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from linkdiag.evidence.rings import Hints
from linkdiag.inquiries.complaints import causes_in
from linkdiag.loader.context import Machine
from linkdiag.messages.transcript import read_text
from linkdiag.model.actions import Action, AddLink, Preload, SearchFirst
from linkdiag.model.findings import Finding
from linkdiag.model.recipes import Recipe
from linkdiag.model.report import Report
from linkdiag.verify.verifier import verified


def with_verified_fixes(
    report: Report, machine: Machine, hints: Hints, timeout: float, recipe: Recipe | None = None
) -> Report:
    recipes = [each for finding in report.findings if (each := finding._recipe)]
    subjects = list(dict.fromkeys((*hints.paths, *(path for each in recipes for path, _ in each.libraries[-1:]))))
    imports = tuple(dict.fromkeys(name for each in recipes if each.way in ("swift", "script") for name in each.modules))

    def behind(text: str, actions: Sequence[Action]) -> list[Finding]:
        after = _after(machine, actions)
        transcript = read_text(text)
        # The trial's own files are gone with its folder.
        complaints = tuple(each._replace(origin=None) for each in transcript.complaints[:1])
        paths = (*subjects, *(path for path in transcript.paths if "/linkdiag-" not in path))
        return causes_in(transcript._replace(complaints=complaints, paths=paths, imports=imports), after, hints)

    return replace(report, findings=verified(report.findings, behind, timeout, recipe))


def _after(machine: Machine, actions: Sequence[Action]) -> Machine:
    """The machine as it would be once the actions were carried out."""
    environment = machine.environment
    for action in actions:
        if isinstance(action, SearchFirst):
            environment = environment._replace(
                library_path=(os.path.dirname(action.library), *environment.library_path)
            )
        elif isinstance(action, Preload | AddLink):  # a loaded library answers to its SONAME, as the link would
            environment = environment._replace(preload=(action.library, *environment.preload))
    return Machine(machine.files, environment, machine.host)
