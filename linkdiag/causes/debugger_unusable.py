from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from linkdiag.causes.cause import Cause
from linkdiag.live.lldb.failures import INSTALL_LLDB, DebuggerError
from linkdiag.model.findings import Finding, Severity
from linkdiag.model.fixes import advice
from linkdiag.model.modes import ALL_UNKNOWN
from linkdiag.model.quoting import quote

if TYPE_CHECKING:
    from linkdiag.live.lldb.installations import Installation

_WHOLE_TOOLCHAIN = "install a toolchain that has LLDB, repl_swift and the `lldb` Python package (swift.org/install)"


class DebuggerUnusable(Cause[None]):
    code = "debugger-unusable"
    summary = "LLDB, its Python API or the Swift REPL does not work here."
    manual = """
        `probe` and the Swift Jupyter kernel both drive LLDB from Python. That takes an LLDB built with Python, the
        very version of Python that it was built for, and permission to trace a process, which some containers deny.

        The kernel also needs the `lldb` Python package, which some Swift toolchains leave out. linkdiag does not, so
        `probe` can work where the kernel cannot. `linkdiag doctor` tries each of these in turn.
    """


def none_found() -> Finding:
    return _finding("no LLDB was found, so `probe` cannot run", INSTALL_LLDB, None, "error")


def left_out(lldb: Installation) -> Finding:
    message = f"the Swift toolchain at {lldb.path} has no LLDB, so it cannot run the Jupyter kernel or REPL"
    return _finding(message, _WHOLE_TOOLCHAIN, lldb.path, "error")


def failed(lldb: Installation, error: DebuggerError, severity: Severity = "error") -> Finding:
    return _finding(error.reason, error.fix, lldb.path, severity)


def not_importable(lldb: Installation, error: str, *, path_helps: bool) -> Finding:
    fix = "install its Python package: python3-lldb on Debian, Ubuntu and Fedora"
    if path_helps:
        fix = f"run scripts as `PYTHONPATH={quote(os.pathsep.join(lldb.python_path))} {lldb.python}`"
    message = f"`import lldb` fails in {lldb.python}, the Python of {lldb.path}: {error}; linkdiag does not need it"
    return _finding(message, fix, lldb.path, "warning")


def without_repl(lldb: Installation, severity: Severity) -> Finding:
    message = f"the Swift toolchain of {lldb.path} has no repl_swift, so it has no REPL and no kernel"
    return _finding(message, _WHOLE_TOOLCHAIN, lldb.path, severity)


def without_kernel(lldb: Installation, reason: str, severity: Severity) -> Finding:
    message = f"the Swift toolchain of {lldb.path} cannot run the Jupyter kernel: {reason}"
    return _finding(message, _WHOLE_TOOLCHAIN, lldb.path, severity)


def beside_one_that_works(findings: Sequence[Finding]) -> list[Finding]:
    return [replace(finding, severity="warning") for finding in findings]


def _finding(message: str, fix: str, lldb: str | None, severity: Severity) -> Finding:
    return Finding(DebuggerUnusable.code, message, lldb, ALL_UNKNOWN, fixes=(advice(fix),), severity=severity)
