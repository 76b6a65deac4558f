"""JSON and JSON Lines: find the records, whichever way they are nested."""

import json
from collections.abc import Iterable
from typing import Any

from cfi_widgets.pairs.header import TextColumns
from cfi_widgets.pairs.table import Table, free_name


def read_json(text: str, text_columns: TextColumns, *, by_line: bool) -> Table:
    try:
        content = json.loads(text)
        if by_line and isinstance(content, dict):
            content = [content]  # Lists in a single line are its segments, not columns.
    except (ValueError, RecursionError) as error:
        lines = [(i, line) for i, line in enumerate(text.split("\n"), 1) if line.strip()]
        records = [(i, _object_or_none(line)) for i, line in lines]
        if sum(record is not None for _, record in records) * 2 < len(records) or text[0] == "[":
            raise ValueError(f"it is not valid JSON or JSON Lines ({error!s:.200}).") from None
        return _table_of(records)
    return _table_of(enumerate(_records_in(content, text_columns), 1))


def _object_or_none(line: str) -> Any:
    try:
        record = json.loads(line.rstrip().removesuffix(","))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _records_in(content: Any, text_columns: TextColumns) -> list[Any]:
    """A list of records, perhaps under a key, or any of the shapes that pandas writes."""
    if isinstance(content, list):
        if all(isinstance(item, str | None) for item in content):
            return [{"text": item} for item in content]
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
    texts = [values[i] for i in text_columns(list(content))]
    if any(isinstance(t, str) for t in texts) and any(t in nested.values() for t in texts):
        return [content]  # One original, with a list of objects as its counterfactuals.
    if len(nested) == 1:
        return next(iter(nested.values()))
    if nested:
        return [
            {**r, free_name("split", list(r)): key} if isinstance(r, dict) else r
            for key, records in nested.items()
            for r in records
        ]
    if values and all(isinstance(value, list) for value in values):
        values = [dict(enumerate(value)) for value in values]
    if not values or not all(isinstance(value, dict) for value in values):
        return [content]
    # Under each key is a record, or else a column whose keys are those of an index.
    inner = list(values[0])
    if all(isinstance(key, str) and not key.isdigit() for key in inner) and not text_columns(
        list(content)
    ):
        return values
    keys = dict.fromkeys(key for value in values for key in value)
    return [{n: v.get(key) for n, v in zip(content, values, strict=True)} for key in keys]


def _flat(record: dict[str, object]) -> dict[str, object]:
    """{"original": {"text": …}} becomes the column `original.text`."""
    flat: dict[str, object] = {}
    for key, value in record.items():
        flat |= (
            {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        )
    return flat


def _table_of(numbered: Iterable[tuple[int, Any]]) -> Table:
    records = [(line, _flat(r) if isinstance(r, dict) else r) for line, r in numbered]
    names = dict.fromkeys(key for _, r in records if isinstance(r, dict) for key in r)
    table = Table([str(name).strip() for name in names], has_types=True)
    for line, record in records:
        if isinstance(record, dict):
            table.rows.append((line, [record.get(name) for name in names]))
        else:
            table.drop(line, "not a JSON object")
    return table
