"""Filter, sort and page a corpus's g-CFI in the kernel, so that the browser gets one page.

An exported page has a copy in `js/src/corpus/archive.ts`, and one table of cases tests both.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from msgspec import structs

from cfi_widgets.arrays import Ints
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.edit_table import folded
from cfi_widgets.results.global_cfi import Aggregate, Grouping, as_table, key_columns
from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.views.corpus import entries
from cfi_widgets.views.corpus.entries import Mask, shown_lines
from cfi_widgets.views.corpus.flow import flow_svg
from cfi_widgets.views.corpus.payload import (
    TOP_PAIRS,
    TOP_THEMES,
    CorpusView,
    Legend,
    Meaning,
    Overview,
    Query,
    ScoredExcerpt,
    Tally,
)
from cfi_widgets.views.export import to_csv
from cfi_widgets.views.formatting import shortened

_LINES = 15
_TEXTS = 8
_LONGEST_FILTER = 80
# What is remembered, each before all that is made from it.
_STAGES = (
    *("_overview", "_whole", "legend", "_meanings", "_aggregate", "_tallies"),
    *("_found", "_filtered", "view", "texts"),
)


class CorpusNavigator:
    """A reader's place in a corpus: the query, and the lines and texts that answer it."""

    def __init__(self, corpus: Corpus, first: Grouping | None = None) -> None:
        self.corpus = corpus
        by = "pair" if corpus.themes is None else "theme"
        first = first or Grouping(corpus.choose_method(None), by, flipped_only=not corpus.is_audit)
        self.language = first.lemmatize or True
        self._query = msgspec.convert(query_fields(first), Query)

    def show(self, corpus: Corpus) -> None:
        """Take another version of the corpus, and keep the user's place in it."""
        line, has_same_edits = self._selected(), corpus.edit_table is self.corpus.edit_table
        self.corpus = corpus
        self._forget("_meanings" if has_same_edits else "_overview")
        if not self._meanings:
            self._query = structs.replace(self._query, meaning=None)
        if not has_same_edits:
            self._select_again(line)
        if self._query.labels not in self.legend["labelPairs"]:
            self._query = structs.replace(self._query, labels=None)

    def change(self, changes: Mapping[str, object]) -> None:
        """Set some of the query's fields."""
        line, old = self._selected(), self._query
        resets = {} if set(changes) <= {"page", "selected", "text_page"} else {"page": 0}
        new = msgspec.convert({**structs.asdict(old), "text_page": 0, **resets, **changes}, Query)
        self._check(new)
        if new.by != old.by or new.measure != old.measure:
            new = structs.replace(new, sort=new.measure, descending=True)
        if (new.symmetric, new.flipped_only) != (old.symmetric, old.flipped_only):
            new = structs.replace(new, labels=None)
        grouping, self._query = self.grouping, new
        if self.grouping != grouping:
            self._forget("_whole")
            self._select_again(line)
        elif (new.metadata, new.meaning) != (old.metadata, old.meaning):
            self._forget("_aggregate")
        else:
            self._forget("_found")

    @property
    def grouping(self) -> Grouping:
        q = self._query
        return Grouping(q.method, q.by, q.symmetric, q.lemmatize and self.language, q.flipped_only)

    def chosen(self) -> tuple[pd.DataFrame, Ints]:
        """The chosen line if there is one, and the text of each of its listed edits."""
        return as_table(self._selected()), self._aggregate.texts[self._members()]

    @cached_property
    def texts(self) -> Ints:
        """Those behind the chosen line, or else behind all that the filters leave."""
        is_listed = np.isin(self._aggregate.groups, self._filtered.index)
        behind = self._aggregate.texts[is_listed if self._selected().empty else self._members()]
        return np.flatnonzero(np.bincount(behind))

    def top(self) -> pd.DataFrame:
        lines, most = self._filtered, TOP_THEMES if self._query.by == "theme" else TOP_PAIRS
        sizes = self._sizes(lines[self._query.measure])
        return self._aggregate.with_intervals(lines.loc[sizes.nlargest(most).index])

    def csv(self) -> str:
        return to_csv(as_table(self._aggregate.with_intervals(self._sorted())))

    def flow(self) -> str:
        query, top, lines = self._query, self.top(), self._aggregate
        is_turned = lines.is_reversed[np.isin(lines.groups, top.index)].any()
        notes = [entries.TURNED] if is_turned else []
        notes += (f"Only: {shortened(name, _LONGEST_FILTER)}" for name in self._filter_names())
        title = self.corpus.method_title(query.method)
        return flow_svg(top, title, query.measure, self.legend, notes)

    @cached_property
    def legend(self) -> Legend:
        return entries.legend_of(self.corpus, self.grouping, self._whole)

    @cached_property
    def view(self) -> CorpusView:
        query, members, total = self._query, self._members(), len(self._filtered)
        page = _page(query.page, total, _LINES)
        text_page = _page(query.text_page, len(members), _TEXTS)
        lines = self._sorted().iloc[page * _LINES :][:_LINES]
        return {
            **self._overview,
            **self.legend,
            "query": structs.replace(query, page=page, text_page=text_page),
            "tally": self._tallies.get(tuple(query.labels or ()), self._tallies[()]),
            "total": total,
            "pageSize": _LINES,
            "lines": shown_lines(self._aggregate.with_intervals(lines)),
            "top": shown_lines(self.top()),
            "selected": next(iter(shown_lines(self._selected())), None),
            "searched": query.search.strip() if self._found[members].any() else "",
            "textTotal": len(members),
            "textPageSize": _TEXTS,
            "texts": self._excerpts(members[text_page * _TEXTS :][:_TEXTS]),
        }

    @cached_property
    def _overview(self) -> Overview:
        corpus = self.corpus
        return {
            "notices": entries.notices_of(corpus),
            "methods": [(m, METHOD_TITLES.get(m, m)) for m in corpus.settings["methods"]],
            "hasThemes": corpus.themes is not None,
            "agreements": entries.agreements_of(corpus),
            "editedRows": [
                entries.row_link(corpus, index)
                for index, explanation in enumerate(corpus if corpus.unedited else ())
                if explanation.row in corpus.unedited
            ],
            "filters": {
                name: column.categories.tolist() for name, column in self._metadata.items()
            },
        }

    @cached_property
    def _metadata(self) -> "dict[str, pd.Categorical[str]]":
        return entries.metadata_filters(self.corpus)

    @cached_property
    def _meanings(self) -> dict[Meaning, Mask]:
        return entries.meaning_masks(self.corpus)

    @cached_property
    def _whole(self) -> Aggregate:
        return self.corpus.aggregate(self.grouping)

    @cached_property
    def _aggregate(self) -> Aggregate:
        among, meaning = self._rows()[self.corpus.positions], self._query.meaning
        return self._whole.among(among & self._meanings[meaning] if meaning else among)

    @cached_property
    def _tallies(self) -> dict[tuple[str, ...], Tally]:
        meaning = self._query.meaning
        return entries.tallies_of(self.corpus, self.grouping, self._meanings, meaning, self._rows())

    @cached_property
    def _filtered(self) -> pd.DataFrame:
        frame, query = self._aggregate.frame, self._query
        keep = frame["count"].to_numpy() >= query.min_count
        if query.labels:
            keep &= (frame["label_a"] == query.labels[0]) & (frame["label_b"] == query.labels[1])
        if search := folded(query.search.strip()):
            columns = [frame[name].cat for name in frame if str(name).startswith("word")]
            in_name = _holding(search, columns[0].categories.tolist())
            in_edits = frame.index.isin(self._aggregate.groups[self._found])
            keep &= np.any([in_edits, *(in_name[column.codes] for column in columns)], axis=0)
        return frame[keep]

    @cached_property
    def _found(self) -> Mask:
        """The edits in which the search finds a theme, whose name has only a few of its words."""
        edits, search = self._aggregate.edits, folded(self._query.search.strip())
        if not search or self._query.by != "theme":
            return np.zeros(len(edits), dtype=bool)
        phrases, old, new = self.corpus.edit_table.wording()
        found = _holding(search, phrases)
        return found[old[edits]] | found[new[edits]]

    def _rows(self) -> Mask:
        rows = np.ones(len(self.corpus.rows), dtype=bool)
        for name, value in (self._query.metadata or {}).items():
            rows &= self._metadata[name] == value
        return rows

    def _filter_names(self) -> list[str]:
        query = self._query
        return [
            *(f"{name} = {value}" for name, value in (query.metadata or {}).items()),
            *([entries.MEANING_TITLES[query.meaning]] if query.meaning else []),
            *([f"words with “{query.search.strip()}”"] if query.search.strip() else []),
            *([f"{query.min_count} edits or more"] if query.min_count > 1 else []),
        ]

    def _check(self, query: Query) -> None:
        self.corpus.choose_method(query.method)
        if query.by == "theme" and self.corpus.themes is None:
            raise ValueError("This corpus has no themes. Show explainer.themes(corpus).")
        if query.meaning and not self._meanings:
            raise ValueError("No text has been judged or marked yet.")
        if unknown := set(query.metadata or {}) - set(self._metadata):
            raise ValueError(f"There is no filter {unknown.pop()!r}.")

    def _forget(self, stage: str) -> None:
        for name in _STAGES[_STAGES.index(stage) :]:
            vars(self).pop(name, None)

    def _select_again(self, line: pd.DataFrame) -> None:
        """Groups are numbered anew by each aggregation, and themes are named anew."""
        frame = self._whole.frame
        values = line.iloc[0].to_dict() if len(line) and line.columns.equals(frame.columns) else {}
        for key in ["theme", "label_a", "label_b"] if "theme" in frame else key_columns(frame):
            frame = frame[frame[key] == values.get(key)]
        self._query = structs.replace(
            self._query, selected=int(frame.index[0]) if len(frame) else None
        )

    def _selected(self) -> pd.DataFrame:
        """The chosen line, unless the filters hide it."""
        return self._filtered[self._filtered.index == self._query.selected]

    def _sizes(self, values: "pd.Series[Any]") -> "pd.Series[Any]":
        if values.dtype == "category":  # Labels stand in the classifier's order.
            return values.cat.reorder_categories(sorted(values.cat.categories))
        return values.abs() if self.legend["audit"] and values.dtype == float else values

    def _sorted(self) -> pd.DataFrame:
        query, lines = self._query, self._filtered
        column = query.sort if query.sort in lines else query.measure
        ascending = not query.descending
        return lines.sort_values(column, ascending=ascending, kind="stable", key=self._sizes)

    def _members(self) -> Ints:
        """The contributions to the chosen line, the largest first. A search may narrow them."""
        members = np.flatnonzero(np.isin(self._aggregate.groups, self._selected().index))
        if self._found[members].any():
            members = members[self._found[members]]
        shares = self._aggregate.shares[members]
        return members[np.argsort(-self._sizes(pd.Series(shares)).to_numpy(), kind="stable")]

    def _excerpts(self, members: Ints) -> list[ScoredExcerpt]:
        lines = self._aggregate
        columns = (c[members].tolist() for c in (lines.edits, lines.shares, lines.is_reversed))
        return [
            {**entries.excerpt(self.corpus, edit), "score": share, "isReversed": is_reversed}
            for edit, share, is_reversed in zip(*columns, strict=True)
        ]


def query_fields(grouping: Grouping) -> dict[str, str | bool]:
    fields = {name: getattr(grouping, name) for name in ("method", "by")}
    switches = ("symmetric", "lemmatize", "flipped_only")
    return fields | {name: bool(getattr(grouping, name)) for name in switches}


def _holding(search: str, phrases: Sequence[str]) -> Mask:
    return np.array([search in phrase.casefold() for phrase in phrases], dtype=bool)


def _page(wanted: int, total: int, size: int) -> int:
    return max(0, min(wanted, (total - 1) // size))
