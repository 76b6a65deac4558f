"""Several corpora side by side, such as those of different generators or classifiers."""

import math
import os
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from cfi_widgets.results import door
from cfi_widgets.results.corpus import Corpus, with_same_themes
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.global_cfi import Grouping, key_columns
from cfi_widgets.results.matched_rows import Match, ScoredEdit, match_rows, with_same_labels
from cfi_widgets.text.words import split_words

_OF_EACH = (
    *("source", "predicted", "target", "p_original", "p_counterfactual"),
    *("confirmed", "counterfactual"),
)


class ComparedCorpora:
    def __init__(self, corpora: Mapping[str, Corpus], grouping: Grouping) -> None:
        self.as_given, self.names, self.grouping = dict(corpora), list(corpora), grouping
        self.given = with_same_labels(list(corpora.values()))
        if grouping.by == "theme":
            self.given = with_same_themes(self.given, grouping.method)
        labels = [corpus.settings["labels"] for corpus in self.given if corpus]
        if other := next((own for own in labels if set(labels[0]).isdisjoint(own)), None):
            raise ValueError(
                f"These corpora have no label in common: {list(labels[0][:5])} and "
                f"{list(other[:5])}. Give both classifiers the same names with labels=."
            )
        self.matches, places = match_rows(self.given, grouping.method)
        self.shared = [match for match in self.matches if len(match.present) > 1]
        self.rewritten = sum(match.is_rewritten for match in self.shared)
        common = {p for p, match in enumerate(self.matches) if all(match.explanations)}
        failed = sum(len(corpus.rows) - len(corpus) for corpus in self.given)
        fewest = min(len(corpus.rows) for corpus in self.given)
        could_pair = bool(common) or not all(self.given)
        self.is_paired = could_pair and 2 * (len(common) + failed) >= fewest
        """Whether they are of the same texts, and not, say, of two sites that share a greeting."""
        self.places = [[p for p in own if p in common or not self.is_paired] for own in places]
        """For each corpus, the match of each explanation that is summed."""
        aligned = [self._aligned(number, own) for number, own in enumerate(places)]
        self.counted = [corpus.aggregate(grouping, saved_names=True) for corpus in aligned]
        # Without a run's target, these lines have the keys that they would have had if flipped.
        everything = replace(self.grouping, flipped_only=False, intervals=False)
        self.unflipped = [
            _with_settings(corpus, target=None)
            .aggregate(everything, saved_names=True)
            .among(~corpus.edit_table.flipped)
            for corpus in (aligned if self.grouping.flipped_only else ())
        ]
        """For each corpus, what `flipped_only` leaves out."""
        self.difference_column = self._unused("difference")

    @cached_property
    def changed(self) -> list[tuple[int, ScoredEdit | None]]:
        """The matches whose predictions differ, then those whose counterfactuals do.

        Each comes with the edit whose score moved most.
        """
        places = [p for p, match in enumerate(self.matches) if match.differs or match.is_rewritten]
        found = [(place, next(iter(self.matches[place].scored_edits()), None)) for place in places]
        found.sort(key=lambda item: -abs((item[1] and item[1].difference) or 0.0))
        return sorted(found, key=lambda item: not self.matches[item[0]].differs)

    @cached_property
    def lines(self) -> pd.DataFrame:
        """The table that `Comparison.global_cfi` is."""
        table = pd.concat(
            {name: self._per_row(n, self.counted[n].frame) for n, name in enumerate(self.names)},
            axis=1,
        ).fillna(0.0)
        table = table.loc[table.sum(axis=1).sort_values(ascending=False, kind="stable").index]
        gaps = table.to_numpy()[:, 1:] - table.to_numpy()[:, :1]
        table[self.difference_column] = gaps[np.arange(len(gaps)), np.abs(gaps).argmax(axis=1)]
        for number, sums in enumerate(self.unflipped):
            left_out = self._per_row(number, sums.frame).reindex(table.index, fill_value=0.0)
            table[self._unused(f"{self.names[number]} (not flipped)")] = left_out
        return table

    def changed_rows(self) -> pd.DataFrame:
        """The table that `Comparison.changed` is."""
        columns = ["row", "original", "edit_original", "edit_replacement", "toward", "difference"]
        for field in ("score", *_OF_EACH):
            columns += [f"{field}_{name}" for name in self.names]
        lines = [self._changed_row(self.matches[place], moved) for place, moved in self.changed]
        numbers = [name for name in columns if name.startswith(("difference", "score_", "p_"))]
        return pd.DataFrame(lines, columns=[*columns, "note"]).astype(dict.fromkeys(numbers, float))

    def note_on(self, match: Match) -> str:
        """Says what was done about targets that differ."""
        if match.has_one_target:
            return ""
        pairs = zip(self.names, match.explanations, strict=True)
        targets = ", ".join(f"{e.target} for {name}" for name, e in pairs if e)
        if match.is_aligned:
            return (
                f"The targets differ ({targets}), so all scores were turned toward {match.target}."
            )
        return f"The targets differ ({targets}), so only scores toward {match.target} are compared."

    def _changed_row(self, match: Match, moved: ScoredEdit | None) -> list[object]:
        first = match.present[0]
        edit = (moved.edit.original, moved.edit.replacement) if moved else (None, None)
        line: list[object] = [first.row, first.original, *edit, match.target]
        line += [moved.difference, *moved.scores] if moved else [None] * (1 + len(self.names))
        shown = [a or e for a, e in zip(match.aligned, match.explanations, strict=True)]
        for field in _OF_EACH:
            # The verdict is on the explanation as it was made.
            explanations = match.explanations if field == "confirmed" else shown
            line += [e and getattr(e, field) for e in explanations]
        return [*line, self.note_on(match)]

    def _aligned(self, number: int, places: list[int]) -> Corpus:
        """What is summed of a corpus, with the first one's order of labels and with its targets.

        An explanation that did not flip may have any target. Left so, its edits would stand under
        other lines than the same edits where they did flip.
        """
        corpus, first = self.given[number], self.given[0].settings
        outcomes, summed = list(corpus.outcomes), set(self.places[number])
        for position, place, given in zip(corpus.positions, places, corpus, strict=True):
            match = self.matches[place]
            if place not in summed:
                outcomes[position] = "Another corpus lacks this text."
            elif not given.flipped and given.target != match.target:
                outcomes[position] = match.aligned[number] or given
        changes = {}
        if set(corpus.settings["labels"]) == set(first["labels"]):
            changes["labels"] = first["labels"]
        if len({other.settings.get("target") for other in self.given}) > 1:
            changes["target"] = None
        return _with_settings(replace(corpus, outcomes=tuple(outcomes)), **changes)

    def _per_row(self, number: int, lines: pd.DataFrame) -> "pd.Series[float]":
        return by_key(lines)["sum"] / max(1, len(self.places[number]))

    def _unused(self, column: str) -> str:
        while column in self.names:
            column += "_"
        return column


def by_key(lines: pd.DataFrame) -> pd.DataFrame:
    """Lines of an aggregate by their labels and words, each with its `group`."""
    keys = key_columns(lines)
    return lines.assign(group=lines.index).astype(dict.fromkeys(keys, str)).set_index(keys)


def _with_settings(corpus: Corpus, **changes: Hashable) -> Corpus:
    if all(corpus.settings.get(name) == value for name, value in changes.items()):
        return corpus
    return replace(corpus, settings={**corpus.settings, **changes})


class _Tables(NamedTuple):
    summary: pd.DataFrame
    global_cfi: pd.DataFrame


class Comparison(_Tables):
    """What differs between corpora. `compare` returns one.

    It unpacks into its two attributes. `changed` lists the texts on which they differ.

    Attributes:
        summary: A DataFrame with a row for each corpus: how often it flipped, with how many edits.
        global_cfi: A DataFrame with each corpus's g-CFI over the shared texts, divided by their
            number, and the `difference` from the first corpus.

    Example:
        >>> summary, sums = compare({"old": old_corpus, "new": new_corpus})
    """

    corpora: ComparedCorpora

    @cached_property
    def changed(self) -> pd.DataFrame:
        """The rows whose predictions or counterfactuals differ, with the edit that moved most.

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
        return door.to_html("comparison", self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the corpora and the options to a JSON Lines file, which `load` reads with no model.

        Args:
            path: The file. If writing fails, an older file of that name stays whole.

        Example:
            >>> comparison.save("comparison.jsonl")
        """
        door.save("comparison", self, path)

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
        door.export("comparison", self, path, table=table)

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
        raise ValueError("These corpora score different outputs. Explain them with one output.")
    for corpus in corpora.values():
        corpus.choose_method(method)
    compared = ComparedCorpora(corpora, Grouping(method, **options))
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
