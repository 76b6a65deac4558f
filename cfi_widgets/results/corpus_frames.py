"""A corpus as DataFrames: a line for each edit, or for each text."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cfi_widgets.arrays import Ints
from cfi_widgets.results.ranking import best_first
from cfi_widgets.results.themes import in_themes, titles_of

if TYPE_CHECKING:
    from cfi_widgets.results.corpus import Corpus

_OUTCOME = ("source", "predicted", "target", "flipped", "p_original", "p_counterfactual")


def edits_frame(corpus: Corpus) -> pd.DataFrame:
    table = corpus.edit_table
    frame = _texts(corpus, "row", *_OUTCOME).iloc[table.owner].reset_index(drop=True)
    frame = pd.concat([frame, table.to_frame(corpus.settings["methods"])], axis=1)
    frame["confirmed"] = pd.Series([e.confirmed for e in corpus]).to_numpy()[table.owner]
    if corpus.themes is not None:
        wording, numbers = in_themes(table.wording(), corpus.themes)
        titles = np.array(titles_of(wording), dtype=object)[numbers]
        frame["theme"] = np.where(table.changes_words, titles, "")
    return _with_metadata(frame, corpus, table.owner)


def pairs_frame(corpus: Corpus, method: str) -> pd.DataFrame:
    names = ("row", "original", "counterfactual", *_OUTCOME, "confirmed", "verdict")
    tops: list[tuple[str | None, str | None, float]] = []
    for explanation in corpus:
        scores, diff = explanation.scores[method], explanation.diff
        if scores:
            top = best_first(scores)[0]
            edit = diff.describe(diff.edit_changes[top])
            tops.append((edit.original, edit.replacement, scores[top]))
        else:
            tops.append((None, None, np.nan))
    top_edits = pd.DataFrame(tops, columns=["top_original", "top_replacement", "top_score"])
    frame = pd.concat([_texts(corpus, *names), top_edits], axis=1)
    return _with_metadata(frame, corpus, np.arange(len(corpus)))


def _texts(corpus: Corpus, *names: str) -> pd.DataFrame:
    columns = {name: [getattr(explanation, name) for explanation in corpus] for name in names}
    return pd.DataFrame(columns | {"edited": [e.row in corpus.unedited for e in corpus]})


def _with_metadata(frame: pd.DataFrame, corpus: Corpus, texts: Ints) -> pd.DataFrame:
    """`texts` has the index of each line's explanation."""
    positions = np.array(corpus.positions, dtype=int)[texts]
    for name, values in corpus.metadata_columns.items():
        column = name
        while column in frame or (column != name and column in corpus.metadata_columns):
            column = f"metadata_{column}"
        frame[column] = pd.Series(list(values)).iloc[positions].reset_index(drop=True)
    return frame
