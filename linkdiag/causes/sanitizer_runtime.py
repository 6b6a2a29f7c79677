from __future__ import annotations

from collections.abc import Sequence

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import link_name, needed_by, short
from linkdiag.causes.remedies import load_first
from linkdiag.causes.scene import Scene
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import repair
from linkdiag.model.modes import ONLY_COMPILED
from linkdiag.model.needs import LibraryNeed


class SanitizerRuntime(Cause[str]):
    code = "sanitizer-runtime"
    summary = "The library was built with AddressSanitizer, whose runtime cannot come late."
    manual = """
        The process aborts with "ASan runtime does not come first in initial library list". The runtime replaces
        `malloc`, so it must be there when the process starts. A program that was itself built with `-fsanitize=address`
        works.

        Preload the runtime for the one command, or use a build without the sanitizer.
    """

    def for_library(self, need: LibraryNeed, scene: Scene) -> Clue[str] | None:
        paths = [refusal.place.path for refusal in need.refusals if refusal.obstacle == "sanitizer"]
        return Clue(need, paths[0], paths[0]) if paths else None

    def describe(self, clues: Sequence[Clue[str]], scene: Scene) -> Finding:
        runtime, user = clues[0].proof, clues[0].need.file
        cure = f"build it without -fsanitize=address (CMake: target_compile_options({link_name(short(user))} ...))"
        return Finding(
            self.code,
            f"{short(user)} needs AddressSanitizer's runtime, which must be loaded when the process starts",
            user or runtime,
            ONLY_COMPILED,
            (),
            (*needed_by(clues), Evidence("runtime", runtime, runtime)),
            (load_first(scene, runtime, at_startup=True), repair(cure)),
        )
