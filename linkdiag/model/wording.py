"""Small pieces of English that findings and views share."""

from __future__ import annotations

from collections.abc import Iterable

# Divides the text of a fix from the prefix that carries it out.
ONE_COMMAND = ", for the one command only, since it could break others: "


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[str], most: int = 3) -> str:
    """Reads "a", "a and b", or "a, b, c and 4 more"."""
    words = list(dict.fromkeys(items))
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def clipped(text: str, most: int = 90) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
