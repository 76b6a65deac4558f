"""CSV and TSV: choose the separator and the quoting with which `csv` reads them."""

import csv
import re
from collections.abc import Iterator
from typing import Any

from cfi_widgets.pairs.content import MAX_BYTES
from cfi_widgets.pairs.header import Header, TextColumns, find_header, table_under
from cfi_widgets.pairs.table import Row, Table

_SEPARATORS = ",\t;|"
_QUOTED_IN_TSV = re.compile(r'(?<![^\t\n])"([^"]*+(?:""[^"]*+)*+)"(?![^\t\n])')


def read_delimited(text: str, separator: str | None, text_columns: TextColumns) -> Table:
    lines = [line + "\n" for line in text.removesuffix("\n").split("\n")]
    limit = csv.field_size_limit(MAX_BYTES)
    try:
        headers = {
            s: find_header(_mended(_rows(lines, delimiter=s), lines, s), text_columns)
            for s in separator or _SEPARATORS
        }
        separator = max(headers, key=lambda s: _rank(headers[s], list(headers.values())))
        header = headers[separator]
        rows = _best_reading(lines, separator, header)
        table = table_under(header, _mended(iter(rows), lines, separator))
    finally:
        csv.field_size_limit(limit)
    table.notes += _glued_rows(table, lines, separator)
    return table


def _rank(header: Header, rivals: list[Header]) -> tuple[bool, int, int, int]:
    # "Tea, before, after" looks like a header, but not as a cell in another separator's table.
    is_cell = any(r.line < header.line and header.line in r.fitting for r in rivals)
    is_trusted = header.is_known and not is_cell
    return is_trusted, len(header.fitting), -header.line, len(header.names)


def _rows(lines: list[str], **dialect: Any) -> Iterator[Row]:
    """A line with broken quoting costs only itself, and comes out with no cells."""
    done = 0
    while done < len(lines):
        start = done
        reader = csv.reader((lines[i] for i in range(start, len(lines))), strict=True, **dialect)
        try:
            for cells in reader:
                yield done + 1, cells or [""]
                done = start + reader.line_num
        except csv.Error:
            done += 1
            yield done, []


def _mended(rows: Iterator[Row], lines: list[str], separator: str) -> Iterator[Row]:
    """A text typed as `"Dull" it is` breaks the quoting, yet its line splits beyond doubt."""
    for line, cells in rows:
        typed = [] if cells else lines[line - 1][:-1].split(separator)
        yield line, cells or ([] if any(cell.count('"') % 2 for cell in typed) else typed)


def _best_reading(lines: list[str], separator: str, header: Header) -> list[Row]:
    """The rows as the standard quotes them, unless another quoting explains more of the file."""

    def faults(rows: list[Row]) -> int:
        under = (cells for line, cells in rows if line > header.line and cells != [""])
        return sum(len(cells) != len(header.names) for cells in under)

    text = "".join(lines[header.line - 1 :])
    # Spaces after separators are padding only if the header has them too.
    is_spaced = f"{separator} " in lines[header.line - 1]
    rows = list(_rows(lines, delimiter=separator, skipinitialspace=is_spaced))
    if '\\"' in text and faults(rows):  # As Spark and R write quotes.
        escaped = list(_rows(lines, delimiter=separator, escapechar="\\", doublequote=False))
        if 2 * faults(escaped) < faults(rows):
            return escaped
    # Many programs write TSV with no quoting. Only they leave a quote outside a quoted cell.
    if separator == "\t" and text[0] != '"' and '"' in _QUOTED_IN_TSV.sub("", text):
        plain = list(_rows(lines, delimiter=separator, quoting=csv.QUOTE_NONE))
        doubled = sum('""' in cell for cell in _QUOTED_IN_TSV.findall(text))
        if faults(plain) + doubled < max(faults(rows), 1):
            return plain
    return rows


def _glued_rows(table: Table, lines: list[str], separator: str) -> list[str]:
    """Two stray quotes make one valid cell of all the rows between them."""
    for line, cells in table.rows:
        span = lines[line - 1 : line + sum(cell.count("\n") for cell in cells)]
        if span[1:] and all(text.count(separator) == len(cells) - 1 > 0 for text in span):
            return [
                f"A quote on line {line} joins {len(span)} lines that look like rows; check it."
            ]
    return []
