"""What a command reports besides its findings."""

from __future__ import annotations

from typing import Any, NamedTuple

from linkdiag.model.findings import SymbolName
from linkdiag.model.needs import FoundBy


class HiddenGroup(NamedTuple):
    """The local symbols that came from one archive, or from none that is known."""

    archive: str | None
    symbols: tuple[SymbolName, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"archive": self.archive, "symbols": [symbol._asdict() for symbol in self.symbols]}


class FileSummary(NamedTuple):
    path: str
    kind: str
    ok: bool = True
    exported: int | None = None
    local: int | None = None
    stripped: bool = False
    host: str | None = None
    assumed: int = 0  # symbols left to a Python that is not installed
    hidden: tuple[HiddenGroup, ...] | None = None

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict()
        hidden = fields.pop("hidden")
        return fields if hidden is None else {**fields, "hidden": [group.to_dict() for group in hidden]}


class TreeEntry(NamedTuple):
    name: str
    path: str | None
    found_by: FoundBy | None
    needed_by: str | None  # the first file that asked for it
    run_path_of: str | None = None
    needs: tuple[int, ...] = ()  # positions in the same list

    def to_dict(self) -> dict[str, Any]:
        return {**self._asdict(), "needs": list(self.needs)}


class Rule(NamedTuple):
    code: str
    summary: str
    manual: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()
