"""What Python, cffi, R, Julia, Rust and LLDB add around the loader's message, and their own complaints."""

from __future__ import annotations

import re
from collections.abc import Iterator

from linkdiag.messages.complaint import Complaint
from linkdiag.messages.fields import is_shared, last_path, quoted, starts_message
from linkdiag.messages.spot import Spot, Wording

_OPENED = re.compile(r"""load (?:shared object |library |dynamic library )?['"]([^'"]{1,1000})['"]""")
_LOOKUP = re.compile(r"AttributeError|DlSym|dlsym|function/symbol |could not load symbol|not found in library")
_INIT_FUNCTION = re.compile(r"(?:module export|init) function \((\w+)\)")


def opened(spot: Spot) -> str | None:
    """The library that the wrapper was asked to open. R and Julia name it on the line above."""
    found = _OPENED.search(spot.head)
    if not found and "load " in (above := spot.previous()):
        found = _OPENED.search(above) if above.endswith((":", '"')) else None
    return found[1] if found else None


def is_lookup(spot: Spot) -> bool:
    """Whether `dlsym` failed, so that the library named is the one searched, and needs nothing itself."""
    return _LOOKUP.search(spot.head) is not None or "could not load symbol" in spot.previous()


def restored(path: str, spot: Spot) -> str:
    """LLDB's `process load` loses the first bytes of the loader's message, but names the library itself."""
    if "dlopen error" in spot.head and path and (whole := opened(spot)) and whole.endswith(path):
        return whole
    return path


def requester(name: str, spot: Spot) -> str | None:
    """Who wanted the library that the loader refused."""
    before, found, _ = spot.head.partition(": error while loading shared libraries")
    if found:
        return last_path(before) or None
    whole = opened(spot)
    if whole is None:
        # Java puts the library that it opened in front.
        fields = spot.head.rstrip(": ").split(": ")
        whole = fields[-2] if len(fields) > 1 and fields[-2].startswith("/") else None
    if whole is None or not (is_shared(whole) or "/" in whole):
        return None
    return None if whole == name or name.endswith(f"/{whole}") else whole


def _python_init(spot: Spot) -> Iterator[Complaint]:
    if (found := _INIT_FUNCTION.match(spot.tail)) and starts_message(spot.head):
        yield Complaint("python-init", "loader", found[1], spot.line)


def _r_routine(spot: Spot) -> Iterator[Complaint]:
    if (name := quoted(spot.tail)) and spot.tail[len(name) + 2 :].startswith((" not in load table", " not in DLL")):
        yield Complaint("symbol", "loader", name, spot.line)


WORDINGS = (
    Wording("dynamic module does not define ", _python_init),
    Wording(" symbol name ", _r_routine),
)
