"""What worked with OLD and fails with NEW?"""

from __future__ import annotations

import os
from contextlib import ExitStack

from linkdiag.commands.inputs import (
    Path,
    Paths,
    gate_for,
    hints_with_settings,
    machine_for,
    named_homes,
    running,
    strings,
)
from linkdiag.inquiries.package_paths import as_the_user_knows
from linkdiag.inquiries.regressions import Comparison, new_failures, newer_system
from linkdiag.inquiries.sides import open_side
from linkdiag.model.findings import distinct
from linkdiag.model.report import Report


def diff(
    old: Path,
    new: Path,
    *,
    host: Path | None = None,
    preload: Paths | None = None,
    library_path: Paths | None = None,
    sysroot: Path | None = None,
    link_dirs: Paths = (),
    search: Paths = (),
    external: Paths = (),
    config: Path | None = None,
    ignore: Paths = (),
    fail_on: str | None = None,
    baseline: Path | None = None,
    write_baseline: Path | None = None,
) -> Report:
    """Compare two libraries, folders or packages, and report what worked and no longer does. Nothing is run."""
    with running(), ExitStack() as stack:
        gate = gate_for(config, ignore, fail_on, baseline, write_baseline)
        machine = machine_for(host, preload, library_path, sysroot)
        hints = hints_with_settings(machine.files, (), gate.settings, link_dirs, search)
        allowed, homes = strings(external, gate.settings.external), named_homes(machine, library_path)
        before, after = (open_side(stack, machine, os.fspath(name), hints, allowed, homes) for name in (old, new))
        comparison = Comparison(before, after, hints)
        findings = [
            *new_failures(before, after),
            *comparison.lost_symbols(),
            *comparison.lost_names(),
            *comparison.lost_modules(),
            *newer_system(before, after),
        ]
        trees = [side.tree for side in (before, after) if side.tree]
        return gate.judge(as_the_user_knows(Report("diff", distinct(findings)), trees), [after.path, before.path])
