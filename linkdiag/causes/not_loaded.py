from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import be, confidence_at, link_name, named, names_of, needed_by, short, subject_of
from linkdiag.causes.remedies import load_first
from linkdiag.causes.scene import Scene
from linkdiag.causes.underlinked import best_provider
from linkdiag.evidence.definitions import Definition
from linkdiag.evidence.rings import Ring
from linkdiag.model.actions import LinkFlag, LoadInDebugger, Preload
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import Fix, advice, repair, workaround
from linkdiag.model.modes import Modes
from linkdiag.model.needs import SymbolNeed
from linkdiag.model.quoting import quote
from linkdiag.model.wording import listing
from linkdiag.names.query import Spelling

if TYPE_CHECKING:
    from linkdiag.loader.swift_files import FoundModule
    from linkdiag.loader.swift_session import Session

_WHO = {"repl": "the debugged process", "jit": "the JIT's process", "dlopen": "the process"}


class NotLoaded(Cause[Definition]):
    code = "not-loaded"
    summary = "A library has the symbol, and the REPL, JIT or debugged process never loaded that library."
    gives = ("lookup",)
    manual = """
        LLDB and a JIT look only in what the process has loaded. In Swift, `import M` reads the module's declarations,
        so that completion works, and then loads `libN.so` for each link name N that the module records. A module built
        without `-module-link-name`, as SwiftPM's dynamic products are, records none, and nothing is loaded.

        Load the library: `process load PATH` in LLDB, `-lNAME` for `swift repl` and `swift`, or a cell that calls
        `dlopen`. The repair for a Swift module is `-module-link-name`.
    """

    def for_symbol(self, need: SymbolNeed, scene: Scene, ring: Ring) -> Clue[Definition] | None:
        if need.file is not None or need.mode == "compiled" or ring == Ring.LOADED:
            return None
        best = best_provider(need, scene, ring)
        if best is None and need.mode == "repl":  # LLDB would see a local symbol too
            found = scene.survey.definitions(need.name, ring)
            best = next((each for each in found if each.reach == "local" and each.file.kind == "library"), None)
        return Clue(need, best.file, best) if best else None

    def describe(self, clues: Sequence[Clue[Definition]], scene: Scene) -> Finding:
        provider, names, need = clues[0].proof, names_of(clues), clues[0].need
        mode = need.mode if isinstance(need, SymbolNeed) else None
        exported = provider.reach == "exported"
        evidence = [
            *needed_by(clues),
            Evidence("exported by" if exported else "local in", provider.path, provider.path),
        ]
        modes = Modes("ok", "ok", "fails", "fails") if exported else Modes("fails", "fails", "fails", "fails")
        if scene.session:
            message, file, facts, fixes = _in_swift(scene.session, provider.path, names)
            evidence += facts
        else:
            who = _WHO.get(mode or "", "none of the files given")
            message = (
                f"{subject_of(names)} {be(names)} in {short(provider.path)}, which {who} "
                f"{'never loaded' if mode else 'loads'}"
            )
            file, fixes = None, _elsewhere(scene, provider.path, mode)
            evidence += _lacks_in_turn(provider.path, scene)
        return Finding(
            self.code,
            message,
            file,
            modes,
            named(names),
            tuple(evidence),
            tuple(fixes),
            confidence=confidence_at(provider.ring),
        )


def _lacks_in_turn(path: str, scene: Scene) -> list[Evidence]:
    """A lookup succeeds once the library is there, and the first call may still kill the process."""
    process = scene.process.fork()
    names = [need.name for need in process.unmet(process.dlopen(path)) if isinstance(need, SymbolNeed)]
    if not names:
        return []
    command = f"linkdiag check {quote(path)}" + (f" --host {quote(process.program.path)}" if process.program else "")
    return [
        Evidence("second defect:", f"it lacks {subject_of(names)}, so a call may kill the process; see {command}", path)
    ]


def _elsewhere(scene: Scene, path: str, mode: str | None) -> list[Fix]:
    fixes = [workaround(f"in LLDB: process load {path}", LoadInDebugger(path))] if mode in ("repl", None) else []
    if mode == "jit":
        fixes.append(advice(f"give it to the JIT: lli --dlopen={quote(path)}, or .L {path} in cling"))
    name = link_name(path)
    cure = f"link the program with -Wl,--no-as-needed -l{quote(name)} "
    cure += f"(CMake: target_link_libraries(PROGRAM PRIVATE {name}))"
    return [*fixes, load_first(scene, path), repair(cure)]


def _link_name_repair(name: str, found: FoundModule | None) -> Fix:
    if found and found.module.form == "module map":
        return repair(f'add `link "{name}"` to the module {found.module.name} in {found.path}')
    return repair(
        f"build the module with swiftc -module-link-name {quote(name)} "
        f"(SwiftPM: -Xswiftc -module-link-name -Xswiftc {quote(name)}; "
        f"CMake: target_compile_options({name} PRIVATE -module-link-name {quote(name)}))"
        + ("" if found else f'; for a C module, add `link "{name}"` to its module map')
    )


def _in_swift(session: Session, path: str, names: Sequence[str]) -> tuple[str, str | None, list[Evidence], list[Fix]]:
    name, library, folder = link_name(path), short(path), os.path.dirname(path)
    owners = [*Spelling(names[0]).modules[:1], name, session.index.c_modules.declaring(names[0]) or name]
    found = next(filter(None, map(session.index.find, owners)), None)
    fixes = [
        workaround(f"start the REPL or the script with -L {quote(folder)} -l{quote(name)}", LinkFlag(folder, name)),
        workaround(f"or load {path} by its path", Preload(path)),
        _link_name_repair(name, found),
    ]
    if found is None or found.module.unknown_format:
        message = f"{subject_of(names)} {be(names)} in {library}, which the Swift session never loaded"
        return (
            message,
            None,
            [Evidence("module", "not found or not readable, so its link name is unknown; add -I")],
            fixes,
        )
    module = found.module
    if not module.link_names:
        message, fact = f"{module.name} has no link name, so importing it never loads {library}", "records no link name"
    elif name in module.link_names:
        message, fact = (
            f"the session never loaded {library}, which holds the code of {module.name}",
            f"has the link name {name}",
        )
        fixes[-1] = advice(f"check that the session imports {module.name} itself, and that it has that -L")
    else:
        message = f"importing {module.name} does not load {library}, which holds the code that is needed"
        fact = f"names only {listing(module.link_names)}"
    return message, found.path, [Evidence("module", f"{found.path} {fact}", found.path)], fixes
