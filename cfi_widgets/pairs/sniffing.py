"""Check a layout that a header suggests against the values under it."""

import re
from collections.abc import Iterable
from itertools import islice
from statistics import fmean

from rapidfuzz import fuzz

from cfi_widgets.pairs.layouts import VAGUE, SideBySide, Stacked, Wanted, key_of, recognise, twins
from cfi_widgets.pairs.table import Table, is_blank

_NOT_TEXT = re.compile(r"true|false|yes|no|[\d\W]*(?:\d[Te][-+]?\d[\d\W]*Z?)?", re.IGNORECASE)
_SAMPLE = 200
# Two unrelated English texts score about 45.
_LEAST_LIKENESS = 55


def layout_of(table: Table, wanted: Wanted) -> SideBySide | Stacked | None:
    """A column called `counterfactual` may hold a flag, and one called `source` a website."""
    layout = recognise(table.columns, wanted)
    if not isinstance(layout, SideBySide):
        return layout
    sides = layout.original[0], layout.counterfactual[0]
    for column, other, named in (
        (*sides, wanted.original),
        (*sides[::-1], wanted.counterfactual),
    ):
        values, others = _values(table, column), _values(table, other)
        if named or not values or not others:
            continue
        is_flag = all(map(_NOT_TEXT.fullmatch, values)) and not all(
            map(_NOT_TEXT.fullmatch, others)
        )
        is_category = not any(" " in v for v in values) and fmean(" " in v for v in others) > 0.5
        if is_flag or is_category:
            rest = [name if i != column else "" for i, name in enumerate(table.columns)]
            better = layout_of(Table(rest, table.rows), wanted)
            is_wrong = is_flag or key_of(table.columns[column]) in VAGUE
            return better if is_wrong or isinstance(better, SideBySide) else layout
    return layout


def twins_in(table: Table) -> SideBySide | None:
    """The only twin columns that hold texts. Single words count if the table has nothing longer."""
    prose = prose_columns(table)
    found = [
        layout
        for layout in twins(table.columns)
        if not all(map(_NOT_TEXT.fullmatch, _values(table, layout.original[0])))
        and (not prose or layout.original[0] in prose or layout.counterfactual[0] in prose)
    ]
    return found[0] if len(found) == 1 else None


def prose_columns(table: Table) -> list[int]:
    """Those whose cells mostly have several words."""
    columns = ((i, _values(table, i)) for i in range(len(table.columns)))
    return [
        i
        for i, values in columns
        if values and fmean(" " in v and not _NOT_TEXT.fullmatch(v) for v in values) >= 0.5
    ]


def are_versions(pairs: Iterable[tuple[str, str]]) -> bool:
    """Whether the texts look like edits of each other, and not just two by one author."""
    likeness = [fuzz.ratio(a[:2000], b[:2000]) for a, b in islice(pairs, _SAMPLE)]
    return not likeness or fmean(likeness) >= _LEAST_LIKENESS


def _values(table: Table, column: int) -> list[str]:
    cells = (cells[column] for _, cells in table.rows[:_SAMPLE])
    return [text for cell in cells if not is_blank(cell) and (text := str(cell).strip()) != "-1"]
