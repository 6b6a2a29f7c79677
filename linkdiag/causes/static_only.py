from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeGuard

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import (
    be,
    confidence_at,
    link_name,
    named,
    names_of,
    needed_by,
    seen_in,
    short,
    subject_of,
    them,
)
from linkdiag.causes.recipes import recipe_for
from linkdiag.causes.scene import Scene
from linkdiag.causes.wrap_remedy import wrap_fixes
from linkdiag.evidence.absorbed import absorbed
from linkdiag.evidence.copies import copies
from linkdiag.evidence.definitions import Definition, Query, Sighting, definitions_in
from linkdiag.evidence.rings import Ring
from linkdiag.evidence.survey import library_stem
from linkdiag.formats.archive import Archive
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.identify import Binary
from linkdiag.formats.linker_script import LinkerScript
from linkdiag.formats.source import DamagedError
from linkdiag.loader.local_symbols import local_symbols
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import Fix, repair
from linkdiag.model.modes import ALL_FAIL, ONLY_COMPILED
from linkdiag.model.needs import LibraryNeed, SymbolNeed
from linkdiag.model.quoting import quote
from linkdiag.model.wording import count, listing
from linkdiag.names.demangle import language


class StaticOnly(Cause[Definition]):
    code = "static-only"
    summary = "The symbol is defined only in a static archive, which only a linker can use."
    gives = ("symbol", "library")
    manual = """
        A compiled program works, because the linker copies the code out of the archive. Python, a JIT and a REPL load
        shared libraries and nothing else, so they say "undefined symbol" or "Couldn't lookup symbols". Linking the
        archive into some shared library does not settle it: the linker takes only the members which that library itself
        uses.

        Make a shared library from the archive, if its code is position independent, and load that first. The repair is
        to build the target `SHARED`, or to link it with `--whole-archive` into one library that exports it.

        As a warning: an archive or object was checked alone, and no shared library beside it has its name or exports
        its symbols.
    """

    def for_library(self, need: LibraryNeed, scene: Scene) -> Clue[Definition] | None:
        found = copies(scene.survey, need.name) if need.module and not need.refusals else []
        if any(copy.relation != "archive" and copy.ring <= found[0].ring for copy in found) or any(
            copy.serves for copy in found
        ):
            return None
        for copy in found:
            if isinstance(copy.file, Archive) and (
                offered := _sample(Sighting(copy.path, copy.file, copy.ring), scene)
            ):
                return Clue(need, need.name, offered)
        return None

    def for_symbol(self, need: SymbolNeed, scene: Scene, ring: Ring) -> Clue[Definition] | None:
        if need.mode == "compiled":  # a linker can use an archive
            return None
        found = [each for each in scene.survey.definitions(need.name, ring) if each.reach == "static"]
        if need.version:
            # A version ties a reference to one library. Only that library's own archive, close by, can stand for it.
            own = link_name(need.library) if need.library and ring <= Ring.REQUESTED else None
            found = [each for each in found if link_name(each.path) == own]
            if any(each.reach == "exported" for each in scene.survey.definitions(need.name, Ring.LOADED)):
                return None
        if not found or scene.providers(need, ring):
            return None
        best = min(
            found, key=lambda each: (each.member is None, not each.symbol.visible, each.symbol.binding == "weak")
        )
        return Clue(need, best.file, best)

    def describe(self, clues: Sequence[Clue[Definition]], scene: Scene) -> Finding:
        if isinstance(clues[0].need, LibraryNeed):
            return self._module_without_library(clues[0].need, clues[0].proof, scene)
        definitions, names = [clue.proof for clue in clues], names_of(clues)
        first, requester = definitions[0], clues[0].need.file
        takers = _takers(first, scene)
        evidence = [*needed_by(clues), *seen_in("defined in", definitions)]
        for path, (members, stripped) in takers.items():
            rest = "and, being stripped, may hide more" if stripped else "and left the rest, which it does not use"
            evidence.append(Evidence("partly in", f"{path}, which took {listing(members)} {rest}", path))
        is_the_compilers = short(first.path) == "libgcov.a"
        facts, fixes = ([], []) if is_the_compilers else wrap_fixes(scene, definitions, whole=requester is None)
        # A program cannot pass a hidden symbol on to a library.
        hidden = requester is not None and not all(each.symbol.visible for each in definitions)
        what = "static archive" if first.member else "object file"
        return Finding(
            self.code,
            (
                f"{subject_of(names)} {be(names)} only in the {what} {short(first.path)}, which cannot be loaded at "
                "run time"
            ),
            requester,
            ALL_FAIL if hidden else ONLY_COMPILED,
            named(names),
            (*evidence, *facts),
            (*fixes, *_repairs(first, next(iter(takers), None), requester)),
            confidence="low" if first.ring == Ring.SYSTEM else confidence_at(first.ring),
        )

    def _module_without_library(self, need: LibraryNeed, sample: Definition, scene: Scene) -> Finding:
        wanted = [each for symptom in scene.symptoms for each in scene.survey.definitions(symptom.name, sample.ring)]
        wanted = [each for each in wanted if each.file is sample.file]
        folders = count(len(need.searched), "folder")
        evidence = [
            Evidence("module", need.file or "", need.file),
            *(seen_in("defined in", wanted) or [Evidence("defined in", sample.path, sample.path)]),
            Evidence("looked for", f"{need.name}, the module's link name, in {folders}"),
        ]
        # Where the REPL looks for it, a new library needs no further help.
        homes = [place.path for place in need.searched if scene.files.is_folder(place.path)]
        beside = [home for home in homes if scene.files.real(home) == scene.files.real(os.path.dirname(sample.path))]
        facts, fixes = wrap_fixes(scene, [sample], whole=True, into=next(iter(beside or homes), None))
        return Finding(
            self.code,
            f"{need.module} ships only as a static archive, which a REPL cannot load",
            need.file,
            ONLY_COMPILED,
            (),
            (*evidence, *facts),
            (*fixes, *_repairs(sample, None, None)),
        )

    def review(self, path: str, file: Binary, scene: Scene) -> Iterator[Finding]:
        if isinstance(file, Archive):
            names = file.names
        elif isinstance(file, ElfFile) and file.kind == "object" and (table := file.symbol_table):
            names = [symbol.name for symbol in table.at(table.global_positions())]
        else:
            return
        twin = f"lib{link_name(path)}.so"
        if not names or _has_twin(path, twin, scene) or not (names := _beyond_the_neighbours(names, scene)):
            return
        what = "a static archive" if isinstance(file, Archive) else "an object file"
        sample = _sample(Sighting(path, file, Ring.NEIGHBOURS), scene, names)
        facts, fixes = wrap_fixes(scene, [sample], whole=True) if sample else ([], [])
        yield Finding(
            self.code,
            f"{short(path)} is {what}: compiled programs can use it, but Python and a REPL cannot load it",
            path,
            ONLY_COMPILED,
            named(sorted(set(names))),
            (Evidence("looked for", f"{twin} beside it"), *facts),
            (*fixes, *(_repairs(sample, None, None) if sample else ())),
            "warning",
            _recipe=recipe_for([SymbolNeed(sample.symbol.name, None, mode="dlopen")], scene) if sample else None,
        )


def archives_without_libraries(archives: Mapping[str, Archive], libraries: Mapping[str, Binary]) -> Iterator[Finding]:
    """One warning for a whole tree, which may have dozens of archives that are meant for the linker alone."""
    stems = {library_stem(short(path)) for path in libraries}
    tables = [file.dynamic.symbols for file in libraries.values() if _is_sound_library(file)]
    lonely = []
    for path, archive in archives.items():
        if library_stem(short(path)) not in stems and not short(path).startswith(("libclang_rt", "libgcc")):
            names = set(archive.names[:: len(archive.names) // 8 + 1])
            if names - {name for table in tables for name in table.definitions(names)}:
                lonely.append(path)
    if lonely:
        message = (
            f"{listing(map(short, lonely))} {'has' if len(lonely) == 1 else 'have'} no shared library, so Python and "
            f"a REPL cannot use {them(lonely)}"
        )
        cure = "if that matters, build each with -shared -fPIC too (CMake: BUILD_SHARED_LIBS)"
        evidence = tuple(Evidence("archive", path, path) for path in lonely)
        yield Finding(StaticOnly.code, message, lonely[0], ONLY_COMPILED, (), evidence, (repair(cure),), "warning")


def _is_sound_library(file: Binary) -> TypeGuard[ElfFile]:
    try:
        return isinstance(file, ElfFile) and file.kind == "library" and file.dynamic.symbols is not None
    except DamagedError:
        return False


def _sample(seen: Sighting, scene: Scene, names: Sequence[str] = ()) -> Definition | None:
    """One definition to stand for all of a file's, visible if any is."""
    try:
        names = names or (seen.file.names if isinstance(seen.file, Archive) else ())
        found = list(definitions_in(seen, Query(names[:: len(names) // 256 + 1]), scene.runtime))
    except DamagedError:
        return None
    return min(found, key=lambda each: not each.symbol.visible, default=None)


def _has_twin(path: str, twin: str, scene: Scene) -> bool:
    folder = os.path.dirname(path)
    names = [name for name in scene.files.entries(folder) if name == twin or name.startswith(twin + ".")]
    return any(isinstance(scene.files.find(os.path.join(folder, name)), ElfFile | LinkerScript) for name in names)


def _beyond_the_neighbours(names: Sequence[str], scene: Scene) -> list[str]:
    """What the file offers to other code and no shared library beside it exports."""
    found = scene.survey.select(Query(set(names)), Ring.NEIGHBOURS)
    exported = {each.symbol.name for each in found if each.is_library_export}
    internal = {each.symbol.name for each in found if each.reach == "static" and not each.symbol.visible}
    return [name for name in names if name not in exported and not (exported and name in internal)]


def _takers(definition: Definition, scene: Scene) -> dict[str, tuple[list[str], bool]]:
    """The shared libraries that hold other members of the archive, and whether each is stripped."""
    archive, takers = Sighting(definition.path, definition.file, definition.ring), {}
    for seen in (*scene.survey.sightings(Ring.LOADED), *scene.survey.sightings(Ring.NEIGHBOURS)):
        if isinstance(seen.file, ElfFile) and not scene.survey.rings.is_system(os.path.dirname(seen.path)):
            members = {each.original.member_name or "" for each in absorbed(scene.files, seen.file, archive)}
            if members and definition.member_name not in members and seen.file.kind == "library":
                takers[seen.path] = (sorted(members), local_symbols(scene.files, seen.file) is None)
    return takers


def _swift_repair(target: str) -> Fix:
    return repair(
        f"build lib{target}.so and install it beside the module: swiftc -emit-library without -static (SwiftPM: "
        f'.library(name: "{target}", type: .dynamic, ...); CMake: add_library({target} SHARED ...))'
    )


def _repairs(definition: Definition, taker: str | None, requester: str | None) -> Iterator[Fix]:
    name, target = short(definition.path), link_name(definition.path)
    if language(definition.symbol.name) == "swift":
        yield _swift_repair(target)
        return
    if name == "libgcov.a":
        yield repair("it was compiled with --coverage, so link it with --coverage too (CMake: target_link_options)")
        return
    yield repair(
        f"build lib{target}.so with -shared -fPIC and link its users with -l{quote(target)} "
        f"(CMake: add_library({target} SHARED ...))"
    )
    if taker:
        yield repair(
            f"or link all of it into {short(taker)}: -Wl,--whole-archive {quote(name)} -Wl,--no-whole-archive (CMake: "
            f'target_link_libraries({link_name(taker)} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,{target}>"))'
        )
    elif requester:
        yield repair(
            f"or add {name}, compiled with -fPIC, to the link of {short(requester)} "
            f"(CMake: target_link_libraries({link_name(requester)} PRIVATE {target}))"
        )
