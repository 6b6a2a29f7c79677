from __future__ import annotations

from linkdiag.causes.cause import Cause
from linkdiag.model.findings import Evidence, Finding, Severity
from linkdiag.model.fixes import advice
from linkdiag.model.modes import ALL_UNKNOWN


class DebuggerUnusable(Cause[None]):
    code = "debugger-unusable"
    summary = "LLDB, its Python API or the Swift REPL does not work here."
    manual = """
        `probe` and the Swift Jupyter kernel both drive LLDB from Python. That takes an LLDB built with Python, the
        very version of Python that it was built for, and permission to trace a process, which some containers deny.

        The kernel also needs the `lldb` Python package, which some Swift toolchains leave out. linkdiag does not, so
        `probe` can work where the kernel cannot. `linkdiag doctor` tries each of these in turn.
    """


def debugger_unusable(message: str, fix: str, lldb: str | None, severity: Severity, *facts: Evidence) -> Finding:
    return Finding(DebuggerUnusable.code, message, lldb, ALL_UNKNOWN, (), facts, (advice(fix),), severity)
