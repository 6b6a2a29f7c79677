"""Wording that the causes share, so that their findings read alike."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence, Sized
from typing import Any

from linkdiag.causes.cause import Clue
from linkdiag.causes.scene import Scene
from linkdiag.evidence.definitions import Definition
from linkdiag.evidence.rings import Ring
from linkdiag.model.findings import Confidence, Evidence, Finding, SymbolName
from linkdiag.model.fixes import Fix
from linkdiag.model.modes import ALL_UNKNOWN
from linkdiag.model.needs import FOUND_BY_WORDS, Objection, Place, SymbolNeed, VersionNeed, route_words
from linkdiag.model.quoting import quote
from linkdiag.model.wording import clipped, count, listing
from linkdiag.names.demangle import demangle, demangled
from linkdiag.names.query import Spelling

# The labels of the files that could meet a need. allowances.py goes by them.
EXPORTED_BY, A_COPY = "exported by", "a copy is at"
RUST_EXPORT = 'declare it #[no_mangle] pub extern "C", in a crate of type cdylib'
_LONGEST_SUBJECT = 80


def short(path: str | None) -> str:
    return os.path.basename(path) if path else "the calling code"


def link_name(path: str) -> str:
    """`x10` for libx10.so.1 and libx10.a: the word after -l, and the usual name of the CMake target."""
    return re.sub(r"(\.cpython-.*|\.abi3)?\.(so(\..*)?|a|o)$", "", os.path.basename(path)).removeprefix("lib")


def link_flag(path: str) -> str:
    name = os.path.basename(path)
    return quote(f"-l{link_name(name)}" if re.fullmatch(r"lib[^.]*\.(a|so(\.[\d.]+)?)", name) else f"-l:{name}")


def is_c_library(path: str) -> bool:
    return os.path.basename(path).startswith(("libc.", "libc-2.", "ld-", "ld64."))


def named(names: Iterable[str]) -> tuple[SymbolName, ...]:
    return tuple(SymbolName(*pair) for pair in demangle(names).items())


def names_of(clues: Sequence[Clue[Any]]) -> list[str]:
    names: list[str] = []
    for clue in clues:
        if isinstance(clue.need, SymbolNeed):
            names.append(clue.need.name)
        elif isinstance(clue.need, VersionNeed):
            names += clue.need.symbols
    return list(dict.fromkeys(names))


def subject_of(names: Sequence[str]) -> str:
    """One symbol by name, and the others by number: the finding lists them all."""
    first = demangled(names[0])
    if len(first) > _LONGEST_SUBJECT:  # its types are in the list of symbols
        parts = Spelling(names[0]).parts
        path = ("." if parts.language == "swift" else "::").join(parts.path)
        first = clipped(f"the {parts.special} of {path}" if parts.special else path, _LONGEST_SUBJECT)
    return first if len(names) == 1 else f"{first} and {count(len(names) - 1, 'other symbol')}"


def be(names: Sized) -> str:
    return "is" if len(names) == 1 else "are"


def them(names: Sequence[str]) -> str:
    return "it" if len(names) == 1 else "them"


def needed_by(clues: Sequence[Clue[Any]]) -> list[Evidence]:
    files = list(dict.fromkeys(clue.need.file for clue in clues if clue.need.file))
    lazy = all(isinstance(clue.need, SymbolNeed) and clue.need.lazy for clue in clues)
    remark = " (with lazy binding it loads, and dies at the first call)" if lazy else ""
    origins = dict.fromkeys(
        clue.need.origin for clue in clues if isinstance(clue.need, SymbolNeed) and clue.need.origin
    )
    return [
        *(Evidence("needed by", file + remark, file) for file in files),
        *(Evidence("failed in", each) for each in origins),
    ]


def objected(code: str, message: str, objections: Sequence[Objection], fixes: Iterable[Fix]) -> Finding:
    """A finding whose proof is the tool's own message."""
    first = objections[0]
    facts = (("failed in", first.origin), ("message:", first.said))
    evidence = tuple(Evidence(label, detail) for label, detail in facts if detail)
    symbols = named(each.symbol for each in objections if each.symbol)
    return Finding(code, message, first.file, ALL_UNKNOWN._replace(compiled="fails"), symbols, evidence, tuple(fixes))


def objected_to(objections: Sequence[Objection]) -> str:
    return subject_of([each.symbol or "" for each in objections])


def seen_in(label: str, definitions: Iterable[Definition], remark: str = "") -> list[Evidence]:
    places = {definition.where: definition for definition in definitions}
    return [Evidence(label, where + remark, each.path, each.member_name) for where, each in places.items()]


def route(place: Place) -> str:
    return route_words(place.found_by, place.owner)


def looked_in(places: Sequence[Place]) -> list[Evidence]:
    routes: dict[str, list[str]] = {}
    for place in places:
        routes.setdefault(route(place), []).append(place.path)
    system = [name for name in routes if name in (FOUND_BY_WORDS["cache"], FOUND_BY_WORDS["default"])]
    evidence = [
        Evidence("looked in", f"{listing(paths, 8)} ({name})") for name, paths in routes.items() if name not in system
    ]
    return [*evidence, Evidence("looked in", listing(system))] if system else evidence


def strict_link(scene: Scene) -> str:
    """An extension always leaves Python's own symbols undefined, so the flag would break its link."""
    return "" if scene.in_python else "; -Wl,--no-undefined makes the linker catch this"


def confidence_at(ring: Ring) -> Confidence:
    return "high" if ring <= Ring.REQUESTED else "medium"


def origin_path(requester: str, folder: str) -> str:
    relative = os.path.relpath(folder, os.path.dirname(requester))
    return "$ORIGIN" if relative == "." else f"$ORIGIN/{relative}"


def run_path_words(requester: str, folder: str) -> str:
    entry = origin_path(requester, folder)
    return (
        f"-Wl,-rpath,{quote(entry)} (CMake: set_target_properties({link_name(requester)} PROPERTIES INSTALL_RPATH "
        f'"{entry}"))'
    )
