from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import link_name, needed_by, short
from linkdiag.causes.scene import Scene
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.identify import Binary
from linkdiag.loader.limits import STRICT_STACK_SINCE
from linkdiag.model.actions import Preload
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import advice, repair, workaround
from linkdiag.model.modes import ALL_OK, ONLY_COMPILED
from linkdiag.model.needs import LibraryNeed
from linkdiag.model.quoting import quote


class ExecStack(Cause[str]):
    code = "exec-stack"
    summary = "The library asks for an executable stack, which dlopen refuses from glibc 2.41 on."
    gives = ("exec-stack",)
    manual = """
        The loader says "cannot enable executable stack as shared object requires". Almost always the library has no use
        for one: an assembly file without a `.note.GNU-stack` section made the linker assume that it does. A program
        linked against the library still starts. Under an older glibc the library loads, and this is a warning.

        Link with `-Wl,-z,noexecstack`. Without the sources, `patchelf --clear-execstack` (0.18 or later) clears the
        flag. GNU C's nested functions and Fortran's internal procedures may really need it; then preload the library.
    """

    def for_library(self, need: LibraryNeed, scene: Scene) -> Clue[str] | None:
        paths = [refusal.place.path for refusal in need.refusals if refusal.obstacle == "exec-stack"]
        return Clue(need, paths[0], paths[0]) if paths else None

    def describe(self, clues: Sequence[Clue[str]], scene: Scene) -> Finding:
        path = clues[0].proof
        finding = self._finding(path, scene)
        # Exported, it would give every program an executable stack.
        preload = workaround("load it as the program starts", Preload(path, at_startup=True), exportable=False)
        return replace(
            finding,
            file=clues[0].need.file or path,
            evidence=(*needed_by(clues), *finding.evidence),
            fixes=(preload, *finding.fixes),
        )

    def review(self, path: str, file: Binary, scene: Scene) -> Iterator[Finding]:
        tolerant = scene.runtime.libc == "glibc" and scene.runtime.version < STRICT_STACK_SINCE
        if tolerant and isinstance(file, ElfFile) and file.kind == "library" and file.executable_stack:
            yield replace(self._finding(path, scene), severity="warning", modes=ALL_OK)

    def _finding(self, path: str, scene: Scene) -> Finding:
        file = scene.files.find(path)
        implied = isinstance(file, ElfFile) and file.executable_stack == "implied"
        header = (
            "has no GNU_STACK header, which counts as asking"
            if implied
            else "has the flags RWE in its GNU_STACK header"
        )
        return Finding(
            self.code,
            f"{short(path)} asks for an executable stack, which dlopen refuses from glibc 2.41 on",
            path,
            ONLY_COMPILED,
            evidence=(Evidence("file", f"{path} {header}", path), Evidence("loader", f"is {scene.runtime}")),
            fixes=(
                advice(f"clear the flag, which changes the file: patchelf --clear-execstack {quote(path)}"),
                repair(
                    "link with -Wl,-z,noexecstack and assemble with -Wa,--noexecstack "
                    f'(CMake: target_link_options({link_name(path)} PRIVATE "LINKER:-z,noexecstack"))'
                ),
            ),
        )
