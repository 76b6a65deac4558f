"""Make pairs of texts from the cells that a layout points to, and count the rows that give none."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from cfi_widgets.pairs.attack_logs import AttackLog
from cfi_widgets.pairs.cells import NoTextError, text_of, unpack_printed
from cfi_widgets.pairs.layouts import Columns, SideBySide, key_of
from cfi_widgets.pairs.table import Row, Table, free_name
from cfi_widgets.text.segments import Segments

_FAILURE_MARKERS = {"-1", "-1.0"}


class Pair(NamedTuple):
    original: Segments
    counterfactual: Segments
    others: dict[str, object]


class Side(NamedTuple):
    """Where the originals are, or the counterfactuals."""

    table: Table
    text: Columns


def pairs_in_rows(table: Table, layout: SideBySide) -> Iterator[Pair]:
    """Each row holds both sides."""
    unpack_printed(table, layout.original + layout.counterfactual)
    keys = {key_of(name): i for i, name in enumerate(table.columns)}
    log = None
    if "resulttype" in keys or layout.counterfactual == (keys.get("perturbedtext"),):
        log = AttackLog([str(cells[layout.original[0]]) for _, cells in table.rows])
        table.notes += log.notes
    others = table.other_columns(layout.original + layout.counterfactual)
    revised = free_name("revised", list(others))
    for line, cells in table.rows:
        result, error = (
            str(cells[keys[key]]).strip().casefold() if key in keys else ""
            for key in ("resulttype", "error")
        )
        if result in ("failed", "skipped") or error == "true":
            table.drop(line, result if result in ("failed", "skipped") else "failure marker")
            continue
        kept = {name: cells[i] for name, i in others.items()}
        original = [cells[i] for i in layout.original]
        edited = [cells[i] for i in layout.counterfactual]
        if log and len(original) == len(edited) == 1:
            original, edited = (
                [log.segments(cell) if isinstance(cell, str) else cell]
                for cell in original + edited
            )
        if layout.separately:
            # A blank cell says that this segment has no revision.
            halves = [half for half in (0, 1) if str(edited[half] or "").strip()] or [0]
            for half in halves:
                one = [edited[0], original[1]] if half == 0 else [original[0], edited[1]]
                column = table.columns[layout.counterfactual[half]]
                yield from _usable(table, line, original, one, {**kept, revised: column}, False)
        else:
            yield from _usable(table, line, original, edited, kept, len(edited) == 2)


def pairs_of_rows(
    first: Side, second: Side, couples: Iterable[tuple[Row, Row]], shared: int | None = None
) -> Iterator[Pair]:
    """Each side has a row of its own. `shared` is a column of the second that adds nothing."""
    unpack_printed(*first)
    if second.table is not first.table:
        unpack_printed(*second)
    before = first.table.other_columns(first.text)
    after = {
        free_name(f"counterfactual_{name}", list(before)): i
        for name, i in second.table.other_columns(second.text).items()
        if i != shared
    }
    for (_, a), (line, b) in couples:
        kept = {name: a[i] for name, i in before.items()} | {n: b[i] for n, i in after.items()}
        original, edited = [a[i] for i in first.text], [b[i] for i in second.text]
        yield from _usable(second.table, line, original, edited, kept, False)


def _usable(
    table: Table,
    line: int,
    original: list[Any],
    edited: list[Any],
    others: dict[str, object],
    blank_is_unchanged: bool,
) -> Iterator[Pair]:
    try:
        before = text_of(original)
    except NoTextError as error:
        table.drop(line, str(error))
        return
    for cell in _alternatives(edited, before):
        try:
            yield Pair(before, _checked(before, text_of(cell), blank_is_unchanged), others)
        except NoTextError as error:
            table.drop(line, str(error))


def _alternatives(edited: list[Any], original: Segments) -> list[Any]:
    """A list holds several counterfactuals, unless its items are the segments of one."""
    items = edited[0] if len(edited) == 1 else None
    if not isinstance(items, list) or not items:
        return [edited]
    is_nested = any(isinstance(item, list | tuple | dict) for item in items)
    return items if is_nested or len(original) == 1 else [edited]


def _checked(original: Segments, edited: Segments, blank_is_unchanged: bool) -> Segments:
    if blank_is_unchanged and len(original) == len(edited):
        filled = tuple(new or old for old, new in zip(original, edited, strict=True))
        edited = edited if filled == original else filled
    if not all(part.strip() for part in original + edited):
        raise NoTextError("empty")
    if len(original) != len(edited) or len(original) > 2:
        raise NoTextError("segments do not match")
    if _FAILURE_MARKERS.intersection(edited) and not original[0].lstrip("-").isdigit():
        raise NoTextError("failure marker")
    return edited
