from __future__ import annotations

from collections.abc import Sequence

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import be, link_flag, link_name, named, names_of, needed_by, short, subject_of
from linkdiag.causes.remedies import load_first
from linkdiag.causes.scene import Scene
from linkdiag.evidence.rings import Ring
from linkdiag.loader.loaded import Loaded
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import repair
from linkdiag.model.modes import Modes
from linkdiag.model.needs import SymbolNeed


class LocalScope(Cause[Loaded]):
    code = "local-scope"
    summary = "The provider is in the process, but was opened RTLD_LOCAL."
    gives = ("symbol",)
    manual = """
        Python, ctypes and the Swift REPL open libraries locally: such a library serves itself and whatever depends on
        it, and nothing that is loaded later. So "undefined symbol" can name a symbol that is plainly in the process.

        Open the provider again with `RTLD_GLOBAL`, which promotes it without a restart. The repair is to link the file
        that uses it with the provider, so that it does not matter who opened what.
    """

    def for_symbol(self, need: SymbolNeed, scene: Scene, ring: Ring) -> Clue[Loaded] | None:
        requester = scene.process.at(need.file) if ring == Ring.LOADED else None
        if requester is None:
            return None
        scope = scene.process.scope_of(requester)
        for definition in scene.providers(need, ring):
            provider = scene.process.at(definition.path)
            # Every C++ library has its own weak copies of the templates that it uses.
            if (
                provider
                and provider not in scope
                and not definition.symbol.name.startswith(("_ZNSt", "_ZSt", "_ZNKSt"))
            ):
                return Clue(need, (requester, provider), provider)
        return None

    def describe(self, clues: Sequence[Clue[Loaded]], scene: Scene) -> Finding:
        provider, names, requester = clues[0].proof, names_of(clues), clues[0].need.file
        opener = f" by `import {provider.opened_by}`" if provider.opened_by else ""
        cure = (
            f"link {short(requester)} with {link_flag(provider.path)} (CMake: "
            f"target_link_libraries({link_name(short(requester))} "
            f"PRIVATE {link_name(provider.path)})), or have the code that opens {short(provider.path)} pass RTLD_GLOBAL"
        )
        return Finding(
            self.code,
            (
                f"{subject_of(names)} {be(names)} in {short(provider.path)}, which is loaded, but privately, so "
                f"{short(requester)} cannot see it"
            ),
            requester,
            Modes("ok", "fails", "ok", "fails"),
            named(names),
            (*needed_by(clues), Evidence("exported by", f"{provider.path}, opened RTLD_LOCAL{opener}", provider.path)),
            (load_first(scene, provider.path), repair(cure)),
        )
