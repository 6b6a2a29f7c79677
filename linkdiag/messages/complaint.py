"""What a tool complained of, in its own spelling, before any diagnosis."""

from __future__ import annotations

from typing import Literal, NamedTuple

from linkdiag.model.needs import Reason

Kind = Literal[
    "symbol",
    "version",
    "library",
    "bad-file",
    "wrong-platform",
    "static-tls",
    "exec-stack",
    "python-init",
    "module",
    "objection",
    "foreign",
]
Tool = Literal["lldb", "jit", "loader", "linker", "macos", "windows"]
Language = Literal["swift", "python"]
ANY_VERSION = "information"  # stands for a version's name, when the loader says only that a library has none


class Complaint(NamedTuple):
    """One thing that one tool could not find or load."""

    kind: Kind
    tool: Tool
    # The symbol, version, library, init function or module, as printed. LLDB can print a blank for a symbol.
    name: str
    text: str  # The message, cleaned, on one line.
    version: str | None = None  # Of a symbol.
    file: str | None = None  # Who needs it, as printed.
    provider: str | None = None  # The library that lacks the version.
    origin: str | None = None  # "cell 2" or "line 1234".
    meaning: str | None = None  # What a foreign message means, or the loader's reason for refusing a file.
    reason: Reason | None = None  # Of an objection; or "hidden", for a symbol that its user declares so.


class Transcript(NamedTuple):
    """The complaints in one text, and what the text around them tells."""

    complaints: tuple[Complaint, ...] = ()  # The first of each, in order.
    imports: tuple[str, ...] = ()  # Swift modules, in order.
    paths: tuple[str, ...] = ()  # Binaries, and Python files of tracebacks, in or just before the complaints.
    link_dirs: tuple[str, ...] = ()  # -L, -I and -l of a command echoed near a complaint.
    include_dirs: tuple[str, ...] = ()
    link_names: tuple[str, ...] = ()
    language: Language | None = None
    other_error: str | None = None  # The first error that is not about linkage.
    truncated: bool = False  # There were more distinct complaints than are kept.
