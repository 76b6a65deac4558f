"""Make pairs of a table's rows, by its layout."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from cfi_widgets.pairs.layouts import AFTER, VAGUE, Columns, SideBySide, Stacked, key_of
from cfi_widgets.pairs.sniffing import are_versions
from cfi_widgets.pairs.table import Row, Table, is_blank

_ATTACK_MARK = re.compile(r"\[\[(?!\[)(.*?)\]\]", re.DOTALL)
_ATTACK_COLOUR = re.compile(r"<font color = \w+>|</font>|\x1b\[\d+m")
_ATTACK_SPLIT = re.compile(r"(?:<SPLIT>|>>>>|\n)(?=\[{4}\w+\]{4}: )|(?:<SPLIT>|>>>>)(?=[A-Z]\w*: )")
_ATTACK_LABEL = re.compile(r"(?:\[\[\[\[\w+\]\]\]\]|[A-Z]\w*): ")
_FAILURE_MARKER = "-1"
_TRUTHS = {"true": 1, "1": 1, "yes": 1, "false": -1, "0": -1, "no": -1}
_ORIGINAL_ROLES = {"original", "orig", "factual"}


class UnpairedError(Exception):
    """No column puts the rows in pairs."""


class Pair(NamedTuple):
    line: int
    original: tuple[str, ...]
    counterfactual: tuple[str, ...]
    others: dict[str, Any]


def pairs_of(table: Table, layout: SideBySide | Stacked) -> Iterator[Pair]:
    """The usable pairs. Every other row is noted in `table.dropped`."""
    pairs = _stacked(table, layout) if isinstance(layout, Stacked) else _beside(table, layout)
    for pair in pairs:
        if not all(part.strip() for part in pair.original + pair.counterfactual):
            table.drop(pair.line, "empty")
        elif len(pair.original) != len(pair.counterfactual) or len(pair.original) > 2:
            table.drop(pair.line, "segments do not match")
        elif _FAILURE_MARKER in pair.counterfactual and not pair.original[0].lstrip("-").isdigit():
            table.drop(pair.line, "failure marker")
        else:
            yield pair


def _text(cells: list[Any], columns: Columns) -> tuple[str, ...]:
    parts = [cells[i] for i in columns]
    if len(parts) == 1 and isinstance(parts[0], list):
        parts = parts[0] or [None]
    return tuple("" if is_blank(part) else str(part) for part in parts)


def _other_columns(table: Table, used: Columns) -> dict[str, int]:
    """A distinct name for each column that holds no text."""
    names: dict[str, int] = {}
    for i, name in enumerate(table.columns):
        if i not in used and (name or not all(is_blank(cells[i]) for _, cells in table.rows)):
            name = name or f"column_{i + 1}"
            while name in names or name in ("original", "counterfactual"):
                name += "_"
            names[name] = i
    return names


def _beside(table: Table, layout: SideBySide) -> Iterator[Pair]:
    keys = {key_of(name): i for i, name in enumerate(table.columns)}
    is_attack = "resulttype" in keys or layout.counterfactual == (keys.get("perturbedtext"),)
    others = _other_columns(table, layout.original + layout.counterfactual)
    for line, cells in table.rows:
        original, edited = _text(cells, layout.original), _text(cells, layout.counterfactual)
        kept = {name: cells[i] for name, i in others.items()}
        result = str(cells[keys["resulttype"]]).strip().casefold() if "resulttype" in keys else ""
        if result in ("failed", "skipped"):
            table.drop(line, result)
        elif "error" in keys and str(cells[keys["error"]]).strip().casefold() == "true":
            table.drop(line, "failure marker")
        elif is_attack and len(original) == len(edited) == 1:
            yield Pair(line, _attack_segments(original[0]), _attack_segments(edited[0]), kept)
        elif len(original) == len(layout.counterfactual) == 1:  # A list holds several.
            yield from (Pair(line, original, (text,), kept) for text in edited)
        elif len(original) == len(edited) == 2 and sum(not text for text in edited) == 1:
            yield Pair(line, original, (edited[0] or original[0], edited[1] or original[1]), kept)
        elif layout.separately:
            for i, column in enumerate(layout.counterfactual):
                one = (edited[0], original[1]) if i == 0 else (original[0], edited[1])
                yield Pair(line, original, one, {**kept, "revised": table.columns[column]})
        else:
            yield Pair(line, original, edited, kept)


def _attack_segments(text: str) -> tuple[str, ...]:
    """TextAttack brackets each changed word, and names the segments of a pair."""
    text = _ATTACK_COLOUR.sub("", text)
    parts = _ATTACK_SPLIT.split(text) if _ATTACK_LABEL.match(text) else [text]
    if len(parts) > 1:
        parts = [_ATTACK_LABEL.sub("", part, count=1) for part in parts]
    return tuple(_ATTACK_MARK.sub(r"\1", part).replace("<SPLIT>", "\n") for part in parts)


def _stacked(table: Table, layout: Stacked) -> Iterator[Pair]:
    column = _id_column(table, layout.ids)
    groups: dict[str, list[Row]] = {}
    for line, cells in table.rows:
        groups.setdefault(_id(cells[column]) or f"line {line}", []).append((line, cells))
    others = _other_columns(table, layout.text)
    texts = [[" ".join(_text(cells, layout.text)) for _, cells in rows] for rows in groups.values()]
    is_meant = layout.named or key_of(table.columns[column]).startswith(("pair", "batch"))
    if not is_meant and not are_versions([(group[0], group[1]) for group in texts if group[1:]]):
        raise UnpairedError
    for rows in groups.values():
        if len(rows) == 1:
            table.drop(rows[0][0], "no partner")
        # The original comes first, unless a column says which row it is.
        (_, first), *rest = sorted(rows, key=lambda row: _lateness(row[1], others))
        for line, cells in rest:
            kept = {name: first[i] for name, i in others.items()}
            kept |= {f"counterfactual_{n}": cells[i] for n, i in others.items() if i != column}
            yield Pair(line, _text(first, layout.text), _text(cells, layout.text), kept)


def _id(cell: Any) -> str:
    return "" if is_blank(cell) else str(cell).strip().removesuffix(".0")


def _id_column(table: Table, candidates: tuple[int, ...]) -> int:
    def rows_in_twos(column: int) -> int:
        sizes = Counter(_id(cells[column]) for _, cells in table.rows)
        return sum(size for name, size in sizes.items() if name and size == 2)

    best = max(candidates, key=rows_in_twos)
    if 2 * rows_in_twos(best) < len(table.rows) and (
        len(candidates) > 1 or not _repeats(table, best)
    ):
        raise UnpairedError
    return best


def _repeats(table: Table, column: int) -> bool:
    """Whether it groups each original with a few counterfactuals."""
    groups = len({_id(cells[column]) for _, cells in table.rows})
    return 2 * groups <= len(table.rows) <= 10 * groups


def _lateness(cells: list[Any], others: dict[str, int]) -> int:
    """-1 if a value or a flag marks the row as the original, and 1 if as a counterfactual."""
    roles = dict.fromkeys(_ORIGINAL_ROLES, -1) | dict.fromkeys(AFTER, 1)
    for name, i in others.items():
        value, flag = str(cells[i]).strip().casefold(), key_of(name).removeprefix("is")
        if flag in roles and value in _TRUTHS:
            return roles[flag] * _TRUTHS[value]
        if value in roles.keys() - VAGUE or value in ("edited", "generated"):
            return roles[value]
    return 0
