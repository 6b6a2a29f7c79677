"""Runs in the user's Python, 3.7 or later: imports modules, and writes down each request to the loader.

It uses only modules that are built in or loaded at start-up. Any other could load a native library, be shadowed by
a file of the user's, or hide that such a file shadows it.
"""

from __future__ import annotations

import _imp
import _thread
import faulthandler
import os
import sys
import time
from os import close, getpid, write  # bound now, since the user's code may patch os
from os import open as open_descriptor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

_MACHINERY = ("importlib", "_frozen_importlib", "_frozen_importlib_external", "ctypes", __name__)
_WRONG_INIT = ("did not return an extension module", "returned uninitialized object")
_ExtensionLoader = sys.modules["_frozen_importlib_external"].ExtensionFileLoader
_EXTENSION_CODE = (_ExtensionLoader.create_module.__code__, _ExtensionLoader.exec_module.__code__)


class Journal:
    """One Python literal a line, each written at once, so that it outlives the process."""

    def __init__(self, path: str) -> None:
        self._path, self._pid = path, getpid()
        self.paused = False

    def add(self, *record: object) -> None:
        if self.paused or getpid() != self._pid:  # what a fork loads is not in this process
            return
        try:
            # A descriptor that stayed open could be closed by the user's code, and its number reused.
            descriptor = open_descriptor(self._path, os.O_WRONLY | os.O_APPEND)
            try:
                write(descriptor, ascii(record).encode() + b"\n")
            finally:
                close(descriptor)
        except OSError:
            pass  # a lost record must not change the import


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


class Mappings:
    """The files that are mapped as code."""

    def __init__(self) -> None:
        self._known: dict[bytes, None] = {}
        self._size = b""
        self._program = os.fsencode(os.path.realpath("/proc/self/exe"))

    def new(self) -> tuple[str, ...]:
        # The total size of the code is far cheaper to read than the map, and tells whether that has changed.
        size = _read("/proc/self/status").partition(b"VmLib:")[2].partition(b"\n")[0]
        if size and size == self._size:
            return ()
        regions = _read("/proc/self/maps").replace(b" rwxp ", b" r-xp ").split(b" r-xp ")[1:]
        # Later loads lie at lower addresses.
        now = dict.fromkeys(region.partition(b"\n")[0].partition(b" /")[2] for region in reversed(regions))
        new = [b"/" + path for path in now if path and path not in self._known]
        self._known, self._size = now, size
        return tuple(os.fsdecode(path) for path in new if path != self._program and not path.endswith(b" (deleted)"))


def _asker(opened: str | None) -> str | None:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        name = frame.f_globals.get("__name__")
        if frame.f_code in _EXTENSION_CODE:  # an extension's init function has no frame of its own
            name = frame.f_locals["self"].name
        if isinstance(name, str) and name != opened and name.partition(".")[0] not in _MACHINERY:
            return str(name)
        frame = frame.f_back
    return None


def _is_refusal(error: BaseException, path: str, module: str | None) -> bool:
    """Whether the loader or the import system raised this, and not the extension's own code."""
    if module is None:
        return isinstance(error, (OSError, UnicodeDecodeError))  # ctypes takes the loader's message for UTF-8
    if isinstance(error, SystemError):
        return module.rpartition(".")[2] in str(error) and str(error).endswith(_WRONG_INIT)
    return isinstance(error, ImportError) and error.path == path and not str(error).startswith("cannot import name")


class Recorder:
    def __init__(self, journal: Journal, mappings: Mappings) -> None:
        self.refusals: dict[int, BaseException] = {}  # by the position of the opening
        self.unfound: dict[str, tuple[str, ...]] = {}  # a module, and where it was sought
        self.picked: list[tuple[str, str, tuple[str, ...]]] = []  # an extension's name, its file, and the same
        self._journal, self._mappings = journal, mappings
        self._count = 0
        self._latest_unfinished: int | None = None
        self._lock = _thread.RLock()
        os.register_at_fork(after_in_child=self._forget_lock)

    def install(self) -> None:
        imp: Any = _imp
        bootstrap: Any = sys.modules["_frozen_importlib"]
        create_dynamic, create_builtin, find_spec = imp.create_dynamic, imp.create_builtin, bootstrap._find_spec

        def watched_dynamic(spec: Any, *rest: Any) -> Any:
            flags = sys.getdlopenflags()
            module = self._open(str(spec.origin), str(spec.name), flags, create_dynamic, (spec, *rest))
            return self._watch_ctypes(spec.name, module)

        def watched_builtin(spec: Any) -> Any:
            return self._watch_ctypes(spec.name, create_builtin(spec))

        def watched_find(name: str, path: Any, target: Any = None) -> Any:
            # Noted now: a package that fails leaves sys.modules, and takes its __path__ along.
            spec = find_spec(name, path, target)
            if spec is None:
                self.unfound[name] = _folders(path)
            elif isinstance(getattr(spec, "loader", None), _ExtensionLoader):
                self.picked.append((name, spec.origin, _folders(path)))
            return spec

        imp.create_dynamic, imp.create_builtin, bootstrap._find_spec = watched_dynamic, watched_builtin, watched_find
        if "_ctypes" in sys.modules:  # a .pth file or sitecustomize came first
            native = self._watch_ctypes("_ctypes", sys.modules["_ctypes"])
            if "ctypes" in sys.modules:
                vars(sys.modules["ctypes"])["_dlopen"] = native.dlopen

    def _forget_lock(self) -> None:
        self._lock = _thread.RLock()  # the thread that held it may not exist in a fork

    def _watch_ctypes(self, name: str, module: Any) -> Any:
        dlopen: Any = getattr(module, "dlopen", None) if name == "_ctypes" else None
        if type(dlopen).__name__ != "builtin_function_or_method":  # another module, or watched already
            return module

        def watched_dlopen(library: Any, mode: Any = 0) -> Any:
            if not (library and isinstance(library, (str, bytes, os.PathLike)) and isinstance(mode, int)):
                return dlopen(library, mode)  # the program itself, or a TypeError
            # ctypes adds RTLD_NOW to whatever it is given.
            return self._open(str(os.fsdecode(library)), None, int(mode) | os.RTLD_NOW, dlopen, (library, mode))

        module.dlopen = watched_dlopen
        return module

    def _open(self, name: str, module: str | None, flags: int, load: Callable[..., Any], arguments: Any) -> Any:
        with self._lock:
            if self._latest_unfinished is not None:  # its init function is running, so its libraries are in place
                self._journal.add("mapped", self._latest_unfinished, self._mappings.new())
            position = self._latest_unfinished = self._count
            self._count += 1
            self._journal.add("opening", position, name, module, flags, _asker(module), self._mappings.new())
        message = None
        try:
            return load(*arguments)
        except BaseException as error:
            if _is_refusal(error, name, module):
                self.refusals[position] = error
                message = os.fsdecode(error.object) if isinstance(error, UnicodeDecodeError) else str(error)
            raise
        finally:
            with self._lock:
                if self._latest_unfinished == position:
                    self._latest_unfinished = None
                    self._journal.add("mapped", position, self._mappings.new())
                self._journal.add("finished", position, message)


def _folders(path: Any) -> tuple[str, ...]:
    try:
        entries = sys.path if path is None else path
        return tuple(str(os.path.abspath(entry)) for entry in entries if isinstance(entry, str))
    except (OSError, TypeError):  # the current folder is gone, or __path__ is no list
        return ()


def record(journal_path: str, modules: list[str], dump_at: float, describe: Callable[..., object]) -> None:
    """Never returns: shutting a large framework down is slow, and a crash there is no fault of the import."""
    journal, mappings = Journal(journal_path), Mappings()
    journal.add("start", sys.executable, tuple(_imp.extension_suffixes()), mappings.new())
    faulthandler.enable(2)
    faulthandler.dump_traceback_later(min(max(dump_at - time.monotonic(), 0.001), 1e6), file=2)
    recorder = Recorder(journal, mappings)
    recorder.install()
    for module in modules:
        try:
            __import__(module)
        except BaseException as error:  # noqa: BLE001 - SystemExit ends an import as well as any other
            journal.paused = True  # printing a traceback may import modules that the user did not
            failure = describe(error, dict(recorder.refusals), recorder.unfound, recorder.picked)
            journal.paused = False
            journal.add("failure", failure)
            break
        journal.add("imported")
    os._exit(0)
