"""The elements of which the view is built. `plain`, `prose`, `code` and `pasteable` take text; the rest take HTML.

Styles are inline, because notebooks drop a <style> block or let it reach other outputs, and they spell out whatever a
notebook's own sheet would change. Text keeps the page's colour, and tints are translucent, so one view suits any theme.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from html import escape

from linkdiag.model.modes import Verdict
from linkdiag.render.rows import MARKS, cut
from linkdiag.render.style import printable, relative

MONOSPACE = "font-family:ui-monospace,Menlo,Consolas,monospace"
_RGB = {
    "error": "229,72,77",
    "fails": "229,72,77",
    "warning": "200,134,10",
    "note": "59,130,220",
    "ok": "38,154,90",
    "unknown": "128,128,128",
}
_MOST_FOLDED = 200  # a notebook saves its outputs, folded or not
_CELL = "text-align:left;vertical-align:top;border:none;max-width:none"


def colour(role: str = "unknown", opacity: float = 1) -> str:
    return f"rgba({_RGB[role]},{opacity})"


def plain(text: str, wrapper: str = "span") -> str:
    """MathJax does not match across elements, so a delimiter in one of its own stays text even if classes are lost."""
    return re.sub(r"[$\\]", rf"<{wrapper}>\g<0></{wrapper}>", escape(printable(text)))


def prose(text: str) -> str:
    return plain(relative(text))


def code(text: str) -> str:
    style = f"{MONOSPACE};font-size:13px;color:inherit;background:transparent;padding:0;white-space:pre-wrap"
    return f'<code style="{style}">{plain(text)}</code>'


def pasteable(text: str) -> str:
    """One click selects it all. A wrapped line would read as two commands, so it scrolls; the grid bounds its width."""
    # As a reference, a bracket is copied as it is, and cannot complete a command to CI.
    lines = ("&#91;".join(escape(printable(part)) for part in line.split("[")) for line in text.split("\n"))
    body = "\n".join(lines)
    return (
        '<div style="display:grid;grid-template-columns:minmax(0,1fr)">'
        f'<pre style="{MONOSPACE};font-size:13px;line-height:1.4;color:inherit;background:{colour(opacity=0.13)};'
        f'margin:3px 0 6px;padding:6px 10px;border-radius:4px;white-space:pre;overflow:auto;user-select:all">'
        f"{body}</pre></div>"
    )


def faint(content: str) -> str:
    return f'<span style="opacity:0.75">{content}</span>'


def mark(answer: Verdict) -> str:
    return f'<b style="color:{colour(answer)}">{MARKS[answer]}</b>'


def stacked(items: Iterable[str]) -> str:
    return "".join(f"<div>{item}</div>" for item in items if item)


def fold(summary: str, content: str, opened: bool) -> str:
    return (
        f'<details{" open" if opened else ""} style="margin:4px 0">'
        f'<summary style="display:list-item;cursor:pointer;opacity:0.75">{summary}</summary>'
        f'<div style="margin-left:14px">{content}</div></details>'
    )


def long_list(lines: Sequence[str], most: int, everything: bool, *, names: bool = False) -> str:
    """The first few lines of text, and the others in a fold."""
    shown = [*map(code if names else prose, cut(lines, most + _MOST_FOLDED, everything=everything))]
    if len(lines) <= most + 1:
        return stacked(shown)
    return stacked(shown[:most]) + fold(f"{len(lines) - most:,} more", stacked(shown[most:]), everything)


def table(rows: Iterable[str]) -> str:
    body = "".join(f'<tr style="background:transparent">{row}</tr>' for row in rows)
    style = (
        "border-collapse:collapse;border:none;table-layout:auto;width:auto;margin:4px 0;font-size:14px;color:inherit"
    )
    return f'<table style="{style}">{body}</table>' if body else ""


def labelled(rows: Iterable[tuple[str, str]]) -> str:
    """A row without content is left out."""
    return table(
        f'<th scope="row" style="{_CELL};padding:2px 14px 2px 0;font-weight:normal;white-space:nowrap">{label}</th>'
        f'<td style="{_CELL};padding:2px 0;white-space:normal">{content}</td>'
        for label, content in rows
        if content
    )


def card(role: str, content: str) -> str:
    return (
        f'<div style="border-left:4px solid {colour(role)};background:{colour(role, 0.06)};'
        f'padding:8px 14px;margin:8px 0">{content}</div>'
    )
