"""Folders and packages, opened so that the loader model can work in them, and named again as the user knows them."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from linkdiag.evidence.contents import Contents
from linkdiag.filesystem.binaries import MODULE_SUFFIXES, unreadable_below
from linkdiag.filesystem.packages.kinds import package_kind
from linkdiag.loader.context import Machine
from linkdiag.model.errors import InputError
from linkdiag.model.fixes import ONE_COMMAND, Fix
from linkdiag.model.progress import advance
from linkdiag.model.quoting import quote
from linkdiag.model.recipes import Recipe

if TYPE_CHECKING:
    from linkdiag.filesystem.packages.unpack import Package

Value = TypeVar("Value")


class Tree:
    def __init__(self, path: str, machine: Machine, package: Package | None = None) -> None:
        self.path = path
        self.package = package
        self.root = package.root if package else path
        self.machine = machine

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.machine.files, self.root, self.machine.runtime)


def is_tree(machine: Machine, name: str) -> bool:
    path = machine.files.given(name)
    if not name or path.endswith(MODULE_SUFFIXES):
        return False
    return machine.files.is_folder(path) or package_kind(machine.files.real(path)) is not None


def open_tree(stack: ExitStack, machine: Machine, name: str) -> Tree:
    """A package stays unpacked until the stack closes."""
    path = machine.files.given(name)
    if machine.files.is_folder(path):
        if not os.access(path, os.R_OK | os.X_OK):
            raise InputError(name, "permission denied")
        if closed := next(unreadable_below(machine.files, path), None):
            raise InputError(closed, f"permission denied, so not all of {name} can be checked")
        return _worth_checking(Tree(path, machine), name)
    from linkdiag.filesystem.packages.unpack import unpacked

    size = os.path.getsize(path)
    package = stack.enter_context(unpacked(path, lambda done: advance("unpacking", done, size)))
    machine.files.confine(package.root)
    environment = machine.environment._replace(package_root=package.root, installs_at_root=package.kind == "deb")
    return _worth_checking(Tree(path, machine.for_package(environment, package.libc, package.python), package), name)


def _worth_checking(tree: Tree, name: str) -> Tree:
    """A gate that is pointed at the wrong place must not pass."""
    contents, package = tree.contents, tree.package
    if contents.counts() or (package and (package.damage or package.links_out)):
        return tree
    if contents.skipped:
        raise InputError(
            name, "nothing to check: its binaries are debug files, or for another platform (see --sysroot)"
        )
    raise InputError(name, "nothing to check: there is no library, program, archive or Swift module in it")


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
