from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import (
    RUST_EXPORT,
    link_name,
    named,
    names_of,
    needed_by,
    seen_in,
    short,
    strict_link,
    subject_of,
    them,
)
from linkdiag.causes.scene import Scene
from linkdiag.evidence.definitions import Query
from linkdiag.evidence.rings import Ring
from linkdiag.formats.archive import Archive
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import Fix, advice, repair
from linkdiag.model.modes import ALL_FAIL
from linkdiag.model.needs import SymbolNeed
from linkdiag.model.wording import count, listing
from linkdiag.names.query import Spelling

_MOST_COMPARED = 20_000


class Undefined(Cause[SymbolNeed]):
    code = "undefined"
    summary = "Nothing that linkdiag found defines the symbol."
    gives = ("symbol",)
    manual = """
        The evidence ran out, so no cause is named. The finding says where linkdiag looked, and which stripped files
        could hold the symbol as a local one without showing it.

        If the provider is somewhere else, add `--search DIR`. If the file is a plugin that gets the symbol from the
        program that loads it, add `--host PROGRAM`. Otherwise the source that defines it was left out of the build, and
        `-Wl,--no-undefined` makes the linker say so.
    """

    def as_last_resort(self, need: SymbolNeed, scene: Scene) -> Clue[SymbolNeed] | None:
        return Clue(need, need.file, need)

    def describe(self, clues: Sequence[Clue[SymbolNeed]], scene: Scene) -> Finding:
        names, requester = names_of(clues), clues[0].need.file
        in_debugger = clues[0].proof.mode == "repl" and scene.session is None
        seen = [each for name in names for each in scene.survey.within(name, Ring) if each.reach == "exported"]
        tied = [clue.proof.name for clue in clues if clue.proof.version]
        seen += [each for name in tied for each in scene.survey.within(name, Ring) if each.reach == "static"]
        programs = [each for each in seen if each.file.kind == "program" and each.ring != Ring.LOADED]
        expected = dict.fromkeys(f"{clue.proof.library} ({clue.proof.version})" for clue in clues if clue.proof.library)
        evidence = [
            *needed_by(clues),
            *_modules_library(names[0], scene),
            *(() if in_debugger else _home_of_namespace(names[0], requester, scene)),
            *(_spelled_alike(names[0], scene) if requester is None else ()),
            *(Evidence("expected from", f"{library}, which lacks it") for library in expected),
            *seen_in("exported by", programs, ", a program that may be its host"),
            *seen_in(
                "of no use in",
                [each for each in seen if each not in programs and each.ring != Ring.LOADED],
                ", which is not the library or version that was linked",
            ),
            *_whereabouts(scene, by_name=requester is None),
        ]
        wants = f"{short(requester)} needs {subject_of(names)}, and no" if requester else "no"
        message = (
            f"{wants} library or archive that was searched defines {them(names) if requester else subject_of(names)}"
        )
        fixes = [
            advice(f"if it is a plugin of {short(each.path)}, check it with --host {each.path}")
            for each in programs[:1]
        ]
        if nearby := _left_out_of_its_source(names[0], requester, scene):
            evidence.insert(len(needed_by(clues)), nearby[0])
        if in_debugger and scene.stripped():
            symbols = "if it is private to a stripped file, load that file's symbols: target symbols add FILE.debug"
            fixes.append(advice(f"{symbols}; an inline function that nothing used has no code at all"))
        fixes += [nearby[1]] if nearby else _fixes(requester, scene)
        return Finding(
            self.code,
            message,
            requester,
            ALL_FAIL,
            named(names),
            tuple(evidence),
            tuple(fixes),
            confidence="low" if programs else "high",
        )


def _fixes(requester: str | None, scene: Scene) -> Iterator[Fix]:
    if scene.session and not scene.survey.hints.link_dirs:
        yield advice("give linkdiag the -I and -L folders that the REPL has: it searched none")
    elif scene.session:
        yield advice("install the module and its library from one build: same sources, same -enable-library-evolution")
    yield advice("install the library that should define it; if it is installed elsewhere, add --search DIR")
    if requester:
        cmake = f"target_sources or target_link_libraries({link_name(requester)} ...)"
        yield repair(f"add the source or library that defines it to the link (CMake: {cmake}){strict_link(scene)}")


def _left_out_of_its_source(name: str, requester: str | None, scene: Scene) -> tuple[Evidence, Fix] | None:
    """Signs that no library is missing, and that the user's own code lacks a definition."""
    parts = Spelling(name).parts
    if name == "main":
        cure = "define main; for a library pass -shared, and for an object -c (CMake: add_library)"
        return Evidence("meaning:", "a program starts at main, and no input of the link has it"), repair(cure)
    if parts.language == "c":
        rust = scene.survey.select(Query(fragments=[f"{len(name)}{name}17h"]), Ring.LOADED)
        return (
            (Evidence("Rust has it", f"under a mangled name, in {rust[0].path}"), repair(RUST_EXPORT)) if rust else None
        )
    if parts.language != "c++" or len(parts.path) < 2 or parts.path[0] == "std":
        return None
    owner = "".join(f"{len(part)}{part}" for part in parts.path[:-1])
    found = scene.survey.select(Query(fragments=[f"_ZN{owner}", f"_ZNK{owner}"]), Ring.LOADED)
    homes = {each.path for each in found if each.symbol.binding == "global"}
    if requester is None or homes != {requester}:
        return None
    fact = Evidence("the rest of", f"{'::'.join(parts.path[:-1])} is in {short(requester)} itself", requester)
    return fact, repair(
        f"it is only declared: define it, and build that source (CMake: target_sources){strict_link(scene)}"
    )


def module_without_code(module: str, path: str, library: str, *, stripped: bool) -> Finding:
    evidence = [Evidence("module", path, path), Evidence("not in", library, library)]
    if stripped:
        evidence.append(_may_hide(library))
    cure = (
        f"build {short(library)} from the module's sources with -module-name {module}, and let a version script export "
        "$s* (CMake: the Swift_MODULE_NAME property)"
    )
    message = f"a REPL loads {short(library)} for {module}, and finds none of that module's code in it"
    return Finding(Undefined.code, message, path, ALL_FAIL, (), tuple(evidence), (repair(cure),), confidence="medium")


def _may_hide(path: str) -> Evidence:
    return Evidence("stripped:", f"{path} could hold it as a local symbol without showing it", path)


def _home_of_namespace(name: str, requester: str | None, scene: Scene) -> Iterator[Evidence]:
    """When a library has the rest of a C++ namespace, the file was probably built for another release of it."""
    parts = Spelling(name).parts
    if parts.language != "c++" or len(parts.path) < 2:
        return
    prefix = f"{len(parts.path[0])}{parts.path[0]}"
    found = scene.survey.select(Query(fragments=[f"_ZN{prefix}", f"_ZNK{prefix}"]), Ring.LOADED)
    homes = Counter(
        each.path
        for each in found
        if each.is_library_export and each.symbol.binding == "global" and each.path != requester
    )
    for path, _ in homes.most_common(1):
        fact = f"{path}, which has the rest of {parts.path[0]}:: and may be another release than it was built for"
        yield Evidence("expected from", fact, path)


def _modules_library(name: str, scene: Scene) -> Iterator[Evidence]:
    for attempt in scene.session.attempts.values() if scene.session else ():
        # Swift 6 does not print which module extends a type, so any module of the user's may be the owner.
        own = attempt.module and not attempt.link_name.startswith("swift")
        if attempt.path and own and Spelling(name).language == "swift":
            yield Evidence("not in", f"{attempt.path}, which may come from another build than its module", attempt.path)


def _spelled_alike(name: str, scene: Scene) -> Iterator[Evidence]:
    """A name that someone typed may hold a slip of the keyboard."""
    from difflib import get_close_matches

    named_files = {scene.files.find(path) for path in scene.survey.hints.paths}
    for library in scene.process.loaded if name.isidentifier() and Spelling(name).language == "c" else ():
        if library.file in named_files:
            table = library.file.dynamic.symbols
            exports = [symbol.name for symbol in table.at(table.global_positions()[:_MOST_COMPARED])]
            for alike in get_close_matches(name, exports, 1, 0.8):
                yield Evidence("spelled alike:", f"{alike} in {library.path}", library.path)


def _whereabouts(scene: Scene, *, by_name: bool) -> Iterator[Evidence]:
    survey = scene.survey
    # ctypes asks one library, and a kernel has dozens of stripped ones that have no part in it.
    asked = {scene.files.find(path) for path in survey.hints.paths} if by_name and scene.in_python else None
    yield from (_may_hide(path) for path in scene.stripped() if asked is None or scene.files.find(path) in asked)
    files = [seen.file for ring in Ring for seen in survey.sightings(ring)]
    archives = sum(isinstance(file, Archive) for file in files)
    folders = [folder for ring in Ring if ring != Ring.SYSTEM for folder in survey.rings.folders(ring)]
    totals = f"{count(len(files) - archives, 'binary', 'binaries')} and {count(archives, 'archive')}"
    places = [listing(folders), "the system's folders" if survey.hints.outermost == Ring.SYSTEM else ""]
    yield Evidence("looked in", f"{totals}: in {', and in '.join(filter(None, places))}")
