"""Find the header among the first rows of a text file or a sheet, and the table under it."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, islice
from statistics import mode
from typing import Any, NamedTuple

from cfi_widgets.pairs.layouts import Columns
from cfi_widgets.pairs.table import Row, Table, is_blank

ABOVE, REPEATED = "above the header", "repeated header"
_TITLE_ROWS = 30
_ROWS_SEEN = 100
_SURELY_A_NAME = re.compile("orig|counterfactual|text|sentence|premise", re.IGNORECASE)

TextColumns = Callable[[Sequence[str]], Columns]
"""Which columns hold texts if these are their names. None do if the names are unknown."""


class Header(NamedTuple):
    line: int
    names: list[str]
    is_known: bool
    fitting: frozenset[int]
    """The lines near the top, its own included, that have as many cells as it has."""


def find_header(rows: Iterable[Row], text_columns: TextColumns) -> Header:
    """The first row of known names, or else the first that is shaped like most rows."""
    top = [(line, _names(cells)) for line, cells in islice(filter(_is_filled, rows), _ROWS_SEEN)]
    grid = [names for _, names in top]

    def header(i: int, is_known: bool) -> Header:
        fitting = (line for line, names in top[i:] if len(names) == len(grid[i]) > 1)
        return Header(*top[i], is_known, frozenset(fitting))

    for i, names in enumerate(grid[:_TITLE_ROWS]):
        if (texts := text_columns(names)) and not _is_data(names, texts, grid[:i], grid[i + 1 :]):
            return header(i, True)
    if not top:
        return Header(0, [], False, frozenset())
    shapes = [(len(names), _reach(names)) for names in grid]
    length, reach = mode([shape for shape in shapes if shape[1] > 1] or shapes)
    return header(next(i for i, (n, r) in enumerate(shapes) if n == length and r >= reach), False)


def _is_data(
    names: list[str], texts: Columns, above: list[list[str]], below: list[list[str]]
) -> bool:
    """Words such as "before" and "after" may be the values of a table that began higher up."""
    if not any(_reach(row) >= _reach(names) and sum(map(bool, row)) > 1 for row in above):
        return False
    below = [row for row in below if len(row) == len(names) and row != names]
    values = {row[i] for row in below for i in texts}
    has_prose = any(cell.count(" ") > 1 for row in [names, *below] for cell in row)
    recurs = any(names[i] in values for i in texts)
    return not any(" " in value for value in values) and (has_prose or recurs or not below)


def table_under(header: Header, rows: Iterable[Row]) -> Table:
    width = _reach(header.names)
    table = Table(header.names[:width])
    above = []
    for line, cells in rows:
        names = _names(cells[:width])
        if line <= header.line:
            is_full = len(names) == width and all(compress(names, table.columns))
            if line < header.line and is_full:
                above.append(line)
        elif not _is_filled((line, cells)):
            table.blank_lines.append(line)
        elif len(cells) < width or not all(map(is_blank, cells[width:])):
            table.drop(line, "ragged")
        elif names == table.columns:
            table.drop(line, REPEATED)
        else:
            if sorted(names) == sorted(table.columns):
                table.notes.append(f"Line {line} looks like the header in another order; check it.")
            table.rows.append((line, cells[:width]))
    # One full line may be a title. Several may be data, with a row taken for the header.
    if above[1:] or (above and not _SURELY_A_NAME.search(" ".join(header.names))):
        table.dropped[ABOVE] = above
    return table


def _names(cells: Iterable[Any]) -> list[str]:
    return ["" if is_blank(cell) else str(cell).lstrip("\ufeff").strip() for cell in cells]


def _reach(names: list[str]) -> int:
    """How many cells there are up to the last filled one."""
    return max((i + 1 for i, name in enumerate(names) if name), default=0)


def _is_filled(row: Row) -> bool:
    """A line that could not be split has no cells, but is not blank."""
    return not row[1] or not all(map(is_blank, row[1]))
