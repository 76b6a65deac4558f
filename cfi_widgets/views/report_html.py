"""What the static HTML of an audit and of a comparison share."""

from collections.abc import Sequence
from html import escape

from cfi_widgets.views.svg import MUTED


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
    return f'<span style="color:{MUTED};font-size:12px">{escape(words)}</span>' if words else ""
