"""The ways in which LLDB can be of no use, each with its fix."""

from __future__ import annotations

from linkdiag.model.errors import Error

INSTALL_LLDB = "install one with `apt install lldb`, `dnf install lldb` or `conda install -c conda-forge lldb`"
INSTALL_SWIFT = "put a Swift toolchain's bin folder on PATH (`apt install swiftlang`, or see swift.org/install)"
ALLOW_PTRACE = (
    "start the container with `--cap-add=SYS_PTRACE --security-opt seccomp=unconfined`; "
    "outside one, see that kernel.yama.ptrace_scope is 0 or 1, and that nothing else traces linkdiag"
)


class DebuggerError(Error):
    def __init__(self, reason: str, fix: str) -> None:
        super().__init__(reason, fix)
        self.reason = reason
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.reason}; {self.fix}"


class NoDebugger(DebuggerError):
    """There is no LLDB, or its Python API does not load."""


class CannotLaunch(DebuggerError):
    """LLDB works, and cannot start the host."""
