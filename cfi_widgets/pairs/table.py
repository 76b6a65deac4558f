"""Rows as a file gives them, and the account of those that are left out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

MAX_BYTES = 500_000_000
_TITLE_ROWS = 30

Row = tuple[int, list[Any]]
"""Its line in the file, or its number where there are no lines, and its cells."""
IsHeader = Callable[[Sequence[str]], bool]


@dataclass
class Table:
    columns: list[str]
    rows: list[Row] = field(default_factory=list)
    dropped: dict[str, list[int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def drop(self, line: int, reason: str) -> None:
        self.dropped.setdefault(reason, []).append(line)


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"it holds {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES // 10**6} MB. Split it, "
            "or load the two columns yourself."
        )


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip()) or cell != cell


def names_of(cells: Iterable[Any]) -> list[str]:
    return ["" if is_blank(cell) else str(cell).strip() for cell in cells]


def find_header(rows: Iterable[Row], is_header: IsHeader) -> tuple[bool, Row]:
    """Whether a known header is among the first rows, and that row or else the fullest one."""
    first = list(islice(_filled(rows), _TITLE_ROWS))
    for row in first:
        if is_header(names_of(row[1])):
            return True, row
    return False, max(first, key=lambda row: sum(map(bool, names_of(row[1]))), default=(0, []))


def table_under(header: Row, rows: Iterable[Row], *, padded: bool = False) -> Table:
    """`padded` is for sheets, where a short row merely ends in empty cells."""
    names = names_of(header[1])
    width = max((i + 1 for i, name in enumerate(names) if name), default=0)
    table = Table(names[:width])
    above = []
    for line, cells in _filled(rows):
        if line <= header[0]:
            above += [line] * (
                line < header[0] and all(names_of(cells[:width])) and len(cells) >= width
            )
        elif (len(cells) < width and not padded) or not all(map(is_blank, cells[width:])):
            table.drop(line, "ragged")
        elif str(cells[0]).strip() == names[0] and names_of(cells[:width]) == table.columns:
            table.drop(line, "repeated header")
        else:
            table.rows.append((line, cells[:width] + [None] * (width - len(cells))))
    # One full line may be a title. Several may be data, with a row taken for the header.
    if len(above) > 1:
        table.dropped["above the header"] = above
    return table


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if not row[1] or not all(map(is_blank, row[1])))
