"""Applies a team's settings, ignores and baseline to a report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from linkdiag.gate.settings import THRESHOLDS, read_settings
from linkdiag.model.errors import UsageError
from linkdiag.model.report import Report
from linkdiag.model.sections import GateSummary


class Gate:
    """Reads all that it needs at once, so that a slip is reported before a long check and not after it.

    Most runs have no ignores and no baseline, so the modules for those are imported on demand.
    """

    def __init__(
        self,
        *,
        config: str | None = None,
        ignore: Sequence[str] = (),
        fail_on: str | None = None,
        baseline: str | None = None,
        write_baseline: str | None = None,
    ) -> None:
        if fail_on is not None and fail_on not in THRESHOLDS:
            raise UsageError(f"--fail-on must be error or warning, not {fail_on!r}")
        self.settings = read_settings(config)
        self._fail_on = fail_on or self.settings.fail_on

        self._ignores = None
        if ignore or self.settings.ignore:
            from linkdiag.gate.ignores import Ignores

            self._ignores = Ignores(ignore, self.settings)

        self._known = None
        self._destination = write_baseline
        baseline = self.settings.baseline if baseline is None else baseline
        if write_baseline is not None:
            from linkdiag.gate.baseline_file import require_replaceable

            # The baseline that the settings name is not read: this may be the run that first makes it.
            require_replaceable(write_baseline)
        elif baseline:
            from linkdiag.gate.baseline_file import read_entries

            self._known = read_entries(baseline)

    def judge(self, report: Report, roots: Sequence[str]) -> Report:
        """The report without what is ignored or known. `roots` are the absolute paths that the user gave."""
        report = replace(report, fail_on=self._fail_on)
        if self._ignores is None and self._known is None and self._destination is None:
            return report
        from linkdiag.gate.baseline import entries_for, subtract
        from linkdiag.gate.baseline_file import write_entries

        heeded = self._ignores.sift(report.findings, roots) if self._ignores else report.findings
        known = self._known or ()
        if self._destination is not None:
            known = entries_for(heeded, roots)
            write_entries(self._destination, known)
        new, stale = subtract(heeded, known, roots, (summary.path for summary in report.files or ()))
        summary = GateSummary(len(report.findings) - len(heeded), len(heeded) - len(new), stale, self._destination)
        return replace(report, findings=new, gate=summary)
