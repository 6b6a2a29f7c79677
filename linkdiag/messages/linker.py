"""GNU ld, gold and lld."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from linkdiag.messages.complaint import Complaint, Kind
from linkdiag.messages.fields import is_shared, last_path, quoted, split_version
from linkdiag.messages.foreign import link_failure
from linkdiag.messages.spot import Spot, Wording

_LINKER = re.compile(r"(?:^|[/\\ \"'-])(?:ld(?:64)?(?:\.\w{1,8})?|lld(?:-link)?|gold|mold)(?:-\d{1,3})?: ?")
_INPUT = re.compile(r"\.(?:o|obj|lo|a|rlib|so(?:\.[\w.-]{1,40})?)(?:\([^()]{1,200}\))?(?=:|$)")
_GOLD_VERSION = re.compile(r", version '([^']+)'")
_LLD_ADVICE = re.compile(r" \[--no-allow-shlib-undefined\].*")
_TRANSLATED = re.compile(
    "indéfinie|sin definir|non definito|não definida|[Nn]icht definiert|undefiniert|odefinierad|udefineret"
    "|määrittelemät|tidak terdefinisi|tan.ms.z|chưa xác định|неопредел|невизнач|недефинис"
    "|未定义|未定義|定義されていない"
)
_TRANSLATED_NAME = re.compile(r"""[`'"«»„] ?([^`'"«»„]{1,4096}?) ?['"«»]""")


def input_named(words: str) -> str | None:
    """The object, archive member or library that these words name."""
    found = _INPUT.search(words)
    if not found:
        return None
    linker = _LINKER.search(words, 0, found.start())
    return last_path(words[linker.end() if linker else 0 : found.end()])


def _symbol(spot: Spot, symbol: str, file: str | None, version: str | None = None) -> Complaint:
    if foreign := link_failure(spot, symbol):
        return foreign
    name, suffix = split_version(symbol)
    return Complaint("symbol", "linker", name, spot.line, suffix or version, file)


def _library_gist(head: str) -> str:
    """A symbol that many objects miss is one complaint; only a library that misses it makes another."""
    return head if ".so" in head or not head.endswith(": ") else ""


def _undefined_reference(spot: Spot) -> Iterator[Complaint]:
    if spot.head and not spot.head.endswith(": "):
        return
    tail = spot.tail.removeprefix("symbol ")
    name = quoted(tail)
    if not name and "lld" in spot.head:
        name = _LLD_ADVICE.sub("", tail)
    elif not name and (spot.head.endswith("): ") or _LINKER.search(spot.head)):
        name = tail.strip("`'\" ")  # Markdown eats the backtick.
    if name:
        version = _GOLD_VERSION.match(tail, len(name) + 2)
        complaint = _symbol(spot, name, input_named(spot.head) or enclosing_object(spot), version and version[1])
        is_hidden = f" symbol `{name}' isn't defined" in spot.text[spot.end : spot.end + 4096]
        yield complaint._replace(reason="hidden") if is_hidden else complaint


def enclosing_object(spot: Spot) -> str | None:
    """GNU ld names the object once, above the references in each of its functions."""
    above = spot.text[max(0, spot.start - 2048) : spot.start]
    end = max(above.rfind(": in function "), above.rfind(": In function "))
    between = [line for line in above[end:].split("\n")[1:-1] if line.strip()]
    if end < 0 or not all("undefined reference" in line or "multiple definition" in line for line in between):
        return None
    return input_named(above[above.rfind("\n", 0, end) + 1 : end].strip())


def _translated_reference(spot: Spot) -> Iterator[Complaint]:
    if ":(." in spot.head and _TRANSLATED.search(spot.tail) and (name := _TRANSLATED_NAME.search(spot.tail)):
        yield _symbol(spot, name[1], input_named(spot.head))


def _lld_undefined(spot: Spot) -> Iterator[Complaint]:
    found = re.match(r"(?:(?:hidden|protected|internal) )?symbol: |reference(?: due to [\w-]+)?: ", spot.tail)
    if found and _LINKER.search(spot.head) and (name := spot.tail[found.end() :]):
        lines = (line.removeprefix("referenced by ") for _, line in islice(spot.following(), 2))
        complaint = _symbol(spot, name, next(filter(None, map(lld_input, lines)), None))
        yield complaint._replace(reason="hidden") if spot.tail.startswith(("hidden", "internal")) else complaint


def lld_input(line: str) -> str | None:
    if "error: " in line:
        return None
    member, _, archive = line.partition(" in archive ")
    file = input_named(member.partition(" (disallowed by")[0])
    return f"{archive}({file})" if archive and file else file


def _hidden(spot: Spot) -> Iterator[Complaint]:
    name = quoted(spot.tail)
    is_private = name and spot.head.endswith((": hidden", ": local", ": internal", ": protected"))
    if is_private and spot.tail[len(name) + 2 :].startswith((" isn't defined", " is not defined locally")):
        yield _symbol(spot, name, None)._replace(reason="hidden")


def _cannot_find(spot: Spot) -> Iterator[Complaint]:
    name = spot.tail.partition(": ")[0].rstrip("`\"'")
    if _LINKER.search(spot.head + spot.words) and (name.startswith("-l") or is_shared(name) or name.endswith(".a")):
        yield link_failure(spot, name) or Complaint("library", "linker", name, spot.line)


def _needed(spot: Spot) -> Iterator[Complaint]:
    file, found, _ = spot.tail.partition(", not found (try using -rpath")
    if found:
        yield Complaint("library", "linker", last_path(spot.head), spot.line, file=file)


def _unusable(spot: Spot, kind: Kind, words: str, reason: str) -> Iterator[Complaint]:
    # Only GNU ld has these words, and it does not always give its name.
    unsigned = spot.words == ": file not recognized" or spot.head.endswith(": error adding symbols: ")
    if (unsigned or _LINKER.search(spot.head)) and (name := input_named(words)):
        yield Complaint(kind, "linker", name, spot.line, meaning=reason)


def _incompatible(spot: Spot) -> Iterator[Complaint]:
    """Skipping is left out: it is harmless unless "cannot find" follows."""
    if spot.head.endswith("' is") and "input file " in spot.head:
        words = quoted(spot.head.partition("input file ")[2])
    elif spot.head.endswith(" is") or spot.tail.startswith("target"):
        words = spot.head.removesuffix(" is")
    else:
        return
    yield from _unusable(spot, "wrong-platform", words, f"incompatible {spot.tail}")


def _wrong_format(spot: Spot) -> Iterator[Complaint]:
    yield from _unusable(spot, "wrong-platform", spot.head, spot.words)


def _unrecognised(spot: Spot) -> Iterator[Complaint]:
    reason = spot.words.strip(": ") + (spot.tail if spot.tail.startswith(":") else "")
    yield from _unusable(spot, "bad-file", spot.head, reason)


WORDINGS = (
    Wording("undefined reference to ", _undefined_reference, gist=_library_gist),
    Wording(re.compile(r"\+0x[0-9a-f]{1,16}\) ?(?:: (?!undefined )|\uff1a)"), _translated_reference),
    Wording("error: undefined ", _lld_undefined),
    Wording(re.compile(r" symbol (?=[`'])"), _hidden),
    Wording(": cannot find ", _cannot_find),
    Wording("unable to find library ", _cannot_find),
    Wording(", needed by ", _needed),
    Wording(" incompatible ", _incompatible),
    Wording("file in wrong format", _wrong_format),
    Wording(": file not recognized", _unrecognised),
    Wording(": file format not recognized", _unrecognised),
    Wording(": not an object or archive", _unrecognised),
    Wording(": unknown directive", _unrecognised),
)
