"""Which libraries would be loaded, from where, and why from there?"""

from __future__ import annotations

import os

from linkdiag.causes.engine import diagnose
from linkdiag.causes.scene import Scene
from linkdiag.commands.inputs import Path, Paths, hints_for, machine_for, running
from linkdiag.inquiries.given import open_binary
from linkdiag.loader.graph import dependency_list
from linkdiag.loader.linkable import is_for_the_loader
from linkdiag.model.errors import InputError
from linkdiag.model.findings import distinct
from linkdiag.model.report import Report


def tree(
    path: Path,
    *,
    host: Path | None = None,
    preload: Paths | None = None,
    library_path: Paths | None = None,
    sysroot: Path | None = None,
    link_dirs: Paths = (),
    search: Paths = (),
) -> Report:
    """List what a library or program would load, in order, with the cause of anything that fails. Nothing is run."""
    with running():
        machine = machine_for(host, preload, library_path, sysroot)
        subject, file = open_binary(machine.files, os.fspath(path))
        if not is_for_the_loader(subject, file):
            raise InputError(os.fspath(path), "only a library or a program has dependencies; try `linkdiag check`")
        outcome = machine.judge(subject, file)
        hints = hints_for(machine.files, [subject], link_dirs, search)
        findings = diagnose(Scene(outcome.process, outcome.needs, hints, subject))
        return Report("tree", distinct(findings), libraries=dependency_list(subject, outcome))
