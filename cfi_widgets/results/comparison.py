"""Several corpora side by side, such as those of different generators or classifiers."""

import math
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from cfi_widgets.results import display
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.global_cfi import key_columns
from cfi_widgets.text.words import split_words


class Comparison(NamedTuple):
    summary: pd.DataFrame
    """A line for each corpus."""
    global_cfi: pd.DataFrame
    """A column for each corpus: its g-CFI sums divided by its number of input rows."""

    def _repr_html_(self) -> str:
        return display.comparison_html(self)


def compare(
    corpora: Mapping[str, Corpus], *, method: str | None = None, **options: Any
) -> Comparison:
    """Compare named corpora. `method` and the options are those of `Corpus.global_cfi`."""
    if not isinstance(corpora, Mapping) or not all(isinstance(c, Corpus) for c in corpora.values()):
        raise TypeError("Pass a dictionary from names to corpora: compare({'a': a, 'b': b}).")
    if len(corpora) < 2:
        raise ValueError("There is nothing to compare. Pass two or more corpora.")
    first, *others = (corpus.settings for corpus in corpora.values())
    shared = [m for m in first["methods"] if all(m in other["methods"] for other in others)]
    if method is None and not shared:
        raise ValueError("These corpora have no method in common. Explain them with the same one.")
    method = method or shared[0]
    if method != "tigtec" and any(other["output"] != first["output"] for other in others):
        raise ValueError("Some of these corpora score the logit, and some do not. Use one output.")
    sums = {}
    for name, corpus in corpora.items():
        labels = corpus.settings["labels"]
        if labels != first["labels"] and set(labels) == set(first["labels"]):
            corpus = replace(corpus, settings={**corpus.settings, "labels": first["labels"]})
        frame = corpus.global_cfi(method, **options)
        keys = key_columns(frame)
        sums[name] = frame.set_index(keys)["sum"] / max(1, len(corpus.rows))
    table = pd.concat(sums, axis=1).fillna(0.0)
    order = table.sum(axis=1).sort_values(ascending=False, kind="stable").index
    summary = pd.DataFrame([_summary(corpus) for corpus in corpora.values()], index=list(corpora))
    return Comparison(summary, table.loc[order])


def _summary(corpus: Corpus) -> dict[str, float]:
    rows = len(corpus.rows)
    return {
        "rows": rows,
        "failed": rows - len(corpus),
        "unchanged": sum(not explanation.edits for explanation in corpus),
        "flip_rate": sum(e.flipped for e in corpus) / rows if rows else math.nan,
        "edits_per_text": fmean(len(e.edits) for e in corpus) if corpus else math.nan,
        "words_changed": fmean(map(_share_changed, corpus)) if corpus else math.nan,
    }


def _share_changed(explanation: Explanation) -> float:
    """The longer side of each edit, over the original's length. Punctuation is no word here."""

    def words(text: str) -> int:
        return sum(word[0].isalnum() for word in split_words(text))

    changed = sum(max(words(e.original), words(e.replacement)) for e in explanation.edits)
    return changed / max(1, sum(map(words, explanation.diff.original)))
