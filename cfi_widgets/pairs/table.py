"""Rows as a file gives them, and the account of those that are left out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

Row = tuple[int, list[Any]]
"""Its line in the file, or its number where there are no lines, and its cells."""


@dataclass
class Table:
    columns: list[str]
    rows: list[Row] = field(default_factory=list)
    has_types: bool = False
    """Whether the format tells the number 1 from the text "1"."""
    blank_lines: list[int] = field(default_factory=list)
    dropped: dict[str, list[int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def drop(self, line: int, reason: str) -> None:
        self.dropped.setdefault(reason, []).append(line)

    def other_columns(self, used: Iterable[int]) -> dict[str, int]:
        """A distinct name for each column that is not used, and is named or filled."""
        names: dict[str, int] = {}
        for i in sorted(set(range(len(self.columns))).difference(used)):
            if self.columns[i] or not all(is_blank(cells[i]) for _, cells in self.rows):
                name = self.columns[i] or free_name(f"column_{i + 1}", self.columns)
                names[free_name(name, [*names, "original", "counterfactual"])] = i
        return names


def free_name(name: str, taken: list[str]) -> str:
    while name in taken:
        name += "_"
    return name


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip()) or cell != cell


def id_of(cell: Any) -> str:
    """A column of ids with a gap in it is often saved as floats."""
    return "" if is_blank(cell) else str(cell).strip().removesuffix(".0")
