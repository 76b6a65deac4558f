"""From the cells that a layout points to, to pairs of texts. A row that gives none is counted."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from cfi_widgets.pairs import layouts
from cfi_widgets.pairs.layouts import Columns, Row, Table, free_name, id_of, is_blank, key_of
from cfi_widgets.text.segments import Segments

HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_SPREADSHEET_ERROR = re.compile(
    r"#(?:N/A|NAME\?|(?:NULL|DIV/0|VALUE|REF|NUM|SPILL|CALC|ERROR|FIELD|BLOCKED|BUSY)!)|Err:5\d\d"
)
_LITERAL = re.compile(r"""[(\[{]+\s*b?['"].*[)\]}]|b(['"]).*\1|\[\]""", re.DOTALL)
# NumPy prints an array with no commas, which Python would read as one joined string.
_STRING = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(\s+(?=['"]))?""")
# TextAttack marks each changed word, and writes the named segments of a text in one cell.
_MARK = re.compile(r"\[\[(?!\[)(.*?)\]\]", re.DOTALL)
_COLOUR = re.compile(r"<font color = \w+>|</font>|\x1b\[\d+m")
_SEGMENT = re.compile(
    r"(?:^|<SPLIT>|>>>>|\n)(?:\[{4}\w+\]{4}|Premise|Hypothesis|(?:Sentence|Question)[12]?): "
)

Couples = list[tuple[Row, Row]]


class Pair(NamedTuple):
    original: Segments
    counterfactual: Segments
    others: dict[str, object]


class Side(NamedTuple):
    """Where the originals are, or the counterfactuals."""

    table: Table
    text: Columns


class _NoTextError(Exception):
    """Its message is the reason for which the row is left out."""


def pairs_in_rows(table: Table, old: Columns, new: Columns, *, apart: bool) -> Iterator[Pair]:
    """Each row holds both sides. `apart`: each revised segment is a counterfactual of its own."""
    _unpack_printed(table, old + new)
    keys, others = table.keys, table.other_columns(old + new)
    is_log = "resulttype" in keys or keys[new[0]] == "perturbedtext"
    for line, cells in table.rows:
        outcome, error = (
            id_of(cells[keys.index(key)]).casefold() if key in keys else ""
            for key in ("resulttype", "error")
        )
        kept = {name: cells[i] for name, i in others.items()}
        texts = [_unmarked(cells[i]) if is_log else cells[i] for i in old + new]
        original, edited = texts[: len(old)], texts[len(old) :]
        if outcome in ("failed", "skipped") or error == "true":
            table.drop(line, outcome if outcome in ("failed", "skipped") else "failure marker")
        elif apart:
            for half in [half for half in (0, 1) if not is_blank(edited[half])] or [0]:
                one = [edited[0], original[1]] if half == 0 else [original[0], edited[1]]
                revised = {free_name("revised", others): table.columns[new[half]]}
                yield from _usable(table, line, original, one, kept | revised)
        else:
            # A blank segment beside a revised one is unchanged.
            filled = [a if is_blank(b) else b for a, b in zip(original, edited, strict=False)]
            is_partial = len(original) == len(edited) == 2 and filled != original
            yield from _usable(table, line, original, filled if is_partial else edited, kept)


def pairs_of_rows(first: Side, second: Side, couples: Couples, shared: int) -> list[Pair]:
    """Each side has a row of its own. `shared` is a column of the second that adds nothing."""
    if first.table is second.table:
        sides = [(first, [row for couple in couples for row in couple])]
    else:
        sides = [(first, [a for a, _ in couples]), (second, [b for _, b in couples])]
    for (table, text), paired in sides:
        _unpack_printed(table, text)
        for line in sorted(dict(table.rows).keys() - dict(paired).keys()):
            table.drop(line, "no partner")
    before = first.table.other_columns(first.text)
    rest = second.table.other_columns((*second.text, shared))
    after = {free_name(f"counterfactual_{name}", before): i for name, i in rest.items()}
    pairs: list[Pair] = []
    for (_, a), (line, b) in couples:
        kept = {name: a[i] for name, i in before.items()} | {n: b[i] for n, i in after.items()}
        original, edited = [a[i] for i in first.text], [b[i] for i in second.text]
        pairs += _usable(second.table, line, original, edited, kept)
    return pairs


def _usable(
    table: Table, line: int, original: list[Any], edited: list[Any], others: dict[str, object]
) -> Iterator[Pair]:
    try:
        before = sum(map(_text_of, original), ())
    except _NoTextError as error:
        table.drop(line, str(error))
        return
    # A list holds several counterfactuals, unless its items are the segments of one.
    items = edited[0] if len(edited) == 1 and isinstance(edited[0], list) else []
    is_several = len(before) == 1 or any(isinstance(item, list | tuple | dict) for item in items)
    for cells in [[[item]] for item in items] if items and is_several else [edited]:
        try:
            after = sum(map(_text_of, cells), ())
            if not all(part.strip() for part in before + after):
                raise _NoTextError("empty")
            if len(before) != len(after) or len(before) > 2:
                raise _NoTextError("segments do not match")
            if {"-1", "-1.0"} & set(after) and not before[0].lstrip("-").isdigit():
                raise _NoTextError("failure marker")
            yield Pair(before, after, others)
        except _NoTextError as error:
            table.drop(line, str(error))


def _text_of(cell: Any) -> Segments:
    """A text, or the segments that a list or an object holds. A blank cell gives ""."""
    if isinstance(cell, dict):
        cell = _texts_under_keys(cell) or False
    # A number in a list is a score, and no text.
    if isinstance(cell, list | tuple) and not any(isinstance(item, int | float) for item in cell):
        return sum(map(_text_of, cell), ()) or ("",)
    if isinstance(cell, bytes):
        cell = cell.decode("utf-8", "surrogateescape")
    if is_blank(cell):
        return ("",)
    if isinstance(cell, bool) or not isinstance(cell, str | int | float):
        raise _NoTextError("not a text")
    if _SPREADSHEET_ERROR.fullmatch(str(cell).strip()):
        raise _NoTextError("spreadsheet error")
    if HALF_A_CHARACTER.search(str(cell)):
        raise _NoTextError("broken character")
    return (str(cell),)


def _texts_under_keys(cell: dict[Any, Any]) -> list[Any]:
    keys, values = [key_of(str(key)) for key in cell], list(cell.values())
    found = layouts.texts_among(keys, layouts.AFTER) or layouts.texts_among(keys, layouts.PLAIN)
    return [values[i] for i in found[0]] if len(found) == 1 else []


def _unmarked(cell: Any) -> Any:
    """`<SPLIT>` also stands for a line break, so `To: a<SPLIT>Re: b` is one text."""
    if not isinstance(cell, str):
        return cell
    start, *parts = _SEGMENT.split(text := _COLOUR.sub("", cell))
    parts = parts if not start and (parts[1:] or text.startswith("[")) else [text]
    return tuple(_MARK.sub(r"\1", part).replace("<SPLIT>", "\n") for part in parts)


def _unpack_printed(table: Table, columns: Columns) -> None:
    """`to_csv` prints tuples, lists, objects and bytes. Put them back in place of their prints.

    A text may look like a list by chance, so most of its column must. Our own frames may have
    tuples in only a few rows.
    """
    for column in set(columns):
        filled = [cells for _, cells in table.rows if not is_blank(cells[column])]
        values = [(cells, v) for cells in filled if (v := _printed(cells[column])) is not None]
        for cells, value in values:
            is_segments = isinstance(value, tuple) and repr(value) == cells[column]
            # Some models classify JSON that has no text in it.
            is_document = isinstance(value, dict) and not _texts_under_keys(value)
            if is_segments or (2 * len(values) > len(filled) and not is_document):
                cells[column] = value
            elif not is_document:
                table.notes.append(f"{cells[column]:.40} looks like a list, and stays a text.")


def _printed(cell: Any) -> Any:
    if not isinstance(cell, str) or not _LITERAL.fullmatch(cell):
        return None
    value = None
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        try:
            value = json.loads(cell)
        except ValueError:
            value = ast.literal_eval(_STRING.sub(lambda s: s[1] + "," * bool(s[2]), cell))
    return None if isinstance(value, str) else value  # ("Dull") is a text in brackets.
