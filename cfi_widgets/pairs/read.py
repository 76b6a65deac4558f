"""`read_pairs`: from a file of any supported kind, or two, to a table of pairs."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd

from cfi_widgets.pairs.dataframe import frame_of
from cfi_widgets.pairs.formats import Options, read_table
from cfi_widgets.pairs.layouts import Name, SideBySide, Wanted, one_side, text_columns
from cfi_widgets.pairs.pairing import Pair, pairs_in_rows
from cfi_widgets.pairs.parallel import parallel_pairs, side_of
from cfi_widgets.pairs.refusals import UnpairedError, refusal
from cfi_widgets.pairs.sniffing import layout_of, twins_in
from cfi_widgets.pairs.stacked import stacked_pairs
from cfi_widgets.pairs.table import Table

_LINES_NAMED = 3
_PATH_LENGTH = 120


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

    Usual layouts are recognised, so most files need only their path. Wherever a text's column is
    named, a tuple of two names gives two segments, such as a premise and a hypothesis.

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
        encoding: The encoding of a text file, if the guess is wrong.

    Returns:
        A row for each pair: `original`, `counterfactual` and the file's other columns. Rows that
        are left out are counted by reason in `attrs["dropped"]`, and in one warning.

    Example:
        >>> pairs = read_pairs("reviews.csv", original="review", counterfactual="rewrite")
        >>> corpus = explainer.explain_corpus(pairs["original"], pairs["counterfactual"])
    """
    if sep is not None and (not isinstance(sep, str) or len(sep) != 1 or sep in '"\r\n'):
        raise ValueError(f"sep is {sep!r}. Pass the one character between cells, or leave it out.")
    wanted, options = Wanted(original, counterfactual, text, pair_id), Options(sheet, sep, encoding)
    paths = [Path(p).expanduser() for p in (path, counterfactuals_path) if p is not None]
    if counterfactuals_path is None:
        with _reading(*paths):
            tables = [read_table(paths[0], options, partial(text_columns, wanted=wanted))]
            pairs = _pairs(tables[0], wanted)
    else:
        tables, pairs = _two_files(paths, options, wanted)

    frame = frame_of(pairs, has_types=all(table.has_types for table in tables))
    counts = (Counter({why: len(lines) for why, lines in t.dropped.items()}) for t in tables)
    frame.attrs["dropped"] = dict(sum(counts, Counter()))
    accounts = [
        f"In {file}: {account}" if tables[1:] else account
        for file, table in zip(paths, tables, strict=True)
        if (account := _account(table))
    ]
    if accounts or not pairs:
        report = f"Read {len(pairs):,} pairs from {' and '.join(map(str, paths))}."
        warnings.warn(" ".join([report, *accounts]), stacklevel=2)
    return frame


@contextmanager
def _reading(*paths: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        names = (n if len(n) <= _PATH_LENGTH else f"…{n[-_PATH_LENGTH:]}" for n in map(str, paths))
        raise ValueError(f"Cannot read pairs from {' and '.join(names)}: {error}") from None


def _pairs(table: Table, wanted: Wanted) -> list[Pair]:
    layout, cause = layout_of(table, wanted), ""
    if isinstance(layout, SideBySide):
        return list(pairs_in_rows(table, layout))
    if layout:
        try:
            return list(stacked_pairs(table, layout))
        except UnpairedError as error:
            cause = str(error)
    if not any(vars(wanted).values()) and (layout := twins_in(table)):
        return list(pairs_in_rows(table, layout))
    raise refusal(table.columns, wanted, cause)


def _two_files(
    paths: list[Path], options: Options, wanted: Wanted
) -> tuple[list[Table], list[Pair]]:
    names = wanted.original or wanted.text, wanted.counterfactual or wanted.text
    tables, sides = [], []
    for i, name in enumerate(names):
        with _reading(paths[i]):
            columns = partial(one_side, name=name, edited=i == 1)
            may_be_lines = not name and not options.sep
            tables.append(read_table(paths[i], options, columns, may_be_lines=may_be_lines))
    for i, name in enumerate(names):
        with _reading(paths[i]):
            sides.append(side_of(tables[i], tables[1 - i], name, edited=i == 1))
    with _reading(*paths):
        return tables, parallel_pairs(sides[0], sides[1], wanted.pair_id)


def _account(table: Table) -> str:
    reasons = [
        f"{len(lines):,} {reason} (at {', '.join(map(str, lines[:_LINES_NAMED]))}"
        f"{', …' if lines[_LINES_NAMED:] else ''})"
        for reason, lines in table.dropped.items()
    ]
    left_out = [f"Rows left out: {'; '.join(reasons)}."] if reasons else []
    return " ".join(left_out + table.notes[:5])
