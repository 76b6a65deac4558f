"""Pair the rows of a file of originals with those of a file of counterfactuals."""

from cfi_widgets.pairs.header import ABOVE, REPEATED
from cfi_widgets.pairs.layouts import Name, Wanted, is_id, is_pointer, named, one_side
from cfi_widgets.pairs.pairing import Pair, Side, pairs_of_rows
from cfi_widgets.pairs.refusals import listed, refusal
from cfi_widgets.pairs.sniffing import are_versions, prose_columns
from cfi_widgets.pairs.table import Row, Table, id_of


def side_of(table: Table, other: Table, name: Name | None, *, edited: bool) -> Side:
    columns = one_side(table.columns, name, edited=edited)
    # A first row that both files have is a header, even if its names are unknown.
    if not columns and not name and table.columns == other.columns:
        prose = prose_columns(table) if table.columns[1:] else [0]
        columns = tuple(prose) if len(prose) == 1 else ()
    if columns:
        return Side(table, columns)
    if name:
        raise refusal(table.columns, Wanted(None, None, name, None))
    raise ValueError(
        f"it is not clear which column holds the text. Its columns are {listed(table.columns)}. "
        f"Name it with {'counterfactual' if edited else 'original'}=. If those are texts and not "
        "names, add a header line."
    )


def parallel_pairs(first: Side, second: Side, pair_id: str | None) -> list[Pair]:
    if ids := _id_columns(first.table, second.table, pair_id):
        couples = _by_id(first.table, second.table, *ids)
        return list(pairs_of_rows(first, second, couples, ids[1]))
    pairs = list(pairs_of_rows(first, second, _by_place(first.table, second.table)))
    texts = [(" ".join(pair.original), " ".join(pair.counterfactual)) for pair in pairs]
    # Short texts differ much by one edit.
    if not are_versions((a, b) for a, b in texts if len(a) > 40):
        second.table.notes.append("Its texts are unlike the originals; check the rows' order.")
    return pairs


def _id_columns(first: Table, second: Table, pair_id: str | None) -> tuple[int, int] | None:
    """A column that names each original, and one that says whose counterfactual a row is."""

    def values(table: Table, column: int) -> set[str]:
        return {id_of(cells[column]) for _, cells in table.rows}

    def is_key(column: int) -> bool:
        return len(values(first, column) - {""}) == len(first.rows)

    if pair_id:
        own, theirs = named(pair_id, first.columns), named(pair_id, second.columns)
        keys = own or tuple(i for i, name in enumerate(first.columns) if is_id(name) and is_key(i))
        if not keys or not theirs:
            raise refusal((first if theirs else second).columns, Wanted(None, None, None, pair_id))
        if not is_key(keys[0]):
            raise ValueError(f"some originals have the same {pair_id!r:.60}, or none.")
        if not values(first, keys[0]) & values(second, theirs[0]):
            raise ValueError(f"no two rows have the same {pair_id!r:.60}.")
        return keys[0], theirs[0]
    keys = tuple(i for i, name in enumerate(first.columns) if is_id(name) and is_key(i))
    for j, name in sorted(enumerate(second.columns), key=lambda column: not is_pointer(column[1])):
        for i in keys:
            points = is_pointer(name) and values(second, j) <= values(first, i)
            if points or (name == first.columns[i] and values(second, j) == values(first, i)):
                return i, j
    return None


def _by_id(first: Table, second: Table, own: int, theirs: int) -> list[tuple[Row, Row]]:
    originals = {id_of(row[1][own]): row for row in first.rows}
    edited = [(id_of(row[1][theirs]), row) for row in second.rows]
    shared = originals.keys() & {key for key, _ in edited}
    for table, rows in ((first, list(originals.items())), (second, edited)):
        for line in (row[0] for key, row in rows if key not in shared):
            table.drop(line, "no partner")
    return [(originals[key], row) for key, row in edited if key in shared]


def _by_place(first: Table, second: Table) -> list[tuple[Row, Row]]:
    """A row that is damaged or blank keeps its place, so that the later ones stay in step."""
    (filled_a, a), (filled_b, b) = _places(first), _places(second)
    if len(a) != len(b):
        if len(filled_a) == len(filled_b):  # The blank lines are mere spacing.
            a, b = filled_a, filled_b
        else:  # Those at the end of the shorter file stand for texts.
            a, b = _padded(a, first, len(b)), _padded(b, second, len(a))
    if len(a) != len(b):
        raise ValueError(
            f"there are {len(filled_a):,} originals and {len(filled_b):,} counterfactuals. The "
            "files need the same rows in the same order, or an id column, named with pair_id=."
        )
    originals, edited = dict(first.rows), dict(second.rows)
    couples = []
    for i, j in zip(a, b, strict=True):
        if i in originals and j in edited:
            couples.append(((i, originals[i]), (j, edited[j])))
        elif i in originals:
            first.drop(i, "no partner")
        elif j in edited:
            second.drop(j, "no partner")
    return couples


def _places(table: Table) -> tuple[list[int], list[int]]:
    """The lines of the rows, damaged or not, and those with the blank lines among them."""
    damaged = (lines for why, lines in table.dropped.items() if why not in (ABOVE, REPEATED))
    filled = sorted({line for line, _ in table.rows}.union(*damaged))
    return filled, sorted({*filled, *(i for i in table.blank_lines if filled and i < filled[-1])})


def _padded(places: list[int], table: Table, length: int) -> list[int]:
    return sorted({*places, *table.blank_lines})[: max(length, len(places))]
