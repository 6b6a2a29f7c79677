"""What a REPL must reach in the files that were checked."""

from __future__ import annotations

import os
from collections.abc import Sequence

from linkdiag.causes.engine import diagnose
from linkdiag.causes.scene import Scene
from linkdiag.evidence.rings import Hints
from linkdiag.formats.identify import Binary
from linkdiag.inquiries.module import check_required_module
from linkdiag.inquiries.trees import Tree
from linkdiag.loader.context import Machine
from linkdiag.loader.linkable import is_program
from linkdiag.loader.swift_toolchain import toolchain_at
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
    return diagnose(Scene.of_lookups(process, needs, hints))


def required_modules(
    names: Sequence[str], machine: Machine, trees: Sequence[Tree], hints: Hints, link: Sequence[str]
) -> list[Finding]:
    """Each is sought in the trees, and as the compiler would find it beside a file that was named."""
    in_trees = [path for tree in trees for path in (*tree.contents.modules, *tree.contents.module_maps)]
    toolchains = filter(None, (toolchain_at(machine.files, path) for path in hints.paths))
    stock = [folder for toolchain in toolchains for folder in toolchain.module_folders]
    folders = list(dict.fromkeys((*hints.include_dirs, *map(os.path.dirname, (*hints.paths, *in_trees)), *stock)))
    libraries = [folder for tree in trees for folder in tree.contents.library_folders]
    return [each for name in names for each in check_required_module(machine, name, folders, libraries, hints, link)]
