"""From the bytes that someone saved to text."""

from __future__ import annotations

import codecs
import re

from linkdiag.model.errors import InputError

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARIES = {
    b"\x7fELF": "an ELF file",
    b"!<arch>\n": "an archive",
    b"!<thin>\n": "an archive",
    b"\xe2\x9c\xa8\x0e": "a Swift module",
    b"\x1f\x8b": "compressed with gzip",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"PK\x03\x04": "a zip file",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"%PDF-": "a PDF file",
}
_SAMPLE = 8192
# Terminals use the control characters that are left out here.
_CONTROL = re.compile(r"[\x00-\x06\x10-\x19\x1c-\x1f]")


def decode(data: bytes, name: str) -> str:
    for magic, what in _BINARIES.items():
        if data.startswith(magic):
            raise InputError(name, f"is a binary file ({what}), not the text of an error message")
    encoding = _wide_encoding(data)
    text = data.decode(encoding, "replace") if encoding else _decode_narrow(data)
    # A few control characters are no proof: docker and crashed writers leave some in real logs.
    sample = text[:_SAMPLE]
    if len(_CONTROL.findall(sample)) * 16 > len(sample):
        raise InputError(name, "is a binary file, not the text of an error message")
    return text


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero that goes with each ASCII character.
    sample = data[:_SAMPLE]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) * 4 > len(sample) and min(even, odd) * 8 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _decode_narrow(data: bytes) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        # One valid sequence shows damaged UTF-8. With none, it is Windows' superset of Latin-1.
        legacy = data.decode("utf-8", "ignore").isascii()
        return data.decode("cp1252" if legacy else "utf-8", "replace")
