"""Sends a report to the terminal, a pipe or a file."""

from __future__ import annotations

import os
import stat
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from linkdiag.model.errors import InputError
from linkdiag.render.style import Style, printable

if TYPE_CHECKING:
    from linkdiag.model.report import Report


def rendered(report: Report, form: str, style: Style) -> str:
    if form == "json":
        import json

        return json.dumps(report.to_dict(), indent=2)
    if form in ("sarif", "junit", "github"):
        text: str = getattr(import_module(f"linkdiag.render.{form}"), f"as_{form}")(report)
        return text
    if form == "html":
        from linkdiag.render.html import as_page

        return as_page(report, everything=style.everything)
    from linkdiag.render.text import as_text

    return as_text(report, style)


def require_writable(path: str | None) -> None:
    """A slip such as `-o libx10.so` must not cost the user a library."""
    if path is None:
        return
    try:
        if stat.S_ISREG(os.stat(path).st_mode):
            with open(path, "rb") as file:
                head = file.read(512)
            if b"\0" in head or head.startswith((b"!<arch>", b"!<thin>")):
                raise InputError(path, "this is a binary file, and -o would overwrite it")
    except OSError:
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise InputError(path, "cannot write the report: there is no such folder") from None


def deliver(report: Report, form: str, path: str | None, *, everything: bool) -> None:
    try:
        if path not in (None, "-"):
            text = rendered(report, form, Style(everything=everything))
            with open(str(path), "w", encoding="utf-8", errors="backslashreplace") as file:
                file.write(text + "\n")
        elif sys.stdout is not None:
            text = rendered(report, form, Style.for_stream(sys.stdout, everything=everything))
            encoding = sys.stdout.encoding or "ascii"
            sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding) + "\n")
            sys.stdout.flush()
    except OSError as error:
        if path in (None, "-"):  # or Python would try again as it exits, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # `| head` has seen all that it wanted
            raise InputError(path or "standard output", f"cannot write the report: {error.strerror}") from None


def complain(reason: str) -> None:
    if sys.stderr is not None:
        sys.stderr.write(f"linkdiag: {printable(reason)}\n")
