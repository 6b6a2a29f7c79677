"""The workaround that makes a shared library from an archive, or the reason why there is none."""

from __future__ import annotations

import os
from collections.abc import Sequence

from linkdiag.causes.phrases import link_name, short, subject_of
from linkdiag.causes.scene import Scene
from linkdiag.evidence.definitions import Definition
from linkdiag.evidence.side_effects import harmless_to_preload, replaces_libc, runs_like_other_programs
from linkdiag.evidence.wrapping import Wrapping
from linkdiag.formats.archive import Archive
from linkdiag.formats.source import DamagedError
from linkdiag.model.actions import MakeShared
from linkdiag.model.findings import Evidence
from linkdiag.model.fixes import Fix, repair, workaround
from linkdiag.model.wording import listing

# Past this many symbols, a command that names each is no longer something to paste.
_MOST_NAMED = 12


def wrap_fixes(
    scene: Scene, wanted: Sequence[Definition], *, whole: bool = False, into: str | None = None
) -> tuple[list[Evidence], list[Fix]]:
    """`whole` takes every member, for a REPL whose user will go on to other symbols."""
    holder = wanted[0].file
    # Without an index, GNU ld cannot pick members.
    whole = whole or len(wanted) > _MOST_NAMED or (isinstance(holder, Archive) and not holder.has_index)
    archive, target = wanted[0].path, link_name(wanted[0].path)
    try:
        plan = Wrapping(scene.survey, wanted, whole=whole)
        copies = {} if plan.obstacle else plan.second_copies()
        shared = {} if plan.obstacle else _also_wanted_alone(plan, scene)
    except DamagedError as error:
        return [Evidence("no workaround:", f"{archive} is {error}", archive)], []
    if plan.obstacle == "hidden":
        fact = f"it is hidden inside {plan.culprit}, so no shared library made from that could export it"
        cure = (
            'mark it __attribute__((visibility("default"))), or drop -fvisibility=hidden (CMake: '
            f"generate_export_header({target}))"
        )
        return [Evidence("no workaround:", fact, archive)], [repair(cure)]
    if plan.obstacle == "not PIC":
        fact = f"{plan.culprit} was compiled without -fPIC, so it cannot go into a shared library"
        cure = f"compile it with -fPIC (CMake: set_target_properties({target} PROPERTIES POSITION_INDEPENDENT_CODE ON))"
        return [Evidence("no workaround:", fact, archive)], [repair(cure)]

    facts = [
        Evidence(
            "second copy:", f"the workaround duplicates the state {subject_of(names)}, which {path} holds already", path
        )
        for path, names in copies.items()
    ]
    facts += [
        Evidence(
            "second copy:", f"it takes in {path}, so {subject_of(names)} would exist twice if that is shared too", path
        )
        for path, names in shared.items()
    ]
    harmless = (
        not plan.unresolved
        and runs_like_other_programs(scene.process)
        and not replaces_libc(scene.process, plan.exports)
        and all(harmless_to_preload(scene.process, library) for library in plan.libraries)
    )
    text = f"make a shared library from {short(archive)}, " + (
        "where the REPL looks for it" if into else "and load it first"
    )
    if wanted[0].symbol.position < 0:  # known only from the index
        text += " (its LTO code must be visible and PIC, which cannot be seen from outside)"
    if copies:
        text += " (it will hold a second copy of some state)"
    if shared:
        text += f" (if you also use {listing(map(short, shared))}, fix that first and run linkdiag again)"
    driver = "swiftc" if "swift" in plan.languages else "c++" if "c++" in plan.languages else "cc"
    if scene.runtime.libc == "musl" and scene.files.exists("/usr/bin/musl-gcc"):
        driver = "musl-gcc"
    action = MakeShared(f"lib{target}.so", driver, _arguments(plan, wanted, scene, whole=whole), into)
    return facts, [workaround(text, action, exportable=harmless or into is not None)]


def _also_wanted_alone(plan: Wrapping, scene: Scene) -> dict[str, list[str]]:
    """The state in the other archives that are modules of their own, and will each be offered the same fix."""
    session, others = scene.session, list(plan.archives.values())[1:]
    modules = [
        path
        for path in others
        if session and (link_name(path) in session.attempts or session.index.find(link_name(path)))
    ]
    return {path: names for path in modules if (names := plan.state(path))}


def _arguments(plan: Wrapping, wanted: Sequence[Definition], scene: Scene, *, whole: bool) -> tuple[str, ...]:
    first, *others = plan.archives.values()
    inputs = ["--whole-archive", first, "--no-whole-archive"] if whole else [first]
    if others:
        inputs = ["--start-group", *inputs, *others, "--end-group"]
    if not whole:
        inputs = [*(f"--undefined={each.symbol.name}" for each in wanted), *inputs]
    if plan.needs_symbolic:
        inputs.insert(0, "-Bsymbolic")
    homes = [os.path.dirname(library) for library in plan.libraries]

    if "swift" in plan.languages:
        # swiftc wants an input of its own. Given the archive, it would write an .autolink file beside it.
        libraries = [*plan.libraries] or [_swift_runtime(scene)]
        run_path = (word for folder in _private(homes, scene) for word in ("-rpath", folder))
        passed = [word for flag in (*inputs, *libraries[1:], *run_path) for word in ("-Xlinker", flag)]
        return ("-emit-library", libraries[0], *passed, *(["-lstdc++"] if "c++" in plan.languages else []))

    arguments = ["-shared", *(passed for word in inputs for passed in _through_the_driver(word))]
    if any(isinstance(archive, Archive) and archive.has_bsd_index for archive in plan.archives):
        arguments.append("-fuse-ld=lld")  # GNU ld takes that index for a member
    for folder in _private(homes, scene):  # -Wl would split a path at its commas
        arguments += ["-Xlinker", "-rpath", "-Xlinker", folder]
    return (*arguments, *plan.libraries)


def _swift_runtime(scene: Scene) -> str:
    from linkdiag.loader.swift_toolchain import toolchain_on_path

    toolchain = toolchain_on_path(scene.files)
    return os.path.join(toolchain.runtime_folders[0] if toolchain else "/usr/lib/swift/linux", "libswiftCore.so")


def _through_the_driver(word: str) -> list[str]:
    if not word.startswith("-"):
        return [word]
    # -Wl would make a new option of whatever follows a comma in a symbol's name.
    return ["-Xlinker", word] if "," in word else [f"-Wl,{word}"]


def _private(folders: Sequence[str], scene: Scene) -> list[str]:
    return [folder for folder in dict.fromkeys(folders) if not scene.survey.rings.is_system(folder)]
