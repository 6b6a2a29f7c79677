"""Sets the scene of an error message again, from the files on this machine."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from linkdiag.causes.hearsay import MODE_OF_TOOL
from linkdiag.causes.scene import Scene
from linkdiag.evidence.rings import Hints, walk
from linkdiag.filesystem.binaries import candidates_below
from linkdiag.formats.elf.file import ElfFile
from linkdiag.inquiries.swift_scenes import SwiftScenes
from linkdiag.loader.context import Machine, Outcome
from linkdiag.loader.linkable import linker_refusal
from linkdiag.messages.complaint import ANY_VERSION, Complaint, Transcript
from linkdiag.model.needs import ExtensionNeed, LibraryNeed, Need, Obstacle, Place, SymbolNeed, VersionNeed, refused
from linkdiag.names.query import Spelling

_MOST_SUSPECTS = 60
# A process can run out of these where a fresh one does not, so the message is believed over the model.
_BELIEVED: dict[str, tuple[Obstacle, str]] = {
    "static-tls": ("static-tls", "in need of static TLS, which earlier libraries in that process had used up"),
    "exec-stack": ("exec-stack", "in need of an executable stack"),
}


class Reenactment:
    def __init__(
        self, machine: Machine, transcript: Transcript, hints: Hints, link: Sequence[str], homes: Sequence[str]
    ) -> None:
        """`homes` are the folders from which a relative path in the text may start."""
        self._machine, self._files, self._transcript = machine, machine.files, transcript
        self._homes, self._hints = homes, hints
        self._link = (*link, *transcript.link_names)
        self._paths = list(dict.fromkeys(filter(None, map(self._here, transcript.paths))))
        self._binaries = [path for path in self._paths if not path.endswith(".py")]
        self._hints = hints._replace(
            link_dirs=hints.link_dirs or tuple(filter(None, map(self._here, transcript.link_dirs))),
            include_dirs=hints.include_dirs or tuple(filter(None, map(self._here, transcript.include_dirs))),
            paths=(*hints.paths, *self._binaries),
        )
        self._outcomes: dict[str, Outcome] = {}
        self._swift: SwiftScenes | None = None

    def knows_the_place(self, complaint: Complaint) -> bool:
        """Whether the files concerned are at hand, so that finding nothing in them means something."""
        if complaint.tool == "loader" and complaint.file:
            return self._here(complaint.file) is not None
        hints = self._hints
        return bool(hints.link_dirs or hints.include_dirs or hints.search or self._paths or self._machine.host)

    def scenes(self, complaints: Sequence[Complaint]) -> list[Scene]:
        """`complaints` are alike but for their names. No scene means that the files do not fail so."""
        first = complaints[0]
        if first.kind == "module":
            # A library that fails to load leaves the import standing, though an old REPL may then lose the module.
            swift = self._swift_scenes()
            return swift.of_failed_import(first.name) or (swift.of_import(first.name) if "AST" in first.text else [])
        if first.kind == "foreign" or not (first.name or (first.file and first.kind != "symbol")):
            return []
        if first.kind == "symbol" and (first.tool != "loader" or first.file is None):
            return self._lookups(complaints)
        if first.kind == "python-init":
            return self._without_init(first)
        if first.tool == "linker":
            return [Scene(self._machine.start(), self._linker_inputs(first), self._hints)]
        return self._loads(complaints)

    def _linker_inputs(self, complaint: Complaint) -> list[Need]:
        """A library that the linker did not find, or a file that it would not take."""
        if complaint.kind == "library":
            searched = tuple(Place(each, "given") for each in self._hints.link_dirs)
            requester = complaint.file and (self._here(complaint.file) or complaint.file)
            return [LibraryNeed(complaint.name, requester, searched, by_linker=True)]
        path = self._here(re.sub(r"\([^()]*\)$", "", complaint.name))  # of libx.a(member.o), the archive
        file = self._files.find(path) if path else None
        refusal = linker_refusal(path, file, self._machine.runtime.target) if path and file else None
        return [LibraryNeed(refusal.place.path, None, refusals=(refusal,))] if refusal else []

    def _here(self, printed: str) -> str | None:
        """The file that a message names. One that was copied here from elsewhere is found through -L or --search."""
        files, name = self._files, os.path.basename(printed)
        paths = [printed] if printed.startswith("/") else [os.path.join(home, printed) for home in self._homes]
        if "." in name.strip("."):
            below = (folder for root in self._hints.search for folder in walk(files, root))
            paths += [os.path.join(folder, name) for folder in (*self._hints.link_dirs, *below)]
        elif "/" not in printed:
            paths += [os.path.join(folder, name) for folder in os.get_exec_path()]
        return next((path for path in map(files.given, paths) if files.exists(path)), None) if printed else None

    def _without_init(self, complaint: Complaint) -> list[Scene]:
        module = complaint.name.removeprefix("PyInit_")
        named = (path for path in self._suspects(complaint) if os.path.basename(path).partition(".")[0] == module)
        return [
            Scene(self._outcome(path).process, [ExtensionNeed(module, path)], self._hints) for path in islice(named, 1)
        ]

    def _swift_scenes(self) -> SwiftScenes:
        self._swift = self._swift or SwiftScenes(self._machine, self._hints, self._link)
        return self._swift

    def _lookups(self, complaints: Sequence[Complaint]) -> list[Scene]:
        """Symbols that a debugger, a JIT, dlsym or a linker sought by name."""
        first, mode = complaints[0], MODE_OF_TOOL[complaints[0].tool]
        requester = self._here(first.file) if first.file else None
        needs = [
            SymbolNeed(
                each.name, requester, each.version, mode=mode, origin=each.origin, hidden=each.reason == "hidden"
            )
            for each in complaints
        ]
        if mode in ("repl", "jit") and self._is_swift(needs):
            return self._swift_scenes().of_lookups(needs, self._transcript.imports)
        hints = self._hints._replace(paths=(*self._hints.paths, *filter(None, [requester])) or tuple(self._homes))
        if mode == "compiled":
            return self._of_a_link(needs, hints)
        named = [f"{folder}/lib{name}.so" for name in self._link for folder in hints.link_dirs]
        guessed = (*self._binaries, *named) if self._machine.mapped is None else ()
        opened = [(path, file) for path in guessed if (file := self._files.find(path))]
        scene = Scene.of_lookups(self._machine.with_all(opened), needs, hints)
        # The lookup did fail, so a library that would have answered it was not loaded after all.
        bare = scene if scene.needs or mode == "dlopen" else Scene.of_lookups(self._machine.start(), needs, hints)
        bare.doubtful = bare is not scene
        return [bare]

    def _of_a_link(self, needs: Sequence[SymbolNeed], hints: Hints) -> list[Scene]:
        """A library that asks for a version has named its provider, which the linker seeks in the -L folders."""
        scenes, requester = [], needs[0].file
        if requester and any(need.version for need in needs):
            environment = self._machine.environment
            path = (*environment.library_path, *hints.link_dirs)
            process = self._machine.start(environment=environment._replace(library_path=path))
            lacking = [each for each in process.unmet(process.dlopen(requester)) if isinstance(each, VersionNeed)]
            scenes.append(Scene(process, lacking, hints, requester))
            needs = [need for need in needs if all(need.version != each.version for each in lacking)]
        return [*scenes, Scene.of_lookups(self._machine.start(), needs, hints)]

    def _is_swift(self, needs: Sequence[SymbolNeed]) -> bool:
        """A C name does not show that Swift asked for it, but modules in the -I folders do."""
        if self._transcript.language == "swift" or any(Spelling(each.name).language == "swift" for each in needs):
            return True
        return bool(self._hints.include_dirs and self._swift_scenes().users_modules())

    def _loads(self, complaints: Sequence[Complaint]) -> list[Scene]:
        """What the loader said while it loaded some file, which the message does not always name."""
        first = complaints[0]
        names = {each.name for each in complaints}
        for path in islice(self._suspects(first), _MOST_SUSPECTS):
            outcome = self._outcome(path)
            if needs := [need for need in outcome.needs if _is_meant(need, first, names)]:
                return [Scene(outcome.process, needs, self._hints, path)]
        return list(self._on_the_messages_word(complaints))

    def _suspects(self, complaint: Complaint) -> Iterator[str]:
        seen = set()
        printed = (complaint.name if "/" in complaint.name and complaint.kind != "symbol" else None, complaint.file)
        named = [path for each in printed if each and (path := self._here(each))]
        # A traceback shows which Python file was importing, and its extension modules lie beside or below it.
        packages = dict.fromkeys(os.path.dirname(path) for path in reversed(self._paths) if path.endswith(".py"))
        folders = [
            folder for folder in packages if not self._files.exists(f"{folder}/os.py") and "/ctypes" not in folder
        ]
        beside = (
            path
            for folder in ([] if complaint.file else [*folders, *self._hints.link_dirs])
            for path in islice(candidates_below(self._files, folder), 2000)
            if ".so" in os.path.basename(path) and isinstance(self._files.find(path), ElfFile)
        )
        for source in (self._binaries, named, self._hints.paths, beside):
            for path in source:
                if path not in seen and self._files.find(path) is not None:
                    seen.add(path)
                    yield path

    def _outcome(self, path: str) -> Outcome:
        if path not in self._outcomes:
            self._outcomes[path] = self._machine.judge(path, self._files.open(path))
        return self._outcomes[path]

    def _on_the_messages_word(self, complaints: Sequence[Complaint]) -> Iterator[Scene]:
        """The process that failed was not the fresh one of the model. Set up as much of it as the message tells."""
        first = complaints[0]
        requester = self._here(first.file) if first.file else None
        if first.kind in _BELIEVED and (path := self._here(first.name)) and isinstance(self._files.find(path), ElfFile):
            yield Scene(self._outcome(path).process, [refused(path, *_BELIEVED[first.kind], requester)], self._hints)
        elif first.kind == "version" and requester and first.provider and (provider := self._here(first.provider)):
            process = self._machine.start(self._program_of(requester))
            process.dlopen(provider)
            needs = process.unmet(process.dlopen(requester))
            yield Scene(process, [need for need in needs if _is_meant(need, first, {first.name})], self._hints)
        elif (
            first.kind == "symbol"
            and requester
            and self._files.find(requester)
            and self._outcome(requester).load.failed
        ):
            outcome = self._outcome(requester)  # a library is missing here, so that is what there is to mend
            yield Scene(outcome.process, outcome.needs, self._hints, requester)
        elif first.kind in ("library", "bad-file", "wrong-platform") and first.file is None and "/" not in first.name:
            process = self._machine.start()
            yield Scene(process, process.dlopen(first.name).failures, self._hints)

    def _program_of(self, path: str) -> tuple[str, ElfFile] | None:
        program = self._outcome(path).process.program if self._files.find(path) else None
        return (program.path, program.file) if program and program.path != path else None


def _is_meant(need: Need, complaint: Complaint, names: set[str]) -> bool:
    if isinstance(need, SymbolNeed):
        return complaint.kind == "symbol" and need.name in names and _same_name(need.file, complaint.file)
    if isinstance(need, VersionNeed):
        return bool(names & {need.version, ANY_VERSION}) or (
            complaint.kind == "symbol" and not names.isdisjoint(need.symbols)
        )
    if isinstance(need, ExtensionNeed):
        return False
    tried = (need.name, *(refusal.place.path for refusal in need.refusals))
    # `process load` loses the first bytes of the loader's message.
    named = any(_same_name(path, complaint.name) or path.endswith(complaint.name) for path in tried)
    return complaint.kind not in ("symbol", "version") and named


def _same_name(path: str | None, printed: str | None) -> bool:
    return (
        printed is None
        or os.path.basename(path or "").partition(".so")[0] == os.path.basename(printed).partition(".so")[0]
    )
