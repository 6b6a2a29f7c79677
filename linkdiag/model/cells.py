"""An action as a notebook cell. A running process ignores the loader's variables, so a cell loads by path."""

from __future__ import annotations

from linkdiag.model.actions import Action, AddLink, MakeShared, Preload, SearchFirst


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
