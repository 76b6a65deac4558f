"""A corpus's single entries as payloads, and what a reader can filter them by."""

import math
import re
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.views.corpus.payload import (
    LONGEST_PHRASE,
    Excerpt,
    ExcerptParts,
    Line,
    Meaning,
    Opened,
    RowLink,
)
from cfi_widgets.views.formatting import shortened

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


_CONTEXT = 45

LineValues = dict[str, str | float]


def opened_text(corpus: Corpus, index: int, *, draft: bool = False) -> Opened:
    row = corpus[index].row
    return {"index": index, "row": str(row), "draft": draft, "edited": row in corpus.unedited}


def row_link(corpus: Corpus, index: int) -> RowLink:
    return RowLink(index, short(str(corpus[index].row)))


def excerpt(corpus: Corpus, number: int) -> Excerpt:
    """An edit with a little of its text. `number` counts through the corpus's edits."""
    index = int(corpus.edit_table.owner[number])
    explanation = corpus[index]
    edit = explanation.edits[number - corpus.edit_table.starts[index]]
    text = explanation.diff.original[edit.segment]
    before, after = text[: edit.start], text[edit.end :]
    return {
        "index": index,
        "row": short(str(explanation.row)),
        "edited": explanation.row in corpus.unedited,
        "meaning": MEANINGS[explanation.confirmed],
        "parts": ExcerptParts(
            _start_of(before[::-1])[::-1],
            short(edit.original),
            short(edit.replacement),
            _start_of(after),
        ),
    }


def _start_of(text: str) -> str:
    """It ends between two words, where the text has spaces."""
    if len(text) <= _CONTEXT:
        return text
    return (text[: _CONTEXT + 1].rpartition(" ")[0] or text[:_CONTEXT]) + "…"


def short(text: str) -> str:
    return shortened(text, LONGEST_PHRASE)


def line_values(lines: pd.DataFrame) -> list[LineValues]:
    columns = {str(name): lines[name].tolist() for name in lines}
    return [
        dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
    ]


def shown_lines(lines: pd.DataFrame) -> list[Line]:
    shown = []
    for group, values in zip(lines.index.tolist(), line_values(lines), strict=True):
        low, high = (float(values.pop(end, math.nan)) for end in ("low", "high"))
        values.pop("theme", None)
        line = {key: short(v) if isinstance(v, str) else v for key, v in values.items()}
        interval = {} if math.isnan(low) else {"interval": (low, high)}
        shown.append(cast(Line, {"id": group, **line, **interval}))
    return shown
