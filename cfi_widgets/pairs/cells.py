"""A cell becomes a text only if it is one."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from cfi_widgets.pairs.layouts import Columns, one_side
from cfi_widgets.pairs.table import Table, is_blank
from cfi_widgets.text.segments import Segments

_SPREADSHEET_ERROR = re.compile(
    r"#(?:N/A|NAME\?|(?:NULL|DIV/0|VALUE|REF|NUM|SPILL|CALC|ERROR|FIELD|BLOCKED|BUSY)!)|Err:5\d\d"
)
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
# NumPy prints an array with no commas, which Python would read as one joined string.
_STRING = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(\s+(?=['"]))?""")
_LITERAL = re.compile(r"""[(\[{]+\s*b?['"].*[)\]}]|b(['"]).*\1|\[\]""", re.DOTALL)


class NoTextError(Exception):
    """Its message is the reason for which the row is left out."""


def text_of(cell: Any) -> Segments:
    """A text, or the segments that a list or an object holds. A blank cell gives ""."""
    if isinstance(cell, dict):
        # A chat message has a `content`, but two of them are no pair of segments.
        values, columns = list(cell.values()), _text_keys(cell)
        if not columns or "role" in cell:
            raise NoTextError("not a text")
        cell = [values[i] for i in columns]
    if isinstance(cell, list | tuple):
        return tuple(part for item in cell for part in text_of(item)) or ("",)
    if isinstance(cell, bytes):
        cell = cell.decode("utf-8", "surrogateescape")
    if is_blank(cell):
        return ("",)
    if isinstance(cell, bool) or not isinstance(cell, str | int | float):
        raise NoTextError("not a text")
    if _SPREADSHEET_ERROR.fullmatch(str(cell).strip()):
        raise NoTextError("spreadsheet error")
    if _HALF_A_CHARACTER.search(str(cell)):
        raise NoTextError("broken character")
    return (str(cell),)


def _text_keys(cell: dict[Any, Any]) -> Columns:
    keys = list(map(str, cell))
    return one_side(keys, edited=True) or one_side(keys)


def whole(text: str) -> str:
    """With a mark for each half of a character, which pandas cannot store."""
    return _HALF_A_CHARACTER.sub("\ufffd", text)


def unpack_printed(table: Table, columns: Columns) -> None:
    """`to_csv` prints tuples, lists, objects and bytes. Put them back in place of their prints.

    A text may look like a list by chance, so most of its column must. Our own frames may have
    tuples in only a few rows.
    """
    for column in set(columns):
        filled = [cells for _, cells in table.rows if not is_blank(cells[column])]
        values = [(cells, v) for cells in filled if (v := _printed(cells[column])) is not None]
        is_usual, left = 2 * len(values) > len(filled), 0
        for cells, value in values:
            is_segments = isinstance(value, tuple) and repr(value) == cells[column]
            # Some models classify JSON that has no text in it.
            is_document = isinstance(value, dict) and not _text_keys(value)
            if is_segments or (is_usual and not is_document):
                cells[column] = value
            else:
                left += 1
        if left:
            name = table.columns[column]
            table.notes.append(f"{left:,} in {name!r} look like lists or objects, and stay texts.")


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
