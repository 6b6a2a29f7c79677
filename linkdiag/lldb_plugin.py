"""The `linkdiag` command inside LLDB. `linkdiag snippet lldb` prints the line that loads it.

This file runs in LLDB's Python, which is seldom linkdiag's. So it imports nothing from linkdiag, and asks a child.
"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
from importlib import import_module, reload
from importlib.machinery import ModuleSpec
from types import SimpleNamespace
from typing import Any
from urllib.parse import unquote_to_bytes

_USAGE = "linkdiag why SYMBOL [PATH...] [OPTION...], or linkdiag expr [OPTION... --] EXPRESSION"
_PACKAGE = os.path.dirname(os.path.abspath(__file__))
# `-m` would import from the debugger's current folder, and would miss a linkdiag that is only on PYTHONPATH.
_START = (
    "import sys; sys.path[:] = [*filter(None, sys.path), sys.argv.pop(1)];"
    "import runpy; runpy.run_module('linkdiag', run_name='__main__')"
)
_UNDECLARED = re.compile(r"(?:undeclared identifier|no member named(?= '\w+' in (?:the global )?namespace)) '(\w+)'")

_program = ["linkdiag"]
_lldb: Any = None


def __lldb_init_module(debugger: Any, _session: object) -> None:
    global _lldb  # noqa: PLW0603 - the API exists only once LLDB has called this
    _lldb = sys.modules.get("lldb")
    if not hasattr(_lldb, "SBDebugger"):
        _lldb = _stand_in_package()
    # LLDB put this folder on the path, where `model` or `cli` could hide the modules of other scripts.
    sys.path[:] = [folder for folder in sys.path if folder != _PACKAGE]
    sys.meta_path.insert(0, _InterpreterWord())
    help_text = f"Names the cause of a linkage failure: {_USAGE}"
    # Through the class, because `debugger` may have been made before the classes were.
    interpreter = _lldb.SBDebugger.GetCommandInterpreter(debugger)
    interpreter.HandleCommand("command script delete linkdiag", _lldb.SBCommandReturnObject())  # if loaded before
    _lldb.SBDebugger.HandleCommand(debugger, f'command script add -h "{help_text}" -f {__name__}.command linkdiag')


class _InterpreterWord:
    """Learns where linkdiag's Python is from the second word of `command script import`.

    That is the one command that runs Python in every LLDB, and it takes nothing but modules. So the path is spelled as
    a module's name, with _XX for each odd byte, and this finder answers for it with an empty package.
    """

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        before, prefix, spelled = name.partition("linkdiag_python")
        if before or not prefix or not spelled.startswith("_2F"):
            return None
        python = os.fsdecode(unquote_to_bytes(spelled.replace("_", "%")))
        _program[:] = [python, "-E", "-c", _START, os.path.dirname(_PACKAGE)]
        return ModuleSpec(name, None, is_package=True)


def _stand_in_package() -> Any:
    """Debian 12's LLDB cannot find its `lldb` package, and Swift's has none. But the package only wraps `_lldb`.

    That module is built in, and holds each method as a function named CLASS_METHOD.
    """
    flat = vars(import_module("_lldb"))
    members: dict[str, dict[str, Any]] = {name.split("_")[0]: {} for name in flat if name.endswith("_swigregister")}
    for name, function in flat.items():
        owner, _, method = name.partition("_")
        if owner in members:
            members[owner][method] = lambda *arguments, function=function: function(*arguments)
    package = SimpleNamespace(**{name: value for name, value in flat.items() if re.match("e[A-Z]", name)})
    for owner, methods in members.items():
        methods["__swig_destroy__"] = flat.get(f"delete_{owner}")
        methods["__init__"] = lambda self, owner=owner: flat[f"{owner}_swiginit"](self, flat[f"new_{owner}"]())
        setattr(package, owner, type(owner, (), methods))
        flat[f"{owner}_swigregister"](getattr(package, owner))
    # LLDB uses these names around commands and imports, and prints a traceback for each that is missing.
    main = vars(sys.modules["__main__"])
    main.setdefault("lldb", package)
    main.setdefault("run_one_line", lambda *_: None)
    main.setdefault("reload_module", reload)
    return package


def command(debugger: Any, line: str, context: Any, result: Any, _session: object) -> None:
    verb, rest = [*line.split(None, 1), "", ""][:2]
    try:
        if verb not in ("why", "expr") or not rest:
            raise ValueError(f"usage: {_USAGE}")
        if not context.GetTarget().IsValid():
            raise ValueError("there is no target; make one with `target create PROGRAM`, or attach to a process")
        if verb == "why":
            _why(shlex.split(rest), context.GetTarget(), result)
        else:
            _expr(rest, debugger, context, result)
    except ValueError as refusal:
        result.SetError(str(refusal))


def _why(words: list[str], target: Any, result: Any) -> None:
    pid = _local_pid(target)
    _ask(["why", *words, *(["--pid", str(pid)] if pid else _module_paths(target))], "", result)


def _expr(line: str, debugger: Any, context: Any, result: Any) -> None:
    # As in LLDB's own `expr`, options need a `--` after them, so that `-x` stays an expression.
    divided = re.fullmatch(r"(-.*?\s)??--\s(.*)", line, re.DOTALL)
    options, expression = (shlex.split(divided[1] or ""), divided[2]) if divided else ([], line)
    outcome = _lldb.SBCommandReturnObject()
    debugger.GetCommandInterpreter().HandleCommand(f"expression -- {expression}", context, outcome)
    error = outcome.GetError() or ""
    if said := (error + (outcome.GetOutput() or "")).rstrip():
        result.AppendMessage(said)
    if outcome.Succeeded():
        return
    target = context.GetTarget()
    names = _undeclared(error, expression)
    for name in names:
        _why([name, *options], target, result)
    if not names:
        pid = _local_pid(target)
        _ask(["explain", "-", *options, *(["--pid", str(pid)] if pid else _as_if_loaded(target))], error, result)


def _undeclared(error: str, expression: str) -> list[str]:
    """LLDB knows a name from any loaded symbol table, so a name that it lacks is a symbol that it lacks."""
    names = []
    for word in _UNDECLARED.findall(error):
        # Of xla::sync, clang names only the part at which it gave up.
        qualified = re.search(rf"(?:\w+::)*\b{word}\b(?:::\w+)*", expression)
        names.append(qualified[0] if qualified else word)
    return list(dict.fromkeys(names))


def _local_pid(target: Any) -> int | None:
    """The pid of a core file or of a remote process may belong to some other process here."""
    process = target.GetProcess()
    if not process.IsValid() or process.GetPluginName() != "gdb-remote":
        return None
    pid: int = process.GetProcessID()
    try:
        return pid if os.path.samefile(f"/proc/{pid}/exe", _path(target.GetExecutable())) else None
    except OSError:
        return None


def _module_paths(target: Any) -> list[str]:
    paths = (_path(target.GetModuleAtIndex(index).GetFileSpec()) for index in range(target.GetNumModules()))
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]  # the vDSO has no file


def _as_if_loaded(target: Any) -> list[str]:
    """`explain` takes no paths, so the modules go as a host and its preloads."""
    program = target.GetExecutable()
    host = _path(program) if target.FindModule(program).FindSection(".interp").IsValid() else None
    return [f"--host={path}" if path == host else f"--preload={path}" for path in _module_paths(target)]


def _path(file: Any) -> str:
    return os.path.abspath(os.path.join(file.GetDirectory() or "", file.GetFilename() or ""))


def _ask(arguments: list[str], text: str, result: Any) -> None:
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
    try:
        done = subprocess.run(
            [*_program, *arguments], input=text, capture_output=True, encoding="utf-8", errors="replace", env=variables
        )
    except OSError as error:
        raise ValueError(
            f"cannot run {_program[0]}: {error.strerror}; `linkdiag snippet lldb` prints a new line for ~/.lldbinit"
        ) from None
    if done.stdout:
        result.AppendMessage(done.stdout.rstrip())
    if done.returncode not in (0, 1) or (done.returncode and not done.stdout):
        raise ValueError(done.stderr.strip() or f"linkdiag ended with status {done.returncode}")
