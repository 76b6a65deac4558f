"""What a corpus's page holds: g-CFI under every grouping, and the texts behind the top lines.

Sums are made here, so that the page only filters and sorts.
"""

from dataclasses import asdict, replace
from itertools import product

import numpy as np
import pandas as pd
from msgspec import structs
from numpy.typing import NDArray

from cfi_widgets.arrays import Floats, Ints
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.global_cfi import Aggregate, Grouping, aggregate
from cfi_widgets.views.corpus.entries import excerpt, opened_text, shown_lines
from cfi_widgets.views.corpus.navigator import CorpusNavigator
from cfi_widgets.views.corpus.payload import Archive, ArchivedLine, ArchivedText
from cfi_widgets.views.explanation.editor_view import editor_view

MOST_TEXTS = 1_000
MOST_LINES = 2_000


def archive_of(corpus: Corpus, first: Grouping) -> Archive:
    """`first` is what the page opens with."""
    target, owner = corpus.settings.get("target"), corpus.edit_table.owner
    both = (False, True)
    choices = (corpus.settings["methods"], ("pair", "word"), both, (False, first.lemmatize or True))
    groupings = [Grouping(*choice) for choice in product(*choices, both)]
    tables, is_cut = {}, False
    urgency = np.full(len(corpus), np.inf)
    for grouping in groupings:
        whole = aggregate(corpus.edit_table, grouping, target)
        is_cut |= len(whole.frame) > MOST_LINES
        table = tables[grouping] = _largest(whole)
        np.minimum.at(urgency, owner[table.edits], _depths(table))
    held = np.sort(np.argsort(urgency, kind="stable")[:MOST_TEXTS])
    is_held = np.isin(owner, held)
    view = CorpusNavigator(corpus).view
    query = structs.replace(view["query"], **_as_query(first))
    included = set(held.tolist())
    edited = [row for row in view["editedRows"] if row[0] in included]
    return {
        "view": {**view, "query": query, "filters": {}, "editedRows": edited},
        "note": _note(len(held), len(corpus), is_cut),
        "tables": [
            {
                "grouping": _as_query(grouping),
                "directed": grouping.is_directed(target),
                "lines": _lines(table, is_held[table.edits]),
            }
            for grouping, table in tables.items()
        ],
        "excerpts": {edit: excerpt(corpus, edit) for edit in np.flatnonzero(is_held).tolist()},
        "texts": {i: _text(corpus, i) for i in held.tolist()},
    }


def _as_query(grouping: Grouping) -> dict[str, str | bool]:
    return {**asdict(grouping), "lemmatize": bool(grouping.lemmatize)}


def _largest(whole: Aggregate) -> Aggregate:
    """The lines with the largest sums of either sign, and their edits, the largest first."""
    frame = whole.frame
    frame = frame[frame["sum"].abs().rank(method="first", ascending=False) <= MOST_LINES]
    kept: Ints = np.flatnonzero(np.isin(whole.groups, frame.index))
    kept = kept[np.argsort(-whole.shares[kept], kind="stable")]
    edits, groups, shares = whole.edits[kept], whole.groups[kept], whole.shares[kept]
    return replace(whole, frame=frame, edits=edits, groups=groups, shares=shares)


def _depths(table: Aggregate) -> Floats:
    """How far a reader must go to reach each edit: its line's rank times its own in that line."""
    lines = table.frame["sum"].abs().rank(method="first", ascending=False)
    within = pd.Series(table.groups).groupby(table.groups).cumcount() + 1
    return np.asarray(lines.reindex(table.groups).to_numpy() * within.to_numpy(), np.float64)


def _lines(table: Aggregate, is_held: NDArray[np.bool_]) -> list[ArchivedLine]:
    lines: dict[int, ArchivedLine] = {
        line["id"]: {**line, "members": []} for line in shown_lines(table.frame)
    }
    columns = (table.groups, table.edits, table.shares.round(4))
    for group, edit, share in zip(*(column[is_held].tolist() for column in columns), strict=True):
        lines[group]["members"].append((edit, share))
    return list(lines.values())


def _text(corpus: Corpus, index: int) -> ArchivedText:
    return {"view": editor_view(corpus[index]), "opened": opened_text(corpus, index)}


def _note(held: int, total: int, is_cut: bool) -> str:
    lines = f", and the {MOST_LINES:,} largest lines of each table" * is_cut
    if held == total:
        return f"This file holds all {total:,} texts{lines}."
    return (
        f"This file holds {held:,} of the {total:,} texts, chosen from behind the top lines"
        f"{lines}. The sums count every text."
    )
