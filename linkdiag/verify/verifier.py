"""Reproduces each failure, tries its workarounds, and follows one defect to the next."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from linkdiag.live.reproduction import Result
from linkdiag.messages.transcript import read_output
from linkdiag.model.actions import Action, parts_of
from linkdiag.model.errors import Error
from linkdiag.model.findings import Evidence, Finding, distinct
from linkdiag.model.fixes import Fix, for_one_command, together
from linkdiag.model.progress import each_of
from linkdiag.model.recipes import Recipe
from linkdiag.model.wording import clipped
from linkdiag.names.query import Spelling
from linkdiag.verify.trial import Bench, missing_tool, workspace

# The findings behind an error text, once these actions have been carried out.
Diagnose = Callable[[str, Sequence[Action]], Sequence[Finding]]
_MOST_DEFECTS = 4


def verified(
    findings: Sequence[Finding], diagnose: Diagnose, timeout: float, recipe: Recipe | None = None
) -> tuple[Finding, ...]:
    """`recipe` is what the user really ran, where the command knows that."""
    with workspace() as folder:
        verifier = _Verifier(findings, diagnose, folder, timeout)
        done = [verifier.verify(each, recipe or each._recipe) for each in each_of("verifying", findings)]
        return distinct([*done, *verifier.uncovered])


class _Verifier:
    def __init__(self, findings: Sequence[Finding], diagnose: Diagnose, folder: str, timeout: float) -> None:
        self._known, self._diagnose, self._folder, self._timeout = list(findings), diagnose, folder, timeout
        self._benches: dict[Recipe, Bench] = {}
        self.uncovered: list[Finding] = []

    def verify(self, finding: Finding, recipe: Recipe | None) -> Finding:
        if finding.code == "not-linkage" or (
            finding.severity != "error" and not any(fix._action for fix in finding.fixes)
        ):
            return finding
        if recipe is None:
            return _unproven(finding, "this failure cannot be run here")
        try:
            bench = self._bench_that_fails(recipe)
            before = bench.with_actions([]).result
            if before.ok:
                return _unproven(finding, "the same steps work in a new process")
            if recipe.way in ("swift", "script") and not recipe.expressions and not read_output(before.said).complaints:
                return _unproven(finding, "Swift fails here for another reason; it may need flags that linkdiag lacks")
            fixes = [tried for fix in finding.fixes for tried in self._tried(fix, finding, bench)]
        except Error as error:  # no LLDB, for one
            return _unproven(finding, str(error))
        fixes.sort(key=lambda fix: (fix.kind == "repair", {True: 0, None: 1, False: 2}[fix.verified]))
        fact = Evidence("reproduced:", self._gist(before))
        return replace(finding, reproduced=True, evidence=(*finding.evidence, fact), fixes=tuple(fixes))

    def _bench_that_fails(self, recipe: Recipe) -> Bench:
        bench = self._benches.setdefault(recipe, Bench(recipe, self._folder, self._timeout))
        # Python has libm and more, which may supply what a bare C program would lack.
        if recipe.way == "python" and recipe.loader and not recipe.symbols and bench.with_actions([]).result.ok:
            return self._bench_that_fails(recipe._replace(way="loader", host=None))
        return bench

    def _tried(self, fix: Fix, finding: Finding, bench: Bench, earlier: Sequence[Finding] = ()) -> list[Fix]:
        """The fix with its verdict, and after it a longer one if it only led to another defect."""
        if fix._action is None:
            return [fix]
        if tool := missing_tool(fix._action):
            return [replace(fix, tried=f"not tried: it needs {tool}, which is not installed")]
        tried, result = self._in_each_form(fix, bench)
        if tried.verified:
            return [tried]
        failed = replace(tried, tried=f"it still fails: {self._gist(result)}")
        behind = self._defect_behind(result, (*earlier, finding), fix._action) if len(earlier) < _MOST_DEFECTS else None
        if behind is None:
            return [failed]
        failed = replace(failed, tried=f"alone it is not enough, as there is another defect: {behind.message}")
        for second in (each for each in behind.fixes if each._action):
            longer = self._tried(
                together(fix, second, swift=bench.recipe.way == "swift"), behind, bench, (*earlier, finding)
            )
            if cure := next((each for each in longer if each.verified), None):
                return [failed, cure]
        return [failed]

    def _in_each_form(self, fix: Fix, bench: Bench) -> tuple[Fix, Result]:
        """Only the forms that were seen to work are kept in a fix that is called verified."""
        actions = parts_of(fix._action) if fix._action else ()
        in_a_notebook = bench.recipe.way in ("python", "swift")
        # `swift repl` drops the environment, so a fix for it that has no shell text is its cell alone.
        cell_only = bench.recipe.way == "swift" and fix.cell and not fix.shell
        outcome = None if cell_only else bench.with_actions(actions)
        result, works = outcome.result if outcome else Result(False, ""), []
        if outcome and result.ok:
            works.append("in a new shell" if fix.shell else "as described")
            fix = for_one_command(fix) if outcome.disturbs_others and fix.shell else fix
        cell = fix.cell if in_a_notebook and (result.ok or cell_only) else None
        for restart in ((True,) if fix.restart else (False, True)) if cell else ():
            by_cell = bench.with_cell(cell or "", after_failing=not restart)
            result = result if outcome else by_cell
            if by_cell.ok:
                works.append("as a cell" + (" after a restart" if restart else ""))
                fix = replace(fix, restart=restart)
                break
        else:
            fix = replace(fix, cell=None, restart=True) if works and fix.cell else fix
        return replace(
            fix, verified=bool(works), tried=f"the failure is gone {' and '.join(works)}" if works else None
        ), result

    def _defect_behind(self, result: Result, cured: Sequence[Finding], action: Action) -> Finding | None:
        if not (complaints := read_output(result.said).complaints):
            return None
        name = os.path.basename(complaints[0].name)
        if any(_concerns(finding, name) for finding in cured):
            return None
        if known := next((each for each in self._known if _concerns(each, name)), None):
            return known
        fresh = [
            each
            for each in self._diagnose(result.said, parts_of(action))
            if each.confidence != "low" or each.code != "undefined"
        ]
        if not fresh:
            return None
        fact = Evidence("hidden behind", f"another defect, until that is worked around: {cured[-1].message}")
        finding = replace(fresh[0], reproduced=True, evidence=(fact, *fresh[0].evidence))
        self._known.append(finding)
        self.uncovered.append(finding)
        return finding

    def _gist(self, result: Result) -> str:
        complaints = read_output(result.said).complaints
        lines = [line.strip() for line in result.said.splitlines() if line.strip()]
        said = complaints[0].text if complaints else "; ".join(lines[-2:])
        return clipped(said.replace(self._folder, "TEMP"), 240)


def _concerns(finding: Finding, name: str) -> bool:
    """Whether a tool's complaint about a symbol, a library or a version is about this finding."""
    if any(name in symbol or Spelling(name).matching([symbol.name]) for symbol in finding.symbols):
        return True
    words = finding.message.replace(",", " ").split()
    # A message starts with the file that needs something, unless that file is itself the trouble.
    return (
        name in (words[1:] if words[1:2] == ["needs"] and finding.code == "library-not-found" else words)
        and not name.isalpha()
    )


def _unproven(finding: Finding, reason: str) -> Finding:
    fact = Evidence("not reproduced:", f"{reason}, so no fix was verified")
    return replace(finding, reproduced=False, evidence=(*finding.evidence, fact))
