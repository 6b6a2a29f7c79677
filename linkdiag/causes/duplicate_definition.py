from __future__ import annotations

from linkdiag.causes.cause import Cause
from linkdiag.causes.phrases import link_name, named, short, subject_of
from linkdiag.evidence.duplicates import SharedState
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import repair
from linkdiag.model.modes import ALL_OK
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
    """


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
