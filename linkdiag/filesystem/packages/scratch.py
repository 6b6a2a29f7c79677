"""A temporary folder that is removed however the process ends, short of SIGKILL."""

from __future__ import annotations

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_FATAL = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
_owners: dict[str, int] = {}  # each folder's process, since a forked child inherits the handler


@contextmanager
def scratch_folder() -> Iterator[str]:
    # The name comes before the folder, so that there is no moment in which a signal would miss it.
    folder = os.path.join(os.path.realpath(tempfile.gettempdir()), f"linkdiag-{os.urandom(12).hex()}")
    _owners[folder] = os.getpid()
    try:
        _swap_handlers(signal.SIG_DFL, _die_tidily)
        os.mkdir(folder, 0o700)
        yield folder
    finally:
        try:
            _remove(folder)
        finally:
            del _owners[folder]
            if not _owners:
                _swap_handlers(_die_tidily, signal.SIG_DFL)


def _swap_handlers(old: signal._HANDLER, new: signal._HANDLER) -> None:
    """Only a signal that would kill the process outright is taken: a host's own handler stays."""
    if threading.current_thread() is not threading.main_thread():
        return
    # Python does not know of a handler that a host installed from C.
    caught = _caught_signals() if old is signal.SIG_DFL else 0
    for number in _FATAL:
        if signal.getsignal(number) is old and not caught >> (number - 1) & 1:
            try:
                signal.signal(number, new)
            except ValueError:  # a subinterpreter
                return


def _caught_signals() -> int:
    """The kernel's mask of the signals that are handled or ignored."""
    try:
        with open("/proc/self/status", "rb") as status:
            return sum(int(line.split()[1], 16) for line in status if line.startswith((b"SigCgt:", b"SigIgn:")))
    except OSError:
        return 0


def _die_tidily(number: int, _frame: FrameType | None) -> None:
    for folder in list(_owners):
        _remove(folder)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process does not die of a default action


def _remove(folder: str) -> None:
    if _owners.get(folder) == os.getpid():
        try:
            shutil.rmtree(folder, ignore_errors=True)
        except KeyboardInterrupt:
            _remove(folder)
            raise
