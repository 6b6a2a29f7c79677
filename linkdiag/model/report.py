"""The frozen result of every command."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from linkdiag.model.findings import Finding
from linkdiag.model.sections import Check, Expression, FileSummary, Imported, Opened, Rule, SymbolReport, TreeEntry, Way

SCHEMA_VERSION = 1
_SECTIONS = ("files", "libraries", "symbols", "loads", "imports", "expressions", "ways", "checks", "rules")


@dataclass(frozen=True, repr=False)
class Report:
    """`ok`, `findings` and `to_dict()` give the result to a program, and `str()` gives it to a person."""

    command: str
    findings: tuple[Finding, ...] = ()
    files: tuple[FileSummary, ...] | None = None
    libraries: tuple[TreeEntry, ...] | None = None
    symbols: tuple[SymbolReport, ...] | None = None
    loads: tuple[Opened, ...] | None = None
    imports: tuple[Imported, ...] | None = None
    expressions: tuple[Expression, ...] | None = None
    ways: tuple[Way, ...] | None = None
    checks: tuple[Check, ...] | None = None
    rules: tuple[Rule, ...] | None = None
    text: str | None = None  # something to paste, shown as it is

    @property
    def ok(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        """The JSON report, as report.schema.json describes it."""
        sections = {name: getattr(self, name) for name in _SECTIONS}
        return {
            "schema_version": SCHEMA_VERSION,
            "command": self.command,
            "ok": self.ok,
            "findings": [finding.to_dict() for finding in self.findings],
            **{name: [row.to_dict() for row in rows] for name, rows in sections.items() if rows is not None},
            **({} if self.text is None else {"text": self.text}),
        }

    def __str__(self) -> str:
        from linkdiag.render.text import as_text

        return as_text(self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from linkdiag.render.html import as_html

        return as_html(self)
