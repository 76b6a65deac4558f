"""JSON, JSON Lines, Parquet and xlsx."""

import json
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cfi_widgets.pairs.table import IsHeader, Table, check_size, find_header, table_under


def read_json(text: str, is_header: IsHeader, *, by_line: bool) -> Table:
    try:
        content = json.loads(text)
        if by_line and isinstance(content, dict):
            content = [content]  # Lists in a single line are its segments, not columns.
    except (ValueError, RecursionError) as error:
        lines = [(i, line) for i, line in enumerate(text.split("\n"), 1) if line.strip()]
        records = [(i, _object_or_none(line)) for i, line in lines]
        if sum(record is not None for _, record in records) * 2 < len(records) or text[0] == "[":
            raise ValueError(f"it is not valid JSON or JSON Lines ({error}).") from None
        return _table_of(records)
    return _table_of(enumerate(_records_in(content, is_header), 1))


def _object_or_none(line: str) -> Any:
    try:
        record = json.loads(line.rstrip().removesuffix(","))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _records_in(content: Any, is_header: IsHeader) -> list[Any]:
    """A list of records, perhaps under a key, or any of the shapes that pandas writes."""
    if isinstance(content, list):
        is_bare = all(isinstance(item, list) and len(item) == 2 for item in content)
        return [{"original": a, "counterfactual": b} for a, b in content] if is_bare else content
    if not isinstance(content, dict):
        raise ValueError("it holds no records. Write a list of objects, one for each pair.")
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):
        columns = content["columns"]
        fits = [isinstance(row, list) and len(row) == len(columns) for row in content["data"]]
        rows = zip(content["data"], fits, strict=True)
        return [dict(zip(columns, row, strict=True)) if fit else None for row, fit in rows]
    values = list(content.values())
    nested = {
        k: v for k, v in content.items() if isinstance(v, list) and v and isinstance(v[0], dict)
    }
    if len(nested) == 1:
        return next(iter(nested.values()))
    if nested:
        return [{**r, "split": k} if isinstance(r, dict) else r for k in nested for r in nested[k]]
    if values and all(isinstance(value, list) for value in values):
        values = [dict(enumerate(value)) for value in values]
    if not values or not all(isinstance(value, dict) for value in values):
        return [content]
    # Under each key is a record, or else a column whose keys are those of an index.
    inner = list(values[0])
    if all(isinstance(key, str) and not key.isdigit() for key in inner) and not is_header(
        list(content)
    ):
        return values
    keys = dict.fromkeys(key for value in values for key in value)
    return [{n: v.get(key) for n, v in zip(content, values, strict=True)} for key in keys]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """{"original": {"text": …}} becomes the column `original.text`."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= (
            {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        )
    return flat


def _table_of(numbered: Iterable[tuple[int, Any]]) -> Table:
    records = [(line, _flat(r) if isinstance(r, dict) else r) for line, r in numbered]
    names = dict.fromkeys(key for _, r in records if isinstance(r, dict) for key in r)
    table = Table([str(name).strip() for name in names])
    for line, record in records:
        if isinstance(record, dict):
            table.rows.append((line, [record.get(name) for name in names]))
        else:
            table.drop(line, "not a JSON object")
    return table


def read_parquet(path: Path) -> Table:
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_size(sum(group.total_byte_size for group in groups))
            content = file.read()
    except (ArrowException, OSError) as error:
        raise ValueError(f"it is a damaged Parquet file ({error}).") from None
    content = content.flatten()
    rows = zip(*(column.to_pylist() for column in content.columns), strict=True)
    return Table(content.column_names, [(i, list(row)) for i, row in enumerate(rows, 1)])


def read_xlsx(path: Path, sheet: str | None, is_header: IsHeader) -> Table:
    sheets = _sheets(path)
    if sheet is not None and sheet not in sheets:
        raise ValueError(f"it has no sheet {sheet!r}, only {list(sheets)}.")
    headers = {n: find_header(sheets[n], is_header) for n in sheets if sheet in (None, n)}
    known = [name for name, (found, _) in headers.items() if found]
    if len(known) > 1:
        raise ValueError(f"the sheets {known} all hold pairs. Choose one with sheet=.")
    name = known[0] if known else max(headers, key=lambda name: len(sheets[name]))
    return table_under(headers[name][1], sheets[name], padded=True)


def _sheets(path: Path) -> dict[str, list[tuple[int, list[Any]]]]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    try:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(item.file_size for item in archive.infolist()))
        sheets = {}
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles, which we do not read.
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some programs write a wrong size.
                sheets[sheet.title] = [
                    (line, [unescape(c) if isinstance(c, str) else c for c in cells] or [None])
                    for line, cells in enumerate(sheet.values, 1)
                ]
        return sheets
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise ValueError(
            f"it is an archive but no xlsx workbook, or is damaged ({error}). Unpack it, or save "
            "it as xlsx or CSV."
        ) from None
