"""A finding of which only some symbols still count."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from linkdiag.model.findings import Finding, SymbolName
from linkdiag.model.wording import count


def narrowed(finding: Finding, kept: Sequence[SymbolName], why: str) -> Finding:
    """The message was worded for all the symbols, so it says that some are gone."""
    gone = len(finding.symbols) - len(kept)
    if not gone:
        return finding
    return replace(finding, symbols=tuple(kept), message=f"{finding.message} ({count(gone, 'symbol')} {why})")
