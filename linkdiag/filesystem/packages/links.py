"""A package's symbolic links, followed in memory, where following one can do no harm."""

from __future__ import annotations

import posixpath
from collections.abc import Container

from linkdiag.filesystem.packages import limits


class LinkLoop(Exception):
    """A path goes through more links than Linux would follow."""


class Links:
    """Paths are relative to the package's root, which is the empty path."""

    def __init__(self) -> None:
        self.targets: dict[str, str] = {}
        self._steps = 0

    def resolve(self, path: str, *, rooted: bool = False) -> str | None:
        """Where the path leads; None if out of the package. A `rooted` package is installed at /."""
        pending = path.split("/")[::-1]
        place, followed = "", 0
        while pending:
            name = pending.pop()
            if name == "..":
                if not place and not rooted:
                    return None
                place = place.rpartition("/")[0]
            elif name not in ("", "."):
                step = f"{place}/{name}" if place else name
                if (target := self.targets.get(step)) is None:
                    place = step
                    continue
                if target.startswith("/"):
                    if not rooted:
                        return None
                    place = ""
                followed += 1
                if followed > limits.MOST_LINKS_IN_PATH:
                    raise LinkLoop
                pending += target.split("/")[::-1]
                self._steps += target.count("/") + 1
                limits.require(self._steps, limits.MOST_LINK_STEPS, "steps through symbolic links")
        return place

    def make_relative(self, held: Container[str]) -> None:
        """In a package that is installed at /, an absolute link to one of its own files stays inside it."""
        for path, target in self.targets.items():
            try:
                if not target.startswith("/") or self.resolve(path, rooted=True) not in held:
                    continue
                folder, name = posixpath.split(target)
                destination = f"/{self.resolve(folder, rooted=True)}/{name}"
            except LinkLoop:
                continue
            self.targets[path] = posixpath.relpath(destination, "/" + posixpath.dirname(path))

    def sort_out(self) -> tuple[dict[str, str], dict[str, str]]:
        """The links that are safe to create, and those that lead out."""
        inside, outside = {}, {}
        for path, target in self.targets.items():
            try:
                if self.resolve(path) is None:
                    outside[path] = target
                else:
                    inside[path] = target
            except LinkLoop:
                # A reader more patient than Linux might get out through a long chain. A link to itself fails alike.
                inside[path] = posixpath.basename(path)
        return inside, outside
