"""The one order of the causes. Within a ring of evidence, the first that claims a need explains it.

Failures to load are settled before any symbol is. Of those, library-not-found takes whatever is left.
"""

from __future__ import annotations

from typing import Any

from linkdiag.causes.abi_mismatch import AbiMismatch
from linkdiag.causes.bad_file import BadFile
from linkdiag.causes.cause import Cause
from linkdiag.causes.debugger_blind import DebuggerBlind
from linkdiag.causes.debugger_unusable import DebuggerUnusable
from linkdiag.causes.duplicate_definition import DuplicateDefinition
from linkdiag.causes.escapes_package import EscapesPackage
from linkdiag.causes.exec_stack import ExecStack
from linkdiag.causes.library_not_found import LibraryNotFound
from linkdiag.causes.local_scope import LocalScope
from linkdiag.causes.never_emitted import NeverEmitted
from linkdiag.causes.not_exported import NotExported
from linkdiag.causes.not_linkage import NotLinkage
from linkdiag.causes.not_loaded import NotLoaded
from linkdiag.causes.not_pic import NotPic
from linkdiag.causes.python_mismatch import PythonMismatch
from linkdiag.causes.sanitizer_runtime import SanitizerRuntime
from linkdiag.causes.shadowed import Shadowed
from linkdiag.causes.static_only import StaticOnly
from linkdiag.causes.static_tls import StaticTls
from linkdiag.causes.undefined import Undefined
from linkdiag.causes.underlinked import Underlinked
from linkdiag.causes.unknown_format import UnknownFormat
from linkdiag.causes.version_missing import VersionMissing
from linkdiag.causes.wrong_platform import WrongPlatform

CAUSES: tuple[Cause[Any], ...] = (
    EscapesPackage(),
    WrongPlatform(),
    BadFile(),
    ExecStack(),
    SanitizerRuntime(),
    StaticTls(),
    PythonMismatch(),
    Shadowed(),
    DebuggerBlind(),
    VersionMissing(),
    LocalScope(),
    NotExported(),
    Underlinked(),
    NotLoaded(),
    StaticOnly(),
    LibraryNotFound(),
    AbiMismatch(),
    NeverEmitted(),
    Undefined(),
    NotPic(),
    DuplicateDefinition(),
    UnknownFormat(),
    DebuggerUnusable(),
    NotLinkage(),
)
