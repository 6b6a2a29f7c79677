"""Whether exporting one of the loader's variables would break other programs in the same shell."""

from __future__ import annotations

import os
from collections.abc import Collection

from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.source import DamagedError
from linkdiag.loader import binding
from linkdiag.loader.process import Process
from linkdiag.loader.runtime import installed_runtimes


def _other_program(process: Process, *preload: str) -> Process:
    runtime = next(installed_runtimes(process.files), process.runtime)
    runtime = process.runtime if runtime.loader is process.runtime.loader else runtime
    return Process(runtime, process.environment._replace(preload=preload))


def harmless_to_preload(process: Process, path: str) -> bool:
    """It must load into any program, and replace nothing that those programs get elsewhere."""
    other = _other_program(process, path)
    library = other.at(path)
    if library is None or other.unmet(other.startup):
        return False
    table = library.file.dynamic.symbols
    plain = _other_program(process)
    is_system = any(
        each.path == library.path or process.files.real(each.path) == library.file.source.path
        for each in plain.search.all_candidates(library.file.dynamic.soname or "-", None)
    )
    # The C library's own parts, such as libm, repeat a few of its functions. A sanitizer repeats hundreds.
    if replaces_libc(process, {symbol.name for symbol in table.at(table.global_positions())}, 40 if is_system else 0):
        return False
    return all(_covers_rival(plain, each.file.dynamic.soname or "", each.file) for each in other.loaded)


def runs_like_other_programs(process: Process) -> bool:
    """What is built for musl, on a machine of glibc programs, can be preloaded into none of them."""
    return _other_program(process).runtime.loader is process.runtime.loader


def replaces_libc(process: Process, names: Collection[str], allowed: int = 0) -> bool:
    return sum(len(each.file.dynamic.symbols.definitions(names)) for each in _other_program(process).loaded) > allowed


def harmless_to_search_first(process: Process, folder: str) -> bool:
    """No library in it may take the place of a better one."""
    other = _other_program(process)
    for name in process.files.entries(folder):
        file = process.files.find(os.path.join(folder, name)) if ".so" in name else None
        if isinstance(file, ElfFile) and not _covers_rival(other, name, file):
            return False
    return True


def _covers_rival(other: Process, name: str, file: ElfFile) -> bool:
    found = (other.files.find(place.path) for place in other.search.all_candidates(name, None)) if name else ()
    rival = next((each for each in found if isinstance(each, ElfFile) and each.target == other.runtime.target), None)
    if rival is None or rival is file or file.target != rival.target:
        return True
    if name.startswith(("libc.so", "ld-")):  # a C library works only with its own loader
        return False
    try:
        theirs = rival.dynamic.symbols
        offered = [symbol for symbol in theirs.at(theirs.global_positions()) if symbol.binding == "global"]
        ours = file.dynamic.symbols.definitions({symbol.name for symbol in offered})
    except DamagedError:
        return False
    return all(binding.choose(ours.get(symbol.name, ()), symbol.version) for symbol in offered)
