"""What to do about a finding."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from linkdiag.model.actions import Action, LinkFlag, MakeShared, Preload, Together, parts_of
from linkdiag.model.cells import python_cell, swift_cell
from linkdiag.model.shell import script
from linkdiag.model.wording import ONE_COMMAND


@dataclass(frozen=True)
class Fix:
    """A `workaround` is for the user, now, without the sources. A `repair` is for whoever builds the files."""

    kind: Literal["workaround", "repair"]
    text: str
    shell: str | None = None
    cell: str | None = None
    restart: bool = False
    verified: bool | None = None
    tried: str | None = None  # what --verify did, and what came of it
    _action: Action | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("kind", "text", "shell", "cell", "restart", "verified", "tried")}


def repair(text: str) -> Fix:
    return Fix("repair", text)


def advice(text: str) -> Fix:
    """A workaround that no script can carry out."""
    return Fix("workaround", text)


def workaround(text: str, action: Action, *, exportable: bool = True, restart: bool = False) -> Fix:
    """`exportable` is false where the action's variables would break other programs."""
    steps = script(action)
    cell = python_cell(action)
    fix = Fix("workaround", text, steps.exported() if steps else None, cell, restart or cell is None, _action=action)
    return fix if exportable else for_one_command(fix)


def for_one_command(fix: Fix) -> Fix:
    steps = script(fix._action) if fix._action else None
    return replace(fix, text=f"{fix.text}{ONE_COMMAND}{steps.prefixed()}", shell=None) if steps else fix


def together(first: Fix, second: Fix, *, swift: bool) -> Fix:
    """The second defect's fix comes first: it may be what lets the first one's library load."""
    steps = tuple(step for fix in (second, first) if fix._action for step in parts_of(fix._action))
    text = "; and ".join(fix.text.partition(ONE_COMMAND)[0] for fix in (first, second))
    cell = f"{second.cell}\n{first.cell}" if first.cell and second.cell else None
    whole = script(Together(steps))
    both = Fix(
        "workaround",
        text,
        whole and whole.exported(),
        cell,
        first.restart or second.restart or not cell,
        _action=Together(steps),
    )
    if first.shell and second.shell:
        return both
    return replace(both, shell=None) if swift else for_one_command(both)


def for_swift_repl(fix: Fix) -> Fix:
    """`swift repl` empties its process's environment, so only new files and cells reach it."""
    action = fix._action
    if action is None or isinstance(action, LinkFlag):
        return fix
    cell = swift_cell(action)
    if isinstance(action, MakeShared) and action.into:
        return replace(fix, cell=cell, restart=False)
    if isinstance(action, Preload):
        text = f"load it into the session before its first use: `:process load {action.library}` in `swift repl`"
    elif isinstance(action, MakeShared):
        text = fix.text.partition(ONE_COMMAND)[0]
    else:
        text = f"{fix.text} (a Jupyter kernel passes its environment on; `swift repl` does not)"
    return replace(fix, text=text, shell=None, cell=cell, restart=cell is None)
