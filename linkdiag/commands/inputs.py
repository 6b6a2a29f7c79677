"""Turns what the user gave into files and a machine, or into a clear refusal."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from linkdiag.evidence.rings import Hints
from linkdiag.filesystem.binaries import MODULE_SUFFIXES, candidates_below
from linkdiag.filesystem.view import FileSystem
from linkdiag.formats.archive import Archive
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.identify import Binary, Unusable, named_like_library
from linkdiag.formats.linker_script import LinkerScript
from linkdiag.formats.source import DamagedError
from linkdiag.gate.gate import Gate
from linkdiag.live.running import running_process
from linkdiag.loader.context import Machine
from linkdiag.loader.link_inputs import script_inputs
from linkdiag.loader.process import Environment
from linkdiag.loader.runtime import runtime_of
from linkdiag.model.errors import Error, InputError, UsageError
from linkdiag.names import demangle

Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Path | Iterable[Path]


@contextmanager
def running() -> Iterator[None]:
    """The life of one command: one demangler, and no failure but an Error."""
    try:
        with demangle.session():
            yield
    except DamagedError as error:
        raise InputError(error.path or "a file", f"it changed while it was being read, or is {error}") from None
    except OSError as error:
        if error.filename:
            raise InputError(os.fsdecode(error.filename), error.strerror or str(error)) from None
        raise Error(_without_a_path(error)) from None


def _without_a_path(error: OSError) -> str:
    reason = error.strerror or str(error)
    if reason == os.strerror(errno.ENOENT):
        return "the current folder no longer exists"
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):  # reports and baselines name their own files
        return f"cannot write in the temporary folder, which TMPDIR chooses: {reason}"
    return reason


def strings(*values: Paths | None) -> list[str]:
    """One path, or any collection of them, as a list."""
    found: list[str] = []
    for value in values:
        if isinstance(value, str | bytes | os.PathLike):
            found.append(os.fsdecode(value))
        elif isinstance(value, Iterable):
            found += strings(*value)
        elif value is not None:
            raise UsageError(f"expected a path or a name, and got {value!r}")
    if any("\0" in text for text in found):
        raise UsageError("a path or a name cannot contain a NUL character")
    return found


def machine_for(
    host: Path | None, preload: Paths | None, library_path: Paths | None, sysroot: Path | None, pid: int | None = None
) -> Machine:
    if sysroot is not None and not os.path.isdir(sysroot):
        raise InputError(os.fspath(sysroot), "the sysroot is not a folder")
    files = FileSystem(os.fspath(sysroot) if sysroot else None)
    process = running_process(pid) if pid is not None else None
    environment = environment_for(process.variables if process else os.environ, preload, library_path)
    machine = Machine(files, environment, _host(files, os.fspath(host)) if host is not None else None)
    return machine.as_seen(process.program, process.mapped) if process else machine


def environment_for(
    variables: Mapping[str, str], preload: Paths | None = None, library_path: Paths | None = None
) -> Environment:
    return Environment(
        tuple(_setting(library_path, variables.get("LD_LIBRARY_PATH", ""), ":")),
        tuple(filter(None, _setting(preload, variables.get("LD_PRELOAD", ""), "[: ]"))),
        variables.get("GLIBC_TUNABLES", ""),
    )


def gate_for(
    config: Path | None, ignore: Paths, fail_on: str | None, baseline: Path | None, write_baseline: Path | None
) -> Gate:
    paths = {"config": config, "baseline": baseline, "write_baseline": write_baseline}
    named = {key: None if path is None else os.fspath(path) for key, path in paths.items()}
    return Gate(ignore=strings(ignore), fail_on=fail_on, **named)


def seconds(timeout: float) -> float:
    if not 0 < timeout < 1e6:
        raise UsageError(f"the timeout must be a positive number of seconds, and is {timeout}")
    return timeout


def _setting(given: Paths | None, default: str, separators: str) -> list[str]:
    values = [default] if given is None else strings(given)
    # A path that exists as it stands is one path, whatever characters it holds.
    whole = given is not None
    return [
        part
        for value in filter(None, values)
        for part in ([value] if whole and os.path.exists(value) else re.split(separators, value))
    ]


def _host(files: FileSystem, name: str) -> tuple[str, ElfFile]:
    if "/" not in name and not os.path.lexists(name) and not files.sysroot:
        from shutil import which

        name = which(name) or name
    path, file = open_given(files, name)
    try:
        if not isinstance(file, ElfFile) or not file.interpreter:
            script = isinstance(file, Unusable) and file.kind == "text"
            hint = "; for a script, name its interpreter" if script else ""
            raise InputError(name, f"--host needs a dynamically linked program{hint}")
        file.validate()
    except DamagedError as error:
        raise InputError(name, f"the host is {error}") from None
    if runtime_of(files, file) is None:
        raise InputError(name, f"the host's loader, {file.interpreter}, is not installed; try --sysroot")
    return path, file


def hints_for(
    files: FileSystem, paths: Iterable[str], link_dirs: Paths, search: Paths, include_dirs: Paths = ()
) -> Hints:
    given = (folders(files, link_dirs, "-L"), folders(files, search, "--search"))
    return Hints(*given, tuple(paths), folders(files, include_dirs, "-I"))


def folders(files: FileSystem, given: Paths, option: str) -> tuple[str, ...]:
    for name in strings(given):
        if not files.is_folder(files.given(name)):
            raise InputError(name, f"{option} needs a folder, and there is none at this path")
    return tuple(files.given(name) for name in strings(given))


def open_given(files: FileSystem, name: str) -> tuple[str, Binary]:
    if not name:
        raise UsageError("a path is empty")
    path = files.given(name)
    try:
        return path, files.open(path)
    except FileNotFoundError:
        broken = os.path.islink(path)
        raise InputError(name, f"a broken link to {os.readlink(path)}" if broken else "no such file") from None
    except OSError as error:
        raise InputError(name, (error.strerror or "cannot be read").lower()) from None


def open_binary(files: FileSystem, name: str) -> tuple[str, Binary]:
    """A file that is named like a library is one to diagnose, whatever is in it."""
    path, file = open_given(files, name)
    if isinstance(file, Unusable):
        if file.is_foreign:
            raise InputError(name, f"not supported: this is {file.description}, and linkdiag reads Linux (ELF) files")
        if file.kind == "special":
            raise InputError(name, f"this is {file.description}")
        if file.kind != "damaged" and not named_like_library(os.path.basename(path)):
            raise InputError(name, f"not a library, program, archive or object: it is {file.description}")
    return path, file


def open_subject(files: FileSystem, name: str) -> tuple[str, Binary | None]:
    """None stands for a Swift module, which may be a folder."""
    if name.rstrip("/").endswith(MODULE_SUFFIXES):
        return open_given(files, name)[0], None
    return open_binary(files, name)


def holders_in(files: FileSystem, names: Sequence[str]) -> list[tuple[str, ElfFile | Archive]]:
    """The files that can define symbols, among paths and below folders, each once."""
    found: dict[ElfFile | Archive, str] = {}
    for name in names:
        root = files.given(name)
        if name and files.is_folder(root):
            paths = sorted(candidates_below(files, root), key=os.path.islink)
        else:
            paths = [_sound(name, *open_binary(files, name))]
        for path in paths:
            script = files.find(path)
            for entry in script_inputs(files, path, script) if isinstance(script, LinkerScript) else [path]:
                if isinstance(file := files.find(entry), ElfFile | Archive):
                    found.setdefault(file, entry)
    if not found:
        raise InputError(", ".join(names), "there is no library, program, archive or object here")
    return [(path, file) for file, path in found.items()]


def _sound(name: str, path: str, file: Binary) -> str:
    try:
        if isinstance(file, Unusable):
            raise DamagedError(file.description)
        if isinstance(file, Archive) or (isinstance(file, ElfFile) and file.kind in ("library", "program")):
            file.validate()
    except DamagedError as error:
        raise InputError(name, f"its symbols cannot be read: it is {error}") from None
    return path
