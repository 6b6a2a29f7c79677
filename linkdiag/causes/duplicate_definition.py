from __future__ import annotations

from collections.abc import Iterator, Sequence

from linkdiag.causes.cause import Cause
from linkdiag.causes.phrases import be, link_name, named, objected, objected_to, short, subject_of
from linkdiag.causes.scene import Scene
from linkdiag.evidence.duplicates import SharedState, rival_exports
from linkdiag.evidence.inventory import releases_together
from linkdiag.formats.identify import Binary
from linkdiag.loader.loaded import Loaded
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import repair
from linkdiag.model.modes import ALL_OK
from linkdiag.model.needs import Objection
from linkdiag.model.wording import listing


class DuplicateDefinition(Cause[None]):
    code = "duplicate-definition"
    summary = "Several libraries each hold a copy of the same state."
    manual = """
        This is a warning, from `check` on a folder or package. An archive that is linked into two shared libraries
        gives each its own variables: two registries, two allocators, two device lists. Everything loads, and what one
        library registers the other never sees. Where the copies are exported they merge in some processes and not in
        others. Functions and C++'s weak symbols are not counted.

        Build the archive as one shared library, and link the others with that.

        Two releases of one library in a process are a warning too, since every call goes to the one that came first. A
        linker's "multiple definition" is an error: keep one definition, and only declare it in headers.
    """

    def of_objections(self, objections: Sequence[Objection]) -> Finding | None:
        first = objections[0]
        if first.reason != "defined-twice":
            return None
        places = f" in both {short(first.other)} and {short(first.file)}" if first.file and first.other else " twice"
        cure = (
            "keep one definition: in a header, mark it `extern` or `inline`, and list each source in one target only "
            "(CMake: target_sources); old C code may count on -fcommon"
        )
        return objected(
            self.code, f"{objected_to(objections)} {be(objections)} defined{places}", objections, [repair(cure)]
        )

    def review(self, path: str, file: Binary, scene: Scene) -> Iterator[Finding]:
        for first, second in releases_together(scene.process):
            if names := rival_exports(first.file, second.file):
                pair = listing(short(each.path) for each in (first, second))
                cure = "rebuild the users against one release: check their -L flags (CMake: find_package(... EXACT))"
                yield Finding(
                    self.code,
                    f"{pair} are both loaded, so every use of {subject_of(names)} goes to the first",
                    (second.parent or second).path,
                    ALL_OK,
                    named(names),
                    tuple(map(_loaded_for, (first, second))),
                    (repair(cure),),
                    "warning",
                )


def _loaded_for(library: Loaded) -> Evidence:
    return Evidence(
        "loaded", library.path + (f", for {short(library.parent.path)}" if library.parent else ""), library.path
    )


def duplicate_definition(state: SharedState) -> Finding:
    holders = listing(map(short, state.libraries))
    origin = f" from {short(state.archive)}" if state.archive else ""
    evidence = [Evidence("a copy in", path, path) for path in state.libraries]
    evidence += [Evidence("came from", state.archive, state.archive)] if state.archive else []
    target = link_name(state.archive) if state.archive else "COMMON"
    cure = f"build that code once, with -shared, and link the others with it (CMake: add_library({target} SHARED ...))"
    return Finding(
        DuplicateDefinition.code,
        f"{holders} each hold their own copy of {subject_of(state.names)}{origin}",
        state.libraries[0],
        ALL_OK,
        named(state.names),
        tuple(evidence),
        (repair(cure),),
        "warning",
        "high" if state.archive else "medium",
    )
