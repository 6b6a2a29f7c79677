"""JSON that a strict parser accepts, and that is safe to print in a CI job."""

from __future__ import annotations

import json
import re
from typing import Any

from linkdiag.model.quoting import CI_COMMAND
from linkdiag.render.style import escaped

_BYTES = re.compile("[\udc80-\udcff]+")
_TO_SPELL = re.compile("[\ud800-\udfff]|" + r"\\(?=x(?:5c|[89a-f][0-9a-f]))")


def as_json(document: dict[str, Any]) -> str:
    return CI_COMMAND.sub(r"\1\\u005b", json.dumps(_well_formed(document), indent=2))


def _well_formed(value: Any) -> Any:
    r"""A byte that is not UTF-8 becomes `\xff`, and a backslash that could be mistaken for one becomes `\x5c`.

    Python's lone surrogate would be refused by some parsers, and turned into U+FFFD by others.
    """
    if isinstance(value, dict):
        return {key: each if key == "cell" else _well_formed(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_well_formed, value)]
    if not isinstance(value, str) or (value.isascii() and "\\x" not in value):
        return value
    # In the C locale even a valid name is read as bytes.
    text = _BYTES.sub(lambda run: run[0].encode(errors="surrogateescape").decode(errors="surrogateescape"), value)
    return _TO_SPELL.sub(lambda odd: r"\x5c" if odd[0] == "\\" else escaped(odd[0]), text)
