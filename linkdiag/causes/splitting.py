"""What it adds to a finding that the same Swift cells were also run in other ways."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from linkdiag.causes.never_emitted import split_across_cells
from linkdiag.model.findings import Evidence, Finding, noted
from linkdiag.model.modes import verdict
from linkdiag.model.sections import Way


def compared(findings: Sequence[Finding], ways: Sequence[Way]) -> list[Finding]:
    works = {way.way: way.ok for way in ways}
    if works["joined"] and not works["cells"]:
        fact = Evidence("joined:", "the same code works in one cell, so it fails only because it is split")
        lookups = [each for each in findings if each.severity == "error" and each.code != "not-linkage"]
        others = [noted(each, fact) if each.severity == "error" else each for each in findings if each not in lookups]
        findings = [split_across_cells(lookups), *others] if lookups else others
    elif not works["cells"]:
        fact = Evidence("joined:", "the cells fail in one piece too, so it is not their splitting")
        findings = [
            replace(each, evidence=(*each.evidence, fact)) if each.severity == "error" else each for each in findings
        ]
    # A failed link proves less: the user's own build may name more libraries.
    observed = {"jit": verdict(works["script"]), **({"compiled": verdict(True)} if works["compiled"] else {})}
    return [
        replace(each, modes=each.modes._replace(**observed)) if each.severity == "error" else each for each in findings
    ]
