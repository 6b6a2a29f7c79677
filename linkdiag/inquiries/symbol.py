"""Who defines one symbol, who can reach it, and if nobody can, why not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from linkdiag.causes.engine import diagnose
from linkdiag.causes.scene import Scene
from linkdiag.evidence.census import Census
from linkdiag.evidence.definitions import Holder, Sighting
from linkdiag.evidence.rings import Hints, Ring
from linkdiag.evidence.survey import Survey
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.source import DamagedError
from linkdiag.loader.context import Machine
from linkdiag.loader.process import Process
from linkdiag.messages.complaint import Complaint, Transcript
from linkdiag.model.findings import Finding, distinct
from linkdiag.model.modes import ALL_UNKNOWN
from linkdiag.model.needs import SymbolNeed
from linkdiag.model.report import Report
from linkdiag.model.sections import SymbolReport
from linkdiag.names.query import Spelling


def as_sightings(holders: Sequence[tuple[str, Holder]], machine: Machine, hints: Hints) -> list[Sighting]:
    """The files count as loaded, unless a running process says what is. Then they are only places to look."""

    def is_loaded(path: str, file: Holder) -> bool:
        return machine.mapped is None and (path in hints.paths or _could_be_loaded(file, machine))

    return [Sighting(path, file, Ring.LOADED if is_loaded(path, file) else Ring.NEIGHBOURS) for path, file in holders]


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
    elsewhere = [] if census.names() else Survey(process, hints).resolve([spelling])[spelling]
    symbols = census.reports(elsewhere or [spelling.name])
    if _is_reachable(symbols):
        findings = []
    elif machine.mapped is None:
        findings = _causes(symbols, spelling, process, hints)
    else:
        findings = _causes_in_a_process(symbols, spelling, machine, hints)
        symbols = [each if each.definitions else _only_at_the_prompt(each) for each in symbols]
    return Report("why", distinct(findings), symbols=tuple(symbols))


def _is_reachable(symbols: Sequence[SymbolReport]) -> bool:
    """A qualified name also matches the pieces that a compiler split off, which nobody needs to reach."""
    return any("fails" not in symbol.modes for symbol in symbols)


def _only_at_the_prompt(symbol: SymbolReport) -> SymbolReport:
    """That one process lacks a symbol says nothing about a program or a script."""
    reasons = ("not judged from a running process",) * 3
    return symbol._replace(modes=ALL_UNKNOWN._replace(repl="fails"), reasons=(*reasons, symbol.reasons[-1]))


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
