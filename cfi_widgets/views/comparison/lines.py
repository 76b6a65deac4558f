"""The g-CFI lines of a comparison, the largest difference first, and the texts behind one."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfi_widgets.results.compared_corpora import ComparedCorpora, by_key
from cfi_widgets.text.prose import counted
from cfi_widgets.views.comparison.payload import PAGE_SIZE, Cell, LineTexts, LineView
from cfi_widgets.views.comparison.side_by_side import row_view
from cfi_widgets.views.formatting import shortened, signed, visible

NO_FLIP = "no flip"
_ROUNDING_ERROR = 1e-9
_LONGEST_PHRASE = 60


class _Sum(NamedTuple):
    group: int
    mean: float
    size: int


class ComparedLines:
    def __init__(self, compared: ComparedCorpora) -> None:
        self._compared = compared
        self._table = compared.lines
        self._counted = [_sums(sums.frame) for sums in compared.counted]
        self._unflipped = [_sums(sums.frame) for sums in compared.unflipped]
        self._values = self._table.iloc[:, : len(compared.names)].to_numpy()
        self._differences = self._table[compared.difference_column].to_numpy()

    def largest(self, most: int) -> list[LineView]:
        order = np.argsort(-np.abs(self._differences), kind="stable")[:most].tolist()
        reach = float(np.abs(self._values[order]).max(initial=0.0)) or 1.0
        return [self._line(place, reach) for place in order]

    def texts(self, place: int) -> LineTexts:
        """Those whose part in the line differs most come first."""
        if not 0 <= place < len(self._table):
            raise ValueError(f"There is no line {place}. Reload the page.")
        compared, key = self._compared, self._table.index[place]
        parts: dict[int, list[float]] = {}
        for sums, frames in (
            (compared.counted, self._counted),
            (compared.unflipped, self._unflipped),
        ):
            for number, (summed, frame) in enumerate(zip(sums, frames, strict=True)):
                if (line := frame.get(key)) is None:
                    continue
                at = summed.groups == line.group
                for text, share in zip(summed.texts[at], summed.shares[at], strict=True):
                    match = compared.places[number][text]
                    parts.setdefault(match, [0.0] * len(compared.names))[number] += share
        rows = []
        for match in sorted(parts, key=lambda m: min(parts[m]) - max(parts[m]))[:PAGE_SIZE]:
            pairs = zip(compared.names, parts[match], strict=True)
            scores = ", ".join(f"{name} {signed(s, 2) if s else 'nothing'}" for name, s in pairs)
            rows.append(row_view(compared, match, None))
            rows[-1]["moved"] = f"Score of these words: {scores}"
        caption = f"Where they differ most: {len(rows)} of {counted(len(parts), 'text')}."
        return {"id": place, "caption": caption, "rows": rows}

    def _line(self, place: int, reach: float) -> LineView:
        key = self._table.index[place]
        parts = dict(zip(self._table.index.names, key, strict=True))
        is_directed = not self._compared.grouping.symmetric or parts["label_a"] == "original"
        arrow = " → " if is_directed else " ↔ "
        words = [parts[name] for name in ("word_a", "word_b", "word") if name in parts]
        return {
            "id": place,
            "name": arrow.join(shortened(visible(word), _LONGEST_PHRASE) for word in words),
            "labels": parts.get("label") or arrow.join([parts["label_a"], parts["label_b"]]),
            "cells": [self._cell(place, number, reach) for number in range(len(self._counted))],
            "difference": signed(self._differences[place], 3, reach),
        }

    def _cell(self, place: int, number: int, reach: float) -> Cell:
        key, value = self._table.index[place], float(self._values[place, number])
        left_out = self._unflipped[number].get(key) if self._unflipped else None
        shown, note = signed(value, 3, reach), ""
        if key not in self._counted[number]:
            shown = "absent" if left_out is None else NO_FLIP
            if left_out and abs(left_out.mean) > _ROUNDING_ERROR:
                each = " on average" * (left_out.size > 1)
                note = (
                    f"yet {counted(left_out.size, 'edit')} scored {signed(left_out.mean, 2)}{each}"
                )
        elif left_out:
            more = left_out.mean * left_out.size / len(self._compared.given[number].rows)
            note = f"{signed(more, 3, reach)} more with no flip"
        return {"value": shown, "share": round(value / reach, 3), "note": note}


def _sums(lines: pd.DataFrame) -> dict[Hashable, _Sum]:
    frame = by_key(lines)
    values = frame[["group", "mean", "count"]].itertuples(index=False)
    return dict(zip(frame.index, map(_Sum._make, values), strict=True))
