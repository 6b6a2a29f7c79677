"""The members of a zip file.

`zipfile` reads only the directory. It would expand bzip2 and LZMA members without bound, and it gets nothing out of a
file that has lost its end.
"""

from __future__ import annotations

import io
import os
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from linkdiag.filesystem.packages import limits
from linkdiag.filesystem.packages.streams import Compression, Member, Stream, expand, file_range
from linkdiag.formats.identify import named_like_library
from linkdiag.formats.source import DamagedError

_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_LOCAL_MAGIC, _DIRECTORY_MAGIC = b"PK\x03\x04", b"PK\x01\x02"
_ENCRYPTED, _LZMA_END_MARK, _SIZES_FOLLOW, _UTF8 = 0x1, 0x2, 0x8, 0x800
_METHODS: dict[int, Compression] = {8: "deflate", 12: "bzip2", 14: "lzma", 93: "zstd"}


class _DirectoryFile(io.FileIO):
    """`zipfile` reads the directory in one piece, which is the moment to refuse it."""

    def read(self, size: int | None = -1, /) -> bytes:
        limits.require(size or 0, limits.MOST_ZIP_DIRECTORY_BYTES, "bytes in a zip directory")
        data = super().read(size)
        limits.require(data.count(_DIRECTORY_MAGIC), limits.MOST_MEMBERS, "members")
        return data


def directory(file: BinaryIO) -> list[zipfile.ZipInfo] | None:
    """None if it is missing or damaged."""
    with _DirectoryFile(file.fileno(), closefd=False) as guarded:
        try:
            return zipfile.ZipFile(guarded).infolist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, OSError, struct.error):
            return None


def zip_members(file: BinaryIO, meter: limits.Meter) -> Iterator[Member]:
    size = os.fstat(file.fileno()).st_size
    entries = directory(file)
    if entries is None:
        for entry in _salvage(file):
            yield _member(file, entry, meter)
        raise DamagedError("truncated: the directory that ends a zip file is missing or unreadable")
    if any(entry.flag_bits & _ENCRYPTED for entry in entries):
        raise limits.Refused("it is encrypted; unpack it with its password, and give the folder instead")
    meter.expect_in_all(sum(entry.file_size for entry in entries))
    end = 0
    for entry in sorted(entries, key=lambda entry: entry.header_offset):
        if not end <= entry.header_offset < size:
            raise DamagedError(f"damaged: its member {entry.filename} overlaps another, or lies outside the file")
        end = entry.header_offset + _LOCAL_HEADER.size + entry.compress_size
        yield _member(file, entry, meter)


def _local_header(file: BinaryIO, offset: int) -> tuple[zipfile.ZipInfo, int] | None:
    """What a member says of itself, and where its data starts."""
    file.seek(offset)
    header = file.read(_LOCAL_HEADER.size)
    if len(header) < _LOCAL_HEADER.size or not header.startswith(_LOCAL_MAGIC):
        return None
    _, flags, method, checksum, packed, size, name_size, extra_size = _LOCAL_HEADER.unpack(header)
    entry = zipfile.ZipInfo(file.read(name_size).decode("utf-8", "surrogateescape"))
    extra = file.read(extra_size)
    if extra.startswith(b"\x01\0\x10\0") and len(extra) >= 20:  # zip64
        size, packed = struct.unpack_from("<QQ", extra, 4)
    entry.flag_bits, entry.compress_type, entry.CRC = flags | _UTF8, method, checksum
    entry.compress_size, entry.file_size, entry.header_offset = packed, size, offset
    return entry, offset + len(header) + name_size + extra_size


def _salvage(file: BinaryIO) -> Iterator[zipfile.ZipInfo]:
    offset, size = 0, os.fstat(file.fileno()).st_size
    while offset < size and (found := _local_header(file, offset)):
        entry, start = found
        if entry.flag_bits & (_ENCRYPTED | _SIZES_FOLLOW):
            return
        # Only the directory tells a link from a file, and a link saved as a file would look like a second defect.
        if entry.file_size > 255 or not named_like_library(entry.filename):
            yield entry
        offset = start + entry.compress_size


def _member(file: BinaryIO, entry: zipfile.ZipInfo, meter: limits.Meter) -> Member:
    meter.add_member()
    is_unix = entry.create_system == 3
    mode = entry.external_attr >> 16 if is_unix else 0
    name = entry.filename
    if is_unix and not entry.flag_bits & _UTF8:  # unzip keeps such a name's bytes
        name = entry.orig_filename.encode("cp437").decode("utf-8", "surrogateescape")
    content = Stream(_content(file, entry, meter))
    if name.endswith("/") or stat.S_ISDIR(mode):
        return Member(name, "folder", Stream())
    if stat.S_ISLNK(mode):
        return Member(
            name,
            "symlink",
            Stream(),
            target=content.read(limits.MOST_PATH_BYTES + 1).decode("utf-8", "surrogateescape"),
        )
    if stat.S_IFMT(mode) not in (0, stat.S_IFREG):
        return Member(name, "special", Stream())
    return Member(name, "file", content, bool(mode & 0o111))


def _content(file: BinaryIO, entry: zipfile.ZipInfo, meter: limits.Meter) -> Iterator[bytes]:
    if not (found := _local_header(file, entry.header_offset)):
        raise DamagedError(f"damaged: its member {entry.filename} has no header")
    if found[1] + entry.compress_size > os.fstat(file.fileno()).st_size:
        raise DamagedError(f"truncated: it ends inside its member {entry.filename}")
    size = checksum = 0
    for chunk in _expanded(Stream(file_range(file, found[1], entry.compress_size, meter)), entry, meter):
        size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
        if size > entry.file_size:
            break
        yield chunk
    if (size, checksum) != (entry.file_size, entry.CRC):
        raise DamagedError(f"damaged: its member {entry.filename} does not match its size and checksum")


def _expanded(packed: Stream, entry: zipfile.ZipInfo, meter: limits.Meter) -> Iterator[bytes]:
    if entry.compress_type == zipfile.ZIP_STORED or not entry.compress_size:
        for chunk in packed:
            meter.add_bytes(len(chunk))
            yield chunk
        return
    if not (compression := _METHODS.get(entry.compress_type)):
        raise limits.Refused(f"it uses zip compression method {entry.compress_type}, which linkdiag cannot read")
    if compression == "lzma":  # zip's header for it differs from that of a .lzma file
        size = b"\xff" * 8 if entry.flag_bits & _LZMA_END_MARK else entry.file_size.to_bytes(8, "little")
        packed = Stream(chain([packed.read(9)[4:] + size], packed))
    yield from expand(packed, compression, meter)
