"""The SB API, straight from liblldb.

The `lldb` package is only a layer of classes over SWIG's flat functions, and it is often misplaced or missing. So
linkdiag never imports it, and `Handle` stands in for all of its classes.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import re
import sys
from typing import Any


class Api:
    def __init__(self, library: str) -> None:
        # LLDB imports the package as it starts, and might find one that belongs to another LLDB.
        sys.modules["lldb"] = None  # type: ignore[assignment]
        loader = importlib.machinery.ExtensionFileLoader("_lldb", library)
        spec = importlib.machinery.ModuleSpec("_lldb", loader, origin=library)
        self.flat: Any = importlib.util.module_from_spec(spec)
        loader.exec_module(self.flat)
        self.flat.SBDebugger_Initialize()

    def call(self, function: str, *arguments: Any) -> Any:
        result = getattr(self.flat, function)(*(each.this if isinstance(each, Handle) else each for each in arguments))
        kind = re.search(r"lldb::(SB\w+)", repr(result)) if type(result).__name__ == "SwigPyObject" else None
        return Handle(self, kind[1], result) if kind else result

    def new(self, kind: str, *arguments: Any) -> Any:
        return self.call(f"new_{kind}", *arguments)


class Handle:
    def __init__(self, api: Api, kind: str, this: Any) -> None:
        self._api, self._kind, self.this = api, kind, this
        this.disown()  # without its class SWIG knows no destructor, and would complain of each leak

    def __getattr__(self, method: str) -> Any:
        return lambda *arguments: self._api.call(f"{self._kind}_{method}", self, *arguments)
