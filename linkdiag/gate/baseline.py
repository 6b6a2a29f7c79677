"""Tells new findings from those that a baseline knows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from linkdiag.gate.baseline_file import Entry
from linkdiag.gate.identity import below_root, libraries_named, portable_file, unversioned
from linkdiag.gate.narrowing import narrowed
from linkdiag.model.findings import Finding
from linkdiag.model.wording import listing


def entry_for(finding: Finding, roots: Sequence[str]) -> Entry:
    symbols = tuple(sorted(symbol.name for symbol in finding.symbols))
    return Entry(finding.code, portable_file(finding, roots), finding.severity, symbols, libraries_named(finding))


def entries_for(findings: Sequence[Finding], roots: Sequence[str]) -> tuple[Entry, ...]:
    """A note never fails, so it needs no excuse."""
    return tuple(entry_for(finding, roots) for finding in findings if finding.severity != "note")


def subtract(
    findings: Sequence[Finding], known: Sequence[Entry], roots: Sequence[str], checked: Iterable[str] = ()
) -> tuple[tuple[Finding, ...], tuple[str, ...]]:
    """The findings that are new, and a description of each entry that is stale. `checked` are all the files."""
    if not known:
        return tuple(findings), ()
    excuses = _Excuses(known, {unversioned(below_root(path, roots)) for path in checked})
    entries = [entry_for(finding, roots) for finding in findings]
    new = {at: list(finding.symbols) for at, finding in enumerate(findings)}
    # Exact matches go first, or a loose one could take the entry that another finding needs.
    for exact in (True, False):
        for at in [at for at in new if findings[at].severity != "note"]:
            if findings[at].symbols:
                new[at] = [symbol for symbol in new[at] if not excuses.take(entries[at], symbol.name, exact=exact)]
                if not new[at]:
                    del new[at]
            elif excuses.take(entries[at], None, exact=exact):
                del new[at]
    return tuple(narrowed(findings[at], kept, "in the baseline") for at, kept in new.items()), excuses.unused()


class _Excuses:
    """Each symbol of each entry excuses once, so a known defect that spreads to a file of the same name is new."""

    def __init__(self, known: Sequence[Entry], present: Collection[str]) -> None:
        self._known, self._present = known, present
        self._left: dict[tuple[str, str | None, str | None], list[int]] = defaultdict(list)
        for at, entry in enumerate(known):
            for symbol in entry.symbols or (None,):
                self._left[entry.code, _name(entry), symbol].append(at)

    def take(self, found: Entry, symbol: str | None, *, exact: bool) -> bool:
        left = self._left.get((found.code, _name(found), symbol), [])
        for at in left:
            entry = self._known[at]
            same = (entry.file, entry.severity, entry.libraries) == (found.file, found.severity, found.libraries)
            moved = entry.file not in self._present and _same_place(entry.file or "", found.file or "")
            if same if exact else (entry.file == found.file or moved) and _covers(entry, found):
                left.remove(at)
                return True
        return False

    def unused(self) -> tuple[str, ...]:
        symbols: dict[int, list[str]] = defaultdict(list)
        for (_, _, symbol), left in self._left.items():
            for at in left:
                symbols[at] += [symbol] if symbol else []
        return tuple(_described(self._known[at], symbols[at]) for at in sorted(symbols))


def _covers(entry: Entry, found: Entry) -> bool:
    """Other wording may name more libraries or fewer, but a different defect names different ones."""
    before, now = set(entry.libraries), set(found.libraries)
    return entry.severity in ("error", found.severity) and (before <= now or now <= before)


def _name(entry: Entry) -> str | None:
    return entry.file and entry.file.rpartition("/")[2]


def _same_place(first: str, second: str) -> bool:
    """A tarball's top folder is named for its release, and a checkout of the same files has none."""

    def readings(path: str) -> set[str]:
        below = path.partition("/")[2]
        return {path, below} if "/" in below else {path}

    return not readings(first).isdisjoint(readings(second))


def _described(entry: Entry, symbols: Sequence[str]) -> str:
    names = listing(symbols or entry.libraries)
    return (
        f"{entry.severity}[{entry.code}]"
        + (f" in {entry.file}" if entry.file else "")
        + (f": {names}" if names else "")
    )
