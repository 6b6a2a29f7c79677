"""An action as POSIX shell text, quoted so that any path stays a path."""

from __future__ import annotations

import os
from typing import NamedTuple

from linkdiag.model.actions import (
    Action,
    AddLink,
    ImportFirst,
    LinkFlag,
    LoadInDebugger,
    MakeShared,
    Preload,
    SearchFirst,
    Together,
)
from linkdiag.model.quoting import holds_a_raw_newline, join, quote

# A new folder each time, so that pasting a fix never overwrites anything.
_NEW_FOLDER = 'fix=$(mktemp -d "$PWD/linkdiag-fix.XXXXXX")'


class Script(NamedTuple):
    commands: tuple[str, ...]
    variables: tuple[str, ...]  # assignments that keep what the user had set

    def exported(self) -> str:
        """Text after which the failing command works unchanged."""
        exports = [f"export {' '.join(self.variables)}"] if self.variables else []
        return " &&\n".join([*self.commands, *exports])

    def prefixed(self) -> str:
        """Text that changes the environment of one command only."""
        if not self.variables:
            return "(" + " && ".join([*self.commands, "COMMAND"]).replace("&&\n", "&& ") + ")"
        return " && ".join([*self.commands, f"{' '.join(self.variables)} COMMAND"])


def script(action: Action) -> Script | None:
    """None when no shell can do it, or the loader's variables cannot express the action's paths."""
    steps = _script(action)
    return None if steps is None or holds_a_raw_newline(steps.exported()) else steps


def _script(action: Action) -> Script | None:
    if isinstance(action, ImportFirst | LinkFlag | LoadInDebugger):
        return None
    if isinstance(action, Together):
        scripts = [each for step in action.steps if (each := script(step))]
        # Each step exports its variables before the next one makes a new $fix.
        return Script(tuple(each.exported() for each in scripts), ()) if len(scripts) == len(action.steps) else None
    if isinstance(action, Preload):
        return _preload(action.library)
    if isinstance(action, SearchFirst):
        folder = os.path.dirname(action.library)
        return Script((), (_prepend("LD_LIBRARY_PATH", quote(folder)),)) if _listable(folder) else None
    if isinstance(action, AddLink):
        link = f'ln -s {quote(action.library)} "$fix"/{quote(action.name)}'
        folders = ":".join(['"$fix"', *(quote(folder) for folder in action.folders if _listable(folder))])
        return Script((_NEW_FOLDER, link), (_prepend("LD_LIBRARY_PATH", folders),))
    if isinstance(action, MakeShared):
        return _make_shared(action)
    tunable = f"glibc.rtld.optional_static_tls={action.size}"
    return Script((), (f'GLIBC_TUNABLES="${{GLIBC_TUNABLES:+$GLIBC_TUNABLES:}}"{tunable}',))


def _preload(library: str) -> Script | None:
    folder, name = os.path.split(library)
    if not _listable(library) or " " in name:
        return None
    if " " not in folder:
        return Script((), (_prepend("LD_PRELOAD", quote(library)),))
    # LD_PRELOAD splits at spaces, and LD_LIBRARY_PATH does not.
    return Script((), (_prepend("LD_LIBRARY_PATH", quote(folder)), _prepend("LD_PRELOAD", quote(name))))


def link_command(action: MakeShared, quoted_output: str) -> str:
    return f"{quote(action.driver)} -o {quoted_output} {join(action.arguments)}"


def _make_shared(action: MakeShared) -> Script | None:
    if action.into:
        target = quote(os.path.join(action.into, action.name))
        return Script((f"[ ! -e {target} ]", link_command(action, target)), ())
    output = f'"$fix"/{quote(action.name)}'
    link = link_command(action, output)
    try:
        here = os.getcwd()
    except OSError:  # it was deleted, so the new folder cannot be made in it
        return None
    if not _listable(os.path.join(here, action.name)) or " " in action.name:
        return None
    if " " not in here:
        return Script((_NEW_FOLDER, link), (_prepend("LD_PRELOAD", output),))
    variables = (_prepend("LD_LIBRARY_PATH", '"$fix"'), _prepend("LD_PRELOAD", quote(action.name)))
    return Script((_NEW_FOLDER, link), variables)


def _prepend(variable: str, quoted: str) -> str:
    # An empty element would mean the current folder, so the colon comes only with an old value.
    return f'{variable}={quoted}"${{{variable}:+:${variable}}}"'


def _listable(path: str) -> bool:
    """The loader has no escape for its separators, nor for the tokens that it expands."""
    tokens = (f"${brace}{name}" for name in ("ORIGIN", "LIB", "PLATFORM") for brace in ("", "{"))
    return not any(text in path for text in (":", ";", *tokens))
