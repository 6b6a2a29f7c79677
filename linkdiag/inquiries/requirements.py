"""What a REPL must reach in the files that were checked."""

from __future__ import annotations

import os
from collections.abc import Sequence

from linkdiag.causes.engine import diagnose
from linkdiag.causes.library_not_found import module_not_found
from linkdiag.causes.scene import Scene
from linkdiag.evidence.rings import Hints
from linkdiag.formats.identify import Binary
from linkdiag.loader.context import Machine
from linkdiag.loader.linkable import is_program
from linkdiag.model.findings import Finding
from linkdiag.model.needs import SymbolNeed
from linkdiag.names.query import Spelling


def required_symbols(symbols: Sequence[str], machine: Machine, files: dict[str, Binary], hints: Hints) -> list[Finding]:
    """As if every library were loaded. One that cannot be has a finding of its own."""
    if not symbols:
        return []
    process = machine.with_all((path, file) for path, file in files.items() if not is_program(file))
    needs = [
        SymbolNeed(each.name, None, each.version, mode="repl", origin="--require") for each in map(Spelling, symbols)
    ]
    scene = Scene(process, (), hints)
    scene.needs = scene.survey.unmet_lookups(needs)
    return diagnose(scene)


def absent_modules(names: Sequence[str], modules: Sequence[str], paths: Sequence[str]) -> list[Finding]:
    """A module that is there has been checked like any other."""
    present = {os.path.basename(path).partition(".")[0] for path in modules}
    return [module_not_found(name, paths) for name in names if name not in present]
