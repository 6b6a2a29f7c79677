"""What stays the same about a finding on another machine, in the next release, and under other wording.

Baselines hold these names for ever: a change here must leave old entries matching.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from linkdiag.model.findings import Finding

# A release (-1.2.3rc1, _1.2, -2020-01-31), or the hash that git or auditwheel puts in a name.
_START = r"-g?(?=[a-f]*\d)[0-9a-f]{7,40}|-v?\d+|[_.]v?\d+\.\d+"
_MORE = r"[.-]\d+|[-.~]?(?:alpha|beta|rc|dev|post|a|b)\.?\d+|[-.~](?:alpha|beta|rc|dev)|\+[0-9a-z]+"
_VERSION = re.compile(rf"(?:{_START})(?:{_MORE})*(?=$|[-_.])|(?<=\.so)(?:\.\d\w*)+$")
_LIBRARY = re.compile(r"(?<![\w+.-])([\w+.-]+?)\.(?:so|a)(?!\w)")


def below_root(file: str, roots: Sequence[str]) -> str:
    """The path inside the folder or package that was checked. Any other file has only its name."""
    places = {place.rstrip("/") for root in roots for place in (root, os.path.realpath(root))}
    for place in sorted(places, key=len, reverse=True):
        if file == place and os.path.isdir(place) and not place.endswith(".swiftmodule"):
            return "."
        if file.startswith((f"{place}/", f"{place}!")):
            # The files in a module's folder are named for their targets, and only the folder for the module.
            return file[len(os.path.dirname(place) if place.endswith(".swiftmodule") else place) + 1 :]
    return os.path.basename(file)


def unversioned(path: str) -> str:
    return "".join(
        "*" if re.fullmatch(r"v?\d+(\.\d+)+", part) else _VERSION.sub("", part) for part in re.split(r"([/!])", path)
    )


def portable_file(finding: Finding, roots: Sequence[str]) -> str | None:
    return None if finding.file is None else unversioned(below_root(finding.file, roots))


def libraries_named(finding: Finding) -> tuple[str, ...]:
    """What tells one missing library from another, where there are no symbols: the names, and not the prose."""

    def stems(text: str) -> set[str]:
        return set(map(unversioned, _LIBRARY.findall(text)))

    own = re.split(r"[/!]", finding.file or "")[-1]
    return () if finding.symbols else tuple(sorted(stems(finding.message) - stems(own)))
