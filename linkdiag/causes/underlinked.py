from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import (
    EXPORTED_BY,
    be,
    confidence_at,
    link_flag,
    link_name,
    named,
    names_of,
    needed_by,
    run_path_words,
    seen_in,
    short,
    strict_link,
    subject_of,
    them,
)
from linkdiag.causes.remedies import load_first
from linkdiag.causes.scene import Scene
from linkdiag.evidence.definitions import Definition
from linkdiag.evidence.rings import Ring
from linkdiag.evidence.survey import library_stem
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import advice, repair
from linkdiag.model.modes import ALL_FAIL, ONLY_COMPILED, Modes
from linkdiag.model.needs import SymbolNeed, VersionNeed
from linkdiag.model.quoting import quote
from linkdiag.model.wording import listing
from linkdiag.names.demangle import language


class Underlinked(Cause[Definition | None]):
    code = "underlinked"
    summary = "A library defines the symbol, and the file that uses it does not depend on that library."
    gives = ("symbol",)
    manual = """
        A linker lets a shared library leave symbols undefined. A program that happens to link both libraries works, so
        the gap shows only when the library is loaded alone, as "undefined symbol". With `--as-needed`, a `-l` flag that
        stands before the objects is dropped, to the same effect. A linker's "undefined reference" gets this code when a
        library or an archive that was left out, or named too early, defines the symbol.

        Load the provider first, into the global scope. The repair is to link with it, and to add `-Wl,--no-undefined`
        so that the build fails in place of the user.
    """

    def for_version(self, need: VersionNeed, scene: Scene) -> Clue[Definition | None] | None:
        return None if need.provider else Clue(need, (need.file, need.library), None)

    def for_symbol(self, need: SymbolNeed, scene: Scene, ring: Ring) -> Clue[Definition | None] | None:
        if need.mode == "compiled":
            best = _for_a_linker(need, scene, ring)
        else:
            best = best_provider(need, scene, ring) if need.file and ring != Ring.LOADED else None
        return Clue(need, (need.file, best.file), best) if best else None

    def describe(self, clues: Sequence[Clue[Definition | None]], scene: Scene) -> Finding:
        need, provider, names = clues[0].need, clues[0].proof, names_of(clues)
        path = need.file or ""
        if provider is None:
            return self._dependency_removed(clues)
        if isinstance(need, SymbolNeed) and need.mode == "compiled":
            return self._failed_link(provider, clues)
        requester = scene.process.at(path)
        depends = listing((requester.dependencies or ()) if requester else (), 6)
        evidence = [
            *needed_by(clues),
            Evidence(EXPORTED_BY, provider.path, provider.path),
            Evidence("depends only on", depends) if depends else Evidence("depends on", "no library at all"),
        ]
        folder, name = os.path.dirname(provider.path), link_name(provider.path)
        flags = (
            f"{link_flag(provider.path)} after its objects "
            f"(CMake: target_link_libraries({link_name(path)} PRIVATE {name}))"
        )
        if provider.ring != Ring.SYSTEM:
            flags += f", and {run_path_words(path, folder)}"
        flags += strict_link(scene)
        return Finding(
            self.code,
            f"{short(path)} uses {subject_of(names)} from {short(provider.path)}, but was not linked with it",
            path,
            ONLY_COMPILED,
            named(names),
            tuple(evidence),
            (load_first(scene, provider.path), repair(f"link {short(path)} with {flags}")),
            confidence="low" if _may_be_a_namesake(provider, names) else confidence_at(provider.ring),
        )

    def _dependency_removed(self, clues: Sequence[Clue[Definition | None]]) -> Finding:
        needs = [clue.need for clue in clues if isinstance(clue.need, VersionNeed)]
        path, library = needs[0].file, needs[0].library
        return Finding(
            self.code,
            f"{short(path)} asks for versions of {library} and does not depend on it, so loading it alone aborts",
            path,
            ALL_FAIL,
            named(names_of(clues)),
            (Evidence("needed by", path, path), Evidence("asks for", listing(need.version for need in needs))),
            (
                advice(f"put the dependency back: patchelf --add-needed {quote(library)} {quote(path)}"),
                repair(
                    "link it again, in place of patchelf --remove-needed, which leaves the versions behind "
                    f"(CMake: target_link_libraries({link_name(path)} ...))"
                ),
            ),
        )

    def _failed_link(self, provider: Definition, clues: Sequence[Clue[Definition | None]]) -> Finding:
        names, (folder, name) = names_of(clues), os.path.split(provider.path)
        is_library = name.startswith("lib") and name.endswith((".so", ".a"))
        flags = f"-l{quote(link_name(name))}" if is_library else quote(provider.path)
        if is_library and provider.ring != Ring.SYSTEM:
            flags = f"-L{quote(folder)} {flags}"
        fixes = [
            advice(f"put {flags} at the end of the link command: a linker reads its inputs once, from left to right")
        ]
        if provider.symbol.position < 0:
            lto = "its code is for link-time optimisation: link with -flto and the compiler that made it"
            fixes.append(advice(f"if it is there already, {lto}; lld cannot read GCC's"))
        if provider.file.kind == "object":
            fixes.append(repair(f"build the source of {name} into the target (CMake: target_sources)"))
        else:
            fixes.append(
                repair(f"declare the dependency (CMake: target_link_libraries(TARGET PRIVATE {link_name(name)}))")
            )
        evidence = [*needed_by(clues), *seen_in("defined in", (clue.proof for clue in clues if clue.proof))]
        if doubtful := _may_be_a_namesake(provider, names):
            evidence.append(
                Evidence("but", "that may be a stranger of the same name, and your own source may be missing")
            )
        return Finding(
            self.code,
            f"{subject_of(names)} {be(names)} in {name}, which was not linked after the code that uses {them(names)}",
            clues[0].need.file,
            Modes("fails", "unknown", "unknown", "unknown"),
            named(names),
            tuple(evidence),
            tuple(fixes),
            confidence="low" if doubtful else confidence_at(provider.ring),
        )


def _for_a_linker(need: SymbolNeed, scene: Scene, ring: Ring) -> Definition | None:
    """To a linker, an archive is as good a provider as any. In a build tree it stands for its objects."""
    if need.name == "main" and ring > Ring.REQUESTED:  # a few of the system's archives bring their own
        return None
    static = [each for each in scene.survey.definitions(need.name, ring) if each.reach == "static"]
    shared = None if need.hidden else best_provider(need, scene, ring)
    if shared or not static:
        return shared
    return next((each for each in (*static, *scene.survey.within(need.name)) if each.member), static[0])


def best_provider(need: SymbolNeed, scene: Scene, ring: Ring) -> Definition | None:
    """Of the libraries that export a symbol, the one that most looks like its home."""
    found = [each for each in scene.providers(need, ring) if ring == Ring.LOADED or _could_be_added(each, need, scene)]
    if len(found) < 2:
        return found[0] if found else None
    supplied = scene.once(_needs_supplied, ring)
    return min(
        found,
        key=lambda each: (
            -supplied[each.path],
            each.symbol.binding == "weak" and each.symbol.kind != "ifunc" and ring != Ring.SYSTEM,
            len(link_name(each.path)),
        ),
    )


def _could_be_added(provider: Definition, need: SymbolNeed, scene: Scene) -> bool:
    if need.version and provider.symbol.version != need.version:  # the version says where it was found at the link
        return False
    # Another copy or release of what is loaded would have to replace that, not join it.
    stem = library_stem(short(provider.path))
    rival = need.file and any(library_stem(short(each.path)) == stem for each in scene.process.loaded)
    return not rival and not scene.stands_in_for(provider.path, provider.file)


def _may_be_a_namesake(provider: Definition, names: Sequence[str]) -> bool:
    """Among the system's libraries, some stranger exports nearly every common C name."""
    symbol = provider.symbol
    related = link_name(provider.path).lower()[:3] in symbol.name.lower()
    return (
        provider.ring == Ring.SYSTEM
        and len(names) == 1
        and not (symbol.version or related or language(symbol.name) != "c")
    )


def _needs_supplied(scene: Scene, ring: Ring) -> Counter[str]:
    needs = (need for need in scene.needs if isinstance(need, SymbolNeed))
    return Counter(each.path for need in needs for each in scene.providers(need, ring))
