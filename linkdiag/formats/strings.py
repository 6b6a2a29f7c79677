"""A table of NUL-terminated names, searched without being split."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence

from linkdiag.formats.source import DamagedError, text_of

_LONGEST_NAME = 1 << 18
_BATCH = 512


class StringTable:
    def __init__(self, raw: bytes) -> None:
        # Latin-1 keeps one character for each byte, so that offsets stay valid.
        self._text = raw.decode("latin-1")
        if not self._text.endswith("\0"):
            self._text += "\0"
        self._ascii = self._text.isascii()

    def __len__(self) -> int:
        return len(self._text)

    def __getitem__(self, offset: int) -> str:
        return self.at([offset])[0]

    def at(self, offsets: Sequence[int]) -> list[str]:
        text, end = self._text, self._text.index
        names: list[str] = []
        # Names may share their tails, so a small damaged table can spell out terabytes.
        budget = 32 * len(text) + 64 * len(offsets) + _LONGEST_NAME
        for start in range(0, len(offsets), _BATCH):
            try:
                batch = [text[at : end("\0", at, at + _LONGEST_NAME)] for at in offsets[start : start + _BATCH]]
            except ValueError:
                raise DamagedError("damaged: a name runs out of its string table") from None
            budget -= sum(map(len, batch))
            if budget < 0:
                raise DamagedError("damaged: its names overlap far more than a linker would make them")
            names += batch
        return names if self._ascii else [name if name.isascii() else text_of(name.encode("latin-1")) for name in names]

    def offsets_of(self, name: str, end: str = "\0") -> Iterator[int]:
        """Where `name` may start, as a whole string or as the tail of a longer one."""
        wanted = _as_latin(name) + end
        at = self._text.find(wanted)
        while at >= 0:
            yield at
            at = self._text.find(wanted, at + 1)

    def offsets_around(self, fragment: str) -> Iterator[range]:
        """Where a name that contains `fragment` may start."""
        text, wanted = self._text, _as_latin(fragment)
        at = text.find(wanted) if wanted and "\0" not in wanted else -1
        while at >= 0:
            end = text.index("\0", at)
            yield range(text.rfind("\0", 0, at) + 1, text.rfind(wanted, at, end) + 1)
            at = text.find(wanted, end)


class NamePool:
    """Names that are searched for fragments at the speed of one string."""

    def __init__(self, names: Iterable[str]) -> None:
        self._text = "\0".join(names) + "\0"

    def containing(self, fragments: Iterable[str]) -> list[str]:
        text, found = self._text, []
        for fragment in fragments:
            at = text.find(fragment) if fragment and "\0" not in fragment else -1
            while at >= 0:
                end = text.index("\0", at)
                found.append(text[text.rfind("\0", 0, at) + 1 : end])
                at = text.find(fragment, end)
        return found


def _as_latin(name: str) -> str:
    try:
        return name if name.isascii() else os.fsencode(name).decode("latin-1")
    except UnicodeEncodeError:  # no name that was read from a file has this character
        return name
