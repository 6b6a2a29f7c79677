"""Gathers what `check` finds in files, in trees, and against what is required of them."""

from __future__ import annotations

from collections.abc import Sequence

from linkdiag.evidence.inventory import inventory
from linkdiag.evidence.rings import Hints
from linkdiag.formats.identify import Binary
from linkdiag.inquiries.one_file import check_file
from linkdiag.inquiries.trees import Tree
from linkdiag.loader.context import Machine
from linkdiag.model.findings import Finding, distinct
from linkdiag.model.report import Report
from linkdiag.model.sections import FileSummary, TreeSummary


class Inspection:
    def __init__(
        self, machine: Machine, hints: Hints, link: Sequence[str], external: Sequence[str], *, hidden: bool
    ) -> None:
        self._machine, self._hints, self._link, self._external, self._hidden = machine, hints, link, external, hidden
        self._findings: list[Finding] = []
        self._summaries: list[FileSummary] = []
        self._binaries: dict[str, Binary] = {}

    def check_file(self, path: str, file: Binary | None) -> None:
        options = {"link": self._link, "external": self._external}
        summary, findings = check_file(self._machine, path, file, self._hints, **options, hidden=self._hidden)
        if file is not None:
            self._binaries[path] = file
        self._findings += findings
        self._summaries.append(summary._replace(ok=all(finding.severity != "error" for finding in findings)))

    def check_tree(self, tree: Tree, homes: Sequence[str]) -> None:
        from linkdiag.inquiries.whole_tree import TreeCheck

        checker = TreeCheck(tree, self._hints, self._link, self._external, homes)
        findings = checker.findings()
        self._findings += findings
        self._summaries += [self._with_hidden(each, tree) for each in checker.summaries(findings)]
        self._binaries.update(tree.contents.loadable)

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
        from linkdiag.inquiries.requirements import required_modules, required_symbols

        hints = self._hints._replace(search=(*(tree.root for tree in trees), *self._hints.search))
        machine = trees[0].machine if trees else self._machine
        self._findings += required_symbols(symbols, machine, self._binaries, hints)
        self._findings += required_modules(modules, machine, trees, hints, self._link)

    def report(self, trees: Sequence[Tree]) -> Report:
        covered = tuple(TreeSummary(tree.path, tree.contents.counts(), len(tree.contents.skipped)) for tree in trees)
        return Report("check", distinct(self._findings), trees=covered or None, files=tuple(self._summaries))
