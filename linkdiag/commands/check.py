"""Will these load and bind, in every mode?"""

from __future__ import annotations

from linkdiag.causes.engine import diagnose, review
from linkdiag.causes.scene import Scene
from linkdiag.commands.inputs import Path, Paths, hints_for, machine_for, open_subject, running, strings
from linkdiag.evidence.inventory import hidden_groups, inventory
from linkdiag.evidence.rings import Hints
from linkdiag.formats.identify import Binary
from linkdiag.loader.context import Machine
from linkdiag.model.errors import UsageError
from linkdiag.model.findings import Finding, distinct
from linkdiag.model.report import Report
from linkdiag.model.sections import FileSummary


def check(
    *paths: Paths,
    host: Path | None = None,
    preload: Paths | None = None,
    library_path: Paths | None = None,
    sysroot: Path | None = None,
    link_dirs: Paths = (),
    include_dirs: Paths = (),
    link: Paths = (),
    search: Paths = (),
    hidden: bool = False,
) -> Report:
    """Say whether libraries, programs, archives, objects and Swift modules load and bind, and if not, why.

    The keywords are the options of `linkdiag check`; `link_dirs`, `include_dirs` and `link` are -L, -I and -l.
    """
    with running():
        machine = machine_for(host, preload, library_path, sysroot)
        subjects = dict(open_subject(machine.files, name) for name in strings(*paths))
        if not subjects:
            raise UsageError("nothing to check: give the path of a library")
        hints = hints_for(machine.files, subjects, link_dirs, search, include_dirs)
        results = [
            _check_file(machine, path, file, hints, hidden=hidden)
            if file
            else _check_module(machine, path, hints, link)
            for path, file in subjects.items()
        ]
        findings = distinct(finding for _, found in results for finding in found)
        return Report(
            "check",
            findings,
            files=tuple(summary._replace(ok=Report("check", tuple(found)).ok) for summary, found in results),
        )


def _check_module(machine: Machine, path: str, hints: Hints, link: Paths) -> tuple[FileSummary, list[Finding]]:
    from linkdiag.commands.check_module import check_module  # most checks involve no Swift

    return check_module(machine, path, hints, strings(link))


def _check_file(
    machine: Machine, path: str, file: Binary, hints: Hints, *, hidden: bool
) -> tuple[FileSummary, list[Finding]]:
    outcome = machine.judge(path, file)
    scene = Scene(outcome.process, outcome.needs, hints, path)
    findings = diagnose(scene)
    summary = inventory(machine.files, path, file)
    if not outcome.refuses(path):
        findings += review(path, file, scene)
        summary = summary._replace(hidden=hidden_groups(scene.survey, file) if hidden else None)
    program = outcome.process.program
    return summary._replace(
        host=program.path if program and program.path != path else None,
        assumed=len(outcome.assumed),
    ), findings
