"""Prepares a plan for LLDB, carries it out, and reports what came of it."""

from __future__ import annotations

from collections.abc import Sequence

from linkdiag.causes.splitting import compared
from linkdiag.evidence.rings import Hints
from linkdiag.evidence.survey import Survey
from linkdiag.inquiries.observed import Observed
from linkdiag.inquiries.ways import ways_of
from linkdiag.live.lldb.debugger import Plan, observe
from linkdiag.loader.context import Machine
from linkdiag.model.findings import distinct
from linkdiag.model.recipes import Recipe
from linkdiag.model.report import Report
from linkdiag.model.sections import Expression, Opened
from linkdiag.names.query import Spelling


def recipe_of(plan: Plan, debugger: str | None) -> Recipe:
    return Recipe(
        "swift" if plan.language == "swift" else "lldb",
        tuple(plan.environment.items()),
        plan.host,
        libraries=tuple((path, False) for path in plan.libraries),
        expressions=plan.expressions,
        symbols=plan.symbols,
        link_dirs=plan.link_dirs,
        include_dirs=plan.include_dirs,
        link=plan.link,
        debugger=debugger,
    )


def carry_out(
    plan: Plan, machine: Machine, hints: Hints, labels: Sequence[str], lldb: str | None, *, compare: bool
) -> Report:
    seen = observe(plan, lldb)
    observed = Observed(plan, seen, machine, hints, labels)
    symbols, findings = observed.symbols, observed.findings()
    ways = ways_of(plan, seen, machine, lldb) if compare else None
    loads = (*seen.loads, *(load for evaluation in seen.evaluations for load in observed.telling(evaluation.loads)))
    return Report(
        "probe",
        distinct(compared(findings, ways) if ways else findings),
        symbols=symbols,
        loads=tuple(Opened(*load) for load in dict.fromkeys(loads)),
        expressions=tuple(Expression(*evaluation[:4]) for evaluation in seen.evaluations),
        ways=ways,
    )


def host_for(machine: Machine, paths: Sequence[str]) -> str | None:
    """The one given, or Python for a library that calls into it."""
    if machine.host:
        return machine.host[0]
    programs = ((path, machine.judge(path, machine.files.open(path)).process.program) for path in paths)
    return next((program.path for path, program in programs if program and program.path != path), None)


def raw_names(spelled: Sequence[str], machine: Machine, hints: Hints) -> tuple[str, ...]:
    """LLDB is asked by mangled name. A spelling that no file has is asked for as it is, and fails."""
    spellings = [Spelling(text) for text in spelled if text.strip()]
    if all(spelling.is_raw for spelling in spellings):
        return tuple(dict.fromkeys(spelling.name for spelling in spellings))
    process = machine.with_all((path, machine.files.open(path)) for path in hints.paths)
    resolved = Survey(process, hints).resolve(spellings)
    return tuple(dict.fromkeys(name for spelling in spellings for name in resolved[spelling][:20] or [spelling.name]))
