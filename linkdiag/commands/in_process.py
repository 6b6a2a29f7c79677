"""Why did this cell fail? The question that the notebook extension asks."""

from __future__ import annotations

from linkdiag.causes.circumstances import for_a_running_kernel
from linkdiag.commands.inputs import running
from linkdiag.evidence.rings import Hints
from linkdiag.inquiries.this_process import causes_of
from linkdiag.model.findings import distinct
from linkdiag.model.report import Report


def diagnose_failure(error: BaseException) -> Report | None:
    """None for an error that is not about linkage."""
    with running():
        findings = causes_of(error, Hints())
        return Report("explain", distinct(map(for_a_running_kernel, findings))) if findings else None
