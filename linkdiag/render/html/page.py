"""Puts the parts of the view in order: the cause first."""

from __future__ import annotations

from html import escape

from linkdiag.model.report import Report
from linkdiag.render.html import sections
from linkdiag.render.html.findings import finding
from linkdiag.render.html.markup import pasteable
from linkdiag.render.html.tree import tree


def as_html(report: Report, *, everything: bool = False) -> str:
    """A fragment for a notebook. `everything` opens the folds, and cuts no list."""
    blocks = [
        *(finding(each, everything) for each in report.findings),
        tree(report.libraries or (), report.findings, everything),
        sections.checks(report.checks or ()),
        sections.loads(report.loads or (), everything)
        if report.imports is None
        else sections.imports(report.imports, report.loads or (), everything),
        sections.expressions(report.expressions or (), everything),
        sections.ways(report.ways or ()),
        pasteable(report.text) if report.text else "",
        sections.symbols(report.symbols or (), everything),
        sections.files(report.files or (), everything),
        sections.closing(report),
        sections.rules(report.rules or ()),
    ]
    body = "".join(f'<div style="margin:8px 0">{block}</div>\n' for block in blocks if block)
    # The classes turn away MathJax 2 and 3.
    return (
        '<div class="linkdiag tex2jax_ignore mathjax_ignore" style="font-family:system-ui,sans-serif;font-size:14px;'
        f'line-height:1.45;text-align:left;white-space:normal;overflow-wrap:anywhere">\n{body}</div>'
    )


def as_page(report: Report, *, everything: bool = False) -> str:
    """A whole document, which follows the reader's choice of light or dark."""
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="color-scheme" content="light dark">\n'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">\n"""
        f"<title>linkdiag {escape(report.command)}</title>\n</head>\n"
        '<body style="max-width:1100px;margin:24px auto;padding:0 16px">\n'
        f"{as_html(report, everything=everything)}\n</body>\n</html>"
    )
