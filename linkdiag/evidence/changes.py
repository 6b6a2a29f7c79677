"""What one build of some binaries offered, and another does not."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from linkdiag.evidence.survey import library_stem
from linkdiag.filesystem.view import FileSystem
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.symbol import Symbol
from linkdiag.loader import binding
from linkdiag.loader.local_symbols import local_symbols, unexported
from linkdiag.names.demangle import language
from linkdiag.names.versions import version_key

_SYSTEM_FAMILIES = ("GLIBC_", "GLIBCXX_", "CXXABI_", "GCC_")
_GENERATED = (".cold", ".part", ".isra", ".constprop", ".localalias", ".llvm.", ".L")


class Losses(NamedTuple):
    exports: list[Symbol]
    inlined: list[str]  # inline, template and static code that is simply no longer generated
    stripped: list[str]  # local symbols that only LLDB could see


class Requirement(NamedTuple):
    version: str
    file: str
    symbols: tuple[str, ...]


def counterpart(path: str, old_root: str, new_root: str, candidates: Iterable[str]) -> str | None:
    """The new file of the same name but for its version, in the most similar folder."""
    stem, parts = _stem(path), os.path.relpath(path, old_root).split("/")

    def likeness(other: str) -> tuple[int, bool]:
        others = os.path.relpath(other, new_root).split("/")
        return len(set(parts[:-1]) & set(others[:-1])) - abs(len(parts) - len(others)), parts[-1] == others[-1]

    return max((other for other in candidates if _stem(other) == stem), key=likeness, default=None)


def _stem(path: str) -> str:
    return library_stem(os.path.basename(path)).partition(".cpython-")[0].removesuffix(".abi3")


def losses(files: FileSystem, old: ElfFile, new: ElfFile | None, reachable: Iterable[ElfFile]) -> Losses:
    """`reachable` is the new library with its dependencies: a symbol that moved down there is not lost."""
    table = old.dynamic.symbols
    lost = [symbol for symbol in table.at(table.global_positions()) if binding.is_export(symbol)]
    for file in reachable:
        held = file.dynamic.symbols.definitions({symbol.name for symbol in lost})
        lost = [symbol for symbol in lost if not binding.choose(held.get(symbol.name, ()), symbol.version)]
    inline = [symbol for symbol in lost if symbol.binding != "global" and language(symbol.name) != "c"]
    exports = [symbol for symbol in lost if symbol.binding == "global" or language(symbol.name) == "c"]

    before, after = local_symbols(files, old), local_symbols(files, new) if new else None
    names = {symbol.name for symbol in before.table.at(unexported(old, before))} if before and new else set()
    names = {name for name in names if not any(mark in name for mark in _GENERATED)}
    if after is None:
        return Losses(exports, [symbol.name for symbol in inline], sorted(names))
    return Losses(
        exports, [*(symbol.name for symbol in inline), *sorted(names - after.table.definitions(names).keys())], []
    )


def newest_requirements(binaries: Mapping[str, ElfFile]) -> dict[str, Requirement]:
    """For glibc, libstdc++ and libgcc, the newest version that any of the files needs."""
    newest: dict[str, Requirement] = {}
    for path, file in binaries.items():
        for required in file.dynamic.required_versions.values() if file.is_dynamic else ():
            family, numbers = version_key(required.name)
            if family in _SYSTEM_FAMILIES and (
                family not in newest or version_key(newest[family].version)[1] < numbers
            ):
                symbols = tuple(
                    symbol.name for symbol in file.dynamic.symbols.imports if symbol.version == required.name
                )
                newest[family] = Requirement(required.name, path, symbols)
    return newest
