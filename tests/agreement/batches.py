"""Runs a range of seeds. A world that agrees is deleted; one that does not is kept, to be looked at."""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from .generator import Generator, Launch
from .planted import misdiagnoses
from .workshop import LinkError, Workshop
from .worlds import compare

_MOST_DRAWS = 10


def libc_of(seed: int) -> str:
    return "musl" if seed % 2 else "glibc"


def disagreements(kind: str, seeds: Iterable[int], folder: Path, tally: Counter[str]) -> Iterator[str]:
    """`kind` is "worlds" or "planted"."""
    (folder / "parts").mkdir()
    workshop = Workshop(folder / "parts")
    for seed in seeds:
        # Deep enough that the search for evidence meets no other world.
        home, libc = folder / str(seed) / "world", libc_of(seed)
        if kind == "planted":
            found = misdiagnoses(workshop, home, seed, libc)
            tally[libc] += 1
        else:
            loads, bindings, found, contested = compare(_launch(workshop, home, seed, tally), home)
            tally[f"{libc} {'loads' if loads else 'fails'}"] += 1
            tally["bindings"] += bindings
            tally["worlds in which any one definition of the GNU unique symbol was accepted"] += contested
        if found:
            yield f"seed {seed} ({libc}): " + "\n  ".join(found)
        else:
            shutil.rmtree(home.parent)


def _launch(workshop: Workshop, home: Path, seed: int, tally: Counter[str]) -> Launch:
    for attempt in range(_MOST_DRAWS):
        try:
            return Generator(workshop, home, f"{seed}.{attempt}", libc_of(seed)).launch()
        except LinkError as error:
            refusal = error
            tally["drawn again, as a linker refused"] += 1
            shutil.rmtree(home)
    raise refusal
