"""Filter, sort and page a corpus's g-CFI in the kernel, so that the browser gets one page."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import msgspec
import numpy as np
import pandas as pd
from msgspec import structs
from numpy.typing import NDArray

from cfi_widgets.arrays import Ints
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.global_cfi import Aggregate, Grouping, aggregate, key_columns
from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.views.corpus.entries import (
    LONGEST_PHRASE,
    LineValues,
    excerpt,
    line_values,
    short,
    shown_lines,
)
from cfi_widgets.views.corpus.flow_svg import flow_svg
from cfi_widgets.views.corpus.payload import TOP_PAIRS, CorpusView, Overview, Query, ScoredExcerpt
from cfi_widgets.views.corpus.summary import agreements_of, summary_of
from cfi_widgets.views.csv import to_csv

_LINES = 15
_TEXTS = 8
# A column with more values than this is an id or a measure, and no use as a filter.
_FILTER_VALUES = 100


class CorpusNavigator:
    """A reader's place in a corpus: the query, and the lines and texts that answer it."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._query = Query(corpus.settings["methods"][0])

    def show(self, corpus: Corpus) -> None:
        """Take another version of the corpus, and keep the user's place in it."""
        line = self.selected_line()
        self.corpus = corpus
        self._forget("_overview", "_aggregate", "view")
        self._select_again(line)

    def change(self, changes: Mapping[str, object]) -> None:
        """Set some of the query's fields."""
        line, old = self.selected_line(), self._query
        resets = {} if set(changes) <= {"page", "selected", "text_page"} else {"page": 0}
        new = msgspec.convert({**structs.asdict(old), "text_page": 0, **resets, **changes}, Query)
        self.corpus.choose_method(new.method)
        if new.by != old.by or new.measure != old.measure:
            new = structs.replace(new, sort=new.measure, descending=True)
        if (new.symmetric, new.flipped_only) != (old.symmetric, old.flipped_only):
            new = structs.replace(new, labels=None)
        self._query = new
        self._forget("view")
        if (_grouping(new), new.metadata) != (_grouping(old), old.metadata):
            self._forget("_aggregate")
            self._select_again(line)

    def selected_line(self) -> LineValues | None:
        if self._query.selected is None:
            return None
        return line_values(self._aggregate.frame.loc[[self._query.selected]])[0]

    def selected_texts(self) -> list[int]:
        edits = self._aggregate.edits[self._members()]
        indices: list[int] = self.corpus.edit_table.owner[edits].tolist()
        return indices

    def csv(self) -> str:
        return to_csv(replace(self._aggregate, frame=self._sorted(self._filtered())).to_frame())

    def flow(self) -> str:
        query = self._query
        return flow_svg(self._filtered(), query.method, query.measure, directed=self._is_directed)

    @property
    def _is_directed(self) -> bool:
        return _grouping(self._query).is_directed(self.corpus.settings.get("target"))

    @cached_property
    def view(self) -> CorpusView:
        query, lines = self._query, self._filtered()
        members = self._members()
        page, text_page = (
            _page(query.page, len(lines), _LINES),
            _page(query.text_page, len(members), _TEXTS),
        )
        top = lines.nlargest(TOP_PAIRS, query.measure)
        selected = [] if query.selected is None else [query.selected]
        return {
            **self._overview,
            "query": structs.replace(query, page=page, text_page=text_page),
            "directed": self._is_directed,
            "labelPairs": self._label_pairs,
            "total": len(lines),
            "pageSize": _LINES,
            "lines": shown_lines(self._sorted(lines).iloc[page * _LINES :][:_LINES]),
            "top": shown_lines(top),
            "selected": next(iter(shown_lines(self._aggregate.frame.loc[selected])), None),
            "textTotal": len(members),
            "textPageSize": _TEXTS,
            "texts": [self._text(member) for member in members[text_page * _TEXTS :][:_TEXTS]],
        }

    @cached_property
    def _overview(self) -> Overview:
        methods = self.corpus.settings["methods"]
        values = {name: sorted(set(column)) for name, column in self._metadata.items()}
        return {
            "summary": summary_of(self.corpus),
            "methods": [(method, METHOD_TITLES.get(method, method)) for method in methods],
            "agreements": agreements_of(self.corpus),
            "editedRows": [
                (index, short(str(explanation.row)))
                for index, explanation in enumerate(self.corpus if self.corpus.unedited else ())
                if explanation.row in self.corpus.unedited
            ],
            "filters": values,
        }

    @cached_property
    def _metadata(self) -> dict[str, NDArray[np.object_]]:
        """The columns that can filter, as the text that the browser shows for each explanation."""
        columns = {}
        for name, values in self.corpus.metadata_columns.items():
            if 1 < len(set(values)) <= _FILTER_VALUES:
                shown = {
                    v: "(missing)" if v is None else str(v)[:LONGEST_PHRASE] for v in set(values)
                }
                columns[name] = np.array([shown[values[i]] for i in self.corpus.positions], object)
        return columns

    @cached_property
    def _aggregate(self) -> Aggregate:
        self._forget("_label_pairs")
        among = np.ones(len(self.corpus), dtype=bool)
        for name, value in (self._query.metadata or {}).items():
            among &= self._metadata[name] == value
        target = self.corpus.settings.get("target")
        return aggregate(self.corpus.edit_table, _grouping(self._query), target, among)

    @cached_property
    def _label_pairs(self) -> list[list[str]]:
        pairs = self._aggregate.frame[["label_a", "label_b"]].drop_duplicates()
        return sorted(pairs.astype(str).to_numpy().tolist())

    def _forget(self, *names: str) -> None:
        for name in names:
            vars(self).pop(name, None)

    def _select_again(self, line: LineValues | None) -> None:
        """Groups are numbered anew by each aggregation, so the chosen one is found by its words."""
        frame = self._aggregate.frame
        keys = key_columns(frame)
        for key in keys:
            frame = frame[frame[key] == (line or {}).get(key)]
        self._query = structs.replace(
            self._query, selected=int(frame.index[0]) if len(frame) else None
        )

    def _filtered(self) -> pd.DataFrame:
        frame, query = self._aggregate.frame, self._query
        keep = frame["count"].to_numpy() >= query.min_count
        if query.labels:
            keep &= (frame["label_a"] == query.labels[0]) & (frame["label_b"] == query.labels[1])
        if search := query.search.strip().casefold():
            columns = [frame[name].cat for name in frame if str(name).startswith("word")]
            matches = np.array([search in word for word in columns[0].categories.tolist()], bool)
            keep &= np.any([matches[column.codes] for column in columns], axis=0)
        return frame[keep]

    def _sorted(self, lines: pd.DataFrame) -> pd.DataFrame:
        query = self._query
        column = query.sort if query.sort in lines else query.measure
        return lines.sort_values(column, ascending=not query.descending, kind="stable")

    def _members(self) -> Ints:
        """The contributions to the chosen line, the largest first."""
        members = np.flatnonzero(self._aggregate.groups == self._query.selected)
        return members[np.argsort(-self._aggregate.shares[members], kind="stable")]

    def _text(self, member: int) -> ScoredExcerpt:
        shown = excerpt(self.corpus, self._aggregate.edits[member])
        return {**shown, "score": float(self._aggregate.shares[member])}


def _grouping(query: Query) -> Grouping:
    return Grouping(query.method, query.by, query.symmetric, query.lemmatize, query.flipped_only)


def _page(wanted: int, total: int, size: int) -> int:
    return max(0, min(wanted, (total - 1) // size))
