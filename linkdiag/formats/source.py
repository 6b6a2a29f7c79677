"""A range of bytes that a reader may take pieces of."""

from __future__ import annotations

import os
from typing import NamedTuple

# No real table comes near this, and a sparse file can claim any size.
LARGEST_READ = 1 << 30


class DamagedError(Exception):
    """A file contradicts its own format. The message completes the sentence "The file is ..."."""

    def __init__(self, description: str, path: str | None = None) -> None:
        super().__init__(description)
        self.path = path


class Source(NamedTuple):
    """Part of a file, or of `data`.

    Each read opens the file anew. A mapping would kill the process when the file shrinks, and open descriptors would
    run out in a large tree.
    """

    path: str
    size: int
    start: int = 0
    data: bytes | None = None

    def require(self, offset: int, size: int, what: str) -> None:
        if offset < 0 or size < 0:
            raise DamagedError(f"damaged: its {what} has an impossible position")
        if offset + size > self.size:
            raise DamagedError(f"truncated: it has {self.size:,} bytes, and its {what} ends at {offset + size:,}")

    def read(self, offset: int, size: int, what: str) -> bytes:
        self.require(offset, size, what)
        if size > LARGEST_READ:
            raise DamagedError(f"damaged: its {what} claims {size:,} bytes")
        if self.data is not None:
            return self.data[self.start + offset : self.start + offset + size]
        try:
            descriptor = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                data = os.pread(descriptor, size, self.start + offset)
            finally:
                os.close(descriptor)
        except OSError as error:
            raise DamagedError(f"no longer readable: {error.strerror}", self.path) from None
        if len(data) < size:
            raise DamagedError("truncated: it shrank while it was being read", self.path)
        return data

    def peek(self, offset: int, size: int) -> bytes:
        """Up to `size` bytes: fewer at the end of the range."""
        offset = min(offset, self.size)
        return self.read(offset, min(size, self.size - offset), "content")

    def part(self, offset: int, size: int, what: str) -> Source:
        self.require(offset, size, what)
        return Source(self.path, size, self.start + offset, self.data)


def text_of(raw: bytes) -> str:
    """Names are bytes. Those that are not UTF-8 must still survive the trip."""
    return raw.decode("utf-8", "surrogateescape")
