"""Several corpora brought into line, and the tables of what differs between them."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.global_cfi import Grouping, key_columns
from cfi_widgets.results.matched_rows import Match, ScoredEdit, match_rows

_OF_EACH = (
    *("source", "predicted", "target", "p_original", "p_counterfactual"),
    *("confirmed", "counterfactual"),
)


class ComparedCorpora:
    def __init__(
        self, corpora: Mapping[str, Corpus], method: str, options: Mapping[str, Any]
    ) -> None:
        self.names = list(corpora)
        self.given = list(corpora.values())
        self.grouping = Grouping(method, **options)
        self.matches, self.places = match_rows(self.given, method)
        aligned = [self._aligned(number) for number in range(len(corpora))]
        self.counted = [corpus.aggregate(self.grouping) for corpus in aligned]
        # Without a run's target, these lines have the keys that they would have had if flipped.
        everything = replace(self.grouping, flipped_only=False, intervals=False)
        self.unflipped = [
            _with_settings(corpus, target=None)
            .aggregate(everything)
            .among(~corpus.edit_table.flipped)
            for corpus in (aligned if self.grouping.flipped_only else ())
        ]
        """For each corpus, what `flipped_only` leaves out."""

    @cached_property
    def shares_labels(self) -> bool:
        labels = [set(corpus.settings["labels"]) for corpus in self.given if corpus]
        return all(labels[0] & other for other in labels)

    @cached_property
    def shared(self) -> list[int]:
        """The matches that hold a text of two corpora or more."""
        return [place for place, match in enumerate(self.matches) if len(match.present) > 1]

    @cached_property
    def changed(self) -> list[tuple[int, ScoredEdit | None]]:
        """The matches whose predictions differ, each with the edit whose score moved most."""
        places = [p for p in self.shared if self.shares_labels and self.matches[p].differs]
        found = [(place, next(iter(self.matches[place].scored_edits()), None)) for place in places]
        return sorted(found, key=lambda item: -abs((item[1] and item[1].difference) or 0.0))

    @cached_property
    def difference_column(self) -> str:
        return self._unused("difference")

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

    def _aligned(self, number: int) -> Corpus:
        """The corpus with the first one's order of labels, and with targets that fit the others'.

        An explanation that did not flip may have any target. Left so, its edits would stand under
        other lines than the same edits where they did flip.
        """
        corpus, first = self.given[number], self.given[0].settings
        outcomes = list(corpus.outcomes)
        for position, place, given in zip(
            corpus.positions, self.places[number], corpus, strict=True
        ):
            match = self.matches[place]
            if not given.flipped and given.target != match.target:
                outcomes[position] = match.aligned[number] or given
        changes = {}
        if set(corpus.settings["labels"]) == set(first["labels"]):
            changes["labels"] = first["labels"]
        if len({other.settings.get("target") for other in self.given}) > 1:
            changes["target"] = None
        return _with_settings(replace(corpus, outcomes=tuple(outcomes)), **changes)

    def _per_row(self, number: int, lines: pd.DataFrame) -> "pd.Series[float]":
        return by_key(lines)["sum"] / max(1, len(self.given[number].rows))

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
