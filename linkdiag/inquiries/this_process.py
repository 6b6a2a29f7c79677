"""Explains an exception from the state of the very process that raised it, such as a notebook's kernel."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from traceback import walk_tb

from linkdiag.evidence.rings import Hints
from linkdiag.filesystem.view import FileSystem
from linkdiag.inquiries.complaints import causes_in
from linkdiag.inquiries.python_failures import foreign_builds, refused_versions
from linkdiag.live.running import running_process
from linkdiag.live.scope import globally_visible
from linkdiag.loader.context import Machine
from linkdiag.loader.process import Environment, Process
from linkdiag.messages.raised import chain
from linkdiag.messages.transcript import read_exception
from linkdiag.model.findings import Evidence, Finding, noted

_PROBES = 8


_NO_MEMBER = re.compile(r"cannot import name '(\w+)'")


def causes_of(error: BaseException, hints: Hints) -> list[Finding]:
    links = list(chain(error))
    transcript = read_exception(error)
    files = FileSystem()
    if any(isinstance(link, subprocess.CalledProcessError) for link in links):  # it was another process that failed
        return causes_in(transcript, Machine(files, Environment.of(os.environ)), hints)
    if transcript.complaints:
        findings = causes_in(transcript, _this_process(files), hints)
        return [_with_late_variables(finding) for finding in findings]

    machine = Machine(files, Environment.of(os.environ)).as_seen(sys.executable, ())
    findings = []
    for link in links:
        if isinstance(link, ModuleNotFoundError) and link.name:
            findings += foreign_builds(machine, link.name, _sought_in(link, link.name), EXTENSION_SUFFIXES, hints)
        elif isinstance(link, ImportError) and link.path and (member := _NO_MEMBER.match(str(link))):
            home = [os.path.dirname(link.path)]  # `from . import _native` says this of a module that it did not find
            findings += foreign_builds(machine, f"{link.name}.{member[1]}", home, EXTENSION_SUFFIXES, hints)
        elif isinstance(link, ImportError) and link.path and link.name:
            findings += refused_versions(machine, link.name, link.path, str(link), hints)
    return findings


def _sought_in(error: BaseException, module: str) -> list[str]:
    parent = module.rpartition(".")[0]
    # A package whose import failed is gone from sys.modules, but its frame is still in the traceback.
    spaces = [frame.f_globals for frame, _ in walk_tb(error.__traceback__) if frame.f_globals.get("__name__") == parent]
    space = spaces[0] if spaces else getattr(sys.modules.get(parent), "__dict__", {})
    folders = space.get("__path__", ()) if parent else sys.path
    return [os.path.abspath(folder) for folder in folders if isinstance(folder, str)]


def _this_process(files: FileSystem) -> Machine:
    seen = running_process(os.getpid())
    machine = Machine(files, Environment.of(seen.variables)).as_seen(sys.executable, ())
    process = machine.start()
    with process.observing(seen.mapped):
        # The modules stand in the order of their import, and so tell who brought each library in.
        for name, path in _extensions():
            for library in process.dlopen(path).new:
                library.opened_by = name.partition(".")[0]
        for path in seen.mapped:
            process.dlopen(path)
    _promote(process)
    return machine.being(process)


def _extensions() -> Iterator[tuple[str, str]]:
    for name, module in list(sys.modules.items()):
        try:
            path = object.__getattribute__(module, "__dict__").get("__file__")  # a lazy module must stay asleep
        except AttributeError:
            continue
        if isinstance(path, str) and path.endswith(".so"):
            yield name, path


def _promote(process: Process) -> None:
    """Only the real loader knows which libraries were opened RTLD_GLOBAL."""
    late = {library.file.source.path: library for library in process.loaded if not library.at_startup}
    probes = {}
    for path, library in late.items():
        table = library.file.dynamic.symbols
        positions = table.global_positions()
        sample = table.at(positions[:: len(positions) // (8 * _PROBES) + 1])
        probes[path] = [each.name for each in sample if each.binding == "global" and each.kind == "function"][:_PROBES]
    visible = globally_visible(probes) or ()
    process.global_scope += [library for path, library in late.items() if path in visible]


def _with_late_variables(finding: Finding) -> Finding:
    started_with = running_process(os.getpid()).variables.get("LD_LIBRARY_PATH", "")
    if finding.code not in ("library-not-found", "shadowed") or os.environ.get("LD_LIBRARY_PATH", "") == started_with:
        return finding
    return noted(
        finding, Evidence("too late:", "LD_LIBRARY_PATH was changed after this process started, which has no effect")
    )
