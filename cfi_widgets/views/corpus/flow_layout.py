"""Where the flow plot's bands and words go.

The browser has a copy in `js/src/corpus/flowLayout.ts`, and one table of cases tests both.
"""

from collections.abc import Sequence
from typing import TypedDict

_WIDEST_BAND, _LINE_HEIGHT, _GAP = 30, 13, 3


class Word(TypedDict):
    name: str
    middle: float
    thickness: float
    bands: list[int]


class Side(TypedDict):
    words: list[Word]
    centres: list[float]
    """Where each band meets its word."""
    bottom: float


def band_widths(values: Sequence[float]) -> list[float]:
    largest = max(map(abs, values), default=0.0) or 1.0
    return [max(1.0, _WIDEST_BAND * abs(value) / largest) for value in values]


def stacked(names: Sequence[str], widths: Sequence[float], top: float) -> Side:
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
    return Side(words=words, centres=centres, bottom=bottom)
