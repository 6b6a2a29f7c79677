"""The one order of the causes. Within a ring of evidence, the first that claims a need explains it."""

from __future__ import annotations

from typing import Any

from linkdiag.causes.abi_mismatch import AbiMismatch
from linkdiag.causes.bad_file import BadFile
from linkdiag.causes.cause import Cause
from linkdiag.causes.exec_stack import ExecStack
from linkdiag.causes.library_not_found import LibraryNotFound
from linkdiag.causes.never_emitted import NeverEmitted
from linkdiag.causes.not_exported import NotExported
from linkdiag.causes.shadowed import Shadowed
from linkdiag.causes.static_only import StaticOnly
from linkdiag.causes.static_tls import StaticTls
from linkdiag.causes.undefined import Undefined
from linkdiag.causes.underlinked import Underlinked
from linkdiag.causes.version_missing import VersionMissing
from linkdiag.causes.wrong_platform import WrongPlatform

CAUSES: tuple[Cause[Any], ...] = (
    WrongPlatform(),
    BadFile(),
    ExecStack(),
    StaticTls(),
    LibraryNotFound(),
    Shadowed(),
    VersionMissing(),
    NotExported(),
    Underlinked(),
    StaticOnly(),
    AbiMismatch(),
    NeverEmitted(),
    Undefined(),
)
