"""A Report as HTML, with no script, no style sheet and nothing to fetch."""

from linkdiag.render.html.page import as_html, as_page

__all__ = ["as_html", "as_page"]
