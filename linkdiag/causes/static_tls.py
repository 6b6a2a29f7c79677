from __future__ import annotations

from collections.abc import Sequence

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import link_name, needed_by, short
from linkdiag.causes.remedies import load_first
from linkdiag.causes.scene import Scene
from linkdiag.loader.limits import static_tls_owners
from linkdiag.model.actions import RaiseStaticTls
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import Fix, repair, workaround
from linkdiag.model.modes import ONLY_COMPILED
from linkdiag.model.needs import LibraryNeed, Refusal

_TUNABLE_SINCE = (2, 32)


class StaticTls(Cause[Refusal]):
    code = "static-tls"
    summary = "The library needs more static thread-local storage than a running process has spare."
    gives = ("static-tls",)
    manual = """
        The loader says "cannot allocate memory in static TLS block". Code built with the `initial-exec` model reaches
        its thread-local variables at a fixed offset, in a block that is sized when the process starts. glibc keeps
        about 1,700 bytes of it spare, for all the libraries that come later through `dlopen` together. musl keeps none.

        Preload the library, so that it is there at the start, or raise `glibc.rtld.optional_static_tls` in
        `GLIBC_TUNABLES`. The repair is `-ftls-model=global-dynamic`, and no `tls_model` attribute.
    """

    def for_library(self, need: LibraryNeed, scene: Scene) -> Clue[Refusal] | None:
        found = [refusal for refusal in need.refusals if refusal.obstacle == "static-tls"]
        return Clue(need, found[0].place.path, found[0]) if found else None

    def describe(self, clues: Sequence[Clue[Refusal]], scene: Scene) -> Finding:
        refusal, loaded = clues[0].proof, scene.process.loaded
        path = refusal.place.path
        late = static_tls_owners([library for library in loaded if not library.at_startup], loaded)
        blocks = {owner.path: block for owner in late if (block := owner.file.thread_storage)}
        evidence = [*needed_by(clues), Evidence("file", f"{path} is {refusal.detail}", path)]
        evidence += [
            Evidence("also taken by", f"{other}: {block.size:,} bytes", other)
            for other, block in blocks.items()
            if other != path
        ]
        fixes: list[Fix] = []
        if (
            scene.runtime.libc == "glibc"
            and scene.runtime.version >= _TUNABLE_SINCE
            and "aligned" not in refusal.detail
        ):
            size = (sum(block.size + block.alignment for block in blocks.values()) // 4096 + 2) * 4096
            fixes.append(workaround("make the loader keep more static TLS spare", RaiseStaticTls(size)))
        # Loading it from a cell is still a dlopen.
        fixes.append(load_first(scene, path, at_startup=True))
        fixes.append(
            repair(
                "compile with -fPIC -ftls-model=global-dynamic, and drop any tls_model attribute "
                f"(CMake: target_compile_options({link_name(path)} PRIVATE -ftls-model=global-dynamic))"
            )
        )
        message = f"{short(path)} needs more static thread-local storage than a running process can give it"
        return Finding(self.code, message, clues[0].need.file or path, ONLY_COMPILED, (), tuple(evidence), tuple(fixes))
