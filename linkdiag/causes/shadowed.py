from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import confidence_at, link_name, named, names_of, needed_by, route, short, subject_of
from linkdiag.causes.remedies import use_copy
from linkdiag.causes.scene import Scene
from linkdiag.evidence.copies import copies
from linkdiag.evidence.rings import Ring
from linkdiag.formats.elf.file import ElfFile
from linkdiag.loader import binding
from linkdiag.loader.admission import objection
from linkdiag.loader.loaded import Loaded
from linkdiag.model.actions import ImportFirst
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import Fix, advice, repair, workaround
from linkdiag.model.modes import ALL_FAIL
from linkdiag.model.needs import Need, Place, SymbolNeed, VersionNeed
from linkdiag.model.quoting import quote
from linkdiag.model.wording import listing


class Rival(NamedTuple):
    taken: Loaded
    path: str
    file: ElfFile
    ring: Ring
    place: Place | None = None  # where the search would have reached it


class Shadowed(Cause[Rival]):
    code = "shadowed"
    summary = "The loader took a wrong copy of a library while a right one exists."
    gives = ("symbol", "version")
    manual = """
        The loader takes the first file of the right name, and then blames the library that needed more from it. Usually
        `LD_LIBRARY_PATH` leads to an old copy ahead of a package's own `RUNPATH`, or the process had already loaded
        another copy under the same SONAME.

        Put the right copy first, or load it before anything else. The repair is to give a bundled library a SONAME of
        its own, or to link with `-Wl,--disable-new-dtags`, since `RPATH` outranks `LD_LIBRARY_PATH`.
    """

    def for_version(self, need: VersionNeed, scene: Scene) -> Clue[Rival] | None:
        taken = scene.process.at(need.provider)
        if taken is None or need.library.startswith(("libc.so", "libm.so", "ld-")):  # these go with their own loader
            return None
        elsewhere = (
            Rival(taken, copy.path, copy.file, copy.ring)
            for copy in copies(scene.survey, need.library)
            if copy.serves and isinstance(copy.file, ElfFile)
        )
        return _claim(
            need,
            scene,
            [*_on_the_path(scene, [taken]), *elsewhere],
            lambda file: need.version in file.dynamic.versions.values(),
        )

    def for_symbol(self, need: SymbolNeed, scene: Scene, ring: Ring) -> Clue[Rival] | None:
        if ring == Ring.LOADED:
            # A copy that the search would have reached next is as near as what was loaded.
            rivals = scene.once(_every_rival_on_the_path)
        else:
            rivals = [
                Rival(taken, each.path, each.file, ring)
                for each in scene.providers(need, ring)
                if isinstance(each.file, ElfFile)
                and (taken := scene.stands_in_for(each.path, each.file))
                and taken.path != scene.subject
            ]
        return _claim(
            need, scene, rivals, lambda file: binding.exports(file, need.name, need.version, scene.runtime.libc)
        )

    def describe(self, clues: Sequence[Clue[Rival]], scene: Scene) -> Finding:
        rival, names = clues[0].proof, names_of(clues)
        taken, requester = rival.taken, clues[0].need.file
        name = os.path.basename(taken.name)
        versions = [clue.need.version for clue in clues if isinstance(clue.need, VersionNeed)]
        lacks = f"version {listing(versions)}" if versions else subject_of(names)
        how = f"found through {route(taken.place)}"
        if taken.parent and taken.parent.path != requester:
            how += f" for {short(taken.parent.path)}, which came first"
        if taken.opened_by:
            how = f"which `import {taken.opened_by}` had already loaded"
        later = f", which comes later, through {route(rival.place)}" if rival.place else ""
        evidence = [
            *needed_by(clues),
            Evidence("wrong copy", f"{taken.path}, {how}", taken.path),
            Evidence("right copy", rival.path + later, rival.path),
        ]
        wanted_as = rival.file.dynamic.soname if "/" in taken.name else taken.name
        fixes = use_copy(scene, wanted_as or name, rival.path, instead_of=taken.place, restart=True)
        by_link_name = scene.session is not None and taken.place.found_by == "given"
        users = [each.path for each in scene.process.loaded if taken in each.providers()]
        if losers := [path for path in users if not scene.once(_loses_nothing, rival, path)]:
            evidence += [
                Evidence("but", f"{path} needs the other copy, so no order serves both", path) for path in losers
            ]
            pair = (
                (requester, losers[0]) if short(requester) == short(losers[0]) else map(short, (requester, losers[0]))
            )
            fixes = [advice(f"install builds of {listing(map(str, pair))} for the same {name}")]
        elif taken.opened_by and scene.importing and scene.importing != taken.opened_by:
            text = f"import {scene.importing} before {taken.opened_by}, in a new process"
            fixes.insert(0, workaround(text, ImportFirst(scene.importing), restart=True))
        elif by_link_name:
            fixes.insert(0, advice(f"start the REPL with -L {quote(os.path.dirname(rival.path))} before the others"))
        elif taken.place.found_by in ("library-path", "preload"):
            entry = taken.path if taken.place.found_by == "preload" else os.path.dirname(taken.path)
            fixes.append(advice(f"or take {entry} off {route(taken.place)}, if nothing else needs it"))
        elif not fixes:
            fixes.append(advice(f"upgrade or remove {taken.path}"))
        fixes.append(_repair(taken, requester, by_link_name=by_link_name))
        message = f"the loader takes a copy of {name} that lacks {lacks}, although another copy has it"
        return Finding(
            self.code,
            message,
            requester,
            ALL_FAIL,
            named(names),
            tuple(evidence),
            tuple(fixes),
            confidence=confidence_at(rival.ring),
        )


def _repair(taken: Loaded, requester: str | None, *, by_link_name: bool) -> Fix:
    if by_link_name:
        return repair(f"install one {short(taken.path)}, from the same build as its module (CMake: install(TARGETS))")
    cure = "give the right copy a SONAME of its own with -Wl,-soname (CMake: SOVERSION)"
    if taken.opened_by or requester is None:  # no run path gets ahead of a library that is loaded
        return repair(cure)
    return repair(
        f"{cure}, or link {short(requester)} with an RPATH to it, which outranks LD_LIBRARY_PATH: "
        "-Wl,--disable-new-dtags,-rpath,DIR "
        f'(CMake: target_link_options({link_name(requester)} PRIVATE "LINKER:--disable-new-dtags"))'
    )


def _every_rival_on_the_path(scene: Scene) -> list[Rival]:
    return list(_on_the_path(scene, [each for each in scene.process.loaded if each.path != scene.subject]))


def _on_the_path(scene: Scene, libraries: Sequence[Loaded]) -> Iterator[Rival]:
    process = scene.process
    for taken in libraries:
        for requester in process.loaded:
            for name, found in (requester.dependencies or {}).items():
                if found is not taken or "/" in name:
                    continue
                for place in process.search.all_candidates(name, requester):
                    file = scene.files.find(place.path)
                    if isinstance(file, ElfFile) and file is not taken.file and not objection(file, scene.runtime):
                        yield Rival(taken, place.path, file, Ring.LOADED, place)


def _claim(need: Need, scene: Scene, rivals: Sequence[Rival], has_it: Callable[[ElfFile], bool]) -> Clue[Rival] | None:
    for rival in rivals:
        if has_it(rival.file) and scene.once(_loses_nothing, rival, need.file):
            return Clue(need, (rival.taken, rival.file), rival)
    return None


def _loses_nothing(scene: Scene, rival: Rival, requester: str | None) -> bool:
    """A copy is right only if it also has what the requester gets from the one that was taken."""
    library = scene.process.at(requester)
    if library is None:
        return True
    bound = binding.bind(library, scene.process.scope_of(library), scene.runtime)
    used = [symbol for symbol, provider in bound.items() if provider is rival.taken and symbol.binding != "weak"]
    held = rival.file.dynamic.symbols.definitions({symbol.name for symbol in used})
    return all(binding.choose(held.get(symbol.name, ()), symbol.version, scene.runtime.libc) for symbol in used)
