"""LLVM's JITs: Swift scripts, lli, clang-repl and cling.

"Failed to materialize symbols" has no wording here on purpose: it lists what was waiting, not what is missing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from linkdiag.messages.complaint import Complaint
from linkdiag.messages.fields import first_symbol, quoted, starts_message
from linkdiag.messages.spot import Spot, Wording

# The operators come first, so that their brackets are not counted.
_PUNCTUATION = re.compile(r"operator ?(?:<=>|<<=?|>>=?|->\*?|[<>]=?|,)|->|[(\[{<)\]}>,]| [-+*/<>=!&|^~%.]{1,4} infix")


def _not_found(spot: Spot) -> Iterator[Complaint]:
    if not spot.tail.startswith(("[", "{")) or not starts_message(spot.head):
        return
    listed = spot.tail[1:]
    if not listed or listed.endswith(","):  # Wrapped by a mail or a terminal.
        lines = [listed]
        for _, line in spot.following():
            lines.append(line)
            if not line.endswith(","):
                break
        listed = " ".join(lines)
    for item in _items(listed):
        name = item.strip('" ')
        if name.strip(".\u2026"):
            yield Complaint("symbol", "jit", name, f"{spot.head}{spot.words}[ {name} ]")


def _items(listed: str) -> Iterator[str]:
    """Splits at the commas outside brackets, as far as the bracket that closes the list."""
    depth = start = 0
    for found in _PUNCTUATION.finditer(listed):
        mark = found[0]
        if mark in ("(", "[", "{", "<"):
            depth += 1
        elif mark in (")", "]", "}", ">") and depth:
            depth -= 1
        elif mark in (",", "]", "}") and not depth:
            yield listed[start : found.start()]
            if mark != ",":
                return
            start = found.end()
    yield listed[start:]


def _cling(spot: Spot) -> Iterator[Complaint]:
    name = quoted(spot.tail)
    if name and "IncrementalExecutor" in spot.head:
        yield Complaint("symbol", "jit", name, spot.line)


def _external(spot: Spot) -> Iterator[Complaint]:
    """MCJIT and the interpreter."""
    if spot.head.endswith("Program used") and "could not be resolved" in spot.tail:
        name = quoted(spot.tail.lstrip())
    elif spot.head.endswith("Tried to execute an unknown"):
        name = first_symbol(spot.tail.lstrip(": "))[0]
    else:
        return
    if name:
        yield Complaint("symbol", "jit", name, spot.line)


def _script_library(spot: Spot) -> Iterator[Complaint]:
    if spot.head.endswith("error: ") and (name := quoted(spot.tail)):
        yield Complaint("library", "jit", name if "." in name else f"lib{name}.so", spot.line)


WORDINGS = (
    Wording("Symbols not found: ", _not_found),
    Wording("Function: symbol ", _cling),
    Wording(" external function", _external),
    Wording("could not load shared library ", _script_library),
)
