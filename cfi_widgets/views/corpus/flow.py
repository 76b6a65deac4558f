"""The paper's figure: one class's words on each side, joined by bands as wide as their g-CFI.

`js/src/corpus/flowLayout.ts` has a copy of the layout, and one table of cases tests both.
"""

from collections.abc import Sequence
from typing import TypedDict

import pandas as pd

from cfi_widgets.views.corpus.payload import NO_WORD, Legend
from cfi_widgets.views.formatting import shortened, signed, significant, visible
from cfi_widgets.views.svg import AGAINST, MUTED, TOWARD, document, element, escaped, text, width_of

_WIDEST_BAND, _ALL_BANDS, _LINE_HEIGHT, _GAP, _HEADING = 80, 200, 13, 3, 24
_MARGIN, _SPAN, _SIZE, _LONGEST_NAME = 16, 260, 12, 40


class PlacedWord(TypedDict):
    name: str
    middle: float
    thickness: float
    bands: list[int]
    """Empty for a label, which heads its words."""


class WordColumn(TypedDict):
    words: list[PlacedWord]
    centres: list[float]
    """Where each band meets its word."""
    bottom: float


def band_widths(values: Sequence[float]) -> list[float]:
    """One band that dwarfs the others gets the room that they leave."""
    sizes = [abs(value) for value in values]
    unit = max(max(sizes, default=0) / _WIDEST_BAND, sum(sizes) / _ALL_BANDS) or 1
    return [max(1.0, size / unit) for size in sizes]


def stacked(labels: Sequence[str], names: Sequence[str], widths: Sequence[float]) -> WordColumn:
    """Stack the words of one side under their labels, and give each band its place on its word."""
    words: list[PlacedWord] = []
    centres, bottom = [0.0] * len(names), 0.0
    for label in dict.fromkeys(labels):
        words.append(PlacedWord(name=label, middle=bottom + _HEADING / 2, thickness=0, bands=[]))
        bottom += _HEADING
        own = [i for i, other in enumerate(labels) if other == label]
        for name in dict.fromkeys(names[i] for i in own):
            bands = [i for i in own if names[i] == name]
            thickness = sum(widths[i] for i in bands)
            middle = bottom + max(thickness, _LINE_HEIGHT) / 2
            edge = middle - thickness / 2
            for i in bands:
                centres[i] = edge + widths[i] / 2
                edge += widths[i]
            words.append(PlacedWord(name=name, middle=middle, thickness=thickness, bands=bands))
            bottom += max(thickness, _LINE_HEIGHT) + _GAP
    return WordColumn(words=words, centres=centres, bottom=bottom)


def flow_svg(
    top: pd.DataFrame, method_title: str, measure: str, legend: Legend, notes: Sequence[str]
) -> str:
    """These lines of g-CFI, over a caption that ends with the `notes`."""
    names = [[visible(word) for word in top[f"word_{side}"]] for side in "ab"]
    labels = [top[f"label_{side}"].tolist() for side in "ab"]
    widths = band_widths(top[measure].tolist())
    sides = [stacked(*side, widths) for side in zip(labels, names, strict=True)]
    shown = (_short(word["name"]) for side in sides for word in side["words"])
    left = _MARGIN + 8 + max([120, *(width_of(name, _SIZE, bold=True) for name in shown)])
    right, half = left + _SPAN, left + _SPAN / 2

    parts, arrow = [], " → " if legend["directed"] else " ↔ "
    for i, (total, count) in enumerate(zip(top["sum"], top["count"], strict=True)):
        start, end = (_MARGIN + side["centres"][i] for side in sides)
        name = arrow.join(f"{_short(names[side][i])} ({labels[side][i]})" for side in (0, 1))
        note = f"{name}: sum {signed(total, 3, legend['largest']['sum'])}, count {count}"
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
    for side, (edge, x, anchor) in zip(sides, places, strict=True):
        for word in side["words"]:
            name, y, height = _short(word["name"]), _MARGIN + word["middle"], word["thickness"]
            weight = None if word["bands"] else "bold"
            bar = element("rect", x=edge, y=y - height / 2, width=3, height=height, fill=MUTED)
            parts += bar, text(name, x, y + 4, _SIZE, text_anchor=anchor, font_weight=weight)

    title = f"Top {len(top)} {'themes' if 'theme' in top else 'pairs'} by {measure}"
    largest = float(top[measure].abs().max())
    widest = f"{largest:,.{0 if measure == 'count' else 2}f}"
    caption = [
        f"{title} of {method_title}.",
        f"Widest band: {significant(largest) if largest < 0.1 else widest}."
        + " Dashed: negative." * bool((top["sum"] < 0).any()),
        *[NO_WORD] * any("∅" in side for side in names),
        *notes,
    ]
    y = _MARGIN + max(side["bottom"] for side in sides) + 6
    for line in caption:
        y += 14
        parts.append(text(line, half, y, 11, fill=MUTED, text_anchor="middle"))
    return document(title, right + left, y + _MARGIN, parts)


def _short(name: str) -> str:
    return shortened(name, _LONGEST_NAME)
