"""One cause, with its proof and its fixes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from linkdiag.model.modes import Modes

if TYPE_CHECKING:
    from linkdiag.model.fixes import Fix
    from linkdiag.model.recipes import Recipe

Severity = Literal["error", "warning", "note"]
Confidence = Literal["high", "medium", "low"]


class SymbolName(NamedTuple):
    name: str
    demangled: str


class Evidence(NamedTuple):
    """One fact. `label` and `detail` read as a phrase: "defined in", "libCX10.a(device.o)"."""

    label: str
    detail: str
    file: str | None = None
    member: str | None = None

    @property
    def text(self) -> str:
        return f"{self.label} {self.detail}"

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "file": self.file, "member": self.member}


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    file: str | None
    modes: Modes
    symbols: tuple[SymbolName, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    fixes: tuple[Fix, ...] = ()
    severity: Severity = "error"
    confidence: Confidence = "high"
    reproduced: bool | None = None  # None without --verify
    _recipe: Recipe | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": self.severity,
            "confidence": self.confidence,
            "message": self.message,
            "file": self.file,
            "symbols": [symbol._asdict() for symbol in self.symbols],
            "modes": self.modes._asdict(),
            "evidence": [fact.to_dict() for fact in self.evidence],
            "fixes": [fix.to_dict() for fix in self.fixes],
            "reproduced": self.reproduced,
        }


def distinct(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each defect once, although several files may lead to it, and the errors first."""
    unique: dict[object, Finding] = {}
    for finding in findings:
        unique.setdefault((finding.code, finding.file, finding.message, finding.symbols), finding)
    return tuple(sorted(unique.values(), key=lambda finding: get_args(Severity).index(finding.severity)))


def noted(finding: Finding, *facts: Evidence) -> Finding:
    """The finding with these facts in front of its own."""
    return replace(finding, evidence=(*facts, *finding.evidence))
