"""Unmet needs: someone wanted a library, a version or a symbol, and did not get it."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from linkdiag.model.modes import Mode

FoundBy = Literal[
    "given",
    "preload",
    "path",
    "rpath",
    "library-path",
    "runpath",
    "cache",
    "default",
    "host",
    "interpreter",
    "autolink",
    "observed",
]
Obstacle = Literal["platform", "damaged", "unreadable", "no-dlopen", "exec-stack", "static-tls", "sanitizer", "outside"]
Reason = Literal["hidden", "not-pic", "defined-twice", "no-index", "thread-local", "resized"]

FOUND_BY_WORDS: dict[FoundBy, str] = {
    "given": "the path given",
    "preload": "LD_PRELOAD",
    "path": "its full path",
    "rpath": "RPATH",
    "library-path": "LD_LIBRARY_PATH",
    "runpath": "RUNPATH",
    "cache": "ld.so.cache",
    "default": "the system's folders",
    "host": "the host, which had loaded it",
    "interpreter": "the program's header, as its loader",
    "autolink": "the Swift runtime's folders and -L",
    "observed": "a route that the files do not show",
}


def route_words(found_by: FoundBy, owner: str | None) -> str:
    """How the loader came to a file."""
    return FOUND_BY_WORDS[found_by] + (f" of {owner.rpartition('/')[2]}" if owner else "")


class Place(NamedTuple):
    """Somewhere that the loader looks, and the rule that sends it there."""

    path: str
    found_by: FoundBy
    owner: str | None = None  # the file whose run path names it


class Refusal(NamedTuple):
    """A file that the loader found and would not use."""

    place: Place
    obstacle: Obstacle
    detail: str  # completes the sentence "The file is ..."


class LibraryNeed(NamedTuple):
    name: str
    file: str | None  # who needs it; None when it was asked for directly
    searched: tuple[Place, ...] = ()
    refusals: tuple[Refusal, ...] = ()
    ignorable: bool = False  # the loader prints a warning and goes on without it
    module: str | None = None  # the Swift module in `file`, whose link name stands for this library
    was_there: bool = False  # an older build had it
    by_linker: bool = False


class VersionNeed(NamedTuple):
    version: str
    library: str  # the name under which `file` asks for the provider
    provider: str  # the path that the loader took for that name; empty if nothing loads it
    file: str
    symbols: tuple[str, ...] = ()


class SymbolNeed(NamedTuple):
    name: str  # mangled, or as a message spelled it when no file has it
    file: str | None  # the binary that imports it; None when it was looked up by name
    version: str | None = None
    library: str | None = None  # where the version says that it should come from
    lazy: bool = False  # under lazy binding the load succeeds, and the first call dies
    mode: Mode | None = None  # the one in which a lookup or a link failed; None asks about them all
    origin: str | None = None  # "cell 2"
    hidden: bool = False  # its user declares it so, and no shared library can then supply it


class ExtensionNeed(NamedTuple):
    """Python wanted a module, and could not use the file that there is for it."""

    module: str
    file: str
    accepted: tuple[str, ...] = ()  # the file suffixes of that Python, when it passed the file over
    objection: str | None = None  # what the module itself said against that Python
    hides: str | None = None  # a module of the same name that Python would otherwise have taken


class Objection(NamedTuple):
    """A tool found what it sought, and said itself why it will not do. No search could add to that."""

    reason: Reason
    symbol: str | None
    file: str | None
    other: str | None  # the file that it conflicts with
    said: str
    origin: str | None = None


Need: TypeAlias = LibraryNeed | VersionNeed | SymbolNeed | ExtensionNeed


def refused(path: str, obstacle: Obstacle, detail: str, wanted_by: str | None = None) -> LibraryNeed:
    """A file that was asked for by its path, and cannot be used."""
    return LibraryNeed(path, wanted_by, refusals=(Refusal(Place(path, "given"), obstacle, detail),))
