"""`read_pairs`: from a file of any supported kind to a table of pairs."""

import os
import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from cfi_widgets.pairs.decoding import decode
from cfi_widgets.pairs.delimited import read_delimited
from cfi_widgets.pairs.layouts import Name, Wanted, recognise
from cfi_widgets.pairs.pairing import Pair, UnpairedError, pairs_of
from cfi_widgets.pairs.sniffing import layout_of
from cfi_widgets.pairs.structured import read_json, read_parquet, read_xlsx
from cfi_widgets.pairs.table import IsHeader, Table, check_size, is_blank
from cfi_widgets.text.segments import as_text

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "it is an old or encrypted Excel file. Save it as xlsx or CSV.",
    b"\x1f\x8b": "it is compressed. Unpack it first.",
}
# "007" and long ids are no numbers.
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:e-?\d+)?", re.ASCII)
_LINES_NAMED = 3


def read_pairs(
    path: str | os.PathLike[str],
    *,
    original: Name | None = None,
    counterfactual: Name | None = None,
    text: Name | None = None,
    pair_id: str | None = None,
    sheet: str | None = None,
    sep: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, JSON, JSON Lines, Parquet or xlsx into `original` and `counterfactual`.

    Usual layouts are recognised. For others, name the `original` and `counterfactual` columns, or
    the `text` and `pair_id` columns where two rows make a pair; a tuple names two segments. Other
    columns are kept. Rows that are left out are counted by reason in `attrs["dropped"]`.
    """
    if sep is not None and (not isinstance(sep, str) or len(sep) != 1):
        raise ValueError(f"sep is {sep!r}. Pass one character, or leave it out.")
    wanted = Wanted(original, counterfactual, text, pair_id)
    try:
        table, note = _read(
            Path(path).expanduser(), sheet, sep, encoding, lambda h: bool(recognise(h, wanted))
        )
        pairs = _pairs(table, wanted)
    except ValueError as error:
        raise ValueError(f"Cannot read pairs from {path}: {error}") from None

    frame = pd.DataFrame(
        {
            "original": [as_text(pair.original) for pair in pairs],
            "counterfactual": [as_text(pair.counterfactual) for pair in pairs],
            **{n: _typed([p.others[n] for p in pairs]) for n in (pairs[0].others if pairs else ())},
        }
    )
    frame.attrs["dropped"] = {reason: len(lines) for reason, lines in table.dropped.items()}
    note = " ".join(filter(None, [note, *table.notes]))
    if note or table.dropped or not pairs:
        report = f"Read {len(pairs):,} pairs from {path}. {_account(table)}{note}"
        warnings.warn(report.strip(), stacklevel=2)
    return frame


def _read(
    path: Path, sheet: str | None, sep: str | None, encoding: str | None, is_header: IsHeader
) -> tuple[Table, str]:
    """The file's content says what it is, since names such as .csv often lie."""
    if path.is_dir():
        raise ValueError("it is a folder. Name a file in it.")
    check_size(path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1":
        return read_parquet(path), ""
    if start == b"PK\x03\x04":
        return read_xlsx(path, sheet, is_header), ""
    for magic, message in _UNREADABLE.items():
        if start.startswith(magic):
            raise ValueError(message)
    content, note = decode(path.read_bytes(), encoding)
    if not content.strip():
        raise ValueError("it is empty.")
    if re.match(r'\s*(?:\{\s*["}]|\[\s*[{\[\]])', content) or ".json" in path.suffix.lower():
        return read_json(
            content.rstrip(), is_header, by_line=path.suffix.lower() in (".jsonl", ".ndjson")
        ), note
    return read_delimited(content, sep, is_header), note


def _pairs(table: Table, wanted: Wanted) -> list[Pair]:
    if layout := layout_of(table, wanted):
        with suppress(UnpairedError):
            return list(pairs_of(table, layout))
    named = {argument: name for argument, name in vars(wanted).items() if name}
    raise ValueError(
        f"{f'with {named} ' if named else ''}it is not clear which columns hold the texts. Its "
        f"columns are {[name[:60] for name in table.columns]}. Name them with original= and "
        "counterfactual=, or with text= and pair_id= if two rows make a pair. If those are "
        "texts and not names, add a header line."
    )


def _typed(cells: list[Any]) -> list[Any]:
    """A column of numbers becomes numbers. Any other stays as it was written."""
    values = [None if is_blank(cell) else cell for cell in cells]
    if not all(v is None or (isinstance(v, str) and _NUMBER.fullmatch(v)) for v in values):
        return values
    return [v and (int(v) if v.lstrip("-").isdigit() else float(v)) for v in values]


def _account(table: Table) -> str:
    reasons = [
        f"{len(lines):,} {reason} (at {', '.join(map(str, lines[:_LINES_NAMED]))}"
        f"{', …' if lines[_LINES_NAMED:] else ''})"
        for reason, lines in table.dropped.items()
    ]
    return f"Rows left out: {'; '.join(reasons)}. " if reasons else ""
