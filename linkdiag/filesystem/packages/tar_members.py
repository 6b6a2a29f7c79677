"""The members of a tar stream. `tarfile` parses the headers, and never touches the disk."""

from __future__ import annotations

import tarfile
from collections.abc import Iterator
from typing import IO, cast

from linkdiag.filesystem.packages import limits
from linkdiag.filesystem.packages.streams import CHUNK, Member, Stream, decompressed
from linkdiag.formats.source import DamagedError

_PARSING_ERRORS = (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError)
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"0" * 9)
_BAD_HEADER = "damaged: it has no valid tar header where one should be"


class _Tape:
    """The stream as a file for `tarfile`, which by itself believes any size, and takes damage for the end."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._position = 0
        self.header_bytes: int | None = 0  # None while content is read
        self.last_read = b""

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return True

    def seek(self, position: int) -> None:
        if position < self._position:
            raise DamagedError(_BAD_HEADER)
        while self._position < position:
            self._take(min(CHUNK, position - self._position))

    def read(self, size: int) -> bytes:
        if size < 0:
            raise DamagedError(_BAD_HEADER)
        if self.header_bytes is None:
            return self._take(size)
        self.header_bytes += size
        limits.require(self.header_bytes, limits.MOST_TAR_HEADER_BYTES, "bytes in a tar header")
        self.last_read = self._take(size)
        # An unpatched tarfile takes quadratic time over a run of digits in a pax header.
        if size > tarfile.BLOCKSIZE and b"0" * 512 in self.last_read.translate(_DIGITS_ALIKE):
            raise DamagedError(_BAD_HEADER)
        return self.last_read

    def _take(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._position += len(data)
        if len(data) < size:
            raise DamagedError(f"truncated: its tar data ends early, after {self._position:,} bytes")
        return data


def tar_members(source: Stream, meter: limits.Meter) -> Iterator[Member]:
    stream = Stream(decompressed(source, meter))
    tape = _Tape(stream)
    try:
        archive = tarfile.TarFile(fileobj=cast("IO[bytes]", tape), encoding="utf-8", errors="surrogateescape")
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # it would remember every header
            limits.require(len(archive.pax_headers), limits.MOST_PAX_KEYWORDS, "global pax keywords")
            if entry.size < 0:
                raise DamagedError(_BAD_HEADER)
            meter.add_member()
            meter.expect(entry.size)
            if entry.issparse():  # its holes pass through no decompressor
                meter.add_bytes(entry.size)
            tape.header_bytes = None
            yield _member(archive, entry)
            tape.header_bytes = 0
    except _PARSING_ERRORS:
        raise DamagedError(_BAD_HEADER) from None
    if tape.last_read != bytes(tarfile.BLOCKSIZE):
        raise DamagedError(_BAD_HEADER)
    stream.drain()
    source.drain()


def _member(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> Member:
    if entry.isreg():
        return Member(entry.name, "file", Stream(_content(archive, entry)), bool(entry.mode & 0o111))
    if entry.issym() or entry.islnk():
        return Member(entry.name, "symlink" if entry.issym() else "hardlink", Stream(), target=entry.linkname)
    is_folder = entry.isdir() or entry.type == b"D"  # as in GNU tar's incremental archives
    return Member(entry.name, "folder" if is_folder else "special", Stream())


def _content(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> Iterator[bytes]:
    try:
        if file := archive.extractfile(entry):
            while chunk := file.read(CHUNK):
                yield chunk
    except _PARSING_ERRORS:
        raise DamagedError(f"damaged: its member {entry.name} has an impossible layout") from None
