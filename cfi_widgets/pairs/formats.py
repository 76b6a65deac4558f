"""From a path to a table. The content says what a file is, since names such as .csv often lie."""

import bz2
import codecs
import csv
import gzip
import io
import json
import lzma
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, repeat
from pathlib import Path, PurePath
from typing import Any
from zipfile import BadZipFile, ZipFile

import webencodings

from cfi_widgets.pairs.layouts import INDEX, Row, Table, free_name, is_blank, listed

MAX_BYTES = 500_000_000
ABOVE, REPEATED = "above the header", "repeated header"
_TITLE_ROWS = 30
_ZIP = b"PK\x03\x04"
_COMPRESSED: dict[bytes, Callable[[Path], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.GzipFile,
    b"BZh91AY": bz2.BZ2File,
    b"\xfd7zXZ": lzma.LZMAFile,
}
_DAMAGED = (BadZipFile, EOFError, OSError, RuntimeError, lzma.LZMAError, zlib.error)
_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[{\]]|\[\s*["\[{]))')
_QUOTED_IN_TSV = re.compile(r'(?<![^\t\n])"([^"]*+(?:""[^"]*+)*+)"(?![^\t\n])')

IsHeader = Callable[[list[str]], bool]


def read_table(
    path: Path,
    is_header: IsHeader,
    may_be_lines: bool,
    sheet: str | None,
    sep: str | None,
    encoding: str | None,
) -> Table:
    """`may_be_lines`: a file with no sign of a header has one text on each line."""
    data, suffix = _unpack(path)
    if data.startswith(b"PAR1"):
        return _read_parquet(data)
    if data.startswith(_ZIP):
        return _read_xlsx(data, sheet, is_header)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is an old or encrypted Excel file. Save it as xlsx or CSV.")
    text = _decode(data, encoding or "utf-8")
    if not text.strip():
        raise ValueError("it is empty.")
    if _JSON.match(text) or ".json" in suffix:
        return _read_json(text.rstrip(), is_header, by_line=suffix in (".jsonl", ".ndjson"))
    lines = text.removesuffix("\n").split("\n")
    first = next(filter(str.strip, lines))
    has_header = suffix in (".csv", ".tsv") or "\t" in first or is_header(re.split("[,;|]", first))
    if has_header or not may_be_lines:
        return _read_delimited([f"{line}\n" for line in lines], sep, is_header)
    rows = [(i, [line]) for i, line in enumerate(lines, 1) if line.strip()]
    return Table(["text"], rows, [i for i, line in enumerate(lines, 1) if not line.strip()])


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"it holds at least {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES // 10**6} MB. "
            "Split it, or load the two columns yourself."
        )


def _unpack(path: Path) -> tuple[bytes, str]:
    """The bytes, and the suffix of the file that they were before any compression."""
    if path.is_dir():
        raise ValueError("it is a folder. Name a file in it.")
    _check_size(path.stat().st_size)
    data = path.read_bytes()
    try:
        for magic, opener in _COMPRESSED.items():
            if data.startswith(magic):
                with opener(path) as file:
                    # These formats state no reliable size. Seeking measures it and keeps nothing.
                    _check_size(file.seek(MAX_BYTES + 1))
                    file.seek(0)
                    return file.read(), PurePath(path.stem).suffix.lower() or path.suffix.lower()
        if not data.startswith(_ZIP):
            return data, path.suffix.lower()
        with ZipFile(io.BytesIO(data)) as archive:
            if "[Content_Types].xml" in archive.namelist():
                return data, ".xlsx"
            # macOS adds hidden files to each archive.
            names = [n for n in archive.namelist() if not re.search(r"/$|(^|/)\.[^/]*$", n)]
            if len(names) != 1:
                raise ValueError(
                    f"it is an archive of {len(names)} files, {listed(names)}. Unpack it and "
                    "name one. If it is a spreadsheet, save it as xlsx or CSV."
                )
            _check_size(size := archive.getinfo(names[0]).file_size)
            return archive.open(names[0]).read(size + 1), PurePath(names[0]).suffix.lower()
    except _DAMAGED as error:
        raise ValueError(
            f"it is compressed, but is no xlsx workbook or archive that opens ({error!s:.200}). "
            "Fetch it again, or unpack it yourself."
        ) from None


def _decode(data: bytes, encoding: str) -> str:
    """The text, with Unix line ends. A byte-order mark overrules `encoding`."""
    try:
        codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
        text: str = webencodings.decode(data, codec, "strict")[0]
    except LookupError:
        raise ValueError(f"Python knows no encoding called {encoding!r:.40}.") from None
    except UnicodeDecodeError as error:
        line = len(re.split("\r\n?|\n", error.object[: error.start].decode(error.encoding)))
        raise ValueError(
            f"line {line:,} is not text in {encoding} (byte {error.object[error.start]:#04x}). If "
            'Excel saved the file, save it again as "CSV UTF-8", or pass its code page, such as '
            'encoding="cp1252" for Western languages. If only that line is damaged, mend it.'
        ) from None
    if "\0" in text[:4]:
        raise ValueError(
            f"line 1 is not text in {encoding}. Save the file as UTF-8. For UTF-16 with no "
            'byte-order mark, pass encoding="utf-16-le" or "utf-16-be".'
        )
    return re.sub("\r\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a"))


def _read_parquet(data: bytes) -> Table:
    import pyarrow
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pyarrow.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        _check_size(sum(group.total_byte_size for group in groups))
        # That size counts a repeated text once, so the rows are measured as they come.
        batches, size = [], 0
        for batch in file.iter_batches(batch_size=256):
            batches.append(batch)
            _check_size(size := size + batch.nbytes)
        content = pyarrow.Table.from_batches(batches, file.schema_arrow).flatten()
        # pandas stores an index that is a range, even a reversed one, as its ends alone.
        for ends in (file.schema_arrow.pandas_metadata or {}).get("index_columns", ()):
            index = range(ends["start"], ends["stop"], ends["step"]) if type(ends) is dict else ()
            if len(index) == content.num_rows > 0:
                content = content.append_column(INDEX, [list(index)])
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"it is a damaged Parquet file ({error!s:.200}).") from None
    rows = zip(*(column.to_pylist() for column in content.columns), strict=True)
    return Table(content.column_names, list(enumerate(map(list, rows), 1)), has_types=True)


def _read_xlsx(data: bytes, sheet: str | None, is_header: IsHeader) -> Table:
    sheets = _sheets(data, values=True)
    if sheet is not None and sheet not in sheets:
        raise ValueError(f"it has no sheet {sheet!r:.60}, only {listed(sheets)}.")
    filled = [name for name in sheets if sheet in (None, name) and _top(sheets[name])]
    if not filled:
        raise ValueError("it is empty.")
    names = [n for n in filled if any(is_header(row) for _, row in _top(sheets[n]))] or filled
    if names[1:]:
        raise ValueError(f"it is not clear which of {listed(names)} to read. Pass sheet=.")
    rows = sheets[names[0]]
    table = _table_under(_header([rows], is_header)[1], rows)
    if blank := set(table.blank_lines):
        # A formula that no spreadsheet has computed yet reads as an empty cell.
        for line, cells in _sheets(data, values=False)[names[0]]:
            if line in blank and any(str(cell).startswith("=") for cell in cells):
                table.drop(line, "formula with no value")
    return table


def _sheets(data: bytes, *, values: bool) -> dict[str, list[Row]]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    sheets = {}
    try:
        _check_size(sum(item.file_size for item in ZipFile(io.BytesIO(data)).infolist()))
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=values)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs write a wrong size.
                grid = [[unescape(c) if isinstance(c, str) else c for c in r] for r in sheet.values]
                width = max([1, *map(len, grid)])
                padded = (cells + [None] * (width - len(cells)) for cells in grid)
                sheets[sheet.title] = list(enumerate(padded, 1))
    except (*_DAMAGED, KeyError, SyntaxError) as error:
        raise ValueError(f"it is no xlsx workbook, or is damaged ({error!s:.200}).") from None
    return sheets


def _read_json(text: str, is_header: IsHeader, *, by_line: bool) -> Table:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        lines = enumerate(text.split("\n"), 1)
        records = [(i, _record_on(line)) for i, line in lines if line.strip()]
        if 2 * sum(isinstance(r, dict) for _, r in records) < len(records) or text[0] == "[":
            raise ValueError(f"it is not valid JSON or JSON Lines ({error!s:.200}).") from None
    else:
        is_record = by_line and isinstance(content, dict)
        records = list(enumerate([content] if is_record else _records_in(content, is_header), 1))
    flat = {line: dict(_flat(record)) for line, record in records if isinstance(record, dict)}
    names = dict.fromkeys(name for record in flat.values() for name in record)
    if not names:
        raise ValueError("it holds no records. Write a list of objects, one for each pair.")
    rows = [(line, [record.get(name) for name in names]) for line, record in flat.items()]
    others = [line for line, _ in records if line not in flat]
    return Table(list(names), rows, [], {"not a JSON object": others} if others else {}, True)


def _record_on(line: str) -> Any:
    try:
        return json.loads(line.rstrip().removesuffix(","))
    except (ValueError, RecursionError):
        return None


def _flat(record: dict[Any, Any]) -> Iterator[tuple[str, Any]]:
    """{"original": {"text": …}} becomes the column `original.text`."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", item) for inner, item in value.items())
        else:
            yield str(key).strip(), value


def _records_in(content: Any, is_header: IsHeader) -> list[Any]:
    """A list of records or texts, records under keys, or any shape that pandas writes."""
    match content:
        case list():
            are_texts = all(isinstance(item, str | None) for item in content)
            return [{"text": item} for item in content] if are_texts else content
        case {"columns": list(names), "data": list(rows)}:
            index = chain(content.get("index") or range(len(rows)), repeat(None))
            return [
                {INDEX: key, **dict(zip(names, row, strict=True))}
                if isinstance(row, list) and len(row) == len(names)
                else None
                for key, row in zip(index, rows, strict=False)
            ]
        case dict() if content:
            kinds, has_names = set(map(type, content.values())), is_header(list(content))
        case _:
            return []
    lists = {k: v for k, v in content.items() if isinstance(v, list) and v and type(v[0]) is dict}
    if lists and not (has_names and str in kinds):
        return [
            {**r, free_name("split", r): key} if len(lists) > 1 and isinstance(r, dict) else r
            for key, records in lists.items()
            for r in records
        ]
    if kinds == {list}:
        content = {name: dict(enumerate(column)) for name, column in content.items()}
    elif kinds != {dict}:
        return [content]
    elif not has_names and not str(next(iter(next(iter(content.values()))), 0)).isdigit():
        return [{INDEX: key, **record} for key, record in content.items()]
    keys = dict.fromkeys(key for column in content.values() for key in column)
    if kinds == {dict}:
        content = {INDEX: {key: key for key in keys}, **content}
    return [{name: column.get(key) for name, column in content.items()} for key in keys]


def _read_delimited(lines: list[str], sep: str | None, is_header: IsHeader) -> Table:
    limit, separators = csv.field_size_limit(MAX_BYTES), sep or ",\t;|"
    try:
        choice, header = _header([_rows(lines, s) for s in separators], is_header)
        sep = separators[choice]
        rows = _unquoted(lines, sep, header)
    finally:
        csv.field_size_limit(limit)
    for line, cells in rows:
        # A text typed as `"Dull" it is` breaks the quoting, yet its line splits beyond doubt.
        typed = [] if cells else lines[line - 1][:-1].split(sep)
        cells += [] if any(cell.count('"') % 2 for cell in typed) else typed
    table = _table_under(header, rows)
    for line, cells in table.rows:
        # Two stray quotes make one valid cell of all the rows between them.
        span = lines[line - 1 : line + sum(cell.count("\n") for cell in cells)]
        if span[1:] and all(text.count(sep) == len(cells) - 1 > 0 for text in span):
            table.notes.append(f"A quote on line {line} joins lines that look like rows.")
    return table


def _rows(lines: list[str], sep: str, **dialect: Any) -> Iterator[Row]:
    """A line with broken quoting costs only itself, and comes out with no cells."""
    done = 0
    while (start := done) < len(lines):
        rest = (lines[i] for i in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=sep, strict=True, **dialect)
        try:
            for cells in reader:
                yield done + 1, cells or [""]
                done = start + reader.line_num
        except csv.Error:
            yield (done := done + 1), []


def _unquoted(lines: list[str], sep: str, header: Row) -> list[Row]:
    """The rows as the standard quotes them, unless the file breaks it and follows another rule."""

    def faults(rows: list[Row]) -> int:
        under = (cells for line, cells in rows if line > header[0] and cells != [""])
        return sum(len(cells) != len(header[1]) for cells in under)

    text = "".join(lines[header[0] - 1 :])
    # Spaces after separators are padding only if the header has them too.
    rows = list(_rows(lines, sep, skipinitialspace=f"{sep} " in lines[header[0] - 1]))
    if '\\"' in text and faults(rows):  # As Spark and R write quotes.
        escaped = list(_rows(lines, sep, escapechar="\\", doublequote=False))
        if 2 * faults(escaped) < faults(rows):
            return escaped
    # Many programs write TSV with no quoting. Only they leave a quote outside a quoted cell.
    if sep == "\t" and text[0] != '"' and '"' in _QUOTED_IN_TSV.sub("", text):
        plain = list(_rows(lines, sep, quoting=csv.QUOTE_NONE))
        doubled = sum('""' in cell for cell in _QUOTED_IN_TSV.findall(text))
        if faults(plain) + doubled < max(faults(rows), 1):
            return plain
    return rows


def _top(rows: Iterable[Row]) -> list[Row]:
    named = ((line, _names(cells)) for line, cells in rows)
    return list(islice((row for row in named if any(row[1])), _TITLE_ROWS + 1))


def _names(cells: Iterable[Any]) -> list[str]:
    return ["" if is_blank(cell) else str(cell).lstrip("\ufeff").strip() for cell in cells]


def _header(readings: list[Iterable[Row]], is_header: IsHeader) -> tuple[int, Row]:
    """Which reading of a file has a header first, and that row.

    With no known names, it is the first row that is shaped like most, for the refusal to list.
    """
    top = [(i, row) for i, rows in enumerate(readings) for row in _top(rows)]
    if not top:
        raise ValueError("it has no row of column names.")
    if known := [(i, row) for i, row in top if is_header(row[1])]:
        return min(known, key=lambda found: (found[1][0], -len(found[1][1])))
    wide = [(i, row) for i, row in top if sum(map(bool, row[1])) > 1] or top[:1]
    shapes = Counter((i, len(row[1])) for i, row in wide)
    return max(wide, key=lambda found: shapes[found[0], len(found[1][1])])


def _table_under(header: Row, rows: Iterable[Row]) -> Table:
    names = header[1][: max(i + 1 for i, name in enumerate(header[1]) if name)]
    table, width, above = Table(names), len(names), []
    for line, cells in rows:
        found = _names(cells[:width])
        if line <= header[0]:
            if line < header[0] and sum(map(bool, found)) >= sum(map(bool, names)):
                above.append(line)
        elif cells and all(map(is_blank, cells)):
            table.blank_lines.append(line)
        elif len(cells) < width or not all(map(is_blank, cells[width:])):
            table.drop(line, "ragged")
        elif found == names:
            table.drop(line, REPEATED)
        elif sorted(found) == sorted(names):
            raise ValueError(f"line {line:,} is the header in another order. Split the file there.")
        else:
            table.rows.append((line, cells[:width]))
    if above[1:]:  # One full line may be a title. Several may be data.
        table.dropped[ABOVE] = above
    return table
