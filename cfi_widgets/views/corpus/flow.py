"""The paper's figure: one class's words on each side, joined by bands as wide as their g-CFI."""

from collections.abc import Sequence
from typing import TypedDict

import pandas as pd

from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.views.corpus.payload import Legend
from cfi_widgets.views.formatting import shortened, signed, significant, visible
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

# Where the flow plot's bands and words go.
# The browser has a copy in `js/src/corpus/flowLayout.ts`, and one table of cases tests both.

_WIDEST_BAND, _LINE_HEIGHT, _GAP = 30, 13, 3


class Word(TypedDict):
    name: str
    middle: float
    thickness: float
    bands: list[int]


class WordColumn(TypedDict):
    words: list[Word]
    centres: list[float]
    """Where each band meets its word."""
    bottom: float


def band_widths(values: Sequence[float]) -> list[float]:
    largest = max(map(abs, values), default=0.0) or 1.0
    return [max(1.0, _WIDEST_BAND * abs(value) / largest) for value in values]


def stacked(names: Sequence[str], widths: Sequence[float], top: float) -> WordColumn:
    """Stack the words of one side, and give each band its place on its word."""
    words: list[Word] = []
    centres, bottom = [0.0] * len(names), float(top)
    for name in dict.fromkeys(names):
        bands = [i for i, other in enumerate(names) if other == name]
        thickness = sum(widths[i] for i in bands)
        middle = bottom + max(thickness, _LINE_HEIGHT) / 2
        edge = middle - thickness / 2
        for i in bands:
            centres[i] = edge + widths[i] / 2
            edge += widths[i]
        words.append(Word(name=name, middle=middle, thickness=thickness, bands=bands))
        bottom += max(thickness, _LINE_HEIGHT) + _GAP
    return WordColumn(words=words, centres=centres, bottom=bottom)


_MARGIN, _TOP, _SPAN, _SIZE = 16, 40, 220, 12
_LONGEST_NAME = 40


def flow_svg(
    top: pd.DataFrame, method: str, measure: str, reading: Legend, filters: Sequence[str]
) -> str:
    """These lines of g-CFI, over a caption that names the filters that chose them."""
    labels = {(a, b) for a, b in zip(top["label_a"], top["label_b"], strict=True)}
    headings = next(iter(labels)) if len(labels) == 1 else ("", "")
    arrow = "→" if reading["directed"] else "↔"
    names = [
        [
            _short(visible(word)) + f" ({_short(label)})" * (len(labels) > 1)
            for word, label in zip(top[f"word_{side}"], top[f"label_{side}"], strict=True)
        ]
        for side in "ab"
    ]
    largest = float(top[measure].abs().max())
    widths = band_widths(top[measure].tolist())
    sides = [stacked(column, widths, _TOP) for column in names]
    shown = [*names[0], *names[1], *map(_short, headings)]
    room = _MARGIN + 8 + max(120, *(width_of(name, _SIZE, bold=True) for name in shown))
    left, right, half = room, room + _SPAN, room + _SPAN / 2

    parts = []
    for i, (a, b, total, count) in enumerate(zip(*names, top["sum"], top["count"], strict=True)):
        start, end = (side["centres"][i] for side in sides)
        note = f"{a} {arrow} {b}: sum {signed(total)}, count {count}"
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
            parts.append(text(name, x, middle + 4, _SIZE, text_anchor=anchor))

    kind = "themes" if "theme" in top else "pairs"
    title = f"Top {len(top)} {kind} by {measure} of {METHOD_TITLES.get(method, method)}"
    widest = f"{largest:,.{0 if measure == 'count' else 2}f}"
    caption = f"{title}. Widest band: {significant(largest) if largest < 0.1 else widest}."
    caption += " Dashed: negative." * bool((top["sum"] < 0).any())
    y = max(side["bottom"] for side in sides) + 6
    for line in (caption, *(f"Only: {shortened(name, 2 * _LONGEST_NAME)}" for name in filters)):
        y += 14
        parts.append(text(line, half, y, 11, fill=MUTED, text_anchor="middle"))
    return document(title, right + room, y + _MARGIN, parts)


def _short(name: str) -> str:
    return shortened(name, _LONGEST_NAME)
