"""LLDB's expression evaluator, which is also the Swift REPL, and Swift's errors about modules."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from linkdiag.messages.complaint import Complaint
from linkdiag.messages.fields import quoted, starts_message
from linkdiag.messages.spot import Spot, Wording

# The apostrophe is left out of the anchor, since it is what encodings damage.
_COULD_NOT = re.compile(r"[Cc]ould(?:n[^\sa-z]{0,3}| no)$")
_NOT_A_NAME = re.compile(r"(?:error|warning|note|Hint|Traceback)\b[: ]|\(lldb\)|\d+[>.](?: |$)|[$%] |```|~~~|\w+://")
_NAME = re.compile(r"[A-Za-z_$][\w$.@]*$|.*?(?:::|\w\.\w|[\w>]\(|\boperator\b)|(?:vtable|typeinfo|VTT) for |[-+]\[")
_SURELY_A_NAME = re.compile(r"_?(?:_Z|\$[sS])\w+$|.*?(?:\w::\w|\bSwift\.[A-Z]|__lldb_expr_)")
_INTERRUPTION = re.compile(r'",|[^%]{0,40}\d%')  # The end of a JSON record, or a progress bar.
_MANGLED_CALL = re.compile(r"""\("([^"]+)"\)""")
_MODULE = re.compile(r"\w+(?:\.\w+)*$")


def _lookup(spot: Spot) -> Iterator[Complaint]:
    start = _COULD_NOT.search(spot.head[-12:])
    if not start or not starts_message(spot.head[: -len(start[0])]):
        return
    rest = spot.tail.lstrip(":* ")
    if spot.tail[:1] not in ("", ":") or rest.startswith(("'", '"')):
        return
    # A page that folds white space puts the name on the same line.
    inline = rest and _unrepeated(rest.partition("Hint: ")[0].strip('`" '))
    names = [inline] if inline and _NAME.match(inline) else _listed(spot)
    if not names and not spot.tail and not spot.head.lower().startswith(("error", "could")):
        return
    header = f"{spot.head}{spot.words}:"
    for name in names or [""]:
        yield Complaint("symbol", "lldb", name, f"{header} {name}")


def _unrepeated(names: str) -> str:
    period = f"{names} {names} ".find(f"{names} ", 1)
    return names[: period - 1] if names else ""


def _listed(spot: Spot) -> list[str]:
    """LLDB indents the names, but a paste may have lost that, or gained blank lines."""
    names: dict[str, None] = {}
    blanks = 0
    for indent, line in spot.following():
        if _INTERRUPTION.match(line):
            continue
        name = line.lstrip('"').partition('"')[0].strip("` ") if not line.startswith("```") else line
        if not name:
            blanks += 1
            if blanks > 3:
                break
            continue
        if name not in names:
            if _NOT_A_NAME.match(name) or name.endswith((".", "?", "!", ":")) or not _NAME.match(name):
                break
            expected = indent > spot.indent or line.startswith('"  ') or not (names or blanks)
            if not expected and not _SURELY_A_NAME.match(name):
                break
            names[name] = None
        blanks = 0
    return list(names)


def _ambiguous(spot: Spot) -> Iterator[Complaint]:
    before, multiple, scope = spot.head.rpartition("Multiple ")
    if multiple and scope in ("external", "internal") and starts_message(before) and (name := quoted(spot.tail)):
        yield Complaint("symbol", "lldb", name, spot.line)


def _absent_function(spot: Spot) -> Iterator[Complaint]:
    """LLDB 3 gave the name twice: `'f(int)' ('_Z1fi') that is not present in the target`."""
    name = quoted(spot.tail)
    if name and "that is not present in the target" in spot.tail:
        rest = spot.tail[len(name) + 2 :].strip().replace("'", '"')
        mangled = _MANGLED_CALL.match(rest)
        yield Complaint("symbol", "lldb", mangled[1] if mangled else name, spot.line)


def _module(spot: Spot) -> Iterator[Complaint]:
    name = quoted(spot.tail)
    if _MODULE.match(name) and starts_message(spot.head) and "`-" not in spot.head:
        yield Complaint("module", "lldb", name, spot.line)


def _missing_module(spot: Spot) -> Iterator[Complaint]:
    # SQLite and others use the same words, but not in a compiler's diagnostic.
    if not spot.head or "error" in spot.head or ".swift:" in spot.head:
        yield from _module(spot)


def _linked_library(spot: Spot) -> Iterator[Complaint]:
    """Only LLDB's log has this. When it gives the loader's reason, that is read instead."""
    found = re.match(r"(\S+) of module \S+ - errors:", spot.tail)
    if found and found[1] not in ("m", "dl", "pthread", "util", "rt"):  # Healthy sessions fail to load these.
        reasons = " ".join(line for _, line in islice(spot.following(), 8))
        if ".so: " not in reasons:
            yield Complaint("library", "lldb", f"lib{found[1]}.so", spot.line)


WORDINGS = (
    Wording("t lookup symbols", _lookup, block=True),
    Wording("t look up symbols", _lookup, block=True),
    Wording(" symbols found for ", _ambiguous),
    Wording("call to a function ", _absent_function),
    Wording("failed to get module ", _module),
    Wording("missing required module ", _module),
    Wording("could not find module ", _missing_module),
    Wording("no such module ", _missing_module),
    Wording("Failed to load linked library ", _linked_library),
)
