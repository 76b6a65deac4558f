"""What a corpus's page holds: g-CFI under every grouping, and the texts behind the top lines.

Sums are made here, so that the page only filters and sorts.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from cfi_widgets.arrays import Floats, Ints
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.global_cfi import Aggregate, Grouping, key_columns
from cfi_widgets.views.corpus import entries
from cfi_widgets.views.corpus.entries import Mask
from cfi_widgets.views.corpus.navigator import CorpusNavigator, query_fields
from cfi_widgets.views.corpus.payload import (
    Archive,
    ArchivedLine,
    ArchivedTable,
    CorpusView,
    RowLink,
)
from cfi_widgets.views.explanation.view import editor_view

MOST_TEXTS = 1_000
MOST_LINES = 160_000
"""In all tables together. A page that holds every text holds every line too."""


def archive_of(navigator: CorpusNavigator) -> Archive:
    """The page opens with what the navigator shows."""
    corpus, meanings = navigator.corpus, entries.meaning_masks(navigator.corpus)
    groupings = list(_groupings(corpus, navigator.language))
    most = MOST_LINES // (len(groupings) * (1 + len(meanings)))
    tables: list[tuple[ArchivedTable, Aggregate]] = []
    urgency = np.full(len(corpus), np.inf)
    for grouping in groupings:
        whole = corpus.aggregate(grouping)
        legend = entries.legend_of(corpus, grouping, whole)
        for meaning in (None, *meanings):
            part = whole.among(meanings[meaning]) if meaning else whole
            kept = _largest(part, most if len(corpus) > MOST_TEXTS else math.inf, legend["audit"])
            np.minimum.at(urgency, kept.texts, _depths(kept))
            tallies = entries.tallies_of(corpus, grouping, meanings, meaning)
            table: ArchivedTable = {
                "grouping": {**query_fields(grouping), "meaning": meaning},
                "legend": legend,
                "tallies": [(list(labels), tally) for labels, tally in tallies.items()],
                "columns": [*key_columns(part.frame), *["theme"] * (grouping.by == "theme")],
                "lines": [],
                "total": len(part.frame),
            }
            tables.append((table, kept))
    is_held = np.zeros(len(corpus), dtype=bool)
    is_held[np.argsort(urgency, kind="stable")[:MOST_TEXTS]] = True
    words: dict[str, int] = {}
    for table, kept in tables:
        table["lines"] = _lines(kept, table["columns"], is_held, words)
    is_cut = any(len(table["lines"]) < table["total"] for table, _ in tables)
    edits = np.flatnonzero(is_held[corpus.edit_table.owner]).tolist()
    wording = corpus.edit_table.wording()
    phrases = {
        edit: [words.setdefault(wording.phrases[side[edit]], len(words)) for side in wording[1:]]
        for edit in (edits if corpus.themes else ())
    }
    return {
        "view": _opening(navigator.view, is_held),
        "note": _note(int(is_held.sum()), len(corpus), most if is_cut else None),
        "words": list(words),
        "tables": [table for table, _ in tables],
        "excerpts": {edit: entries.excerpt(corpus, edit) for edit in edits},
        "phrases": phrases,
        "texts": {
            i: (editor_view(corpus[i]), entries.opened_text(corpus, i, corpus[i]))
            for i in np.flatnonzero(is_held).tolist()
        },
    }


def _groupings(corpus: Corpus, language: bool | str) -> Iterator[Grouping]:
    kinds: list[tuple[str, bool | str]] = [*product(("pair", "word"), (False, language))]
    kinds += [("theme", False)] * (corpus.themes is not None)
    both = (False, True)
    for method, (by, lemmas), symmetric, flipped in product(
        corpus.settings["methods"], kinds, both, both
    ):
        yield Grouping(method, by, symmetric, lemmas, flipped)


def _opening(view: CorpusView, is_held: Mask) -> CorpusView:
    """With no metadata, and no link to a text that the file lacks."""

    def links(rows: list[RowLink]) -> list[RowLink]:
        return [RowLink(i if i is not None and is_held[i] else None, row) for i, row in rows]

    return {
        **view,
        "filters": {},
        "editedRows": links(view["editedRows"]),
        "notices": [{**notice, "rows": links(notice["rows"])} for notice in view["notices"]],
    }


def _largest(whole: Aggregate, most: float, is_audit: bool) -> Aggregate:
    """The lines with the largest sums of either sign, and their edits, the largest first."""
    frame = whole.frame
    frame = frame[frame["sum"].abs().rank(method="first", ascending=False) <= most]
    kept: Ints = np.flatnonzero(np.isin(whole.groups, frame.index))
    sizes = np.abs(whole.shares[kept]) if is_audit else whole.shares[kept]
    kept = kept[np.argsort(-sizes, kind="stable")]
    columns = {name: getattr(whole, name)[kept] for name in ("edits", "texts", "groups", "shares")}
    return replace(whole, frame=frame, **columns)


def _depths(table: Aggregate) -> Floats:
    """How far a reader must go to reach each edit: its line's rank times its own in that line."""
    lines = table.frame["sum"].abs().rank(method="first", ascending=False)
    within = pd.Series(table.groups).groupby(table.groups).cumcount() + 1
    return np.asarray(lines.reindex(table.groups).to_numpy() * within.to_numpy(), np.float64)


def _lines(
    table: Aggregate, keys: list[str], is_held: Mask, words: dict[str, int]
) -> list[ArchivedLine]:
    """Adds the lines' labels and words to `words`."""
    members = defaultdict(list)
    columns = (table.groups, table.edits, table.shares, table.is_reversed)
    held = (column[is_held[table.texts]].tolist() for column in columns)
    for group, edit, share, is_reversed in zip(*held, strict=True):
        members[group].append((edit, _rounded(share), is_reversed))
    frame = table.with_intervals(table.frame)
    names = ["sum", "count", "low", "high", *keys]
    lines = zip(frame.index.tolist(), *(frame[name].tolist() for name in names), strict=True)
    return [
        ArchivedLine(
            group,
            [words.setdefault(str(key), len(words)) for key in values],
            _rounded(total, 7),
            count,
            None if math.isnan(low) else (_rounded(low), _rounded(high)),
            members[group],
        )
        for group, total, count, low, high, *values in lines
    ]


def _rounded(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")


def _note(held: int, total: int, most_lines: int | None) -> str:
    if held == total:
        return f"This file holds all {total:,} texts."
    lines = f", and the {most_lines:,} largest lines of each table" if most_lines else ""
    return (
        f"This file holds {held:,} of the {total:,} texts, chosen from behind the top lines"
        f"{lines}. The sums count every text."
    )
