"""What a package says that it needs."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable
from typing import Literal, NamedTuple

from linkdiag.formats.source import DamagedError

_NAME = r"[\w.+-]+"


class Metadata(NamedTuple):
    declared: tuple[str, ...] = ()
    libc: Literal["glibc", "musl"] | None = None
    python: str | None = None
    bounded: tuple[str, ...] = ()  # the declared ones that may hold native libraries, and must be of some version


def of_wheel(file_name: str, wheel: bytes, metadata: bytes) -> Metadata:
    # Installers go by the name, which a repair tool may have changed without touching WHEEL.
    named = re.search(r"-((?:cp|py|pp)\d[\w.]*-[\w.]+-[\w.]+)\.whl$", file_name)
    tags = [tag.split("-") for tag in ([named[1]] if named else _fields(wheel, "tag")) if tag.count("-") == 2]
    platforms = {platform[:9] for tag in tags for platform in tag[2].split(".")} & {"manylinux", "musllinux"}
    # An abi3 tag gives only the oldest Python of many, which matters when the running one is older still.
    versions = {
        f"{found[1]}.{found[2]}"
        for python, abi, _ in tags
        for found in re.finditer(r"cp(\d)(\d{1,3})", python)
        if "abi3" not in abi or (int(found[1]), int(found[2])) > sys.version_info[:2]
    }
    return Metadata(
        _names(_fields(metadata, "requires-dist"), r"[\w.-]+"),
        None if len(platforms) != 1 else "glibc" if "manylinux" in platforms else "musl",
        versions.pop() if len(versions) == 1 else None,
    )


def of_conda(index: bytes) -> Metadata:
    try:
        listed = json.loads(index).get("depends") or []
        depends = [spec.rpartition("::")[2] for spec in listed]
    except (ValueError, RecursionError, AttributeError, TypeError):
        raise DamagedError("damaged: its info/index.json is missing or unreadable") from None
    python = next(filter(None, map(_pinned_python, depends)), None)
    bounded = (spec for spec in depends if re.search(r"[ >=]\d", spec) and not spec.startswith(("__", "python")))
    return Metadata(_names(depends, _NAME), python=python, bounded=_names(bounded, _NAME))


def of_deb(control: bytes) -> Metadata:
    relations = re.split(r"[,|]", ",".join(_fields(control, "pre-depends") + _fields(control, "depends")))
    optional = re.split(r"[,|]", ",".join(_fields(control, "recommends")))
    # A package of shared libraries has "lib" and the number of their SONAME in its name.
    bounded = (each for each in relations if re.match(r" *[\w.+-]*lib[\w.+-]*\d[\w.+-]* *\(", each[:200]))
    return Metadata(_names([*relations, *optional], _NAME), bounded=_names(bounded, _NAME))


def _pinned_python(spec: str) -> str | None:
    """The version, if the requirement admits only one."""
    if exact := re.match(r"python(?:_abi)?[ =]+(\d\.\d+)[\d.*]*(?:[ =]|$)", spec):
        return exact[1]
    between = re.match(r"python *>=(\d)\.(\d{1,3})(?!\d)[^,]*,<\1\.(\d{1,3})(?:\.0)?(?:a0)?(?: |$)", spec)
    return f"{between[1]}.{between[2]}" if between and int(between[3]) == int(between[2]) + 1 else None


def _fields(raw: bytes, name: str) -> list[str]:
    """The values of one field, in the mail-like format that wheels and debs share."""
    header = raw.decode("utf-8", "replace").replace("\r\n", "\n").partition("\n\n")[0]
    lines = (line.partition(":") for line in re.sub(r"\n[ \t]", " ", header).split("\n"))
    return [value.strip() for key, _, value in lines if key.lower() == name]


def _names(requirements: Iterable[str], pattern: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(found[0] for text in requirements if (found := re.match(pattern, text.strip()))))
