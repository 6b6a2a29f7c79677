from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import (
    RUST_EXPORT,
    be,
    is_c_library,
    link_name,
    named,
    names_of,
    needed_by,
    objected,
    objected_to,
    seen_in,
    short,
    subject_of,
    them,
)
from linkdiag.causes.scene import Scene
from linkdiag.causes.wrap_remedy import wrap_fixes
from linkdiag.evidence.absorbed import absorbed, archives_beside, is_declared_static
from linkdiag.evidence.definitions import Definition
from linkdiag.evidence.reach import reach
from linkdiag.evidence.rings import Ring
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.identify import Binary
from linkdiag.loader.local_symbols import local_symbols
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import Fix, repair
from linkdiag.model.modes import ALL_FAIL, ALL_UNKNOWN, ONLY_COMPILED, Modes
from linkdiag.model.needs import Objection, SymbolNeed
from linkdiag.model.wording import count
from linkdiag.names.demangle import language

_MARK = 'mark it __attribute__((visibility("default")))'
_COMPILER_ARCHIVES = ("libgcc", "libc_nonshared", "libclang_rt", "libpthread_nonshared")


class NotExported(Cause[Definition]):
    code = "not-exported"
    summary = "The symbol is in the file, but the file keeps it to itself."
    gives = ("symbol",)
    manual = """
        The code is there, and `nm` shows it with a lower-case letter, but other files cannot bind to it. It was made
        local by `-fvisibility=hidden`, a version script or `--exclude-libs`, or it is declared `static`. A program
        exports nothing to its plugins unless it is linked with `-rdynamic`. An LLDB expression can still call such a
        symbol until the file is stripped; a library that imports it cannot.

        Export it: mark it `__attribute__((visibility("default")))`, list it in the version script, or take its archive
        out of `--exclude-libs`.

        As a warning: a library hides what an archive beside it offers. Nothing asks for those symbols yet, but code
        that uses them works compiled and fails everywhere else.
    """

    def for_symbol(self, need: SymbolNeed, scene: Scene, ring: Ring) -> Clue[Definition] | None:
        if need.mode == "repl" and need.file is None:  # LLDB would have found it in anything that was loaded
            return None
        # Any file may have a `static` of that name by chance, so it counts only after every near export and archive.
        if ring == Ring.ENVIRONMENT:
            found = [each for each in scene.survey.definitions(need.name, Ring.LOADED) if each.reach == "local"]
        elif ring == Ring.LOADED:
            found = [each for each in scene.survey.definitions(need.name, ring) if _was_made_local(each, scene)]
        else:
            found = []
        found = [each for each in found if not _is_coincidence(each, scene)]
        return Clue(need, found[0].file, found[0]) if found else None

    def as_last_resort(self, need: SymbolNeed, scene: Scene) -> Clue[Definition] | None:
        offered = (each for ring in Ring for each in scene.providers(need, ring)) if need.hidden else ()
        if provider := next(iter(offered), None):
            return Clue(need, (provider.file, "declared hidden"), provider)
        for each in scene.survey.within(need.name):
            if each.file.kind == "library" and need.mode != "repl" and _was_made_local(each, scene):
                return Clue(need, each.file, each)
        return None

    def describe(self, clues: Sequence[Clue[Definition]], scene: Scene) -> Finding:
        local, names = clues[0].proof, names_of(clues)
        if local.reach == "exported":
            return self._declared_hidden(clues)
        originals = [found for name in names if (found := _in_archive(name, scene))]
        why, cure = _how_it_was_hidden(local, originals[0] if originals else None, scene)
        kept = f" (says its {local.kept.kept_in})" if local.kept and local.kept.kept_in != "file" else ""
        evidence = [
            *needed_by(clues),
            Evidence("local in", local.path + kept, local.path),
            *seen_in("also in", originals),
            Evidence("hidden by", why),
        ]
        if local.ring != Ring.LOADED and clues[0].need.file:
            evidence.append(Evidence("not loaded:", f"nothing depends on {short(local.path)} either"))
        linkable = len(originals) == len(names) and all(each.symbol.visible for each in originals)
        modes = ONLY_COMPILED if linkable else ALL_FAIL
        if clues[0].need.file is None and local.ring == Ring.LOADED:  # asked by name, LLDB sees local symbols too
            modes = modes._replace(repl=reach([local])[0].repl)
        fixes: list[Fix] = []
        if linkable:
            facts, fixes = wrap_fixes(scene, [each for each in originals if each.file is originals[0].file])
            evidence += facts
        return Finding(
            self.code,
            f"{subject_of(names)} {be(names)} inside {short(local.path)}, which does not export {them(names)}",
            clues[0].need.file,
            modes,
            named(names),
            tuple(evidence),
            (*fixes, cure),
            confidence="high" if local.ring == Ring.LOADED and _was_made_local(local, scene) else "medium",
        )

    def _declared_hidden(self, clues: Sequence[Clue[Definition]]) -> Finding:
        path, names = clues[0].proof.path, names_of(clues)
        cure = (
            'declare it with __attribute__((visibility("default"))), or include its header outside `#pragma GCC '
            "visibility push(hidden)` (CMake: C_VISIBILITY_PRESET)"
        )
        return Finding(
            self.code,
            f"{subject_of(names)} {be(names)} declared hidden where it is used, so it cannot come from {short(path)}",
            clues[0].need.file,
            ALL_UNKNOWN._replace(compiled="fails"),
            named(names),
            (*needed_by(clues), Evidence("exported by", path, path)),
            (repair(cure),),
        )

    def of_objections(self, objections: Sequence[Objection]) -> Finding | None:
        if objections[0].reason != "hidden":
            return None
        holder = short(objections[0].file) if objections[0].file else "the file that defines it"
        message = f"a shared library needs {objected_to(objections)}, which is hidden in {holder}"
        return objected(self.code, message, objections, [repair(_visible("TARGET"))])

    def review(self, path: str, file: Binary, scene: Scene) -> Iterator[Finding]:
        if not isinstance(file, ElfFile) or file.kind != "library":
            return
        archives = [
            seen for seen in archives_beside(scene.files, path) if not short(seen.path).startswith(_COMPILER_ARCHIVES)
        ]
        kept = local_symbols(scene.files, file) if archives else None
        # A system folder holds the archives of every package, and its libraries hide their internals on purpose.
        if kept is None or scene.survey.rings.is_system(os.path.dirname(path)):
            return
        asked_for = {need.name for need in scene.needs if isinstance(need, SymbolNeed)}
        for seen in archives:
            # What the archive itself marks hidden was never on offer.
            hidden = {
                each.inside.name: each.original
                for each in absorbed(scene.files, file, seen)
                if not each.inside.visible and each.original.symbol.visible and each.inside.name not in asked_for
            }
            for library in scene.process.loaded if hidden else ():
                for name in library.file.dynamic.symbols.definitions(hidden):
                    del hidden[name]
            if hidden:
                why, cure = _linker_hid(path, seen.path)
                yield Finding(
                    self.code,
                    (
                        f"{short(path)} hides {count(len(hidden), 'symbol')} that {short(seen.path)} offers to "
                        "compiled programs"
                    ),
                    path,
                    Modes("ok", "fails", "fails", "unknown" if kept.kept_in == "mini debug info" else "ok"),
                    named(sorted(hidden)),
                    (
                        Evidence("local in", path, path),
                        *seen_in("offered by", hidden.values()),
                        Evidence("hidden by", why),
                    ),
                    (cure,),
                    "warning",
                )


def _is_coincidence(local: Definition, scene: Scene) -> bool:
    """The system's libraries have private functions of every common name."""
    if not scene.survey.rings.is_system(os.path.dirname(local.path)):
        return False
    return local.source is not None or (is_c_library(local.path) and not local.symbol.name.startswith("_"))


def _was_made_local(definition: Definition, scene: Scene) -> bool:
    """As against declared `static`."""
    if definition.kept is None:
        return False
    original = _in_archive(definition.symbol.name, scene) if definition.source else None
    return not is_declared_static(definition.kept.table, definition.symbol, original.symbol if original else None)


def _in_archive(name: str, scene: Scene) -> Definition | None:
    return next((each for each in scene.survey.within(name) if each.reach == "static"), None)


def _how_it_was_hidden(local: Definition, original: Definition | None, scene: Scene) -> tuple[str, Fix]:
    name, target = short(local.path), link_name(local.path)
    if local.file.kind == "program" and local.symbol.visible:
        cure = f"link {name} with -rdynamic (CMake: set_target_properties({name} PROPERTIES ENABLE_EXPORTS ON))"
        return "the default for a program, which exports nothing without -rdynamic", repair(cure)
    if original and original.member and original.symbol.visible and _was_made_local(local, scene):
        return _linker_hid(local.path, original.path)
    if language(local.symbol.name) == "swift":
        cure = (
            "make it `public`, or build the library, like its module, with -enable-testing; let a version script "
            "export $s* (CMake: target_compile_options)"
        )
        return "its access level, or a version script", repair(cure)
    if language(local.symbol.name) == "rust":
        return "Rust, which exports only what is marked", repair(RUST_EXPORT)
    visibility = _visible(target)
    script = "list it under `global:` in the file given to -Wl,--version-script"
    if original and not original.symbol.visible:
        return "hidden visibility, given when it was compiled", repair(visibility)
    if local.source and local.kept and local.kept.table.tells_static_apart:
        cure = (
            f"remove `static` from its definition in {local.source}; with -fvisibility=hidden (CMake: "
            f"C_VISIBILITY_PRESET), {_MARK}"
        )
        return f"`static` in {local.source}", repair(cure)
    if local.source:
        cure = (
            f"remove `static` from its definition in {local.source} and {_MARK}; or {script} (CMake: "
            "target_link_options)"
        )
        return f"`static` in {local.source}, or a version script", repair(cure)
    return "hidden visibility, a version script or --exclude-libs", repair(
        f"{visibility}; with a version script, {script}"
    )


def _visible(target: str) -> str:
    return f"{_MARK}, or build without -fvisibility=hidden (CMake: generate_export_header({target}))"


def _linker_hid(library: str, archive: str) -> tuple[str, Fix]:
    cure = (
        f"link {short(library)} without -Wl,--exclude-libs for {short(archive)}, or list the symbols in its version "
        f"script (CMake: target_link_options({link_name(library)} ...)); or ship {short(archive)} as a shared library"
    )
    return f"--exclude-libs or a version script, when {short(library)} was linked", repair(cure)
