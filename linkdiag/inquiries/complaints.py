"""A finding for each distinct complaint in a transcript, from the files if they show why, and else from its words."""

from __future__ import annotations

import os
from collections.abc import Sequence

from linkdiag.causes.engine import as_stated, diagnose
from linkdiag.causes.hearsay import hearsay
from linkdiag.evidence.rings import Hints
from linkdiag.inquiries.reenactment import Reenactment
from linkdiag.loader.context import Machine
from linkdiag.messages.complaint import Complaint, Transcript
from linkdiag.model.findings import Evidence, Finding, noted
from linkdiag.model.needs import Objection
from linkdiag.names.query import Spelling


def causes_in(
    transcript: Transcript, machine: Machine, hints: Hints, link: Sequence[str] = (), homes: Sequence[str] = ()
) -> list[Finding]:
    """A finding for each distinct complaint. `homes` are the folders from which a relative path may start."""
    reenactment = Reenactment(machine, transcript, hints, link, homes or [os.getcwd()])
    groups = _grouped(_root_complaints(transcript.complaints))
    return [finding for alike in groups for finding in _explain(alike, reenactment)]


def _root_complaints(complaints: Sequence[Complaint]) -> list[Complaint]:
    """A linker that misses a library's dependency goes on to miss each symbol from it."""
    lacking = {each.file for each in complaints if (each.kind, each.tool) == ("library", "linker") and each.file}
    return [each for each in complaints if (each.kind, each.tool) != ("symbol", "linker") or each.file not in lacking]


def _grouped(complaints: Sequence[Complaint]) -> list[list[Complaint]]:
    """Symbols that one tool missed for one file are diagnosed together, since they mostly share a cause."""
    groups: dict[object, list[Complaint]] = {}
    for each in complaints:
        together = each.kind == "symbol" or (each.kind == "foreign" and "ymbol" in each.text)
        key = (each.kind, each.tool, None if each.tool == "linker" else each.file, bool(each.name))
        alone = (each.reason, each.file, each.provider) if each.kind == "objection" else each
        groups.setdefault(key if together else alone, []).append(each)
    return list(groups.values())


def _explain(complaints: Sequence[Complaint], reenactment: Reenactment) -> list[Finding]:
    first = complaints[0]
    if first.kind == "objection":
        return [as_stated([_as_objection(each) for each in complaints])]
    findings = [finding for scene in reenactment.scenes(complaints) for finding in diagnose(scene)]
    at_hand = reenactment.knows_the_place(first)
    if not at_hand:
        # Without the files, to find nothing proves nothing, and a guess from the name alone is a guess.
        findings = [finding for finding in findings if finding.confidence != "low" and _has_proof(finding)]
    if not findings:
        return [hearsay(complaints, files_are_here=at_hand)]
    if not at_hand and first.kind == "symbol" and (rest := _unexplained(complaints, findings)):
        findings.append(hearsay(rest, files_are_here=False))
    origin = [Evidence("failed in", first.origin)] if first.origin else []
    return [
        noted(finding, *origin) if all(fact.label != "failed in" for fact in finding.evidence) else finding
        for finding in findings
    ]


def _as_objection(complaint: Complaint) -> Objection:
    assert complaint.reason
    symbol = complaint.name if complaint.name != complaint.file else None
    return Objection(complaint.reason, symbol, complaint.file, complaint.provider, complaint.text, complaint.origin)


def _unexplained(complaints: Sequence[Complaint], findings: Sequence[Finding]) -> list[Complaint]:
    shown = dict(symbol for finding in findings for symbol in finding.symbols)
    spellings = {*shown, *shown.values()}
    return [each for each in complaints if each.name not in spellings and not Spelling(each.name).matching(shown)]


def _has_proof(finding: Finding) -> bool:
    from_the_name_alone = finding.code == "never-emitted" and finding.confidence == "high"
    return finding.code != "undefined" and (from_the_name_alone or any(fact.file for fact in finding.evidence))
