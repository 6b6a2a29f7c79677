"""What a report holds besides its findings and its tree. An empty section gives an empty string."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from linkdiag.model.modes import Modes, verdict
from linkdiag.model.report import Report
from linkdiag.model.sections import Check, Expression, FileSummary, Imported, Opened, Rule, SymbolReport, Way
from linkdiag.model.wording import count
from linkdiag.render.html.markup import card, code, faint, fold, labelled, long_list, mark, plain, prose, stacked
from linkdiag.render.rows import WAY_WORDS, closing_lines, cut, file_line, hidden_heading, symbol_lines, symbol_rows
from linkdiag.render.style import relative

_MOST_SHOWN, _MOST_SYMBOLS, _MOST_HIDDEN = 5, 25, 200


def symbols(reports: Sequence[SymbolReport], everything: bool) -> str:
    cards = [_symbol(each, everything) for each in (reports if everything else reports[:_MOST_SYMBOLS])]
    if len(cards) < len(reports):
        cards.append(faint(f"... and {count(len(reports) - len(cards), 'more symbol')} (--all shows them)"))
    shown, rest = "".join(cards[:_MOST_SHOWN]), "".join(cards[_MOST_SHOWN:])
    return shown + (rest and fold(count(len(reports) - _MOST_SHOWN, "more symbol"), rest, everything))


def _symbol(symbol: SymbolReport, everything: bool) -> str:
    rows = [
        (faint("mangled"), code(symbol.name) if symbol.name != symbol.demangled else ""),
        *((faint(label), long_list(lines, most, everything)) for label, lines, most in symbol_rows(symbol)),
    ]
    rows += [
        (faint(mode), f"{mark(answer)} <b>{answer}</b>: {prose(reason)}")
        for mode, answer, reason in zip(Modes._fields, symbol.modes, symbol.reasons, strict=True)
    ]
    return card("unknown", f"<b>{code(symbol.demangled)}</b>{labelled(rows)}")


def files(summaries: Sequence[FileSummary], everything: bool) -> str:
    return stacked(line for summary in summaries for line in _file(summary, everything))


def closing(report: Report) -> str:
    return stacked(map(prose, closing_lines(report)))


def _file(summary: FileSummary, everything: bool) -> Iterator[str]:
    if line := file_line(summary):
        yield f"{code(relative(summary.path))}: {mark('ok') + ' ok, ' if summary.ok else ''}{plain(line)}"
    for group in summary.hidden or ():
        heading = hidden_heading(group, summary)
        names = symbol_lines(group.symbols, everything=everything, most=_MOST_HIDDEN)
        yield fold(prose(heading), stacked(map(code, names)), everything or len(names) <= _MOST_SHOWN)


def imports(modules: Sequence[Imported], opened: Sequence[Opened], everything: bool) -> str:
    """The loads are folded, failed ones too: a package often tries a library that it can do without."""
    lines = (f"{code(f'import {each.module}')}: {mark(verdict(each.ok))} {verdict(each.ok)}" for each in modules)
    return stacked(lines) + (
        fold(count(len(opened), "load"), stacked(map(_load, opened)), everything) if opened else ""
    )


def loads(opened: Sequence[Opened], everything: bool) -> str:
    if len(opened) <= _MOST_SHOWN:
        return stacked(map(_load, opened))
    loaded = [_load(each) for each in opened if not each.error]
    rest = fold(f"{len(loaded):,} loaded", stacked(loaded), everything) if loaded else ""
    return stacked(_load(each) for each in opened if each.error) + rest


def _load(load: Opened) -> str:
    outcome = f"did not load: {load.error}" if load.error else "loaded"
    how = ", ".join(filter(None, [load.flags, load.during and f"during import {load.during}"]))
    return f"{mark(verdict(not load.error))} {prose(f'{load.name} {outcome}')} {how and faint(plain(f'({how})'))}"


def expressions(evaluated: Sequence[Expression], everything: bool) -> str:
    rows = []
    for number, each in enumerate(evaluated, 1):
        source = stacked(map(code, cut(each.expression.splitlines(), 3, everything=everything)))
        said = [line for text in (each.output, each.value, each.error) for line in (text or "").splitlines() if line]
        rows.append((faint(f"{number}&gt;"), source))
        rows.append((mark(verdict(not each.error)), long_list(said, 12, everything, names=True)))
    return labelled(rows)


def ways(tried: Sequence[Way]) -> str:
    return labelled((WAY_WORDS[way.way], f"{mark(verdict(way.ok))} {prose(way.detail)}") for way in tried)


def checks(tried: Sequence[Check]) -> str:
    return "".join(
        f"<div><b>{plain(subject)}</b></div>{labelled(map(_check, rows))}"
        for subject, rows in groupby(tried, key=lambda check: check.subject)
    )


def _check(check: Check) -> tuple[str, str]:
    detail = f": {faint(plain(check.detail))}" if check.detail else ""
    return mark("unknown" if check.ok is None else verdict(check.ok)), plain(check.question) + detail


def rules(listed: Sequence[Rule]) -> str:
    return labelled((f"<b>{plain(rule.code)}</b>", plain(rule.summary) + _manual(rule.manual)) for rule in listed)


def _manual(text: str | None) -> str:
    paragraphs = text.split("\n\n") if text else []
    return "".join(f'<p style="margin:8px 0">{plain(" ".join(each.split()))}</p>' for each in paragraphs)
