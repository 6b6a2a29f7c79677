"""What to do about a finding."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from linkdiag.model.actions import Action
from linkdiag.model.cells import python_cell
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
