"""What does a real LLDB say, and why?"""

from __future__ import annotations

import os

from linkdiag.commands.inputs import Path, Paths, hints_for, machine_for, running, seconds, strings, verified
from linkdiag.commands.texts import content_of
from linkdiag.inquiries.given import open_binary
from linkdiag.inquiries.probing import carry_out, host_for, raw_names, recipe_of
from linkdiag.live.lldb.debugger import Plan
from linkdiag.loader.linkable import is_for_the_loader
from linkdiag.messages import ipynb
from linkdiag.messages.decoding import decode
from linkdiag.model.errors import UsageError
from linkdiag.model.report import Report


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
            host_for(machine, paths),
            tuple(path for path in paths if is_for_the_loader(path, machine.files.open(path))),
            tuple(cells.values()),
            raw_names(strings(symbols), machine, hints),
            hints.link_dirs,
            hints.include_dirs,
            tuple(strings(link)),
            machine.environment.variables(),
            seconds(timeout),
        )
        if not (plan.libraries or plan.expressions or plan.symbols) or (compare and not cells):
            raise UsageError("nothing to probe: give a library, an expression (-e), a --symbol or a --notebook")
        debugger = os.fspath(lldb) if lldb else None
        report = carry_out(plan, machine, hints, list(cells), debugger, compare=compare)
        return verified(report, machine, hints, timeout, recipe_of(plan, debugger)) if verify else report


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
    return ipynb.swift_cells(decode(content_of(path), path), path)
