"""How long work says how far it has come, without knowing who is watching."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
watcher: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("watcher", default=None)


def advance(step: str, done: int, total: int) -> None:
    if watch := watcher.get():
        watch(step, done, total)


def each_of(step: str, items: Sequence[Item]) -> Iterator[Item]:
    for done, item in enumerate(items):
        advance(step, done, len(items))
        yield item
