"""Where is this symbol, and who can see it?"""

from __future__ import annotations

from linkdiag.commands.inputs import Path, Paths, hints_for, machine_for, running, strings
from linkdiag.inquiries.given import holders_in
from linkdiag.inquiries.symbol import as_sightings, where_is
from linkdiag.model.errors import UsageError
from linkdiag.model.report import Report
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
        if not any(map(str.isalnum, symbol)) and "_" not in symbol:
            raise UsageError(f"{symbol!r} is no name; qualify an operator with its module or type, as in Vector.+")
        machine = machine_for(host, preload, library_path, sysroot, pid)
        hints = hints_for(machine.files, map(machine.files.given, strings(*paths)), link_dirs, search, include_dirs)
        holders = holders_in(machine.files, strings(*paths)) if strings(*paths) else ()
        return where_is(Spelling(symbol.strip()), machine, as_sightings(holders, machine, hints), hints)
