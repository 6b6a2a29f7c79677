"""All that a cause may look at."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

from linkdiag.evidence.definitions import Definition
from linkdiag.evidence.rings import Hints, Ring
from linkdiag.evidence.survey import Survey
from linkdiag.formats.elf.file import ElfFile
from linkdiag.loader import binding
from linkdiag.loader.company import looks_like_plugin
from linkdiag.loader.loaded import Loaded
from linkdiag.loader.local_symbols import local_symbols
from linkdiag.loader.process import Process
from linkdiag.model.modes import Mode, Verdict
from linkdiag.model.needs import Need, SymbolNeed

if TYPE_CHECKING:
    from linkdiag.loader.swift_session import Session

Answer = TypeVar("Answer")
_STOCK_SWIFT = re.compile(r"/lib/swift/linux/lib(swift|dispatch|BlocksRuntime)|/repl_swift$")


class Scene:
    def __init__(
        self,
        process: Process,
        needs: Sequence[Need],
        hints: Hints,
        subject: str | None = None,
        *,
        session: Session | None = None,
        symptoms: Sequence[SymbolNeed] = (),
        verdicts: Mapping[Mode, Verdict] | None = None,
        importing: str | None = None,
    ) -> None:
        self.process = process
        self.files = process.files
        self.runtime = process.runtime
        self.needs = needs
        self.survey = Survey(process, hints)
        self.subject = subject  # the file that the user asked about
        self.session = session  # the Swift REPL or script that the process is
        self.symptoms = symptoms  # what the user saw fail, when that was only a consequence of the needs
        self.verdicts = verdicts or {}  # known for certain, and not left to the cause
        self.importing = importing  # the Python module whose import failed
        self.doubtful = False  # the files do not fail so under these options, and the scene is a guess at others
        self._answers: dict[Hashable, Any] = {}

    @classmethod
    def of_lookups(cls, process: Process, lookups: Sequence[SymbolNeed], hints: Hints) -> Scene:
        """Its needs are the lookups, in any spelling, that nothing in the process would answer."""
        scene = cls(process, (), hints)
        scene.needs = scene.survey.unmet_lookups(lookups)
        return scene

    def once(self, question: Callable[..., Answer], *arguments: Hashable) -> Answer:
        """`question(scene, *arguments)`, worked out once although it is asked for each of thousands of symbols."""
        key = (question, arguments)
        if key not in self._answers:
            self._answers[key] = question(self, *arguments)
        return cast("Answer", self._answers[key])

    def providers(self, need: SymbolNeed, ring: Ring) -> list[Definition]:
        """The libraries in a ring whose export would meet the need."""
        return [
            definition
            for definition in self.survey.definitions(need.name, ring)
            if definition.is_library_export
            and binding.choose([definition.symbol], need.version, self.runtime.libc)
            # A lookup by name alone gets only a default version, and so does a linker.
            and ((need.file and need.mode != "compiled") or need.version or definition.symbol.default_version)
        ]

    def stands_in_for(self, path: str, file: object) -> Loaded | None:
        """The loaded library of which this file is another copy."""
        if not isinstance(file, ElfFile):
            return None
        names = {os.path.basename(path), file.dynamic.soname}
        for library in self.process.loaded:
            if library.file is not file and names & {*library.names, os.path.basename(library.path)}:
                return library
        return None

    def stripped(self) -> list[str]:
        """The loaded files that could hold a local symbol without showing it. The system's are beyond suspicion."""
        rings = self.survey.rings
        return [
            library.path
            for library in self.process.loaded
            if not rings.is_system(os.path.dirname(library.path))
            and not _STOCK_SWIFT.search(library.path)
            and not local_symbols(self.files, library.file)
        ]

    @cached_property
    def in_python(self) -> bool:
        hosts = (library for library in self.process.global_scope if library.at_startup and "python" in library.path)
        return any(binding.exports(library.file, "Py_Initialize") for library in hosts)

    @property
    def subject_is_program(self) -> bool:
        return self.process.program is not None and self.process.program.path == self.subject

    @property
    def subject_may_be_plugin(self) -> bool:
        """Whether the subject may count on a host that nobody named."""
        if self.subject is None or self.process.program is not None:
            return False
        return looks_like_plugin(self.subject)
