from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import A_COPY, link_name, looked_in, needed_by, run_path_words, short
from linkdiag.causes.remedies import use_copy
from linkdiag.causes.scene import Scene
from linkdiag.evidence.copies import Copy, copies
from linkdiag.formats.elf.file import ElfFile
from linkdiag.loader.linkable import file_for
from linkdiag.model.actions import LinkFlag, Preload, shim
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import Fix, advice, repair, workaround
from linkdiag.model.modes import ALL_FAIL, ALL_UNKNOWN, Modes
from linkdiag.model.needs import LibraryNeed
from linkdiag.model.quoting import quote
from linkdiag.model.wording import listing

_MOST_COPIES = 6


class LibraryNotFound(Cause[LibraryNeed]):
    code = "library-not-found"
    summary = "A library that is needed is not on the loader's search path."
    gives = ("library", "module", "lookup")
    manual = """
        The loader says "cannot open shared object file". It looks in the `RPATH` of the file and of those that loaded
        it, in `LD_LIBRARY_PATH`, in the file's own `RUNPATH`, in `ld.so.cache` and in the system's folders. It does not
        look beside the file, and a `RUNPATH` does not serve a dependency's dependencies. The finding names any copy,
        other version or archive of the library that exists elsewhere. For a Swift module, the REPL tries `libN.so` for
        its link name N in the runtime's folders and the `-L` folders alone, and says nothing when that fails.

        Put the copy's folder on `LD_LIBRARY_PATH` before the process starts, or install the version that is asked for.
        Never link another version under that name: the number changes when the interface does. The repair is a run path
        relative to the file, `-Wl,-rpath,'$ORIGIN'`.
    """

    def for_library(self, need: LibraryNeed, scene: Scene) -> Clue[LibraryNeed] | None:
        # Libraries that lie together in one folder off the path are one defect: the path.
        plain = not need.module and not need.by_linker and "/" not in need.name
        usable = _most_complete(scene.once(_copies, need.name), need, scene) if plain else None
        return Clue(
            need, os.path.dirname(usable.path) if usable and usable.relation == "same name" else need.name, need
        )

    def describe(self, clues: Sequence[Clue[LibraryNeed]], scene: Scene) -> Finding:
        need = clues[0].proof
        if need.by_linker:
            return _for_linker(need, scene)
        if need.name.endswith(".swiftmodule"):
            return module_not_found(need.name.partition(".")[0], [place.path for place in need.searched], need.file)
        found = scene.once(_copies, need.name)
        usable = _most_complete(found, need, scene)
        others = list(dict.fromkeys(clue.proof.name for clue in clues if clue.proof.name != need.name))
        evidence = [*needed_by(clues), *looked_in(need.searched), *map(_shown, found[:_MOST_COPIES])]
        if usable:
            beside = (os.path.join(os.path.dirname(usable.path), name) for name in others)
            evidence += [Evidence("beside it are", path, path) for path in beside]
            evidence += _why_passed_over(need, usable, scene)
        if need.module:
            return _for_module(need, usable, found, evidence, scene)
        message = (
            f"{short(need.file)} needs {listing([need.name, *others])}"
            if need.file
            else f"the loader is asked for {need.name}"
        )
        if need.was_there:
            message = f"the old build's users need {need.name}"
        return Finding(
            self.code,
            message + (", which are in no folder that the loader searches" if others else _plight(need, usable, found)),
            need.file,
            ALL_FAIL,
            (),
            tuple(evidence),
            tuple(_fixes(need, usable, found, scene, others)),
        )


def module_not_found(name: str, places: Sequence[str], importer: str | None = None) -> Finding:
    fixes = (
        advice(f"if {name} is installed elsewhere, add its folder with -I"),
        repair(
            f"install {name}.swiftmodule, from swiftc -emit-module (CMake: install the Swift_MODULE_DIRECTORY), or "
            "the module.modulemap and headers of a C module"
        ),
    )
    evidence = [Evidence("imported by", importer, importer)] if importer else []
    evidence += [Evidence("looked in", place, place) for place in places]
    wanted = (
        f"{short(importer).partition('.')[0]} imports the module {name}, which" if importer else f"the module {name}"
    )
    return Finding(LibraryNotFound.code, f"{wanted} was not found", importer, ALL_FAIL, (), tuple(evidence), fixes)


def _copies(scene: Scene, name: str) -> list[Copy]:
    return copies(scene.survey, name)


def _most_complete(found: Sequence[Copy], need: LibraryNeed, scene: Scene) -> Copy | None:
    """The nearest of the copies that have the most of what the requester imports: a stale one would only fail later."""
    requester = scene.process.at(need.file)
    wanted = {symbol.name for symbol in requester.file.dynamic.symbols.imports} if requester else set()

    def supplies(copy: Copy) -> int:
        return len(copy.file.dynamic.symbols.definitions(wanted)) if isinstance(copy.file, ElfFile) else 0

    usable = [copy for copy in found if copy.serves]
    return max(usable, key=supplies) if len(usable) > 1 else next(iter(usable), None)


def _for_linker(need: LibraryNeed, scene: Scene) -> Finding:
    name = file_for(need.name)
    found = copies(scene.survey, name)
    usable = next((copy for copy in found if copy.relation in ("same name", "archive")), None)
    folder = os.path.dirname(usable.path) if usable else ""
    if usable and need.file:
        plight = "which it seeks in run paths and the system's folders, and not in the -L folders"
        now = f"add -Wl,-rpath-link,{quote(folder)}, or -Wl,-rpath to find it at run time too"
    elif usable and any(scene.files.real(folder) == scene.files.real(place.path) for place in need.searched):
        plight = "and would not take the one in its -L folder"
        now = "with -static or -Bstatic it takes only an archive: drop that flag, or install the static library"
    elif usable:
        plight, now = "which is not in a folder that it searches", f"add -L{quote(folder)}"
    elif found and found[0].relation == "other version":
        plight = f"and only the run-time file {short(found[0].path)} is installed"
        now = f"install the library's development package (-dev), or link with -l:{quote(short(found[0].path))}"
    else:
        plight, now = (
            "which was not found",
            "install the library's development package (-dev), or add its folder with -L",
        )
    purpose = f" for {short(need.file)}" if need.file else f" for {need.name}" if name != need.name else ""
    evidence = [Evidence("-L folders:", listing(place.path for place in need.searched))] if need.searched else []
    evidence += [Evidence("found", copy.path, copy.path) for copy in found[:_MOST_COPIES]]
    return Finding(
        LibraryNotFound.code,
        f"the linker needs {name}{purpose}, {plight}",
        need.file,
        ALL_UNKNOWN._replace(compiled="fails"),
        (),
        tuple(evidence),
        (advice(now), repair("link it by its path (CMake: find_package or find_library)")),
    )


def _for_module(
    need: LibraryNeed, usable: Copy | None, found: Sequence[Copy], evidence: list[Evidence], scene: Scene
) -> Finding:
    """The REPL asks for libN.so by that very name, in its own folders: the loader's search plays no part."""
    module, link = need.module or "", link_name(need.name)
    versioned = next((copy for copy in found if copy.relation == "other version"), None)
    copy = usable or versioned
    if copy and short(copy.path) == need.name:
        plight = "is not in the runtime's folders or a -L folder"
        fixes = [
            workaround(
                f"start the REPL with -L {quote(os.path.dirname(copy.path))}",
                LinkFlag(os.path.dirname(copy.path), link),
            )
        ]
    elif copy:
        plight = f"is installed only as {short(copy.path)}, a name that the REPL does not try"
        fixes = [advice(f"add the link beside it, in a -L folder: ln -s {quote(short(copy.path))} {quote(need.name)}")]
    elif holder := _holder_of_code(module, scene):
        evidence.append(Evidence("its code is in", holder, holder))
        plight = f"does not exist; the code is in {short(holder)}"
        fixes = [
            workaround(
                f"start the REPL with -l{quote(link_name(holder))}",
                LinkFlag(os.path.dirname(holder), link_name(holder)),
            ),
            workaround(f"or load {holder}", Preload(holder)),
        ]
    else:
        plight, fixes = "was not found", [advice(f"install {need.name}, and start the REPL with -L and its folder")]
    if copy:
        fixes.append(workaround(f"or load {copy.path} by its path", Preload(copy.path)))
    cure = (
        f"install {need.name} beside the module, or correct swiftc's -module-link-name {quote(link)} "
        f"(SwiftPM: the name of the dynamic product; CMake: install(TARGETS {link} LIBRARY), with its name link)"
    )
    return Finding(
        LibraryNotFound.code,
        f"the code of {module} should be in {need.name}, which {plight}",
        need.file,
        Modes("fails", "ok" if copy else "fails", "fails", "fails"),
        (),
        tuple(evidence),
        (*fixes, repair(cure)),
    )


def _holder_of_code(module: str, scene: Scene) -> str | None:
    from linkdiag.evidence.module_code import code_of

    found = (each for name in code_of(scene.survey, module)[:1] for each in scene.survey.within(name))
    return next((each.path for each in found if each.is_library_export), None)


def _plight(need: LibraryNeed, usable: Copy | None, found: Sequence[Copy]) -> str:
    if "/" in need.name:
        return ", and there is no file at that path"
    if usable and usable.relation == "same soname":
        return f", and the link of that name to {short(usable.path)} is missing"
    if usable:
        return ", which is not in any folder that the loader searches"
    if other := next((copy for copy in found if copy.relation == "other version"), None):
        return f", and only another version, {short(other.path)}, was found"
    if found and found[0].relation == "archive":
        return f", and only the static archive {short(found[0].path)} was found"
    return ", which was not found"


def _shown(copy: Copy) -> Evidence:
    if copy.serves:
        return Evidence(A_COPY, copy.path, copy.path)
    return Evidence("also found", f"{copy.path}, which is {copy.detail}", copy.path)


def _why_passed_over(need: LibraryNeed, copy: Copy, scene: Scene) -> Iterator[Evidence]:
    folder = scene.files.real(os.path.dirname(copy.path))
    requester = scene.process.at(need.file)
    if copy.relation != "same name" or requester is None:
        return
    for other in scene.process.loaded:
        for place in scene.process.search.run_path(other):
            if other is not requester and scene.files.real(place.path) == folder:
                rule = f"the {place.found_by.upper()} of {short(other.path)} names that folder"
                yield Evidence("not inherited:", f"{rule}, but does not serve {short(need.file)}", other.path)
                return
    if scene.survey.rings.is_system(folder) and scene.runtime.libc == "glibc":
        yield Evidence(
            "not cached:", "ld.so.cache does not list it; ldconfig may not have been run since it was installed"
        )


def _through_a_shim(need: LibraryNeed, copy: Copy, scene: Scene, others: Sequence[str]) -> Iterator[Fix]:
    """The REPL will not try the module's library again, so the shim loads that too."""
    if requester := scene.process.at(need.file):
        folder = os.path.dirname(copy.path)
        text = f"load {need.name} and {short(requester.group[0].path)} through a small library that knows their folder"
        yield workaround(text, shim(folder, (need.name, *others), requester.group[0].path))


def _fixes(
    need: LibraryNeed, usable: Copy | None, found: Sequence[Copy], scene: Scene, others: Sequence[str]
) -> Iterator[Fix]:
    name, requester = os.path.basename(need.name), need.file
    if need.searched and need.searched[0].found_by == "interpreter":
        yield advice(f"install the C library that provides {need.name}")
        yield repair("link with -Wl,--dynamic-linker= and the path that the loader has on the user's machine")
        return
    if usable:
        if scene.session and scene.session.mode == "repl" and usable.relation == "same name":
            yield from _through_a_shim(need, usable, scene, others)
        yield from use_copy(scene, need.name, usable.path, beside=others)
    elif versions := [copy for copy in found if copy.relation == "other version"]:
        if need.was_there and name.endswith(".so") and short(versions[0].path).startswith(name):
            yield advice(f"if {name} was the link for linkers and the REPL, point it at {short(versions[0].path)}")
        else:
            yield advice(f"install {name} itself; a link to another version would load an incompatible library")
    elif requester is None and name.isidentifier() and not name.startswith("lib"):
        yield advice(f"ask for the file's whole name, such as lib{name}.so: the loader adds no prefix or suffix")
    else:
        yield advice(f"install the package that provides {name}, or put its folder on LD_LIBRARY_PATH")
    yield from _for_the_builder(need, usable)


def _for_the_builder(need: LibraryNeed, usable: Copy | None) -> Iterator[Fix]:
    name, requester = os.path.basename(need.name), need.file
    if need.was_there:
        yield repair(
            f"keep shipping {name}, with -Wl,-soname as before (CMake: SOVERSION, and the name link of install)"
        )
    elif requester is None:
        yield advice("correct the name, or remove it from LD_PRELOAD" if need.ignorable else "load it by its full path")
    elif "/" in need.name:
        yield repair(
            f"link {name} with -Wl,-soname,{quote(name)}, "
            f"and {short(requester)} with -L and -l{quote(link_name(name))}, so that it "
            "records a name and not a path (CMake: IMPORTED_NO_SONAME, for a library that cannot be rebuilt)"
        )
    elif usable and usable.relation == "same soname":
        yield repair(
            f"install the link {name} beside {short(usable.path)} (CMake: set SOVERSION, and use install(TARGETS))"
        )
    elif usable and ":" in os.path.relpath(usable.path, os.path.dirname(requester)):
        yield repair("rename its folder, since a colon divides a run path (CMake: CMAKE_INSTALL_PREFIX)")
    elif usable:
        yield repair(f"link {short(requester)} with {run_path_words(requester, os.path.dirname(usable.path))}")
    else:
        beside = run_path_words(requester, os.path.dirname(requester))
        yield repair(f"ship {name} beside {short(requester)} and link that with {beside}, or declare the dependency")
