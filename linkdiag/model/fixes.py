"""What to do about a finding."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from linkdiag.model.actions import Action, MakeShared, Preload
from linkdiag.model.cells import python_cell, swift_cell
from linkdiag.model.shell import script


@dataclass(frozen=True)
class Fix:
    """A `workaround` is for the user, now, without the sources. A `repair` is for whoever builds the files."""

    kind: Literal["workaround", "repair"]
    text: str
    shell: str | None = None
    cell: str | None = None
    restart: bool = False
    verified: bool | None = None
    _action: Action | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("kind", "text", "shell", "cell", "restart", "verified")}


def repair(text: str) -> Fix:
    return Fix("repair", text)


def advice(text: str) -> Fix:
    """A workaround that no script can carry out."""
    return Fix("workaround", text)


def workaround(text: str, action: Action, *, exportable: bool = True, restart: bool = False) -> Fix:
    """`exportable` is false where the action's variables would break other programs."""
    steps = script(action)
    if steps and not exportable:
        text += f", for the one command only, since it could break others: {steps.prefixed()}"
    cell = python_cell(action)
    shell = steps.exported() if steps and exportable else None
    return Fix("workaround", text, shell, cell, restart or cell is None, _action=action)


def for_swift_repl(fix: Fix) -> Fix:
    """`swift repl` empties its process's environment, so only new files and cells reach it."""
    action = fix._action
    if action is None:
        return fix
    cell = swift_cell(action)
    if isinstance(action, MakeShared) and action.into:
        return replace(fix, cell=cell, restart=False)
    if isinstance(action, Preload):
        text = f"load it into the session before its first use: `:process load {action.library}` in `swift repl`"
    elif isinstance(action, MakeShared):
        text = fix.text.partition(", for the one command")[0]
    else:
        text = f"{fix.text} (a Jupyter kernel passes its environment on; `swift repl` does not)"
    return replace(fix, text=text, shell=None, cell=cell, restart=cell is None)
