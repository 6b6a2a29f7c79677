from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.phrases import link_name, needed_by, objected, route, short
from linkdiag.causes.remedies import use_copy
from linkdiag.causes.scene import Scene
from linkdiag.evidence.copies import copies
from linkdiag.formats.archive import Archive
from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.identify import Binary, named_like_library
from linkdiag.formats.linker_script import LinkerScript
from linkdiag.loader.link_inputs import script_inputs
from linkdiag.loader.linkable import is_program
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import Fix, advice, repair
from linkdiag.model.modes import ALL_FAIL, ONLY_COMPILED, Modes
from linkdiag.model.needs import LibraryNeed, Objection, Refusal
from linkdiag.model.quoting import quote


class BadFile(Cause[Refusal]):
    code = "bad-file"
    summary = "The file is empty, truncated, misaligned, or not a library at all."
    gives = ("bad-file",)
    manual = """
        The loader says "invalid ELF header" or "file too short", or dies of a bus error, and does not look further
        along its path. The usual reasons are a download that was cut short, a clone made without Git LFS, a symbolic
        link that a zip file or Windows turned into text, and a linker script such as `libm.so`, which serves the linker
        and means nothing to the loader.

        Get the file again. In place of a linker script, load the library that it names, such as `libm.so.6`.

        A file that lost only the tail with its section headers still loads. That is a warning, since linkers and LLDB
        need them.
    """

    def for_library(self, need: LibraryNeed, scene: Scene) -> Clue[Refusal] | None:
        last = need.refusals[-1] if need.refusals else None
        if last and last.obstacle in ("damaged", "unreadable", "no-dlopen"):
            return Clue(need, last.place.path, last)
        return None

    def describe(self, clues: Sequence[Clue[Refusal]], scene: Scene) -> Finding:
        need, refusal = clues[0].need, clues[0].proof
        path = refusal.place.path
        file = scene.files.find(path)
        evidence = [*needed_by(clues), Evidence("file", path, path)]
        fixes: list[Fix] = []
        if need.file and isinstance(need, LibraryNeed):
            evidence.append(Evidence("found through", route(refusal.place)))
            for copy in [copy for copy in copies(scene.survey, need.name) if copy.serves and copy.file is not file][:1]:
                evidence.append(Evidence("sound copy", copy.path, copy.path))
                fixes += use_copy(scene, need.name, copy.path, instead_of=refusal.place)
        if isinstance(file, LinkerScript):
            inputs = script_inputs(scene.files, path, file, scene.runtime.default_folders)
            evidence += [Evidence("stands for", entry, entry) for entry in inputs]
            real = [entry for entry in inputs if isinstance(scene.files.find(entry), ElfFile)]
            fixes += [advice(f"load {entry} in its place") for entry in real[:1]]
        is_stock_script = isinstance(file, LinkerScript) and scene.survey.rings.is_system(os.path.dirname(path))
        linkable = (
            isinstance(file, LinkerScript) or refusal.obstacle == "no-dlopen" or "static archive" in refusal.detail
        )
        return Finding(
            self.code,
            f"{short(path)} is {refusal.detail}",
            need.file or path,
            ONLY_COMPILED if refusal.obstacle == "no-dlopen" or (linkable and not need.file) else ALL_FAIL,
            evidence=tuple(evidence),
            fixes=(*fixes, *([] if is_stock_script and fixes else _cures(refusal, file))),
        )

    def of_objections(self, objections: Sequence[Objection]) -> Finding | None:
        if objections[0].reason != "no-index":
            return None
        path = objections[0].file or ""
        fixes = (
            advice(f"add one: ranlib {quote(path)}"),
            repair("make it with `ar rcs`, or gcc-ar for -flto (CMake: CMAKE_AR)"),
        )
        return objected(self.code, f"{short(path)} has no index, without which GNU ld refuses it", objections, fixes)

    def review(self, path: str, file: Binary, scene: Scene) -> Iterator[Finding]:
        if isinstance(file, ElfFile) and file.kind != "object" and (damage := file.section_damage):
            yield Finding(
                self.code,
                f"{short(path)} still loads, but is {damage}",
                path,
                Modes("fails", "ok", "ok", "unknown"),
                evidence=(Evidence("lost", "the section headers or symbol table, which linkers and LLDB read", path),),
                fixes=(advice(f"get {short(path)} again"),),
                severity="warning",
            )


def _cures(refusal: Refusal, file: Binary | None) -> list[Fix]:
    name, target = short(refusal.place.path), link_name(refusal.place.path)
    shared = f"cc -shared -fPIC -Wl,-soname,{quote(name)} (CMake: add_library({target} SHARED ...))"
    kind = getattr(file, "kind", None) if not isinstance(file, ElfFile) else None
    if not named_like_library(name) and not isinstance(file, ElfFile) and ".swift" not in name:
        return [advice(f"download or build {name} again")]
    if ".swift" in name and "LFS" not in refusal.detail:
        return [advice(f"install {name} again"), repair("ship the whole file that swiftc -emit-module wrote")]
    if refusal.obstacle == "no-dlopen":
        return [
            advice(f"start the program with LD_PRELOAD={quote(refusal.place.path)}"),
            repair("link it without -z nodlopen"),
        ]
    if refusal.obstacle == "unreadable":
        return [advice(f"mend the permissions or the link at {refusal.place.path}")]
    if kind == "LFS pointer":
        return [
            advice("run `git lfs install && git lfs pull` in the clone"),
            repair("package from a clone made with Git LFS"),
        ]
    if kind == "link text":
        return [
            advice("replace it with a real symbolic link"),
            repair("ship a tar file, which keeps links; in a wheel, give the library itself that name"),
        ]
    if refusal.detail.startswith("misaligned"):
        return [
            advice(f"get {name} again, as it was before it was patched or stripped"),
            repair("run strip before patchelf, not after, or link with -Wl,-z,max-page-size=65536"),
        ]
    if isinstance(file, ElfFile) and is_program(file):
        return [repair(f"link it as a library, without -pie: {shared}")]
    if isinstance(file, LinkerScript) or (isinstance(file, Archive) and "static archive" in refusal.detail):
        return [repair(f"install a real shared library under that name: {shared}")]
    return [advice(f"download or install {name} again"), repair(f"ship the whole file that the linker made: {shared}")]
