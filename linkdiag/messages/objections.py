"""Messages in which a linker or a loader found what it sought, and says itself why it will not do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from linkdiag.messages.complaint import Complaint, Tool
from linkdiag.messages.fields import last_path, quoted
from linkdiag.messages.linker import enclosing_object, input_named, lld_input
from linkdiag.messages.spot import Spot, Wording
from linkdiag.model.needs import Reason

_TLS = re.compile(
    r"(?:definition|reference) in (.+?)(?: section \S+)? mismatches non-TLS \w+ in (.+?)(?: section \S+)?$"
)


def _objection(
    spot: Spot, reason: Reason, name: str, file: str | None, other: str | None = None, tool: Tool = "linker"
) -> Complaint:
    return Complaint("objection", tool, name, spot.line, file=file, provider=other, reason=reason)


def _lld_inputs(spot: Spot) -> list[str]:
    """lld names the files on the lines below."""
    below = spot.text[spot.end : spot.end + 8192].split("\n")[1:7]
    lines = (line.partition(">>>")[2].strip() for line in takewhile(lambda line: ">>>" in line, below))
    return [file for line in lines if (file := lld_input(re.sub(r"^(defined (in|at)|referenced by) ", "", line)))]


def _not_pic(spot: Spot) -> Iterator[Complaint]:
    if spot.tail[:1] in ("C", "E") and re.search(r"\bR_[A-Z0-9_]{3}|requires (unsupported )?dynamic reloc", spot.head):
        file = input_named(spot.head) or next(reversed(_lld_inputs(spot)), None)
        yield _objection(spot, "not-pic", file or "", file)


def _defined_twice(spot: Spot) -> Iterator[Complaint]:
    name = quoted(spot.tail)
    file = input_named(spot.head) or enclosing_object(spot)
    # A compiler has the same words for a type, and names a source line.
    if name and (file or "first defined here" in spot.tail or ":(." in spot.head):
        rest = spot.tail[len(name) + 2 :].lstrip("; ")
        yield _objection(spot, "defined-twice", name, file, input_named(rest))


def _duplicate(spot: Spot) -> Iterator[Complaint]:
    if "lld" in spot.head and spot.tail:
        first, second, *_ = *_lld_inputs(spot), None, None
        yield _objection(spot, "defined-twice", spot.tail, second, first)


def _without_index(spot: Spot) -> Iterator[Complaint]:
    if file := input_named(spot.head):
        yield _objection(spot, "no-index", file, file)


def _thread_local(spot: Spot) -> Iterator[Complaint]:
    if found := _TLS.match(spot.tail[:8192]):
        yield _objection(spot, "thread-local", spot.head.rpartition(": ")[2], found[2], found[1])


def _thread_local_to_gold(spot: Spot) -> Iterator[Complaint]:
    before, found, rest = spot.head.rpartition(": symbol ")
    if found and (name := quoted(rest)):
        yield _objection(spot, "thread-local", name, input_named(before))


def _hidden_from_a_library(spot: Spot) -> Iterator[Complaint]:
    _, found, rest = spot.head.rpartition(" symbol ")
    if found and (name := quoted(rest)):
        yield _objection(
            spot, "hidden", name, input_named(rest[len(name) + 2 :].strip().removeprefix("in ").strip("'"))
        )


def _resized(spot: Spot) -> Iterator[Complaint]:
    program, found, rest = spot.head.rpartition(": Symbol ")
    if found and (name := quoted(rest)):
        yield _objection(spot, "resized", name, last_path(program), tool="loader")


WORDINGS = (
    Wording("recompile with -fPI", _not_pic),
    Wording("multiple definition of ", _defined_twice),
    Wording("error: duplicate symbol: ", _duplicate),
    Wording("archive has no index", _without_index),
    Wording(": TLS ", _thread_local),
    Wording(" used as both __thread and ", _thread_local_to_gold),
    Wording(" is referenced by DSO", _hidden_from_a_library),
    Wording(" has different size in shared object", _resized),
)
