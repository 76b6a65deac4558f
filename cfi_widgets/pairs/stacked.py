"""Pair the rows of a table that has one text a row, by an id that they share or point to."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import groupby
from typing import Any
from unicodedata import normalize

from cfi_widgets.pairs.layouts import AFTER, VAGUE, Stacked, is_id, is_pointer, key_of
from cfi_widgets.pairs.pairing import Pair, Side, pairs_of_rows
from cfi_widgets.pairs.refusals import UnpairedError
from cfi_widgets.pairs.sniffing import are_versions
from cfi_widgets.pairs.table import Row, Table, id_of

_TRUTHS = {"true": 1, "1": 1, "yes": 1, "false": -1, "0": -1, "no": -1}
_ROLES = dict.fromkeys(("original", "orig", "factual"), -1) | dict.fromkeys(AFTER, 1)
_SPLITS = {"split", "subset", "partition", "fold", "set"}
_POINTS_NOWHERE = {"", "-1", "-", "none", "null", "nan", "na", "n/a"}
_LARGEST_USUAL_GROUP = 10

Couples = list[tuple[Row, Row]]
Groups = list[list[Row]]


def stacked_pairs(table: Table, layout: Stacked) -> Iterator[Pair]:
    column, couples = _by_pointer(table, layout) or _by_shared_id(table, layout)
    paired = {line for couple in couples for line, _ in couple}
    for line, _ in table.rows:
        if line not in paired:
            table.drop(line, "no partner")
    side = Side(table, layout.text)
    return pairs_of_rows(side, side, couples, column)


def _by_pointer(table: Table, layout: Stacked) -> tuple[int, Couples] | None:
    names = table.columns
    for pointer in (i for i in layout.ids if layout.is_named or is_pointer(names[i])):
        # A `parent_id` may link a reply to a post.
        is_meant = layout.is_named or key_of(names[pointer]).startswith("orig")
        for own in (i for i, name in enumerate(names) if i != pointer and is_id(name)):
            couples = _followed(table, pointer, own)
            if couples and (is_meant or _are_alike(couples, layout)):
                return pointer, couples
    return None


def _followed(table: Table, pointer: int, own: int) -> Couples:
    """Each row after the one whose id it holds. Empty if the columns are not related so."""
    for split in (None, *_split_columns(table)):
        scopes = ["" if split is None else _spelling(cells[split]) for _, cells in table.rows]
        rows = {(s, id_of(row[1][own])): row for s, row in zip(scopes, table.rows, strict=True)}
        if len(rows) == len(table.rows):
            break
    else:
        return []
    targets = {key: (key[0], id_of(cells[pointer])) for key, (_, cells) in rows.items()}
    links = {k: t for k, t in targets.items() if t != k and t[1].casefold() not in _POINTS_NOWHERE}
    found = {key: target for key, target in links.items() if target in rows}
    # An id that both rows of a pair share may equal other rows' ids by chance.
    all_point = not any(name.casefold() in _POINTS_NOWHERE for _, name in targets.values())
    if 2 * len(found) < len(links) or (all_point and any(t in links for t in found.values())):
        return []
    return [(rows[target], rows[key]) for key, target in found.items()]


def _by_shared_id(table: Table, layout: Stacked) -> tuple[int, Couples]:
    def is_meant(i: int) -> bool:
        return layout.is_named or key_of(table.columns[i]).startswith(("pair", "batch"))

    groupings = {i: _groups(table, layout, i) for i in layout.ids}
    in_twos = {i: 2 * sum(len(g) == 2 for g in groups) for i, groups in groupings.items()}
    column = max(layout.ids, key=lambda i: (in_twos[i], not in_twos[i] and is_meant(i)))
    groups, size, name = groupings[column], len(table.rows), table.columns[column][:60]
    # The original comes first, unless a column says which row it is.
    others = table.other_columns(layout.text)
    lateness = {line: _lateness(cells, others) for line, cells in table.rows}
    groups = [sorted(rows, key=lambda row: lateness[row[0]]) for rows in groups]
    roles = [{lateness[line] for line, _ in rows} for rows in groups]
    if any(len(found) > 1 for found in roles):
        groups = [g for g, found in zip(groups, roles, strict=True) if found not in ({1}, {-1})]
    couples = _couples(groups)

    if size and not couples:
        raise UnpairedError(f"no two rows have the same {name!r}" * layout.is_named)
    repeats = 2 * len(roles) <= size <= _LARGEST_USUAL_GROUP * len(roles)
    is_usual = 2 * in_twos[column] >= size or (
        repeats and (len(layout.ids) == 1 or is_meant(column))
    )
    if not (is_usual and is_meant(column)):
        firsts = _couples([rows[:2] for rows in groups] if is_usual else groups)
        if not ((is_usual or layout.is_named) and _are_alike(firsts, layout)):
            cause = f"the rows that have the same {name!r} are no versions of one text"
            raise UnpairedError(cause * layout.is_named)
    return column, couples


def _groups(table: Table, layout: Stacked, column: int) -> Groups:
    """The rows of each id. Ids may start again in each split of a data set."""
    ids = [id_of(cells[column]) or f"line {line}" for line, cells in table.rows]
    whole = _grouped(table.rows, ids)
    if all(len(rows) <= 2 for rows in whole):
        return whole
    firsts = {line: rows[0] for rows in whole for line, _ in rows}
    for scopes, is_split in _scopes(table, ids):
        parts = _grouped(table.rows, zip(ids, scopes, strict=True))
        across = [(firsts[rows[0][0]], rows[0]) for rows in parts if firsts[rows[0][0]] != rows[0]]
        is_paired = 2 * sum(len(rows) for rows in parts if rows[1:]) > len(ids)
        if across and is_paired and (is_split or _falls_apart(parts, across, layout)):
            return parts
    return whole


def _falls_apart(parts: Groups, across: Couples, layout: Stacked) -> bool:
    return _are_alike(_couples(parts), layout) and not _are_alike(across, layout)


def _scopes(table: Table, ids: list[str]) -> Iterator[tuple[list[Any], bool]]:
    """Ways to tell apart the uses of one id, and whether each is known to be the split."""
    splits = _split_columns(table)
    for i in (*splits, *(i for i in range(len(table.columns)) if i not in splits)):
        yield [_spelling(cells[i]) for _, cells in table.rows], i in splits
    yield [run for run, (_, same) in enumerate(groupby(ids)) for _ in same], False
    seen: Counter[str] = Counter()
    turns = []
    for name in ids:
        turns.append(seen[name] // 2)
        seen[name] += 1
    yield turns, False


def _spelling(cell: Any) -> str:
    """`Train` and `train.` are one split."""
    return key_of(normalize("NFKC", id_of(cell)))


def _split_columns(table: Table) -> list[int]:
    """Not those that call the originals one split, and the counterfactuals another."""
    return [
        i
        for i, name in enumerate(table.columns)
        if key_of(name) in _SPLITS
        and not any(id_of(cells[i]).casefold() in _ROLES for _, cells in table.rows)
    ]


def _grouped(rows: list[Row], keys: Iterable[Hashable]) -> Groups:
    groups: dict[Hashable, list[Row]] = {}
    for key, row in zip(keys, rows, strict=True):
        groups.setdefault(key, []).append(row)
    return list(groups.values())


def _couples(groups: Groups) -> Couples:
    return [(rows[0], row) for rows in groups for row in rows[1:]]


def _are_alike(couples: Couples, layout: Stacked) -> bool:
    def text(row: Row) -> str:
        return " ".join(str(row[1][i]) for i in layout.text)

    return are_versions((text(a), text(b)) for a, b in couples)


def _lateness(cells: list[Any], others: dict[str, int]) -> int:
    """-1 if a value or a flag marks the row as the original, and 1 if as a counterfactual."""
    for name, i in others.items():
        value, flag = id_of(cells[i]).casefold(), key_of(name).removeprefix("is")
        if flag in _ROLES and value in _TRUTHS:
            return _ROLES[flag] * _TRUTHS[value]
        if value in _ROLES and (value not in VAGUE or value in ("edited", "generated")):
            return _ROLES[value]
    return 0
