"""The paper's figure: one class's words on each side, joined by bands as wide as their g-CFI."""

import pandas as pd

from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.views.corpus.flow_layout import band_widths, stacked
from cfi_widgets.views.corpus.payload import TOP_PAIRS
from cfi_widgets.views.formatting import shortened, signed, visible
from cfi_widgets.views.svg import (
    AGAINST,
    MUTED,
    TOWARD,
    document,
    element,
    escaped,
    text,
    width_of,
)

_MARGIN, _TOP, _SPAN, _SIZE = 16, 40, 220, 12
_LONGEST_NAME = 40


def flow_svg(lines: pd.DataFrame, method: str, measure: str = "sum", *, directed: bool) -> str:
    """The top pairs among these lines of g-CFI."""
    top = lines.nlargest(TOP_PAIRS, measure)
    labels = {(a, b) for a, b in zip(lines["label_a"], lines["label_b"], strict=True)}
    headings = next(iter(labels)) if len(labels) == 1 else ("", "")
    names = [
        [
            visible(word) if len(labels) == 1 else f"{visible(word)} ({label})"
            for word, label in zip(top[f"word_{side}"], top[f"label_{side}"], strict=True)
        ]
        for side in "ab"
    ]
    largest = float(top[measure].abs().max())
    widths = band_widths(top[measure].tolist())
    sides = [stacked(column, widths, _TOP) for column in names]
    shown = [*names[0], *names[1], *headings]
    room = _MARGIN + 8 + max(120, *(width_of(_short(name), _SIZE, bold=True) for name in shown))
    left, right, half = room, room + _SPAN, room + _SPAN / 2

    parts = []
    for i, (a, b, total, count) in enumerate(zip(*names, top["sum"], top["count"], strict=True)):
        start, end = (side["centres"][i] for side in sides)
        note = f"{a} {'→' if directed else '↔'} {b}: sum {signed(total)}, count {count}"
        band = element(
            "path",
            element("title", escaped(note)),
            d=f"M{left:.1f},{start:.1f}C{half:.1f},{start:.1f} {half:.1f},{end:.1f} "
            f"{right:.1f},{end:.1f}",
            fill="none",
            stroke=AGAINST if total < 0 else TOWARD,
            stroke_dasharray="8 2" if total < 0 else None,
            stroke_width=widths[i],
            stroke_opacity=0.45,
        )
        parts.append(band)
    places = ((left - 3, left - 7, "end"), (right, right + 7, "start"))
    for side, heading, (edge, x, anchor) in zip(sides, headings, places, strict=True):
        parts.append(
            text(_short(heading), x, _TOP - 14, 13, text_anchor=anchor, font_weight="bold")
        )
        for word in side["words"]:
            name, middle, height = word["name"], word["middle"], word["thickness"]
            y = middle - height / 2
            parts.append(element("rect", x=edge, y=y, width=3, height=height, fill=MUTED))
            parts.append(text(_short(name), x, middle + 4, _SIZE, text_anchor=anchor))

    title = f"Top {len(top)} pairs by {measure} of {METHOD_TITLES.get(method, method)}"
    caption = f"{title}. Widest band: {largest:,.{0 if measure == 'count' else 2}f}."
    caption += " Dashed: negative." * bool((top["sum"] < 0).any())
    y = max(side["bottom"] for side in sides) + 20
    parts.append(text(caption, half, y, 11, fill=MUTED, text_anchor="middle"))
    return document(title, right + room, y + _MARGIN, parts)


def _short(name: str) -> str:
    return shortened(name, _LONGEST_NAME)
