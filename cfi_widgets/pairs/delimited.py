"""CSV and TSV, with any usual separator and with or without quoting."""

import csv
from collections.abc import Iterator

from cfi_widgets.pairs.table import MAX_BYTES, IsHeader, Row, Table, find_header, table_under

_SEPARATORS = ",\t;|"


def read_delimited(text: str, separator: str | None, is_header: IsHeader) -> Table:
    lines = [line + "\n" for line in text.split("\n")]
    limit = csv.field_size_limit(MAX_BYTES)
    try:
        headers = {s: find_header(_records(lines, s), is_header) for s in separator or _SEPARATORS}
        separator = max(headers, key=lambda s: (headers[s][0], len(headers[s][1][1])))
        header = headers[separator][1]
        # Spaces after separators are padding only if the header has them too.
        spaced = f"{separator} " in lines[header[0] - 1]
        rows = list(_records(lines, separator, spaced))
        if separator == "\t" and _is_unquoted(lines[header[0] - 1 :]):
            rows = [(i, line[:-1].split("\t")) for i, line in enumerate(lines, 1)]
        table = table_under(next((row for row in rows if row[0] == header[0]), header), rows)
        table.notes += _glued_rows(table, lines, separator)
        return table
    finally:
        csv.field_size_limit(limit)


def _records(lines: list[str], separator: str, spaced: bool = False) -> Iterator[Row]:
    """A line with broken quoting costs only itself, and comes out with no cells."""
    done = 0
    while done < len(lines):
        start, rest = done, (lines[i] for i in range(done, len(lines)))
        reader = csv.reader(rest, delimiter=separator, strict=True, skipinitialspace=spaced)
        try:
            for cells in reader:
                yield done + 1, cells or [""]
                done = start + reader.line_num
        except csv.Error:
            cells = lines[done][:-1].split(separator)
            done += 1
            yield done, [] if any(cell.count('"') % 2 for cell in cells) else cells


def _is_unquoted(lines: list[str]) -> bool:
    """Many programs write TSV with no quoting, so a text's own quotes look like broken ones."""
    split = [line[:-1].split("\t") for line in lines if line.strip()]
    if not split or 4 * sum(len(cells) != len(split[0]) for cells in split) > len(split):
        return False
    if split[0][0].startswith('"'):
        return False
    opened = [cell for cells in split for cell in cells if cell.startswith('"')]
    return any(not cell.endswith('"') or '"' in cell[1:-1].replace('""', "") for cell in opened)


def _glued_rows(table: Table, lines: list[str], separator: str) -> list[str]:
    """Two stray quotes make one valid cell of all the rows between them."""
    for line, cells in table.rows:
        span = lines[line - 1 : line + sum(cell.count("\n") for cell in cells)]
        if span[1:] and all(text.count(separator) == len(cells) - 1 for text in span):
            return [
                f"A quote on line {line} joins {len(span)} lines that look like rows; check it."
            ]
    return []
