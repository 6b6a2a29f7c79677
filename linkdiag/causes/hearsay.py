"""The finding for an error that the files at hand can neither confirm nor explain."""

from __future__ import annotations

from collections.abc import Sequence

from linkdiag.causes.order import CAUSES
from linkdiag.causes.phrases import named, short, subject_of
from linkdiag.messages.complaint import Complaint
from linkdiag.model.findings import Evidence, Finding
from linkdiag.model.fixes import advice
from linkdiag.model.modes import ALL_UNKNOWN, Mode
from linkdiag.model.quoting import quote

MODE_OF_TOOL: dict[str, Mode] = {"lldb": "repl", "jit": "jit", "loader": "dlopen", "linker": "compiled"}

# For each kind of message: the code that it proves by itself, and what it says.
_CLAIMS = {
    "symbol": ("undefined", "{name} could not be found"),
    "version": ("version-missing", "version {name} was missing"),
    "library": ("library-not-found", "{name} could not be found"),
    "module": ("library-not-found", "the Swift module {name} could not be imported"),
    "bad-file": ("bad-file", "{name} could not be read as a library"),
    "wrong-platform": ("wrong-platform", "{name} is for another platform"),
    "static-tls": ("static-tls", "there was no static TLS left for {name}"),
    "exec-stack": ("exec-stack", "{name} was refused an executable stack"),
    "python-init": ("python-mismatch", "the module has no {name}"),
}
_FOREIGN_CLAIMS = (
    ("undefined", ("ymbol", "procedure", "entry point")),
    ("wrong-platform", ("architecture", "Win32 application", "Bad CPU")),
)


def hearsay(complaints: Sequence[Complaint], *, files_are_here: bool) -> Finding:
    """`complaints` are alike but for their names."""
    first = complaints[0]
    if first.kind == "foreign":
        return _from_another_system(complaints)
    code, claim = _CLAIMS[first.kind]
    names = [each.name for each in complaints if each.name] if first.kind == "symbol" else []
    what = claim.format(name=subject_of(names) if names else short(first.name) if first.name else "a symbol")
    if first.kind == "symbol" and not names:
        message = f"{what}, and this LLDB did not print its name; stock LLDB does that with Swift names"
    elif files_are_here:
        message = (
            f"{what}, but the files here do not fail so: the failing process had other files or another environment"
        )
    else:
        message = f"{what}, and the files that would show why are not on this machine, or were not named"

    kinds = {first.kind, "lookup"} if first.kind == "symbol" and first.file is None else {first.kind}
    fitting = [cause for cause in CAUSES if kinds & set(cause.gives)]
    if "lookup" in kinds and first.tool != "linker":
        fitting = [cause for cause in fitting if cause.code != "underlinked"]
    evidence = [*_quoted(first), *(Evidence("could be", f"{cause.code}: {cause.summary}") for cause in fitting)]

    path = first.file or (first.name if "/" in first.name and first.kind != "symbol" else None)
    if path and first.tool == "loader":
        command = f"linkdiag check {quote(path)}"
    else:
        command = "linkdiag explain ERROR.txt -L LIBRARY_FOLDER" + (
            " -I MODULE_FOLDER" if first.tool != "linker" else ""
        )
    fix = advice(f"on the machine where it failed, and in the same environment, run: {command}")
    mode = MODE_OF_TOOL[first.tool]
    return Finding(
        code,
        message,
        path,
        ALL_UNKNOWN.but({mode: "fails"}),
        named(names),
        tuple(evidence),
        (fix,),
        confidence="low",
    )


def _from_another_system(complaints: Sequence[Complaint]) -> Finding:
    first = complaints[0]
    system, tools = (
        ("macOS", "otool -L and nm -m") if first.tool == "macos" else ("Windows", "dumpbin /dependents and /exports")
    )
    code = next(
        (code for code, words in _FOREIGN_CLAIMS if any(word in first.text for word in words)), "library-not-found"
    )
    names = [each.name for each in complaints if each.name] if code == "undefined" else []
    return Finding(
        code,
        f"this is a linkage error from {system}, whose files linkdiag cannot inspect",
        first.file,
        ALL_UNKNOWN,
        named(names),
        tuple(_quoted(first)),
        (advice(f"on that machine, look at the files with {tools}"),),
        confidence="low",
    )


def _quoted(complaint: Complaint) -> list[Evidence]:
    facts = (("failed in", complaint.origin), ("message:", complaint.text), ("meaning:", complaint.meaning))
    return [Evidence(label, detail) for label, detail in facts if detail]
