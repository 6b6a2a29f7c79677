"""Turns the paths of a temporary folder back into paths inside the package that was unpacked there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from linkdiag.inquiries.trees import Tree
from linkdiag.model.fixes import Fix
from linkdiag.model.quoting import quote
from linkdiag.model.recipes import Recipe
from linkdiag.model.wording import ONE_COMMAND

Value = TypeVar("Value")


def as_the_user_knows(value: Value, trees: Sequence[Tree]) -> Value:
    """The value with each path in an unpacked package as `package!path`."""
    names = {tree.root: tree.path for tree in trees if tree.package}

    def renamed(text: str, in_a_fix: bool) -> str:
        for root, name in names.items():
            # A fix may hold a command, which was quoted before this name came into it.
            package = "PACKAGE" if in_a_fix and quote(name) != name else name
            text = text.replace(root + "/", package + "!").replace(root, package)
        return text

    result: Value = _with_strings(value, renamed) if names else value
    return result


def _with_strings(value: Any, change: Callable[[str, bool], str]) -> Any:
    if isinstance(value, str):
        return change(value, False)
    if isinstance(value, Fix):
        # The unpacked files are gone by the time that anyone could paste a command.
        pasted = f"{value.shell} {value.cell}"
        plain = replace(value, shell=None, cell=None, _action=None) if change(pasted, True) != pasted else value
        text, _, prefix = plain.text.partition(ONE_COMMAND)
        return replace(plain, text=change(plain.text if change(prefix, True) == prefix else text, True))
    if isinstance(value, Recipe):
        return None
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{field.name: _with_strings(getattr(value, field.name), change) for field in fields(value)}
        )
    if isinstance(value, tuple):
        parts = [_with_strings(part, change) for part in value]
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    return value
