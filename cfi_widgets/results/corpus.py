"""The explanations of many texts, and their global picture."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, overload

import numpy as np
import pandas as pd

from cfi_widgets.arrays import Ints
from cfi_widgets.results import door
from cfi_widgets.results.edit_table import EditTable
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.global_cfi import Aggregate, Grouping, aggregate, as_table
from cfi_widgets.results.ranking import METHOD_TITLES, choose_method
from cfi_widgets.results.themes import Pair, Theme, narrowed
from cfi_widgets.results.values import freeze, plain

_OUTCOME = ("source", "predicted", "target", "flipped", "p_original", "p_counterfactual")


@dataclass(frozen=True, kw_only=True, repr=False)
class Corpus(Sequence[Explanation]):
    """The explanations of many texts. `Explainer.explain_corpus` returns one.

    It is a sequence of the explanations that succeeded, and cannot be changed. `global_cfi` sums
    their scores, and `failures` lists the rows that have no explanation.

    Attributes:
        settings: The model and the options that made it.

    Example:
        >>> corpus = explainer.explain_corpus(["A bad film."], ["A good film."])
        >>> corpus[0].scores
        >>> corpus.global_cfi()
    """

    settings: Mapping[str, Any]
    rows: tuple[Hashable, ...]
    outcomes: tuple[Explanation | str, ...]
    """For each input row, its explanation or the reason that it has none."""
    metadata_columns: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    unedited: Mapping[Hashable, Explanation] = field(default_factory=dict)
    """What the rows that a user edited were before."""
    themes: tuple[Theme, ...] | None = None
    """What `Explainer.themes` found."""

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
        """A DataFrame of the rows that have no explanation: `row` and `reason`."""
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
        """Take a part of the corpus.

        Args:
            rows: A list of rows, as `Explanation.row` names them. Or a list or a Series with a
                boolean for each input row, failed ones included.

        Returns:
            A `Corpus` of those rows.

        Example:
            >>> corpus.select([e.row for e in corpus if len(e.edits) == 1]).global_cfi()
        """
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
        intervals: bool = False,
    ) -> pd.DataFrame:
        """g-CFI: the edits' scores summed over the corpus, the largest sum first.

        Args:
            method: Whose scores to sum. By default, the corpus's first method.
            by: "pair" of words, single "word", or "theme" after `Explainer.themes`.
            symmetric: Whether good→bad and bad→good are one line.
            lemmatize: True merges English inflections, and a code such as "fr" another language's.
            flipped_only: False counts the explanations that did not flip too. If the run had one
                `target`, the two sides are then labelled "original" and "replacement".
            intervals: Whether to add `low` and `high`, a 95% interval for the mean over texts.

        Returns:
            A line for each group: its labels and words, then `sum`, `mean` and `count`.

        Example:
            >>> corpus.global_cfi(by="word", intervals=True).query("low > 0")
        """
        method = self.choose_method(method)
        grouping = Grouping(method, by, symmetric, lemmatize, flipped_only, intervals)
        return as_table(self.aggregate(grouping).frame)

    def aggregate(self, grouping: Grouping, *, saved_names: bool = False) -> Aggregate:
        """With `saved_names`, themes keep the names and directions that `themes` gives them."""
        target = self.settings.get("target")
        return aggregate(self.edit_table, grouping, target, self.themes, saved_names)

    @cached_property
    def is_audit(self) -> bool:
        """Whether it measures given swaps against one target, so that flips are only a part."""
        if self.settings.get("target") is None or self.edit_table.flipped.all():
            return False
        return not any("search" in explanation.details for explanation in self)

    def agreement(self, a: str = "ig", b: str = "tigtec") -> pd.DataFrame:
        """Measure how alike two methods rank the edits.

        Args:
            a, b: The names of two of the corpus's methods.

        Returns:
            A DataFrame with the rank correlations `spearman` and `kendall`, and a `count`. The
            row "pooled" ranks the edits of all texts together, and counts edits. The row
            "averaged" is the mean over the texts that have a correlation, and counts those texts.

        Example:
            >>> explainer.explain_corpus(
            ...     ["A slow, dull plot."], ["A calm, clever story."], methods=["ig", "shapley"]
            ... ).agreement("ig", "shapley")
        """
        return self.edit_table.agreement(self.choose_method(a), self.choose_method(b))

    def to_frame(self) -> pd.DataFrame:
        """List every edit of every text.

        Returns:
            A DataFrame with a row for each edit. It has the text's `row`, labels and
            probabilities, the edit's words and place, a score and a rank for each method,
            `confirmed`, `theme` and `theme_sign` if the corpus has themes, and the text's metadata.
            If Shapley values stand in for IG-CFI's on some texts, `ig_method` says on which.

        Example:
            >>> corpus.to_frame().nlargest(10, "ig")
        """
        table = self.edit_table
        texts = self._texts("row", *_OUTCOME, "confirmed").iloc[table.owner].reset_index(drop=True)
        confirmed = texts.pop("confirmed")
        frame = pd.concat([texts, table.to_frame(self.settings["methods"]), confirmed], axis=1)
        if self.themes is not None:
            frame["theme"], frame["theme_sign"] = self._themes_of_edits()
        return self._with_metadata(frame, table.owner)

    def pairs(self, method: str | None = None) -> pd.DataFrame:
        """A line for each explained row, with its two whole texts: data to read or to retrain on.

        Args:
            method: Whose scores choose the top edit. By default, the corpus's first method.

        Returns:
            `row`, `original`, `counterfactual`, the labels and probabilities, `flipped`,
            `confirmed`, a person's `verdict`, `edited`, the top edit as `top_original`,
            `top_replacement` and `top_score`, and the row's metadata.

        Example:
            >>> corpus.pairs().query("confirmed == True")[["counterfactual", "target"]]
        """
        texts = self._texts("row", "original", "counterfactual", *_OUTCOME, "confirmed", "verdict")
        frame = pd.concat([texts, self.edit_table.top_edits(self.choose_method(method))], axis=1)
        return self._with_metadata(frame, np.arange(len(self)))

    def to_html(self) -> str:
        """Draw the corpus's top lines as static HTML, for a report of your own.

        Returns:
            A fragment that has its own styles and no script.

        Example:
            >>> Path("fragment.html").write_text(corpus.to_html(), encoding="utf-8")
        """
        return door.to_html("corpus", self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the corpus to a JSON Lines file, which `load` reads with no model.

        Args:
            path: The file. If writing fails, an older file of that name stays whole.

        Example:
            >>> corpus.save("corpus.jsonl")
        """
        door.save("corpus", self, path)

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        method: str | None = None,
        by: str | None = None,
        symmetric: bool = True,
        lemmatize: bool | str = False,
        flipped_only: bool = True,
        intervals: bool = False,
    ) -> None:
        """Write a page, a figure or a table to share.

        Args:
            path: Its suffix chooses: ".html" for an interactive page that works offline, ".svg"
                for the flow plot, and ".csv" for a table. The table is `to_frame()`, or
                `global_cfi` if you set any of the options below.
            by: As in `global_cfi`. By default "theme" if the corpus has themes, and else "pair".
            method, symmetric, lemmatize, flipped_only, intervals: As in `global_cfi`.

        Example:
            >>> corpus.export("corpus.html")
            >>> corpus.export("words.csv", by="word")
        """
        options = (symmetric, lemmatize, flipped_only, intervals)
        plain_by = "pair" if self.themes is None else "theme"
        grouping = Grouping(self.choose_method(method), by or plain_by, *options)
        has_options = bool(method or by) or grouping != Grouping(grouping.method, plain_by)
        door.export("corpus", self, path, grouping=grouping, of_edits=not has_options)

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        flipped, failed = sum(e.flipped for e in self), len(self.rows) - len(self)
        return f"<Corpus of {len(self):,} explanations, {flipped:,} flipped, {failed:,} failed>"

    def choose_method(self, method: str | None) -> str:
        return choose_method(method, list(self.settings["methods"]), "corpus")

    def method_title(self, method: str) -> str:
        """Its title, and for how many texts the scores are another method's."""
        counts = Counter(self.edit_table.scored_by(method))
        others = (
            f"; {METHOD_TITLES[other]} stands in for {count:,} of the {len(self):,} texts"
            for other, count in counts.items()
            if other != method
        )
        return METHOD_TITLES.get(method, method) + "".join(others)

    def _texts(self, *names: str) -> pd.DataFrame:
        columns = {name: [getattr(explanation, name) for explanation in self] for name in names}
        return pd.DataFrame(columns | {"edited": [e.row in self.unedited for e in self]})

    def _with_metadata(self, frame: pd.DataFrame, texts: Ints) -> pd.DataFrame:
        """`texts` has the index of each line's explanation."""
        positions = np.array(self.positions, dtype=int)[texts]
        for name, values in self.metadata_columns.items():
            column = name
            while column in frame or (column != name and column in self.metadata_columns):
                column = f"metadata_{column}"
            frame[column] = pd.Series(list(values)).iloc[positions].reset_index(drop=True)
        return frame

    def _themes_of_edits(self) -> tuple[list[str], Ints]:
        """Each edit's line in `global_cfi`, and its sign there. An audit counts every text."""
        titles = np.full(len(self.edit_table.owner), "", dtype=object)
        signs, method = np.ones(len(titles), dtype=np.int64), self.choose_method(None)
        for flipped_only in (False, not self.is_audit):
            lines = self.aggregate(Grouping(method, "theme", flipped_only=flipped_only))
            titles[lines.edits] = as_table(lines.frame.loc[lines.groups])["theme"].to_numpy()
            signs[lines.edits] = np.where(lines.is_reversed, -1, 1)
        return titles.tolist(), signs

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
        part = Corpus(
            settings=self.settings,
            rows=rows,
            outcomes=pick(self.outcomes),
            metadata_columns={name: pick(values) for name, values in self.metadata_columns.items()},
            unedited={row: self.unedited[row] for row in rows if row in self.unedited},
        )
        if self.themes is None:
            return part
        # A part that is saved and shared must not carry the other rows' phrases.
        edits = EditTable([*part, *part.unedited.values()], self.settings["labels"])
        return replace(part, themes=narrowed(self.themes, edits.weights(self.choose_method(None))))

    def with_explanation(self, index: int, explanation: Explanation) -> Corpus:
        """The corpus with another explanation at this index. Its first one undoes the edit."""
        row = self._explanations[index].row
        unedited = {row: self._explanations[index], **self.unedited}
        if unedited[row].explains_the_same(explanation):
            first = unedited.pop(row)
            is_marked = explanation.verdict is not None
            explanation = replace(first, verdict=explanation.verdict) if is_marked else first
        return replace(self._with(index, replace(explanation, row=row)), unedited=unedited)

    def with_verdict(self, index: int, verdict: bool | None) -> Corpus:
        """The corpus with a person's verdict on one text. That is no edit."""
        marked = self._with(index, replace(self._explanations[index], verdict=verdict))
        # No verdict changes the table, and a large one takes a second to build.
        vars(marked)["edit_table"] = self.edit_table
        return marked

    def _with(self, index: int, explanation: Explanation) -> Corpus:
        outcomes = list(self.outcomes)
        outcomes[self.positions[index]] = explanation
        return replace(self, outcomes=tuple(outcomes))


def with_same_themes(parts: Sequence[Corpus], method: str) -> list[Corpus]:
    """Parts of one corpus, with each theme named after the edits that they hold between them."""
    themes = [theme for part in parts for theme in part.themes or ()]
    pairs: dict[str, dict[Pair, None]] = defaultdict(dict)
    for theme in themes:
        pairs[theme.key] |= dict.fromkeys(theme.pairs)
    if len(pairs) == len(themes):
        return list(parts)
    weights: Counter[Pair] = Counter()
    for part in parts:
        weights.update(part.edit_table.weights(method))
    joined = narrowed((Theme("", "", tuple(held), key) for key, held in pairs.items()), weights)
    named = {theme.key: theme for theme in joined}
    return [
        replace(part, themes=part.themes and tuple(named.get(t.key, t) for t in part.themes))
        for part in parts
    ]
