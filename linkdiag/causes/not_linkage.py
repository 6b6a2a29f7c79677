from __future__ import annotations

from linkdiag.causes.cause import Cause
from linkdiag.model.findings import Evidence, Finding, Severity
from linkdiag.model.fixes import advice
from linkdiag.model.modes import ALL_UNKNOWN
from linkdiag.model.wording import clipped


class NotLinkage(Cause[None]):
    code = "not-linkage"
    summary = "This error is not about linkage."
    manual = """
        No loader, linker, JIT or debugger failed to find a library or a symbol here. A compiler's "cannot find 'x' in
        scope", for one, is about declarations, and comes before any code is linked.

        Under `explain` this is a note. If there was a linkage error, check that the paste holds all of it.
    """


def not_linkage(error: str | None, severity: Severity = "note", *facts: Evidence) -> Finding:
    message = (
        f"this is not a linkage error: {clipped(error.removeprefix('error: '), 300)}"
        if error
        else "there is no linkage error in this text"
    )
    fixes = (advice("go by the error's own message; no library or symbol is missing"),) if error else ()
    return Finding(NotLinkage.code, message, None, ALL_UNKNOWN, (), facts, fixes, severity)
