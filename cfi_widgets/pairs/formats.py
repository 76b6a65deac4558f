"""From a path to a table. The content says what a file is, since names such as .csv often lie."""

import re
from dataclasses import dataclass
from pathlib import Path

from cfi_widgets.pairs.binary import read_parquet, read_xlsx
from cfi_widgets.pairs.content import ZIP, decode, unpack
from cfi_widgets.pairs.delimited import read_delimited
from cfi_widgets.pairs.header import TextColumns
from cfi_widgets.pairs.json_records import read_json
from cfi_widgets.pairs.table import Table

_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[{\]]|\[\s*["\[{]))')


@dataclass(frozen=True)
class Options:
    sheet: str | None
    sep: str | None
    encoding: str | None


def read_table(
    path: Path, options: Options, text_columns: TextColumns, *, may_be_lines: bool = False
) -> Table:
    """`may_be_lines`: a file with no sign of a header has one text on each line."""
    data, suffix = unpack(path)
    if data.startswith(b"PAR1"):
        return read_parquet(data)
    if data.startswith(ZIP):
        return read_xlsx(data, options.sheet, text_columns)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is an old or encrypted Excel file. Save it as xlsx or CSV.")
    text, notes = decode(data, options.encoding)
    if not text.strip():
        raise ValueError("it is empty.")
    if _JSON.match(text) or ".json" in suffix:
        table = read_json(text.rstrip(), text_columns, by_line=suffix in (".jsonl", ".ndjson"))
    elif may_be_lines and suffix not in (".csv", ".tsv") and _is_lines(text, text_columns):
        lines = text.removesuffix("\n").split("\n")
        table = Table(["text"], [(i, [line]) for i, line in enumerate(lines, 1) if line.strip()])
        table.blank_lines = [i for i, line in enumerate(lines, 1) if not line.strip()]
    else:
        table = read_delimited(text, options.sep, text_columns)
    table.notes[:0] = notes
    return table


def _is_lines(text: str, text_columns: TextColumns) -> bool:
    first = text.lstrip().partition("\n")[0]
    return "\t" not in first and not text_columns(re.split("[,;|]", first))
