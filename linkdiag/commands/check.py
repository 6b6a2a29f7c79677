"""Will these load and bind, in every mode?"""

from __future__ import annotations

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
    verified,
)
from linkdiag.formats.identify import Binary
from linkdiag.inquiries.given import open_subject
from linkdiag.inquiries.inspection import Inspection
from linkdiag.inquiries.trees import Tree, is_tree, open_tree
from linkdiag.loader.context import Machine
from linkdiag.model.errors import UsageError
from linkdiag.model.report import Report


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
    require: Paths = (),
    require_module: Paths = (),
    external: Paths = (),
    verify: bool = False,
    timeout: float = 60,
    config: Path | None = None,
    ignore: Paths = (),
    fail_on: str | None = None,
    baseline: Path | None = None,
    write_baseline: Path | None = None,
) -> Report:
    """Say whether binaries, Swift modules, folders and packages load and bind, and if not, why.

    Nothing is run unless `verify` asks for the fixes to be tried.
    The keywords are the options of `linkdiag check`; `link_dirs`, `include_dirs` and `link` are -L, -I and -l.
    """
    with running(), ExitStack() as stack:
        gate = gate_for(config, ignore, fail_on, baseline, write_baseline)
        settings, machine = gate.settings, machine_for(host, preload, library_path, sysroot)
        files, trees = _open_all(stack, machine, strings(*paths))
        hints = hints_with_settings(machine.files, files, settings, link_dirs, search, include_dirs)

        inspection = Inspection(machine, hints, strings(link), strings(external, settings.external), hidden=hidden)
        for path, file in files.items():
            inspection.check_file(path, file)
        homes = [*(tree.root for tree in trees), *named_homes(machine, library_path)]
        for tree in trees:
            inspection.check_tree(tree, homes)
        inspection.check_requirements(
            strings(require, settings.require), strings(require_module, settings.require_module), trees
        )

        report = inspection.report(trees)
        if verify:
            report = verified(report, machine, hints, timeout)
        if trees:
            from linkdiag.inquiries.package_paths import as_the_user_knows  # one file is checked without it

            report = as_the_user_knows(report, trees)
        return gate.judge(report, [*files, *(tree.path for tree in trees)])


def _open_all(stack: ExitStack, machine: Machine, names: list[str]) -> tuple[dict[str, Binary | None], list[Tree]]:
    """The files come first, so that a slip in a path is reported before a package is unpacked."""
    if not names:
        raise UsageError("nothing to check: give the path of a library, a folder or a package")
    trees = [name for name in dict.fromkeys(names) if is_tree(machine, name)]
    files = dict(open_subject(machine.files, name) for name in names if name not in trees)
    return files, [open_tree(stack, machine, name) for name in trees]
