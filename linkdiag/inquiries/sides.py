"""One side of a comparison: a single file, a folder or a package, seen in the same way."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from linkdiag.evidence.rings import Hints
from linkdiag.formats.archive import Archive
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.identify import Binary
from linkdiag.formats.source import DamagedError
from linkdiag.inquiries.given import open_subject
from linkdiag.inquiries.one_file import check_file
from linkdiag.inquiries.trees import Tree, is_tree, open_tree
from linkdiag.inquiries.whole_tree import TreeCheck
from linkdiag.loader.context import Machine
from linkdiag.loader.linkable import is_program, link_needs
from linkdiag.model.findings import Finding


class Side(NamedTuple):
    path: str
    root: str
    tree: Tree | None
    machine: Machine
    binaries: dict[str, ElfFile]  # the sound ones
    archives: dict[str, Archive]
    modules: list[str]
    findings: Callable[[], list[Finding]]

    @property
    def libraries(self) -> dict[str, ElfFile]:
        return {path: file for path, file in self.binaries.items() if not is_program(file)}


def open_side(
    stack: ExitStack, machine: Machine, name: str, hints: Hints, external: Sequence[str], homes: Sequence[str]
) -> Side:
    if is_tree(machine, name):
        tree = open_tree(stack, machine, name)
        contents, checker = tree.contents, TreeCheck(tree, hints, (), external, homes)
        binaries, archives = _sound({**contents.loadable, **contents.archives})
        return Side(tree.path, tree.root, tree, tree.machine, binaries, archives, contents.modules, checker.findings)
    path, file = open_subject(machine.files, name)
    binaries, archives = _sound({path: file} if file else {})

    def findings() -> list[Finding]:
        return check_file(machine, path, file, hints._replace(paths=(path,)), external=external)[1]

    return Side(path, os.path.dirname(path), None, machine, binaries, archives, [], findings)


def _sound(files: dict[str, Binary]) -> tuple[dict[str, ElfFile], dict[str, Archive]]:
    binaries = {}
    for path, file in files.items():
        try:
            if isinstance(file, ElfFile) and file.kind in ("library", "program"):
                file.validate()
                binaries[path] = file
        except DamagedError:  # it has a finding of its own
            continue
    archives = {
        path: file
        for path, file in files.items()
        if isinstance(file, Archive) and not link_needs(path, file, thorough=False)
    }
    return binaries, archives
