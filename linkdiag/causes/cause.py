"""What every cause provides: its tests, its wording and its manual entry."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from linkdiag.causes.scene import Scene
from linkdiag.evidence.rings import Ring
from linkdiag.formats.identify import Binary
from linkdiag.model.findings import Finding
from linkdiag.model.needs import ExtensionNeed, LibraryNeed, Need, Objection, SymbolNeed, VersionNeed

Proof = TypeVar("Proof")


@dataclass(slots=True)
class Clue(Generic[Proof]):
    """A cause's claim on one need. Clues with the same key become one finding."""

    need: Need
    key: Hashable
    proof: Proof


class Cause(Generic[Proof]):
    code: ClassVar[str]
    summary: ClassVar[str]
    gives: ClassVar[tuple[str, ...]] = ()  # the kinds of error message that it can lie behind
    manual: ClassVar[str]  # Markdown, shown by `linkdiag rules CODE` and in docs/codes.md

    def for_library(self, need: LibraryNeed, scene: Scene) -> Clue[Proof] | None:
        return None

    def for_version(self, need: VersionNeed, scene: Scene) -> Clue[Proof] | None:
        return None

    def for_extension(self, need: ExtensionNeed, scene: Scene) -> Clue[Proof] | None:
        return None

    def for_symbol(self, need: SymbolNeed, scene: Scene, ring: Ring) -> Clue[Proof] | None:
        """Asked ring by ring, nearest first, until some cause claims the need."""
        return None

    def as_last_resort(self, need: SymbolNeed, scene: Scene) -> Clue[Proof] | None:
        """Asked when no ring held an answer."""
        return None

    def describe(self, clues: Sequence[Clue[Proof]], scene: Scene) -> Finding:
        raise NotImplementedError

    def of_objections(self, objections: Sequence[Objection]) -> Finding | None:
        """The finding for messages that name their own cause. They have one reason, and the same files."""
        return None

    def review(self, path: str, file: Binary, scene: Scene) -> Iterable[Finding]:
        """Warnings about a file that was checked, although no need is unmet. See `is_remarkable`."""
        return ()
