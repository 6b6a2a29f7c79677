"""Load a file in the context in which it is really loaded."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from linkdiag.filesystem.view import FileSystem
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.identify import Binary, named_like_library
from linkdiag.formats.source import DamagedError
from linkdiag.loader import binding
from linkdiag.loader.linkable import is_for_the_loader, is_program, link_needs
from linkdiag.loader.loaded import Load
from linkdiag.loader.process import Environment, Process
from linkdiag.loader.python_host import (
    calls_into_python,
    interpreter_for,
    is_extension_name,
    is_python_symbol,
    left_from_another_python,
    misnamed_init,
)
from linkdiag.loader.runtime import Runtime, installed_runtimes, runtime_of
from linkdiag.model.errors import InputError
from linkdiag.model.needs import LibraryNeed, Need, Place, SymbolNeed, refused


class Outcome(NamedTuple):
    process: Process
    load: Load
    needs: list[Need]
    assumed: tuple[SymbolNeed, ...] = ()  # Python's symbols, when no fitting interpreter is installed

    def refuses(self, path: str) -> bool:
        """Whether the file itself is unsound or foreign, so that there is nothing more to say about it."""
        refusals = (refusal for need in self.needs if isinstance(need, LibraryNeed) for refusal in need.refusals)
        return any(each.place.path == path and each.obstacle in ("damaged", "platform") for each in refusals)


class Machine:
    """The files, the variables and the host under which a command judges what it is given."""

    def __init__(
        self,
        files: FileSystem,
        environment: Environment,
        host: tuple[str, ElfFile] | None = None,
        mapped: Sequence[str] | None = None,
    ) -> None:
        self.mapped = mapped  # the libraries of a real process, when there is one to go by
        self.files = files
        self.environment = environment
        self.host = host
        self._runtimes: dict[ElfFile, Runtime] = {}
        self._default: Runtime | None = None
        self._process: Process | None = None
        self._python: str | None = None
        self._hosts: dict[tuple[Runtime, tuple[str, ElfFile] | None], Process] = {}

    def _shared(self, runtime: Runtime) -> Runtime:
        return self._runtimes.setdefault(runtime.loader, runtime)

    @property
    def default_runtime(self) -> Runtime:
        if self._default is None:
            found = next(installed_runtimes(self.files), None)
            if found is None:
                raise InputError(self.files.sysroot or "/", "has no dynamic loader (ld.so) in /lib or /lib64")
            self._default = self._shared(found)
        return self._default

    @cached_property
    def runtime(self) -> Runtime:
        """The host's."""
        runtime = runtime_of(self.files, self.host[1]) if self.host else None
        return self._shared(runtime) if runtime else self.default_runtime

    def runtime_for(self, path: str, file: Binary) -> Runtime:
        """The default, except for a file in the folders of a second C library, such as /usr/lib32."""
        default = self.default_runtime
        try:
            libc = file.libc if isinstance(file, ElfFile) else None
        except DamagedError:
            libc = None
        if not isinstance(file, ElfFile) or (file.target == default.target and libc in (None, default.libc)):
            return default
        folder = os.path.dirname(file.source.path)
        for other in installed_runtimes(self.files):
            if other.target == file.target and libc in (None, other.libc):
                own = set(map(self.files.real, other.default_folders)) - set(
                    map(self.files.real, default.default_folders)
                )
                if any(folder == home or folder.startswith(home + "/") for home in own):
                    return self._shared(other)
        return default

    def start(self, program: tuple[str, ElfFile] | None = None, environment: Environment | None = None) -> Process:
        """A process of that program, else of the host, else of a bare C program."""
        program = program or self.host
        if self._process and program == self.host and environment is None:
            return self._process.fork()
        runtime = runtime_of(self.files, program[1]) if program else None
        mapped = self.mapped if self.mapped and program == self.host and environment is None else ()
        return Process(
            self._shared(runtime) if runtime else self.default_runtime, environment or self.environment, program, mapped
        )

    def being(self, process: Process) -> Machine:
        """The same, with the host in the state that this process has reached."""
        machine = Machine(self.files, self.environment, self.host, [library.path for library in process.loaded])
        machine._process = process
        return machine

    def for_package(self, environment: Environment, libc: str | None, python: str | None) -> Machine:
        """A package's host follows its platform, where this machine has that C library."""
        machine = Machine(self.files, environment, self.host)
        fitting = (
            each for each in installed_runtimes(self.files) if (each.libc, each.target) == (libc, self.runtime.target)
        )
        machine._default, machine._python = next(fitting, self.default_runtime), python
        return machine

    def as_seen(self, host: str, mapped: Sequence[str]) -> Machine:
        """The same files, with a real process as the host."""
        program = self.files.find(host)
        seen = (host, program) if isinstance(program, ElfFile) and self._can_start(host, program) else self.host
        return Machine(self.files, self.environment, seen, mapped)

    def with_all(self, files: Iterable[tuple[str, Binary]]) -> Process:
        """A process that has loaded every library among the files. The first program among them is its host."""
        sound = [(path, file) for path, file in files if isinstance(file, ElfFile)]
        programs = [(path, file) for path, file in sound if self._can_start(path, file)]
        process = self.start(self.host or next(iter(programs), None))
        for path, _ in sound:
            process.dlopen(path, into_global_scope=True)
        return process

    def _can_start(self, path: str, file: ElfFile) -> bool:
        try:
            return file.kind == "program" and bool(file.interpreter) and not self._why_it_cannot_start(path, file)
        except DamagedError:
            return False

    def judge(self, path: str, file: Binary, found_elsewhere: Sequence[str] = ()) -> Outcome:
        """`found_elsewhere` are libraries that whatever loads the file would have found for it."""
        if not is_for_the_loader(path, file):
            return Outcome(self.start(), Load(), link_needs(path, file))
        if isinstance(file, ElfFile) and is_program(file) and not _is_named_for_dlopen(path):
            return self._run(path, file)
        if self.host:  # one that was seen running has started, whatever the model thinks
            return self._open(self.start(), path, found_elsewhere, host_counts=self.mapped is None)
        runtime = self.runtime_for(path, file)
        if not isinstance(file, ElfFile) or file.target != runtime.target:
            return self._open(self._started(runtime, None), path, ())
        if self._python and (unseen := left_from_another_python(self.files, path, file, self._python)):
            return Outcome(self._started(runtime, None), Load(), [*unseen])
        if not is_extension_name(path) and not calls_into_python(file):
            outcome = self._open(self._started(runtime, None), path, found_elsewhere)
            if not _python_needs(outcome):
                return outcome
        outcome = self._in_python(path, file, found_elsewhere)
        return outcome if outcome.load.failed else outcome._replace(needs=[*outcome.needs, *misnamed_init(path, file)])

    def _started(self, runtime: Runtime, program: tuple[str, ElfFile] | None) -> Process:
        """A host starts in the same way for each of the hundreds of files in a tree."""
        if (runtime, program) not in self._hosts:
            self._hosts[runtime, program] = Process(runtime, self.environment, program)
        return self._hosts[runtime, program].fork()

    def _in_python(self, path: str, file: ElfFile, found_elsewhere: Sequence[str]) -> Outcome:
        interpreter = interpreter_for(self.files, path, file, self._python)
        runtime = runtime_of(self.files, interpreter[1]) if interpreter else None
        process = self._started(self._shared(runtime), interpreter) if runtime else None
        if process and not process.startup.failed and process.runtime.libc == self.default_runtime.libc:
            return self._open(process, path, found_elsewhere)
        process = Process(self.runtime_for(path, file), self.environment)
        process.dlopen("libm.so.6", into_global_scope=True)  # every CPython brings it
        outcome = self._open(process, path, found_elsewhere)
        assumed = _python_needs(outcome)
        return outcome._replace(needs=[need for need in outcome.needs if need not in assumed], assumed=tuple(assumed))

    def _open(
        self, process: Process, path: str, found_elsewhere: Sequence[str], *, host_counts: bool = False
    ) -> Outcome:
        startup = process.startup
        with process.observing(found_elsewhere):
            load = process.dlopen(path)
        if self.mapped and load.root and not load.new:  # it was opened lazily, and may still lack a function
            load.new = [library for library in load.group if not library.at_startup]
        if host_counts or load.root in startup.new:
            needs = process.unmet(startup)
        else:  # a host that linkdiag chose is not under test, but the user's preloads are
            needs = [need for need in startup.failures if process.program is None or need.file != process.program.path]
            preloaded = [each for each in startup.new if each.place.found_by == "preload" and not startup.failed]
            unbound = (
                need for each in preloaded for need in binding.unmet(each, process.global_scope, process.runtime)
            )
            needs += [need for need in unbound if not (isinstance(need, SymbolNeed) and need.lazy)]
        return Outcome(process, load, needs if startup.failed and needs else needs + process.unmet(load))

    def _run(self, path: str, file: ElfFile) -> Outcome:
        need = self._why_it_cannot_start(path, file)
        if need or not file.interpreter:
            load = Load()
            load.failures = [need] if need else []
            return Outcome(Process(self.default_runtime, Environment()), load, [*load.failures])
        process = self.start((path, file))
        return Outcome(process, process.startup, process.unmet(process.startup))

    def _why_it_cannot_start(self, path: str, file: ElfFile) -> LibraryNeed | None:
        try:
            file.validate()
        except DamagedError as error:
            return refused(path, "damaged", str(error))
        runtime = runtime_of(self.files, file)
        if runtime and runtime.target == file.target and file.is_dynamic:
            return None
        if all(file.target.cpu != other.target.cpu for other in installed_runtimes(self.files)):
            return refused(path, "platform", f"built for {file.target}")
        if file.interpreter:
            return LibraryNeed(file.interpreter, path, (Place(self.files.locate(file.interpreter), "interpreter"),))
        return None


def _is_named_for_dlopen(path: str) -> bool:
    name = os.path.basename(path)
    return is_extension_name(path) or (name.startswith("lib") and ".so" in name and named_like_library(name))


def _python_needs(outcome: Outcome) -> list[SymbolNeed]:
    return [need for need in outcome.needs if isinstance(need, SymbolNeed) and is_python_symbol(need.name)]
