"""The order of symbol versions."""

from __future__ import annotations

import re
from collections.abc import Iterable


def version_key(version: str) -> tuple[str, list[int]]:
    """("GLIBC_", [2, 36]) for GLIBC_2.36."""
    numbered = re.fullmatch(r"(.*?)((?:\d{1,9}\.)*\d{1,9})", version[:200], re.ASCII)
    return (numbered[1], [int(number) for number in numbered[2].split(".")]) if numbered else (version, [])


def in_version_order(versions: Iterable[str]) -> list[str]:
    return sorted(set(versions), key=lambda version: (*version_key(version), version))
