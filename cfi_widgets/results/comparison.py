"""Several corpora side by side, such as those of different generators or classifiers."""

import math
import os
from collections.abc import Mapping
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple, Self

import pandas as pd

from cfi_widgets.results import display
from cfi_widgets.results.compared_corpora import ComparedCorpora
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.words import split_words
from cfi_widgets.warn import warn_user

OTHER_LABELS = (
    "These corpora have no label in common, so neither their predictions nor their g-CFI lines "
    "can be matched. Give both classifiers the same labels=[...]."
)


class _Tables(NamedTuple):
    summary: pd.DataFrame
    """A line for each corpus."""
    global_cfi: pd.DataFrame
    """A column for each corpus: its g-CFI sums divided by its number of input rows.

    `difference` is the second less the first. With more corpora it is taken from the one that lies
    furthest from the first. "<name> (not flipped)" is what `flipped_only` leaves out of a column.
    """


class Comparison(_Tables):
    """What differs between corpora. `compare` returns one.

    It unpacks into its two attributes. `changed` lists the texts whose predictions differ.

    Attributes:
        summary: A DataFrame with a row for each corpus: how often it flipped, with how many edits.
        global_cfi: A DataFrame with each corpus's g-CFI sums side by side, and their `difference`.

    Example:
        >>> summary, sums = compare({"old": old_corpus, "new": new_corpus})
    """

    corpora: ComparedCorpora

    @cached_property
    def changed(self) -> pd.DataFrame:
        """The rows whose predictions differ, each with the edit whose score moved most.

        `difference` is that move, in scores `toward` one label. Columns such as `predicted_<name>`,
        `score_<name>` and `confirmed_<name>` have each corpus's side. `note` says so where the
        targets differed.
        """
        return self.corpora.changed_rows()

    def to_html(self) -> str:
        """Draw the comparison as static HTML, for a report of your own.

        Returns:
            A fragment that has its own styles and no script.

        Example:
            >>> Path("fragment.html").write_text(comparison.to_html(), encoding="utf-8")
        """
        return display.comparison_html(self)

    def export(self, path: str | os.PathLike[str], *, table: str = "global_cfi") -> None:
        """Write a page, a figure or a table to share.

        Args:
            path: Its suffix chooses: ".html" for an interactive page that works offline, ".svg"
                for a plot of the largest differences, and ".csv" for a table.
            table: Which one a ".csv" holds: "global_cfi", "changed" or "summary".

        Example:
            >>> comparison.export("changed.csv", table="changed")
        """
        if table not in (tables := ("global_cfi", "changed", "summary")):
            raise ValueError(f"table is {table!r}. Pass one of {list(tables)}.")
        display.export_comparison(self, path, table)

    def _replace(self, **tables: pd.DataFrame) -> Self:
        other = super()._replace(**tables)
        other.corpora = self.corpora
        return other

    def _repr_html_(self) -> str:
        return self.to_html()


def compare(
    corpora: Mapping[str, Corpus], *, method: str | None = None, **options: Any
) -> Comparison:
    """Say what differs between the corpora of two models, or of two generators.

    Args:
        corpora: From names to two corpora or more. The first is the one to measure from.
        method: Whose scores to compare. By default, the first that all the corpora have.
        **options: Those of `Corpus.global_cfi`.

    Returns:
        A `Comparison`, with `summary`, `global_cfi` and `changed`. `Explainer.show` takes it.

    Example:
        >>> compare({"old": old_corpus, "new": new_corpus}).changed
    """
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
    for corpus in corpora.values():
        corpus.choose_method(method)
    compared = ComparedCorpora(corpora, method, options)
    if not compared.shares_labels:
        warn_user(OTHER_LABELS)
    summary = pd.DataFrame([_summary(corpus) for corpus in corpora.values()], index=list(corpora))
    comparison = Comparison(summary, compared.lines.copy())
    comparison.corpora = compared
    return comparison


def _summary(corpus: Corpus) -> dict[str, float]:
    rows = len(corpus.rows)
    is_judged = any(e.judgement or e.verdict is not None for e in corpus)
    confirmed = [e for e in corpus if e.confirmed]
    return {
        "rows": rows,
        "failed": rows - len(corpus),
        "unchanged": sum(not explanation.edits for explanation in corpus),
        "flip_rate": sum(e.flipped for e in corpus) / rows if rows else math.nan,
        "edits_per_text": fmean(len(e.edits) for e in corpus) if corpus else math.nan,
        "words_changed": fmean(map(_share_changed, corpus)) if corpus else math.nan,
        "confirmed": len(confirmed) if is_judged else math.nan,
        "confirmed_flip_rate": sum(e.flipped for e in confirmed) / rows if is_judged else math.nan,
    }


def _share_changed(explanation: Explanation) -> float:
    """The longer side of each edit, over the original's length. Punctuation is no word here."""

    def words(text: str) -> int:
        return sum(word[0].isalnum() for word in split_words(text))

    changed = sum(max(words(e.original), words(e.replacement)) for e in explanation.edits)
    return changed / max(1, sum(map(words, explanation.diff.original)))
