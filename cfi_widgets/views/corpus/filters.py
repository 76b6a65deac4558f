"""What a reader can choose texts by: their rows' metadata, and whether their meaning changed."""

import math
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.views.corpus.payload import LONGEST_PHRASE, Meaning

Mask = NDArray[np.bool_]

MEANINGS: dict[bool | None, Meaning] = {True: "changed", False: "same", None: "unknown"}
# A column with more values than this is an id or a measure, and no use as a filter.
_FILTER_VALUES = 100
_MISSING = "(missing)"


class Column(NamedTuple):
    values: list[str]
    rows: NDArray[np.object_]
    """The value of each input row, failed ones too."""


def metadata_filters(corpus: Corpus) -> dict[str, Column]:
    """The columns that can filter, as the text that the browser shows."""
    columns = {}
    for name, values in corpus.metadata_columns.items():
        if 1 < len(distinct := set(values)) <= _FILTER_VALUES:
            shown = {v: _MISSING if v is None else str(v)[:LONGEST_PHRASE] for v in distinct}
            rows = np.array([shown[value] for value in values], dtype=object)
            columns[name] = Column(sorted(set(shown.values()), key=_natural_order), rows)
    return columns


def meaning_masks(corpus: Corpus) -> dict[Meaning, Mask]:
    """The explanations of each meaning, or nothing if neither a judge nor a person gave any."""
    names = np.array([MEANINGS[explanation.confirmed] for explanation in corpus], dtype=object)
    masks = {name: names == name for name in MEANINGS.values()}
    return {} if masks["unknown"].all() else masks


def _natural_order(value: str) -> tuple[bool, float, list[tuple[int, str]], str]:
    """Numbers by their size, then words, with "week 2" before "week 10"."""
    number = float(value) if re.fullmatch(r"-?\d*\.?\d+(e[-+]?\d+)?", value) else math.inf
    parts = re.findall(r"(\d*)(\D*)", value.casefold())
    return value == _MISSING, number, [(int(n or -1), rest) for n, rest in parts], value
