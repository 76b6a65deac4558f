"""`read_pairs`: from a file of any supported kind, or two, to a frame of pairs."""

import os
import re
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cfi_widgets.pairs.cells import HALF_A_CHARACTER, Pair
from cfi_widgets.pairs.formats import read_table
from cfi_widgets.pairs.layouts import AFTER, ID, Name, Table, is_blank, is_header, listed
from cfi_widgets.pairs.pairing import SAMPLE, UnclearError, Wanted, pairs_across, pairs_in
from cfi_widgets.text.segments import as_text
from cfi_widgets.warn import DataWarning

# "007" and long ids are no numbers.
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:e-?\d+|e\+\d\d)?", re.ASCII)


def read_pairs(
    path: str | os.PathLike[str],
    counterfactuals_path: str | os.PathLike[str] | None = None,
    *,
    original: Name | None = None,
    counterfactual: Name | None = None,
    text: Name | None = None,
    pair_id: str | None = None,
    sheet: str | None = None,
    sep: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read texts and their counterfactuals from a file, or from two whose rows correspond.

    Usual layouts are recognised by the names of their columns. Wherever a text's column is named,
    a tuple of two names gives two segments, such as a premise and a hypothesis.

    Args:
        path: A CSV, TSV, JSON, JSON Lines, Parquet or xlsx file. It may be compressed.
        counterfactuals_path: A file of the counterfactuals, if `path` holds only the originals.
            The two may also be plain text, with one text a line.
        original: The column of the originals.
        counterfactual: The column of the counterfactuals.
        text: The column of both, where each has a row of its own.
        pair_id: The column that the rows of a pair share, or that holds the original's id.
        sheet: The sheet of a workbook.
        sep: The character between cells.
        encoding: That of a text file, if it is not Unicode, such as "cp1252".

    Returns:
        A row for each pair: `original`, `counterfactual` and the file's other columns. Rows that
        are left out are counted by reason in `attrs["dropped"]`, and in one warning.

    Example:
        >>> pairs = read_pairs("reviews.csv", original="review", counterfactual="rewrite")
        >>> corpus = explainer.explain_corpus(pairs["original"], pairs["counterfactual"])
    """
    if sep is not None and (not isinstance(sep, str) or len(sep) != 1 or sep in '"\r\n'):
        raise ValueError(f"sep is {sep!r}. Pass the one character between cells, or leave it out.")
    wanted = Wanted(original, counterfactual, text, pair_id)
    for argument, name in wanted._asdict().items():
        parts = name if isinstance(name, tuple | list) and len(name) == 2 else [name]
        if name is not None and not all(isinstance(part, str) for part in parts):
            raise TypeError(f"{argument} is {name!r}. Pass a column's name, or a tuple of two.")
    paths = [os.fspath(p) for p in (path, counterfactuals_path) if p is not None]
    options = {"sheet": sheet, "sep": sep, "encoding": encoding}
    names = [[original or text], [counterfactual or text]] if paths[1:] else [list(wanted[:3])]
    tables: list[Table] = []
    try:
        for file, given in zip(paths, names, strict=True):
            is_known = partial(is_header, given=given, least=1 if paths[1:] else 2)
            may_be_lines = bool(paths[1:]) and given[0] in (None, "text") and not sep
            tables.append(read_table(Path(file).expanduser(), is_known, may_be_lines, **options))
        pairs = (
            pairs_across(tables[0], tables[1], wanted) if paths[1:] else pairs_in(tables[0], wanted)
        )
    except ValueError as error:
        at_fault = paths[len(tables) :][:1] or paths
        message = f"Cannot read pairs from {' and '.join(at_fault)}: {error}"
        if isinstance(error, UnclearError):
            arguments = _suggested(tables, wanted, error.pair_id)._asdict() | options
            call = [*map(repr, paths), *(f"{k}={v!r:.130}" for k, v in arguments.items() if v)]
            columns = " and ".join(listed(table.names) for table in tables)
            message += f". The columns are {columns}. Check this call, then make it:\n"
            message += f"    read_pairs({', '.join(call)})"
            if not tables[1:] and not arguments["text"]:
                message += "\nIf each text has a row of its own, pass text= and pair_id= instead."
        raise ValueError(message) from None

    frame = _frame_of(pairs, has_types=all(table.has_types for table in tables))
    counts = (Counter({why: len(lines) for why, lines in t.dropped.items()}) for t in tables)
    frame.attrs["dropped"] = dict(sum(counts, Counter()))
    accounts = [
        f"In {file}: {account}" if tables[1:] else account
        for file, table in zip(paths, tables, strict=True)
        if (account := _account(table))
    ]
    if accounts or not pairs:
        report = f"Read {len(pairs):,} pairs from {' and '.join(paths)}."
        DataWarning.warn(" ".join([report, *accounts]))
    return frame


def _suggested(tables: list[Table], wanted: Wanted, pair_id: str | None) -> Wanted:
    """Arguments for the user to check and copy. Those not given are among the longest columns."""
    first, (old, new) = tables[0], map(_longest, (tables[0], tables[-1]))
    pair_id = wanted.pair_id or pair_id
    if tables[1:] and pair_id:
        return wanted._replace(pair_id=pair_id)
    shared = [name for i, name in enumerate(first.names) if ID.search(name) and not first.is_key(i)]
    if not (tables[1:] or any(wanted[:2])) and (pair_id or wanted.text or (shared and not old[1:])):
        return Wanted(None, None, wanted.text or old[0], pair_id or [*shared, "…"][0])
    marked = [name for name in new if re.search("|".join(AFTER), name, re.IGNORECASE)]
    original = wanted.original or [*(n for n in old if n not in (*marked, wanted[1])), *old][0]
    rest = [name for name in (*marked, *new) if name != original]
    edited = wanted.counterfactual or [*rest, new[0] if tables[1:] else "…"][0]
    return Wanted(original, edited, None, None)


def _longest(table: Table) -> list[str]:
    rows = table.rows[:SAMPLE]
    sizes = {name: sum(len(str(r[i])) for _, r in rows) for i, name in enumerate(table.names)}
    return [name for name, size in sizes.items() if 2 * size >= max(sizes.values())]


def _account(table: Table) -> str:
    reasons = [
        f"{len(lines):,} {reason} (at {', '.join(map(str, lines[:3]))}{', …' if lines[3:] else ''})"
        for reason, lines in table.dropped.items()
    ]
    left_out = [f"Rows left out: {'; '.join(reasons)}."] if reasons else []
    return " ".join(left_out + table.notes[:3])


def _frame_of(pairs: list[Pair], *, has_types: bool) -> pd.DataFrame:
    texts = {side: [as_text(getattr(pair, side)) for pair in pairs] for side in Pair._fields[:2]}
    names = pairs[0].others if pairs else ()
    others = {_whole(n): _column([pair.others[n] for pair in pairs], has_types) for n in names}
    return pd.DataFrame(texts | others)


def _whole(cell: Any) -> Any:
    """With a mark for each half of a character, which pandas cannot store."""
    return HALF_A_CHARACTER.sub("\ufffd", cell) if isinstance(cell, str) else cell


def _column(cells: list[Any], has_types: bool) -> Any:
    values = [None if is_blank(cell) else _whole(cell) for cell in cells]
    if not has_types and all(
        isinstance(v, str) and _NUMBER.fullmatch(v) for v in values if v is not None
    ):
        # The versions 1.1 and 1.10 must stay apart.
        fractions = {value for value in values if value and not float(value).is_integer()}
        if len(set(map(float, fractions))) == len(fractions):
            values = [v and (int(v) if v.lstrip("-").isdigit() else float(v)) for v in values]
    # Beside a gap or a fraction, pandas would round a long id to a float.
    is_long = any(isinstance(v, int) and abs(v) > 2**53 for v in values)
    is_mixed = not all(isinstance(v, int) for v in values)
    return pd.Series(values, dtype=object if is_long and is_mixed else None)
