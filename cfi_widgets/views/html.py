"""Pieces of script-free HTML. Styles are inline, since hosts strip style sheets.

Ink and paper are the page's own, and other colours are see-through, so that any theme will do.
"""

from collections.abc import Iterable, Sequence
from html import escape

LINE = "rgba(128,136,152,0.4)"
_CARD = (
    f"border:1px solid {LINE};border-radius:8px;padding:10px 12px;"
    "font:14px/1.5 system-ui,sans-serif;max-width:60em;overflow-wrap:break-word;overflow-x:auto"
)
_CELL = "padding:2px 6px;text-align:start"


def text(value: str) -> str:
    return f"<bdi>{escape(value)}</bdi>"


def card(parts: Iterable[str]) -> str:
    body = "".join(f'<div style="margin:4px 0">{part}</div>' for part in parts)
    # These classes keep MathJax from reading the dollars in a review as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{_CARD}">{body}</div>'


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def row(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f'<{tag} style="{_CELL}">{c}</{tag}>' for c in cells) + "</tr>"

    body = row("th", header) + "".join(row("td", cells) for cells in rows)
    return f'<table style="border-collapse:collapse;margin:0;font-size:14px">{body}</table>'


def findings_html(findings: Sequence[str], cautions: Sequence[str]) -> list[str]:
    """The first finding is the verdict."""
    verdict, *others = map(escape, findings)
    items = "".join(f"<li>{finding}</li>" for finding in others)
    return [
        f'<b style="font-size:16px">{verdict}</b>',
        f'<ul style="margin:0;padding-left:20px">{items}</ul>',
        *(f"⚠ {escape(caution)}" for caution in cautions),
    ]


def muted(words: str) -> str:
    return f'<span style="opacity:0.8;font-size:12px">{escape(words)}</span>' if words else ""
