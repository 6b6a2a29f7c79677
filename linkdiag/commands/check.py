"""Will these load and bind, in every mode?"""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack

from linkdiag.commands.check_file import check_file
from linkdiag.commands.inputs import Path, Paths, gate_for, hints_for, machine_for, open_subject, running, strings
from linkdiag.commands.trees import Tree, as_the_user_knows, is_tree, open_tree
from linkdiag.evidence.inventory import inventory
from linkdiag.evidence.rings import Hints
from linkdiag.formats.identify import Binary
from linkdiag.loader.context import Machine
from linkdiag.model.errors import UsageError
from linkdiag.model.findings import Finding, distinct
from linkdiag.model.report import Report
from linkdiag.model.sections import FileSummary, TreeSummary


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
        settings, names = gate.settings, strings(*paths)
        if not names:
            raise UsageError("nothing to check: give the path of a library, a folder or a package")
        machine = machine_for(host, preload, library_path, sysroot)
        subjects = dict(open_subject(machine.files, name) for name in names if not is_tree(machine, name))
        folders = ([*strings(link_dirs), *settings.link_dirs], [*strings(search), *settings.search])
        hints = hints_for(machine.files, subjects, *folders, [*strings(include_dirs), *settings.include_dirs])
        trees = [open_tree(stack, machine, name) for name in dict.fromkeys(names) if is_tree(machine, name)]

        run = _Run(machine, hints, strings(link), [*strings(external), *settings.external], hidden=hidden)
        for path, file in subjects.items():
            run.check_file(path, file)
        for tree in trees:
            run.check_tree(tree, [*(each.root for each in trees), *map(machine.files.given, strings(library_path))])
        run.check_requirements(
            [*strings(require), *settings.require], [*strings(require_module), *settings.require_module], trees
        )
        report = run.report(trees)
        if verify:
            from linkdiag.commands.verifying import with_verified_fixes

            report = with_verified_fixes(report, machine, hints, timeout)
        return gate.judge(as_the_user_knows(report, trees), [*subjects, *(tree.path for tree in trees)])


class _Run:
    def __init__(
        self, machine: Machine, hints: Hints, link: Sequence[str], external: Sequence[str], *, hidden: bool
    ) -> None:
        self._machine, self._hints, self._link, self._external, self._hidden = machine, hints, link, external, hidden
        self._findings: list[Finding] = []
        self._summaries: list[FileSummary] = []
        self._binaries: dict[str, Binary] = {}
        self._modules: list[str] = []

    def check_file(self, path: str, file: Binary | None) -> None:
        options = {"link": self._link, "external": self._external}
        summary, findings = check_file(self._machine, path, file, self._hints, **options, hidden=self._hidden)
        if file is None:
            self._modules.append(path)
        else:
            self._binaries[path] = file
        self._findings += findings
        self._summaries.append(summary._replace(ok=all(finding.severity != "error" for finding in findings)))

    def check_tree(self, tree: Tree, homes: Sequence[str]) -> None:
        from linkdiag.commands.check_tree import TreeCheck

        checker = TreeCheck(tree, self._hints, self._link, self._external, homes)
        findings = checker.findings()
        self._findings += findings
        self._summaries += [self._with_hidden(each, tree) for each in checker.summaries(findings)]
        self._binaries.update(tree.contents.loadable)
        self._modules += tree.contents.modules

    def _with_hidden(self, summary: FileSummary, tree: Tree) -> FileSummary:
        file = tree.contents.loadable.get(summary.path)
        if not self._hidden or file is None or not summary.ok:
            return summary
        from linkdiag.evidence.hidden import hidden_groups
        from linkdiag.evidence.survey import Survey

        survey = Survey(tree.machine.start(), self._hints._replace(search=(tree.root,)))
        return inventory(self._machine.files, summary.path, file)._replace(hidden=hidden_groups(survey, file))

    def check_requirements(self, symbols: Sequence[str], modules: Sequence[str], trees: Sequence[Tree]) -> None:
        if not symbols and not modules:
            return
        from linkdiag.commands.requirements import absent_modules, required_symbols

        hints = self._hints._replace(search=(*(tree.root for tree in trees), *self._hints.search))
        self._findings += required_symbols(symbols, trees[0].machine if trees else self._machine, self._binaries, hints)
        for name in modules:  # as the compiler would find it, beside a library that was named
            for folder in dict.fromkeys((*hints.include_dirs, *map(os.path.dirname, hints.paths))):
                path = f"{folder}/{name}.swiftmodule"
                if path not in self._modules and self._machine.files.exists(path):
                    self.check_file(path, None)
        self._findings += absent_modules(modules, self._modules, [*hints.paths, *(tree.root for tree in trees)])

    def report(self, trees: Sequence[Tree]) -> Report:
        covered = tuple(TreeSummary(tree.path, tree.contents.counts(), len(tree.contents.skipped)) for tree in trees)
        return Report("check", distinct(self._findings), trees=covered or None, files=tuple(self._summaries))
