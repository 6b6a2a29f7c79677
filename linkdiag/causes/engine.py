"""Turns unmet needs into findings, whatever their source."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

from linkdiag.causes.cause import Cause, Clue
from linkdiag.causes.circumstances import for_this_machine, in_context
from linkdiag.causes.order import CAUSES
from linkdiag.causes.scene import Scene
from linkdiag.evidence.rings import Ring
from linkdiag.formats.identify import Binary
from linkdiag.model.findings import Finding
from linkdiag.model.needs import ExtensionNeed, LibraryNeed, Need, Objection, SymbolNeed, VersionNeed

Claim: TypeAlias = tuple[Cause[Any], Clue[Any]]
SomeNeed = TypeVar("SomeNeed", bound=Need)


def diagnose(scene: Scene) -> list[Finding]:
    groups: dict[tuple[Cause[Any], Hashable], list[Clue[Any]]] = {}
    for cause, clue in _claims(scene):
        groups.setdefault((cause, clue.key), []).append(clue)
    ordered = sorted(
        groups.items(), key=lambda group: (isinstance(group[1][0].need, SymbolNeed), CAUSES.index(group[0][0]))
    )
    return [
        in_context(cause.describe(clues, scene), [clue.need for clue in clues], scene) for (cause, _), clues in ordered
    ]


def as_stated(objections: Sequence[Objection]) -> Finding:
    return next(finding for cause in CAUSES if (finding := cause.of_objections(objections)))


def review(path: str, file: Binary, scene: Scene) -> list[Finding]:
    """What deserves a warning in a file that was checked, although no need of it is unmet."""
    return [for_this_machine(finding, scene) for cause in CAUSES for finding in cause.review(path, file, scene)]


def _claims(scene: Scene) -> Iterator[Claim]:
    needs = list(dict.fromkeys(scene.needs))
    libraries = [need for need in needs if isinstance(need, LibraryNeed)]
    versions = [need for need in needs if isinstance(need, VersionNeed)]
    symbols = [need for need in needs if isinstance(need, SymbolNeed)]
    yield from _ask(libraries, lambda cause, need: cause.for_library(need, scene))
    yield from _ask(versions, lambda cause, need: cause.for_version(need, scene))
    extensions = [need for need in needs if isinstance(need, ExtensionNeed)]
    yield from _ask(extensions, lambda cause, need: cause.for_extension(need, scene))
    for ring in Ring:
        scene.survey.expect([need.name for need in symbols])
        yield from _ask(symbols, lambda cause, need, ring=ring: cause.for_symbol(need, scene, ring))  # type: ignore[misc]
    yield from _ask(symbols, lambda cause, need: cause.as_last_resort(need, scene))


def _ask(pending: list[SomeNeed], question: Callable[[Cause[Any], SomeNeed], Clue[Any] | None]) -> list[Claim]:
    """The first claim on each need. Those that nobody claims stay in `pending`."""
    claims, left = [], []
    for need in pending:
        claim = next(((cause, clue) for cause in CAUSES if (clue := question(cause, need))), None)
        if claim:
            claims.append(claim)
        else:
            left.append(need)
    pending[:] = left
    return claims
