"""The dynamic loaders of glibc and musl, and `ldd`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from linkdiag.messages import wrappers
from linkdiag.messages.complaint import ANY_VERSION, Complaint, Kind
from linkdiag.messages.fields import first_symbol, is_shared, last_path, quoted, split_version, starts_message
from linkdiag.messages.reasons import refusal
from linkdiag.messages.spot import Spot, Wording

_REASON_LENGTH = 120
_SYMBOL_VERSION = re.compile(r",? version ([\w.+-]*\w)")
_LDD_REQUESTER = re.compile(r"\s{1,16}\((.+)\)$")
_RELOCATION = re.compile(r"(.*): symbol ([^\s,]{1,4096}),? version (\S{1,80})$")
_MISSING_VERSION = re.compile(r"""[`'"]?([\w.+-]{1,80})[`'"]? not found""")
_WITH_REASON = ("bad-file", "wrong-platform")


def _in_brackets(text: str, opening: str) -> str | None:
    """The path in `(required by PATH)`, which may hold brackets of its own."""
    rest = text.partition(opening)[2]
    depth = 0
    for found in re.finditer(r"[()]", rest):
        depth += 1 if found[0] == "(" else -1
        if depth < 0:
            return rest[: found.start()]
    return rest or None


def _undefined(spot: Spot) -> Iterator[Complaint]:
    if "lld" in spot.head and re.search(r"lld[\w.-]{0,12}: (?:error|warning): $", spot.head):
        return
    symbol, rest = first_symbol(spot.tail)
    if not symbol or not starts_message(spot.head):
        return
    name, version = split_version(symbol)
    if found := _SYMBOL_VERSION.match(rest):
        version, rest = found[1], rest[found.end() :]
    file: str | None = wrappers.restored(last_path(spot.head), spot)
    if not spot.head:
        listed = _LDD_REQUESTER.match(rest)
        if rest and not listed:
            return
        file = listed[1] if listed else None
    elif wrappers.is_lookup(spot):
        # AttributeError alone, with no library, is some other program's own use of the words.
        if file == "AttributeError":
            return
        file = None
    elif spot.head.endswith(("ImportError: ", "OSError: ", "symbol lookup error: ")):
        file = None
    elif not file or not (_could_be_binary(file) or "symbol lookup error" in spot.head):
        return
    yield Complaint("symbol", "loader", name, spot.line, version, file)


def _could_be_binary(path: str) -> bool:
    """Assemblers and parsers find symbols undefined too, at a line of source."""
    return is_shared(path) or ("/" in path and not path.rpartition(":")[2].isdigit())


def _last_fields(head: str) -> str:
    """A wrapper and a library. What comes before them only tells one worker or run from another."""
    return ": ".join(head.split(": ")[-3:]) if "found in library" not in head else head


def _odd_name(head: str) -> str:
    return "" if is_shared(head) else head


def searched_library(complaint: Complaint) -> str | None:
    """The library in which `dlsym` looked."""
    head, found, _ = complaint.text.partition(": undefined symbol: ")
    path = last_path(head) if found and complaint.tool == "loader" and complaint.file is None else ""
    return path if is_shared(path) or "/" in path else None


def _not_in_file(spot: Spot) -> Iterator[Complaint]:
    """Before 2.30, for a library that has the version but not the symbol in it."""
    if found := _RELOCATION.match(spot.head):
        provider = spot.tail.partition(" with link time")[0]
        file = last_path(found[1]) or None
        yield Complaint("symbol", "loader", found[2], spot.line, found[3], file, provider)


def _version(spot: Spot) -> Iterator[Complaint]:
    found = _MISSING_VERSION.match(spot.tail)
    if not found:
        return
    file = _in_brackets(spot.tail, "(required by ")
    provider = last_path(spot.head) if spot.head.endswith(": ") else ""
    if (file and starts_message(spot.head)) or is_shared(provider):
        yield Complaint("version", "loader", found[1], spot.line, file=file, provider=provider or None)


def _without_versions(spot: Spot) -> Iterator[Complaint]:
    """It is only a warning, unless the loader then dies of it."""
    if "Inconsistency detected by ld.so: dl-lookup.c" in spot.text[spot.end : spot.end + 4096]:
        file = _in_brackets(spot.tail, "(required by ")
        yield Complaint("version", "loader", ANY_VERSION, spot.line, file=file, provider=last_path(spot.head) or None)


def _refused(spot: Spot) -> Iterator[Complaint]:
    """The anchor is the end of a library's name, so that the reason may be in any language."""
    reason = refusal(spot.tail.removeprefix("dlopen: ")[:_REASON_LENGTH].partition('", ')[0])
    if reason and not spot.head.endswith((" ", "ERROR: ld")):
        yield from _refusal(spot, last_path(spot.head + spot.words), *reason)


def _refused_oddly_named(spot: Spot) -> Iterator[Complaint]:
    """The anchor is the reason, for a library that is not called `.so`."""
    if is_shared(spot.head):
        return
    name = "" if spot.head.endswith(" ") else last_path(spot.head)
    reason = refusal((spot.words + spot.tail)[2:_REASON_LENGTH])
    if not reason or name.endswith("Error") or not (name or "dlopen error" in spot.head):
        return
    # Other programs find files too short as well.
    if reason[1] != "file too short" or re.search(r"OSError|ImportError|shared libraries|dlopen", spot.head):
        yield from _refusal(spot, name, *reason)


def _refusal(spot: Spot, name: str, kind: Kind, reason: str) -> Iterator[Complaint]:
    name = wrappers.restored(name, spot)
    meaning = reason if kind in _WITH_REASON else None
    yield Complaint(kind, "loader", name, spot.line, file=wrappers.requester(name, spot), meaning=meaning)


def _preload(spot: Spot) -> Iterator[Complaint]:
    name = quoted(spot.tail)
    if name and (words := _in_brackets(spot.tail, "cannot be preloaded")) is not None:
        kind, reason = refusal(words.lstrip(" (")[:_REASON_LENGTH]) or ("library", "")
        meaning = reason if kind in _WITH_REASON else None
        yield Complaint(kind, "loader", name, spot.line, meaning=meaning)


def _ldd(spot: Spot) -> Iterator[Complaint]:
    if is_shared(spot.head) and (" " not in spot.head or spot.head.startswith("/")):
        yield Complaint("library", "loader", spot.head, spot.line)


def _musl_relocation(spot: Spot) -> Iterator[Complaint]:
    file, _, rest = spot.tail.partition(": ")
    name, found, _ = rest.partition(": symbol not found")
    if found and not re.search(r"[%{]", name[:1]):
        yield Complaint("symbol", "loader", name, spot.line, file=file)
    elif "initial-exec TLS resolves to dynamic definition in " in rest:
        library = re.split(r"""["']""", rest.partition(" definition in ")[2])[0]
        yield Complaint("static-tls", "loader", library, spot.line, file=file)
    elif rest.startswith("unsupported relocation type"):
        yield Complaint("wrong-platform", "loader", file, spot.line, meaning="unsupported relocation type")


def _musl_library(spot: Spot) -> Iterator[Complaint]:
    name, _, reason = spot.tail.partition(": ")
    file = _in_brackets(reason, "(needed by ")
    if reason.startswith("Exec format error"):
        yield Complaint("bad-file", "loader", name, spot.line, file=file, meaning="Exec format error")
    elif file or reason.startswith(("No such file", "Permission denied", "Not a directory", "Symbolic link loop")):
        yield Complaint("library", "loader", name, spot.line, file=file)


def _musl_lookup(spot: Spot) -> Iterator[Complaint]:
    """macOS has the same words, but names dyld or dlopen."""
    name = first_symbol(spot.tail)[0]
    if name and not re.search(r"dyld|dlopen\(", spot.head) and wrappers.is_lookup(spot):
        yield Complaint("symbol", "loader", name, spot.line)


WORDINGS = (
    Wording("undefined symbol: ", _undefined, gist=_last_fields),
    Wording(": no version information available", _without_versions),
    Wording(" not defined in file ", _not_in_file),
    Wording(re.compile(r"""version (?=[`'"]?[\w.+-]{1,80}[`'"]? not found)"""), _version),
    Wording(re.compile(r"\.so(?:\.[\w.-]{1,40})?: (?!undefined |version |error: |\S{1,200}\.so[.:])"), _refused),
    Wording(": cannot open shared object", _refused_oddly_named, gist=_odd_name),
    Wording(": cannot dynamically load ", _refused_oddly_named),
    Wording(": invalid ELF header", _refused_oddly_named),
    Wording(": wrong ELF class", _refused_oddly_named),
    Wording(": file too short", _refused_oddly_named),
    Wording("ld.so: object ", _preload),
    Wording(" => not found", _ldd),
    Wording("Error relocating ", _musl_relocation),
    Wording("Error loading shared library ", _musl_library),
    Wording("Symbol not found: ", _musl_lookup),
)
