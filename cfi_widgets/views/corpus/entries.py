"""The payloads of a corpus's single entries: a line of g-CFI, an edit, an opened text."""

import math
from typing import cast

import pandas as pd

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.views.corpus.filters import MEANINGS
from cfi_widgets.views.corpus.payload import (
    LONGEST_PHRASE,
    Excerpt,
    ExcerptParts,
    Line,
    Opened,
    RowLink,
)
from cfi_widgets.views.formatting import shortened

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
