"""What does a real LLDB say, and why?"""

from __future__ import annotations

import os
from collections.abc import Sequence

from linkdiag.causes.scene import Scene
from linkdiag.commands.explain import content_of
from linkdiag.commands.inputs import Path, Paths, hints_for, machine_for, running, seconds, strings, verified
from linkdiag.evidence.rings import Hints
from linkdiag.inquiries.given import open_binary
from linkdiag.inquiries.observed import Observed
from linkdiag.inquiries.ways import compared, ways_of
from linkdiag.live.lldb.debugger import Plan, observe
from linkdiag.loader.context import Machine
from linkdiag.loader.linkable import is_for_the_loader
from linkdiag.messages import ipynb
from linkdiag.messages.decoding import decode
from linkdiag.model.errors import InputError, UsageError
from linkdiag.model.findings import distinct
from linkdiag.model.recipes import Recipe
from linkdiag.model.report import Report
from linkdiag.model.sections import Expression, Opened
from linkdiag.names.query import Spelling


def probe(
    *libraries: Paths,
    expressions: Paths = (),
    symbols: Paths = (),
    language: str | None = None,
    notebook: Path | None = None,
    compare: bool = False,
    host: Path | None = None,
    preload: Paths | None = None,
    library_path: Paths | None = None,
    link_dirs: Paths = (),
    include_dirs: Paths = (),
    link: Paths = (),
    search: Paths = (),
    lldb: Path | None = None,
    verify: bool = False,
    timeout: float = 60,
) -> Report:
    """Load libraries under a real LLDB, evaluate expressions, look symbols up, and name the cause of what fails.

    This runs the libraries' code, in a child process. With `language="swift"` the expressions are cells of the REPL.
    """
    with running():
        machine = machine_for(host, preload, library_path, None)
        paths = [open_binary(machine.files, name)[0] for name in strings(*libraries)]
        hints = hints_for(machine.files, paths, link_dirs, search, include_dirs)
        cells = {**_cells_of(notebook), **{f"expression {n}": text for n, text in enumerate(strings(expressions), 1)}}
        plan = Plan(
            "swift" if _is_swift(language, notebook, compare=compare, has_host=host is not None) else "c",
            _host_for(machine, paths),
            tuple(path for path in paths if is_for_the_loader(path, machine.files.open(path))),
            tuple(cells.values()),
            _raw_names(strings(symbols), machine, hints),
            hints.link_dirs,
            hints.include_dirs,
            tuple(strings(link)),
            machine.environment.variables(),
            seconds(timeout),
        )
        if not (plan.libraries or plan.expressions or plan.symbols) or (compare and not cells):
            raise UsageError("nothing to probe: give a library, an expression (-e), a --symbol or a --notebook")
        debugger = os.fspath(lldb) if lldb else None
        report = _run(plan, machine, hints, list(cells), debugger, compare=compare)
        return verified(report, machine, hints, timeout, _recipe(plan, debugger)) if verify else report


def _recipe(plan: Plan, debugger: str | None) -> Recipe:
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


def _run(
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


def _is_swift(language: str | None, notebook: Path | None, *, compare: bool, has_host: bool) -> bool:
    if language not in (None, "c", "swift"):
        raise UsageError(f"the language must be c or swift, and is {language!r}")
    if language == "c" and (notebook or compare):
        raise UsageError("--notebook and --compare are for Swift")
    swift = language == "swift" or bool(notebook) or compare
    if swift and has_host:
        raise UsageError("--host does not apply to Swift, whose host is the toolchain's REPL")
    return swift


def _cells_of(notebook: Path | None) -> dict[str, str]:
    if notebook is None:
        return {}
    path = os.fspath(notebook)
    parsed = ipynb.parse(decode(content_of(path), path), path)
    if parsed.language == "python":
        raise InputError(path, "this is a Python notebook; only Swift cells can be replayed")
    cells: dict[str, str] = {}
    for place, cell in enumerate(parsed.cells, 1):
        # %include and %install are the kernel's directives, not Swift.
        source = "\n".join(line for line in cell.source.splitlines() if not line.lstrip().startswith("%"))
        label = f"cell {cell.number}"
        if source.strip():
            cells[label if label not in cells else f"{label} (code cell {place})"] = source
    if not cells:
        raise InputError(path, "the notebook has no code to run")
    return cells


def _host_for(machine: Machine, paths: Sequence[str]) -> str | None:
    """The one given, or Python for a library that calls into it."""
    if machine.host:
        return machine.host[0]
    programs = ((path, machine.judge(path, machine.files.open(path)).process.program) for path in paths)
    return next((program.path for path, program in programs if program and program.path != path), None)


def _raw_names(spelled: Sequence[str], machine: Machine, hints: Hints) -> tuple[str, ...]:
    """LLDB is asked by mangled name. A spelling that no file has is asked for as it is, and fails."""
    spellings = [Spelling(text) for text in spelled if text.strip()]
    if all(spelling.is_raw for spelling in spellings):
        return tuple(dict.fromkeys(spelling.name for spelling in spellings))
    process = machine.with_all((path, machine.files.open(path)) for path in hints.paths)
    resolved = Scene(process, (), hints).survey.resolve(spellings)
    return tuple(dict.fromkeys(name for spelling in spellings for name in resolved[spelling][:20] or [spelling.name]))
