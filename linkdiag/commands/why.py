"""Where is this symbol, and who can see it?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from linkdiag.causes.engine import diagnose
from linkdiag.causes.scene import Scene
from linkdiag.commands.inputs import Path, Paths, hints_for, machine_for, running, strings
from linkdiag.evidence.census import Census
from linkdiag.evidence.definitions import Holder, Sighting
from linkdiag.evidence.rings import Hints, Ring
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.source import DamagedError
from linkdiag.inquiries.given import holders_in
from linkdiag.loader.context import Machine
from linkdiag.loader.process import Process
from linkdiag.messages.complaint import Complaint, Transcript
from linkdiag.model.errors import UsageError
from linkdiag.model.findings import Finding, distinct
from linkdiag.model.needs import SymbolNeed
from linkdiag.model.report import Report
from linkdiag.model.sections import SymbolReport
from linkdiag.names.query import Spelling


def why(
    symbol: str,
    *paths: Paths,
    host: Path | None = None,
    preload: Paths | None = None,
    library_path: Paths | None = None,
    sysroot: Path | None = None,
    link_dirs: Paths = (),
    include_dirs: Paths = (),
    search: Paths = (),
    pid: int | None = None,
) -> Report:
    """Show every definition and user of a symbol in files and folders, and whether each mode can reach it.

    The symbol may be mangled, demangled, versioned or just qualified. The verdicts are as if the libraries were loaded.
    """
    with running():
        if not "".join(strings(symbol)).strip() or not (strings(*paths) or pid):
            raise UsageError("give a symbol, and the files or folders to look in")
        machine = machine_for(host, preload, library_path, sysroot, pid)
        hints = hints_for(machine.files, map(machine.files.given, strings(*paths)), link_dirs, search, include_dirs)
        given = [
            Sighting(
                path, file, Ring.LOADED if path in hints.paths or _could_be_loaded(file, machine) else Ring.NEIGHBOURS
            )
            for path, file in (holders_in(machine.files, strings(*paths)) if strings(*paths) else ())
        ]
        if pid:  # the process says what is loaded, and the paths are only places to look
            given = [seen._replace(ring=Ring.NEIGHBOURS) for seen in given]
        return where_is(Spelling(symbol.strip()), machine, given, hints)


def _could_be_loaded(file: Holder, machine: Machine) -> bool:
    """Some program in a folder, or a file for another CPU, does nothing for the user's process."""
    try:
        return not isinstance(file, ElfFile) or (file.kind != "program" and file.target == machine.runtime.target)
    except DamagedError:
        return False


def where_is(spelling: Spelling, machine: Machine, given: Sequence[Sighting], hints: Hints) -> Report:
    census = Census(spelling, machine.runtime)
    if machine.mapped is not None:
        loaded = {library.file for library in machine.start().loaded}
        given = [seen for seen in given if seen.file not in loaded]
    census.take(given)
    symbols = census.reports(()) if census.found_a_definition else []
    if _is_reachable(symbols):
        return Report("why", symbols=tuple(symbols))

    # dlsym also sees what a library depends on.
    process = machine.with_all(seen[:2] for seen in given if seen.ring == Ring.LOADED)
    named = {seen.file for seen in given if seen.ring == Ring.LOADED}
    census.take(Sighting(each.path, each.file, Ring.LOADED) for each in process.loaded if each.file not in named)
    hints = hints._replace(paths=(*hints.paths, *(seen.path for seen in given)))
    elsewhere = [] if census.names() else Scene(process, (), hints).survey.resolve([spelling])[spelling]
    symbols = census.reports(elsewhere or [spelling.name])
    if _is_reachable(symbols):
        findings = []
    elif machine.mapped is None:
        findings = _causes(symbols, spelling, process, hints)
    else:
        findings = _causes_in_a_process(symbols, spelling, machine, hints)
    return Report("why", distinct(findings), symbols=tuple(symbols))


def _is_reachable(symbols: Sequence[SymbolReport]) -> bool:
    """A qualified name also matches the pieces that a compiler split off, which nobody needs to reach."""
    return any("fails" not in symbol.modes for symbol in symbols)


def _causes_in_a_process(
    symbols: Sequence[SymbolReport], spelling: Spelling, machine: Machine, hints: Hints
) -> list[Finding]:
    """Whoever asks about a running process is at a debugger's or a REPL's prompt."""
    if any(symbol.modes.repl == "ok" for symbol in symbols):
        return []
    from linkdiag.inquiries.complaints import causes_in  # the readers of messages are slow to import

    asked = tuple(Complaint("symbol", "lldb", symbol.name, "", spelling.version) for symbol in symbols)
    return causes_in(Transcript(asked), machine, hints)


def _causes(symbols: Sequence[SymbolReport], spelling: Spelling, process: Process, hints: Hints) -> list[Finding]:
    needs = [SymbolNeed(symbol.name, None, spelling.version) for symbol in symbols]
    verdicts = {symbol.name: symbol.modes for symbol in symbols}
    return [replace(each, modes=verdicts[each.symbols[0].name]) for each in diagnose(Scene(process, needs, hints))]
