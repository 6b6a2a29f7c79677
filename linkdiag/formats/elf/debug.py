"""Where a stripped ELF file says that its symbols went."""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

from linkdiag.formats.elf.layout import SHT_NOTE, Layout
from linkdiag.formats.source import DamagedError, Source, text_of

_NT_GNU_BUILD_ID = 3
_LARGEST_MINI_DEBUG_FILE = 1 << 27
_MOST_EXPANSION = 100  # a symbol table packs to about a fifth
_MOST_NOTE_SECTIONS = 64


class DebugLink(NamedTuple):
    name: str
    checksum: int


def build_id(layout: Layout) -> str | None:
    for section in islice(layout.sections(SHT_NOTE), _MOST_NOTE_SECTIONS):
        notes, at = layout.source.read(section.sh_offset, min(section.sh_size, 4096), "section"), 0
        while at + 12 <= len(notes):
            name_size, size, kind = layout.integers(notes[at : at + 12], 4)
            start = at + 12 + _padded(name_size)
            if kind == _NT_GNU_BUILD_ID and notes[at + 12 : start] == b"GNU\0":
                return notes[start : start + size].hex()
            at = start + _padded(size)
    return None


def debug_link(layout: Layout) -> DebugLink | None:
    data = layout.named_content(".gnu_debuglink") or b""
    if len(data) < 8:
        return None
    return DebugLink(text_of(data.partition(b"\0")[0]), layout.integers(data[-4:], 4)[0])


def mini_debug_file(layout: Layout) -> Source | None:
    """The small ELF file that `.gnu_debugdata` holds, compressed."""
    packed = layout.named_content(".gnu_debugdata")
    if not packed:
        return None
    try:
        import lzma
    except ImportError:  # a Python built without xz
        return None
    most = min(_LARGEST_MINI_DEBUG_FILE, (1 << 20) + _MOST_EXPANSION * len(packed))
    try:
        data = lzma.LZMADecompressor(memlimit=_LARGEST_MINI_DEBUG_FILE).decompress(packed, most)
    except lzma.LZMAError:
        raise DamagedError("damaged: its .gnu_debugdata cannot be unpacked") from None
    return Source(layout.source.path, len(data), data=data)


def checksum(source: Source) -> int:
    from zlib import crc32

    value = 0
    for start in range(0, source.size, 1 << 22):
        value = crc32(source.peek(start, 1 << 22), value)
    return value


def _padded(size: int) -> int:
    return (size + 3) & ~3
