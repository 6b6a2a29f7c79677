from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import named, names_of, needed_by, route, short
from linkdiag.causes.remedies import use_copy
from linkdiag.causes.scene import Scene
from linkdiag.evidence.copies import copies
from linkdiag.evidence.rings import Ring
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.source import DamagedError
from linkdiag.loader.linkable import file_for, linker_refusal
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import advice, repair
from linkdiag.model.modes import ALL_FAIL
from linkdiag.model.needs import LibraryNeed, Need, Place, SymbolNeed


class Stranger(NamedTuple):
    path: str
    detail: str
    place: Place | None = None


class WrongPlatform(Cause[Stranger]):
    code = "wrong-platform"
    summary = "The file was built for another CPU, word size, C library or operating system."
    gives = ("library", "wrong-platform")
    manual = """
        glibc passes over a library for another CPU without a word, so its message is "No such file or directory" for a
        file that is plainly there. For another word size it says "wrong ELF class". A library linked against musl
        cannot find its C library under glibc, and the reverse lacks symbols.

        Install the build for this platform, or rebuild with the right compiler or `CMAKE_TOOLCHAIN_FILE`. To judge
        files that are meant for another machine, give linkdiag that machine's files with `--sysroot`, or one of its
        programs with `--host`.
    """

    def for_library(self, need: LibraryNeed, scene: Scene) -> Clue[Stranger] | None:
        of_the_c_library = need.name.startswith(("libc.", "libm.so", "libdl.so", "ld-")) or "/ld" in need.name
        if of_the_c_library and (clue := self._other_libc(need, scene)):
            return clue
        if need.by_linker:
            return self._skipped_by_the_linker(need, scene)
        last = need.refusals[-1] if need.refusals else None
        if last and last.obstacle == "platform":
            return Clue(need, last.place.path, Stranger(last.place.path, last.detail, last.place))
        return None

    def for_symbol(self, need: SymbolNeed, scene: Scene, ring: Ring) -> Clue[Stranger] | None:
        # musl answers to glibc's file names, so a glibc build gets as far as the symbols that musl lacks.
        from_glibc = (need.version or "").startswith("GLIBC_")
        return self._other_libc(need, scene) if from_glibc and ring == Ring.LOADED else None

    def _skipped_by_the_linker(self, need: LibraryNeed, scene: Scene) -> Clue[Stranger] | None:
        nearby = [copy for copy in copies(scene.survey, file_for(need.name)) if copy.ring <= Ring.REQUESTED]
        refusals = [linker_refusal(copy.path, copy.file, scene.runtime.target) for copy in nearby if copy.file]
        foreign = [each for each in refusals if each and each.obstacle == "platform"]
        if not foreign or len(foreign) < len(refusals):
            return None
        return Clue(need, need.name, Stranger(foreign[0].place.path, foreign[0].detail, foreign[0].place))

    def _other_libc(self, need: Need, scene: Scene) -> Clue[Stranger] | None:
        file = scene.files.find(need.file) if need.file else None
        try:
            libc = file.libc if isinstance(file, ElfFile) else None
        except DamagedError:
            return None
        if need.file is None or libc in (None, scene.runtime.libc):
            return None
        return Clue(need, need.file, Stranger(need.file, f"built for the {libc} C library"))

    def describe(self, clues: Sequence[Clue[Stranger]], scene: Scene) -> Finding:
        need, stranger = clues[0].need, clues[0].proof
        here = f"{scene.runtime.target} Linux with {scene.runtime.libc}"
        evidence = [Evidence("file", f"{stranger.path} is {stranger.detail}", stranger.path)]
        fixes = []
        if stranger.place is None:
            wanted = [clue.need.name for clue in clues if isinstance(clue.need, LibraryNeed)]
            evidence += [Evidence("asks for", name) for name in dict.fromkeys(wanted)]
        elif need.file and isinstance(need, LibraryNeed):
            evidence = [*needed_by(clues), *evidence, Evidence("found through", route(stranger.place))]
            for copy in [copy for copy in copies(scene.survey, need.name) if copy.serves][:1]:
                evidence.append(Evidence("right copy", copy.path, copy.path))
                fixes += use_copy(scene, need.name, copy.path)
        if not fixes:
            fixes.append(advice(f"install the build of {short(stranger.path)} for {here}"))
        if stranger.path == scene.subject:
            fixes.append(advice("if it is meant for another machine, check it with --sysroot DIR or --host PROGRAM"))
        build = f"build it with a compiler for {here} (-m{scene.runtime.target.bits}; CMake: CMAKE_TOOLCHAIN_FILE)"
        message = f"{short(stranger.path)} is {stranger.detail}, and this is {here}"
        return Finding(
            self.code,
            message,
            need.file or stranger.path,
            ALL_FAIL,
            named(names_of(clues)),
            tuple(evidence),
            (*fixes, repair(build)),
        )
