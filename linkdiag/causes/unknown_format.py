from __future__ import annotations

from linkdiag.causes.cause import Cause
from linkdiag.causes.phrases import short
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import advice
from linkdiag.model.modes import ALL_UNKNOWN


class UnknownFormat(Cause[None]):
    code = "unknown-format"
    summary = "The Swift module is in a format that linkdiag does not know, so it was not judged."
    manual = """
        The binary form of a Swift module changes between compilers. Where linkdiag cannot be sure of a module's imports
        and link names, it says so in a note, and does not guess.

        Check the module's `.swiftinterface` if it has one, or its library.
    """


def unknown_format(path: str, detail: str) -> Finding:
    return Finding(
        UnknownFormat.code,
        f"{short(path)} was not judged: its format is not one that linkdiag knows",
        path,
        ALL_UNKNOWN,
        (),
        (Evidence("it is in", detail, path),),
        (advice("check its .swiftinterface, or its library, instead"),),
        "note",
    )
