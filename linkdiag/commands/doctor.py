"""Can this machine or toolchain run LLDB from Python, and the Swift REPL?"""

from __future__ import annotations

import os
import shlex
from dataclasses import replace

from linkdiag.causes.debugger_unusable import debugger_unusable
from linkdiag.filesystem.view import FileSystem
from linkdiag.live.lldb.debugger import Plan, observe_with
from linkdiag.live.lldb.failures import INSTALL_LLDB, DebuggerError, NoDebugger
from linkdiag.live.lldb.installations import Installation, installation_at, installations
from linkdiag.live.lldb.package import import_error
from linkdiag.loader.swift_toolchain import toolchain_at, toolchain_on_path
from linkdiag.model.errors import InputError, UsageError
from linkdiag.model.findings import Finding, Severity, distinct
from linkdiag.model.report import Report
from linkdiag.model.sections import Check

_FOUND = "Is there an LLDB?"
_API = "Does its Python API load?"
_IMPORT = "Does `import lldb` work?"
_LAUNCH = "Can it launch a process?"
_CELL = "Does the Swift REPL evaluate a cell?"
_KERNEL = "Has it the Python package for the Jupyter kernel?"

_WHOLE_TOOLCHAIN = "install a toolchain that has LLDB, repl_swift and the `lldb` Python package (swift.org/install)"


def doctor(
    *, toolchain: str | os.PathLike[str] | None = None, lldb: str | os.PathLike[str] | None = None, timeout: float = 60
) -> Report:
    """Try every LLDB on this machine, or only those named. `timeout` is in seconds, for each trial."""
    if not timeout > 0:
        raise UsageError("the timeout must be more than 0 seconds")
    files = FileSystem()
    root = _toolchain_root(files, os.fspath(toolchain)) if toolchain else None
    named = [installation_at(os.fspath(path)) for path in (root, lldb) if path]
    exams = [_Exam(each, timeout, is_toolchain=bool(root) and each is named[0]) for each in named or installations()]
    if not named and (swift := toolchain_on_path(files)) and not any(exam.lldb.toolchain for exam in exams):
        exams.append(_Exam(Installation(swift.root, toolchain=swift), timeout, is_toolchain=False))
    if not exams:
        finding = debugger_unusable("no LLDB was found, so `probe` cannot run", INSTALL_LLDB, None, "error")
        return Report("doctor", (finding,), checks=(Check("this machine", _FOUND, False, "none is on PATH"),))

    for exam in exams:
        exam.take()
    findings = [finding for exam in exams for finding in exam.findings]
    if not named and any(exam.launches for exam in exams):  # one that works is enough
        findings = [replace(finding, severity="warning") for finding in findings]
    return Report("doctor", distinct(findings), checks=tuple(check for exam in exams for check in exam.checks))


def _toolchain_root(files: FileSystem, path: str) -> str:
    if not os.path.exists(path):
        raise InputError(path, "no such file or folder")
    toolchain = toolchain_at(files, os.path.abspath(path))
    if toolchain is None:
        raise InputError(path, "is not a Swift toolchain: it has no lib/swift/linux/libswiftCore.so")
    return toolchain.root


class _Exam:
    """The trials of one LLDB. One that depends on a failed trial is not made, so that a defect is one finding."""

    def __init__(self, lldb: Installation, timeout: float, *, is_toolchain: bool) -> None:
        self.lldb = lldb
        self.checks: list[Check] = []
        self.findings: list[Finding] = []
        self.launches = False
        self._timeout = timeout
        self._is_swift = is_toolchain or lldb.toolchain is not None
        self._swift_severity: Severity = "error" if is_toolchain else "warning"

    def take(self) -> None:
        if self._is_swift and not self.lldb.bindings:
            message = (
                f"the Swift toolchain at {self.lldb.path} has no LLDB, so it cannot run the Jupyter kernel or REPL"
            )
            self._fail(_FOUND, "the toolchain has no liblldb", message, _WHOLE_TOOLCHAIN)
            return
        loads = self._try_launch()
        if not self._is_swift or self.lldb.package:  # a toolchain without one is told so below
            self._try_import(loads)
        if self._is_swift:
            self._try_cell()
            self._try_kernel(loads)

    def _note(self, question: str, ok: bool | None, detail: str) -> None:
        self.checks.append(Check(self.lldb.path, question, ok, detail))

    def _fail(self, question: str, detail: str, message: str, fix: str, severity: Severity = "error") -> None:
        self._note(question, False, detail)
        self.findings.append(debugger_unusable(message, fix, self.lldb.path, severity))

    def _answer(self, plan: Plan) -> str:
        """Returns the debugger's version, if the plan's one expression gives 42."""
        if obstacle := self.lldb.obstacle:
            raise obstacle
        seen = observe_with(self.lldb, plan._replace(timeout=self._timeout))
        if seen.mishap:
            slow = seen.mishap.kind == "timeout"
            fix = "try a longer --timeout" if slow else "unset LD_PRELOAD and LD_LIBRARY_PATH, or install it again"
            raise DebuggerError(f"{self.lldb.path} failed at {seen.mishap.during}: {seen.mishap.detail}", fix)
        (result,) = seen.evaluations
        if result.value != "42":
            reason = f"{self.lldb.path} cannot evaluate `{result.expression}`: {result.error or result.value}"
            raise DebuggerError(reason, "install it again, with the packages that it depends on")
        return seen.debugger.removeprefix(self.lldb.path).strip(" ()")

    def _try_launch(self) -> bool:
        """Returns whether the API loads, at least."""
        python = f"in Python {self.lldb.python_version}, {self.lldb.python}"
        try:
            version = self._answer(Plan(expressions=("(int)getpid() ? 42 : 0",)))
        except NoDebugger as error:
            self._fail(_API, error.reason, error.reason, error.fix)
            self._note(_LAUNCH, None, "not tried")
            return False
        except DebuggerError as error:
            self._note(_API, True, python)
            self._fail(_LAUNCH, error.reason, error.reason, error.fix)
            return True
        self._note(_API, True, f"{version} {python}")
        self._note(_LAUNCH, True, "and call a function in it")
        self.launches = True
        return True

    def _try_import(self, api_loads: bool) -> None:
        lldb = self.lldb
        if not api_loads:
            self._note(_IMPORT, None, "not tried")
            return
        error = import_error(lldb, self._timeout) if lldb.package else "its package is not installed"
        if error is None:
            self._note(_IMPORT, True, f"in {lldb.python}")
            return
        fix = "install its Python package: python3-lldb on Debian, Ubuntu and Fedora"
        if lldb.package and import_error(lldb, self._timeout, with_path=True) is None:
            fix = f"run scripts as `PYTHONPATH={shlex.quote(os.pathsep.join(lldb.python_path))} {lldb.python}`"
        message = f"`import lldb` fails in {lldb.python}, the Python of {lldb.path}: {error}; linkdiag does not need it"
        self._fail(_IMPORT, error, message, fix, "warning")

    def _try_cell(self) -> None:
        if not (self.lldb.toolchain and self.lldb.toolchain.repl_program):
            message = f"the Swift toolchain of {self.lldb.path} has no repl_swift, so it has no REPL and no kernel"
            self._fail(_CELL, "repl_swift is missing", message, _WHOLE_TOOLCHAIN, self._swift_severity)
        elif not self.launches:
            self._note(_CELL, None, "not tried")
        else:
            try:
                self._answer(Plan("swift", expressions=("6 * 7",)))
                self._note(_CELL, True, "6 * 7 is 42")
            except DebuggerError as error:
                self._fail(_CELL, error.reason, error.reason, error.fix, self._swift_severity)

    def _try_kernel(self, api_loads: bool) -> None:
        lldb = self.lldb
        if lldb.package and not api_loads:
            self._note(_KERNEL, None, "not tried")
            return
        if not lldb.package:
            why = "it ships without the `lldb` Python package"
        elif error := import_error(lldb, self._timeout, with_path=True):
            why = f"its `lldb` Python package does not import: {error}"
        else:
            self._note(_KERNEL, True, f"{lldb.package}, for Python {lldb.python_version}")
            return
        message = f"the Swift toolchain of {lldb.path} cannot run the Jupyter kernel: {why}"
        self._fail(_KERNEL, why, message, _WHOLE_TOOLCHAIN, self._swift_severity)
