"""Why does this Python import fail?"""

from __future__ import annotations

import os

from linkdiag.commands.inputs import Path, Paths, hints_for, machine_for, running, seconds, strings, verified
from linkdiag.live.imports.watch import watch
from linkdiag.model.errors import UsageError
from linkdiag.model.findings import distinct
from linkdiag.model.recipes import Recipe
from linkdiag.model.report import Report
from linkdiag.model.sections import Imported, Opened


def diagnose_import(
    *modules: Paths,
    python: Path | None = None,
    link_dirs: Paths = (),
    search: Paths = (),
    verify: bool = False,
    timeout: float = 60,
) -> Report:
    """Import modules in order in a child process, and name the cause if one fails. This runs the modules' code.

    `python` is another interpreter, which need not have linkdiag.
    """
    with running():
        names = _module_names(strings(*modules))
        machine = machine_for(None, None, None, None)
        hints = hints_for(machine.files, (), link_dirs, search)
        recording = watch(names, os.fspath(python) if python else None, seconds(timeout))
        findings = []
        if recording.failure or recording.death:
            from linkdiag.inquiries.replay import Replay  # an import that works needs no diagnosis

            findings = Replay(recording, machine, hints).findings()
        report = Report(
            "import",
            distinct(findings),
            loads=tuple(Opened(each.name, each.error, _flags(each.flags), each.during) for each in recording.openings),
            imports=tuple(Imported(name, name in recording.imported) for name in names[: len(recording.imported) + 1]),
        )
        if verify and findings:
            recipe = Recipe(
                "python", tuple(machine.environment.variables().items()), recording.python, modules=tuple(names)
            )
            report = verified(report, machine.as_seen(recording.python, ()), hints, timeout, recipe)
        return report


def _module_names(names: list[str]) -> list[str]:
    if not names:
        raise UsageError("give the name of a module to import")
    for name in names:
        if "/" in name or name.endswith((".py", ".so")) or not all(name.split(".")):
            raise UsageError(f"{name!r} is not the name of a module; for a file, use `linkdiag check`")
    return names


def _flags(flags: int) -> str:
    return (
        f"RTLD_{'LAZY' if flags & 3 == os.RTLD_LAZY else 'NOW'}|RTLD_{'GLOBAL' if flags & os.RTLD_GLOBAL else 'LOCAL'}"
    )
