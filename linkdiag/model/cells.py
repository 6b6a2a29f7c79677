"""An action as a notebook cell. A running process ignores the loader's variables, so a cell loads by path."""

from __future__ import annotations

from linkdiag.model.actions import Action, AddLink, MakeShared, Preload, SearchFirst
from linkdiag.model.shell import link_command


def python_cell(action: Action) -> str | None:
    if isinstance(action, Preload) and not action.at_startup:
        return f"import ctypes\nctypes.CDLL({action.library!r}, mode=ctypes.RTLD_GLOBAL)"
    if isinstance(action, AddLink) or (isinstance(action, SearchFirst) and action.reusable):
        return f"import ctypes\nctypes.CDLL({action.library!r})"
    if isinstance(action, MakeShared):
        arguments = ", ".join(map(repr, action.arguments))
        return (
            "import ctypes, os, subprocess, tempfile\n"
            f"library = os.path.join(tempfile.mkdtemp(), {action.name!r})\n"
            f"subprocess.run([{action.driver!r}, '-o', library, {arguments}], check=True)\n"
            "ctypes.CDLL(library, mode=ctypes.RTLD_GLOBAL)"
        )
    return None


def swift_cell(action: Action) -> str | None:
    """The Jupyter kernel has no `:process load`, so the cell calls dlopen."""
    if isinstance(action, MakeShared):
        # The REPL's process may have no PATH, and a compiler needs one to find its linker.
        command = swift_literal("; export PATH; " + link_command(action, '"$fix"'))
        return (
            "import Glibc\ndo {\n"
            '  var folder = Array("/tmp/linkdiag-fix.XXXXXX".utf8CString)\n'
            "  let made = mkdtemp(&folder) != nil\n"
            f"  let library = folder.withUnsafeBufferPointer {{ String(cString: $0.baseAddress!) }} + "
            f"{swift_literal('/' + action.name)}\n"
            f'  if made && system("fix=\'" + library + "\'" + {command}) == 0 {{\n'
            f"    {_swift_dlopen('library')}\n"
            "  }\n}"
        )
    if isinstance(action, Preload | AddLink) or (isinstance(action, SearchFirst) and action.reusable):
        return f"import Glibc\n{_swift_dlopen(swift_literal(action.library))}"
    return None


def _swift_dlopen(path: str) -> str:
    return f"if dlopen({path}, RTLD_NOW | RTLD_GLOBAL) == nil {{ print(String(cString: dlerror())) }}"


def swift_literal(text: str) -> str:
    plain = (char if char.isprintable() and char not in '"\\' else _swift_escape(char) for char in text)
    return f'"{"".join(plain)}"'


def _swift_escape(char: str) -> str:
    if char in '"\\':
        return "\\" + char
    return "\\u{fffd}" if 0xD800 <= ord(char) <= 0xDFFF else f"\\u{{{ord(char):x}}}"
