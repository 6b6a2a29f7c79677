"""One trial: a fix's own shell text or cell, and then the failing steps."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from linkdiag.live.child import run
from linkdiag.live.reproduction import Conditions, Result, reproduce
from linkdiag.model.actions import Action, ImportFirst, LinkFlag, LoadInDebugger, MakeShared, Preload, parts_of
from linkdiag.model.cells import SWIFT_FOLDER
from linkdiag.model.recipes import Recipe
from linkdiag.model.shell import script

_LOADER_VARIABLES = ("LD_LIBRARY_PATH", "LD_PRELOAD", "GLIBC_TUNABLES")
_END = "linkdiag-variables"


class Outcome(NamedTuple):
    result: Result
    disturbs_others: bool = False


def missing_tool(action: Action) -> str | None:
    drivers = (part.driver for part in parts_of(action) if isinstance(part, MakeShared))
    return next((driver for driver in drivers if not shutil.which(driver)), None)


class Bench:
    """Trials of one recipe. Each has a new folder, and the same trial is never run twice."""

    def __init__(self, recipe: Recipe, folder: str, timeout: float) -> None:
        self.recipe = recipe
        self._folder, self._timeout = folder, timeout
        self._known: dict[object, Outcome] = {}

    def with_actions(self, actions: Sequence[Action]) -> Outcome:
        key = tuple((type(action), action) for action in actions)
        if key not in self._known:
            self._known[key] = self._try(actions)
        return self._known[key]

    def _try(self, actions: Sequence[Action]) -> Outcome:
        recipe, folder = self.recipe, tempfile.mkdtemp(dir=self._folder)
        texts = []
        for action in actions:
            if isinstance(action, MakeShared) and action.into:  # the one thing that differs: where it writes
                action, recipe = action._replace(into=folder), recipe._replace(link_dirs=(*recipe.link_dirs, folder))  # noqa: PLW2901
            if changed := _without_a_shell(action, recipe):
                recipe = changed
            elif steps := script(action):
                texts.append(steps.exported())
            else:
                return Outcome(Result(False, "a path in it cannot be put into the loader's variables"))
        variables, disturbs = dict(recipe.variables), False
        if texts:
            pasted = self._paste(" &&\n".join(texts), folder)
            if isinstance(pasted, Result):
                return Outcome(pasted)
            variables, disturbs = pasted
        return Outcome(reproduce(recipe, Conditions(variables), self._timeout), disturbs)

    def _paste(self, text: str, folder: str) -> tuple[dict[str, str], bool] | Result:
        """The variables that the text leaves behind, and whether ordinary programs mind them."""
        report = "".join(f' "${name}"' for name in _LOADER_VARIABLES)
        probe = f"printf '%s\\0' {_END}{report}; ls / 2>&1 >/dev/null || echo failed"
        environment = {**os.environ, **dict(self.recipe.variables), "TMPDIR": folder, "PWD": folder}
        ended = run(
            ["/bin/sh", "-c", f"{{ {text}\n}} >&2 || exit 1; {probe}"],
            timeout=self._timeout,
            env=environment,
            cwd=folder,
        )
        marker, *values = ended.stdout.split("\0")
        if marker != _END:
            return Result(False, f"{ended.stderr}\nthe command {ended.how}")
        return dict(zip(_LOADER_VARIABLES, values, strict=False)), bool(values[-1].strip())

    def with_cell(self, cell: str, *, after_failing: bool) -> Result:
        folder = tempfile.mkdtemp(dir=self._folder)
        variables = {**dict(self.recipe.variables), "TMPDIR": folder}
        conditions = Conditions(variables, cell.replace(SWIFT_FOLDER, f"{folder}/fix.XXXXXX"), after_failing)
        return reproduce(self.recipe, conditions, self._timeout)


def _without_a_shell(action: Action, recipe: Recipe) -> Recipe | None:
    """The recipe as the user would change it, for a fix that is not shell text."""
    if isinstance(action, ImportFirst):
        return recipe._replace(modules=(action.module, *recipe.modules))
    if isinstance(action, LinkFlag):
        return recipe._replace(link_dirs=(*recipe.link_dirs, action.folder), link=(*recipe.link, action.name))
    if isinstance(action, LoadInDebugger) or (isinstance(action, Preload) and recipe.way == "swift"):
        return recipe._replace(libraries=(*recipe.libraries, (action.library, False)))
    return None


@contextmanager
def workspace() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="linkdiag-") as folder:
        yield os.path.realpath(folder)
