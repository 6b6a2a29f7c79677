"""The hash table through which the loader finds an export, without reading the names of the others."""

from __future__ import annotations

import sys
from array import array
from functools import lru_cache
from itertools import accumulate

from linkdiag.formats.strings import raw_name

_DIGITS = b"0123456789abcdefghijklmnopqrstuvw"
_HIGH = bytes(_DIGITS[byte // 33] for byte in range(256))
_LOW = bytes(_DIGITS[byte % 33] for byte in range(256))
_LAST_BIT = bytes(byte & 1 for byte in range(256))
_LOWEST_BYTE = 0 if sys.byteorder == "little" else 3
_PIECE = 512  # int() takes only so many digits
_POWERS = list(accumulate(range(_PIECE), lambda power, _: power * 33 & 0xFFFFFFFF, initial=1))
# A linker makes chains of two or three. A damaged table could make one of a million.
_LONGEST_CHAIN = 4096


@lru_cache(maxsize=1 << 16)
def keyed(name: str) -> tuple[bytes, int]:
    """The name as the table spells it, and its hash.

    The hash is the name read as a number in base 33. So int() can do the work, given each byte as two digits.
    """
    rest = raw = raw_name(name)
    value = 5381
    while rest:
        piece, rest = rest[:_PIECE], rest[_PIECE:]
        value = value * _POWERS[len(piece)] + 33 * int(piece.translate(_HIGH), 33) + int(piece.translate(_LOW), 33)
        value &= 0xFFFFFFFF
    return raw + b"\0", value


class GnuHash:
    def __init__(self, buckets: array[int], chain: array[int], first: int) -> None:
        self._buckets, self._chain, self._first = buckets, chain, first

    def candidates(self, value: int) -> list[int]:
        """The positions of the symbols that have this hash, but for its last bit."""
        chain, first, found = self._chain, self._first, []
        at = self._buckets[value % len(self._buckets)] - first
        value |= 1
        while at >= 0:
            entry = chain[at]
            if entry | 1 == value:
                found.append(at + first)
            if entry & 1:
                break
            at += 1
        return found

    def is_sound(self) -> bool:
        """Whether every chain ends, and soon."""
        low_bytes = self._chain.tobytes()[_LOWEST_BYTE::4]
        return bool(self._chain and self._chain[-1] & 1) and bytes(_LONGEST_CHAIN) not in low_bytes.translate(_LAST_BIT)
