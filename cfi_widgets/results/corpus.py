"""The explanations of many texts, and their global picture."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, overload

import numpy as np
import pandas as pd

from cfi_widgets.results import display
from cfi_widgets.results.edit_table import EditTable
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.frozen import freeze
from cfi_widgets.results.global_cfi import Grouping, aggregate
from cfi_widgets.results.ranking import choose_method
from cfi_widgets.results.values import plain


@dataclass(frozen=True, kw_only=True, repr=False)
class Corpus(Sequence[Explanation]):
    """A sequence of the explanations that succeeded. Immutable, like each of them."""

    settings: Mapping[str, Any]
    rows: tuple[Hashable, ...]
    outcomes: tuple[Explanation | str, ...]
    """For each input row, its explanation or the reason that it has none."""
    metadata_columns: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    unedited: Mapping[Hashable, Explanation] = field(default_factory=dict)
    """What the rows that a user edited were before."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "settings", freeze(self.settings))

    @cached_property
    def positions(self) -> list[int]:
        """The place among the input rows of each explanation."""
        return [i for i, outcome in enumerate(self.outcomes) if not isinstance(outcome, str)]

    @cached_property
    def _explanations(self) -> tuple[Explanation, ...]:
        return tuple(outcome for outcome in self.outcomes if not isinstance(outcome, str))

    @cached_property
    def edit_table(self) -> EditTable:
        return EditTable(self._explanations, self.settings["labels"])

    def __len__(self) -> int:
        return len(self._explanations)

    def __iter__(self) -> Iterator[Explanation]:
        return iter(self._explanations)

    @overload
    def __getitem__(self, index: int) -> Explanation: ...
    @overload
    def __getitem__(self, index: slice) -> Corpus: ...
    def __getitem__(self, index: int | slice) -> Explanation | Corpus:
        if isinstance(index, slice):
            return self._at(self.positions[index])
        return self._explanations[index]

    @property
    def failures(self) -> pd.DataFrame:
        """The rows that have no explanation, and why."""
        pairs = zip(self.rows, self.outcomes, strict=True)
        return pd.DataFrame([p for p in pairs if isinstance(p[1], str)], columns=["row", "reason"])

    @property
    def metadata(self) -> pd.DataFrame:
        """What was passed as `metadata`, indexed by row."""
        index = pd.Index(self.rows, name="row", tupleize_cols=False)
        return pd.DataFrame(
            {name: list(v) for name, v in self.metadata_columns.items()}, index=index
        )

    def select(self, rows: Iterable[Hashable]) -> Corpus:
        """The sub-corpus of these rows, or of those where a Series of booleans is true."""
        if isinstance(rows, str) or not isinstance(rows, Iterable):
            raise TypeError(f"rows is {rows!r}. Pass a list of rows, or a Series of booleans.")
        if isinstance(rows, pd.Series) and pd.api.types.is_bool_dtype(rows):
            return self._at(np.flatnonzero(self._masked(rows)).tolist())
        wanted = [plain(row) for row in rows]
        if wanted and all(isinstance(row, bool) for row in wanted):
            if len(wanted) != len(self.rows):
                raise ValueError(
                    f"There are {len(wanted)} booleans for {len(self.rows)} input rows, failed "
                    "ones included. Pass one for each, or a list of rows."
                )
            return self._at(np.flatnonzero(wanted).tolist())
        positions = {row: i for i, row in enumerate(self.rows)}
        if unknown := [row for row in wanted if row not in positions]:
            raise ValueError(
                f"There is no row {unknown[0]!r}. Rows here are like {list(self.rows[:3])}."
            )
        return self._at([positions[row] for row in dict.fromkeys(wanted)])

    def global_cfi(
        self,
        method: str | None = None,
        *,
        by: str = "pair",
        symmetric: bool = True,
        lemmatize: bool | str = False,
        flipped_only: bool = True,
    ) -> pd.DataFrame:
        """g-CFI: the scores summed for each pair of words, or for each word, the largest first.

        `symmetric` makes good→bad and bad→good one row. `lemmatize` is True for English, or a
        language code. `flipped_only=False` counts the explanations that did not flip too.
        """
        grouping = Grouping(self.choose_method(method), by, symmetric, lemmatize, flipped_only)
        return aggregate(self.edit_table, grouping, self.settings.get("target")).to_frame()

    def agreement(self, a: str = "ig", b: str = "tigtec") -> pd.DataFrame:
        """Rank correlations of two methods: `pooled` over all edits, and `averaged` by text.

        `count` is the number of edits, and of explanations with a correlation, that were used.
        """
        return self.edit_table.agreement(self.choose_method(a), self.choose_method(b))

    def to_frame(self) -> pd.DataFrame:
        """A line for each edit, with its explanation's labels and its row's metadata."""
        table = self.edit_table
        frame = pd.DataFrame(
            {
                name: [getattr(explanation, name) for explanation in self]
                for name in ("row", "source", "predicted", "target", "flipped", *_PROBABILITIES)
            }
        )
        frame["edited"] = [explanation.row in self.unedited for explanation in self]
        frame = frame.iloc[table.owner].reset_index(drop=True)
        frame = pd.concat([frame, table.to_frame(self.settings["methods"])], axis=1)
        positions = np.array(self.positions, dtype=int)[table.owner]
        for name, values in self.metadata_columns.items():
            column = f"metadata_{name}" if name in frame else name
            frame[column] = pd.Series(list(values)).iloc[positions].reset_index(drop=True)
        return frame

    def to_html(self) -> str:
        """A self-contained HTML fragment with no script."""
        return display.corpus_html(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON Lines file that `load` reads. A failed write leaves an older file whole."""
        from cfi_widgets.results.corpus_file import save_corpus

        save_corpus(self, path)

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        method: str | None = None,
        by: str | None = None,
        symmetric: bool = True,
        lemmatize: bool | str = False,
        flipped_only: bool = True,
    ) -> None:
        """Write an interactive .html page, the flow plot as .svg, or a table as .csv.

        The options are those of `global_cfi`. The table is g-CFI if any is given, such as
        `by="pair"`, and else `to_frame()`.
        """
        grouping = Grouping(
            self.choose_method(method), by or "pair", symmetric, lemmatize, flipped_only
        )
        has_options = bool(method or by) or grouping != Grouping(grouping.method)
        display.export_corpus(self, path, grouping, of_edits=not has_options)

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        flipped, failed = sum(e.flipped for e in self), len(self.rows) - len(self)
        return f"<Corpus of {len(self):,} explanations, {flipped:,} flipped, {failed:,} failed>"

    def choose_method(self, method: str | None) -> str:
        return choose_method(method, list(self.settings["methods"]), "corpus")

    def _masked(self, mask: pd.Series[bool]) -> list[bool]:
        """Where the rows are positions, so is the mask, unless it comes from our `metadata`."""
        by_label = self.settings["labelled_rows"] or mask.index.name == "row"
        keys = map(plain, mask.index) if by_label else range(len(mask))
        values = dict(zip(keys, mask.fillna(False).tolist(), strict=True))
        if missing := [row for row in self.rows if row not in values]:
            raise ValueError(
                f"The booleans say nothing of row {missing[0]!r}. Pass one for each input row."
            )
        return [values[row] for row in self.rows]

    def _at(self, positions: Sequence[int]) -> Corpus:
        def pick(values: Sequence[Any]) -> tuple[Any, ...]:
            return tuple(values[i] for i in positions)

        rows = pick(self.rows)
        return Corpus(
            settings=self.settings,
            rows=rows,
            outcomes=pick(self.outcomes),
            metadata_columns={name: pick(values) for name, values in self.metadata_columns.items()},
            unedited={row: self.unedited[row] for row in rows if row in self.unedited},
        )

    def with_explanation(self, index: int, explanation: Explanation) -> Corpus:
        """The corpus with another explanation at this index. Its first one undoes the edit."""
        row, outcomes = self._explanations[index].row, list(self.outcomes)
        unedited = {row: self._explanations[index], **self.unedited}
        if unedited[row].explains_the_same(explanation):
            explanation = unedited.pop(row)
        outcomes[self.positions[index]] = replace(explanation, row=row)
        return replace(self, outcomes=tuple(outcomes), unedited=unedited)


_PROBABILITIES = ("p_original", "p_counterfactual")
