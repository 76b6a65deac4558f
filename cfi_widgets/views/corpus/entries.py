"""The payloads of a corpus's single entries: a line of g-CFI, an edit, an opened text."""

from typing import cast

import pandas as pd

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.views.corpus.payload import Excerpt, ExcerptParts, Line, Opened

LONGEST_PHRASE = 120
_CONTEXT = 45

LineValues = dict[str, str | float]


def opened_text(corpus: Corpus, index: int, *, draft: bool = False) -> Opened:
    row = corpus[index].row
    return {"index": index, "row": str(row), "draft": draft, "edited": row in corpus.unedited}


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
        "parts": ExcerptParts(
            "…" * (len(before) > _CONTEXT) + before[-_CONTEXT:],
            short(edit.original),
            short(edit.replacement),
            after[:_CONTEXT] + "…" * (len(after) > _CONTEXT),
        ),
    }


def short(text: str) -> str:
    return text if len(text) <= LONGEST_PHRASE else text[:LONGEST_PHRASE] + "…"


def line_values(lines: pd.DataFrame) -> list[LineValues]:
    columns = {str(name): lines[name].tolist() for name in lines}
    return [
        dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
    ]


def shown_lines(lines: pd.DataFrame) -> list[Line]:
    return [
        cast(
            Line,
            {"id": group, **{k: short(v) if isinstance(v, str) else v for k, v in record.items()}},
        )
        for group, record in zip(lines.index.tolist(), line_values(lines), strict=True)
    ]
