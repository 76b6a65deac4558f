"""Choose the one layout that fits a table, or two, and pair the rows by it.

Names choose. Cells can only make us refuse, except in a column that is named as a flag.
"""

import re
from typing import NamedTuple

from rapidfuzz import fuzz

from cfi_widgets.pairs import layouts
from cfi_widgets.pairs.cells import Couples, Pair, Side, pairs_in_rows, pairs_of_rows
from cfi_widgets.pairs.formats import ABOVE, REPEATED
from cfi_widgets.pairs.layouts import AFTER, BEFORE, PLAIN, POINTERS, Row, Table, id_of, texts_among

_YES, _NO = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0", "")
_MADE = (*AFTER, "generated", "augmented", "synthetic", "rewritten", "rewrite", "modified")
_NOWHERE = {"", "-1", "-", "none", "null", "nan", "na", "n/a"}
_WORD_OR_NUMBER = re.compile(r"\s*[!-~]{1,30}\s*|[\d\W]*")
_UNCLEAR = "it is not clear which columns hold the texts, or there is no header line"
SAMPLE = 200


class Wanted(NamedTuple):
    """The columns that the user named."""

    original: layouts.Name | None
    counterfactual: layouts.Name | None
    text: layouts.Name | None
    pair_id: str | None


class UnclearError(ValueError):
    """The user can settle it by naming columns. `pair_id` is the one that is in doubt, if any."""

    def __init__(self, cause: str, pair_id: str | None = None) -> None:
        super().__init__(cause)
        self.pair_id = pair_id


def pairs_in(table: Table, wanted: Wanted) -> list[Pair]:
    flags = _flags(table)
    keys = ["" if i in flags else key for i, key in enumerate(table.keys)]
    old = table.find(wanted.original or wanted.text) or texts_among(keys, PLAIN, BEFORE)
    new = table.find(wanted.counterfactual) or texts_among(keys, AFTER)
    if not old and not new and len(twins := layouts.twins(keys)) == 1:
        old, new = [twins[0][:1]], [twins[0][1:]]
        keys[old[0][0]], keys[new[0][0]] = BEFORE[0], AFTER[0]
    if wanted.text or not (new or wanted.original or texts_among(keys, BEFORE)):
        return _stacked(table, old, wanted, flags)
    if wanted.original and wanted.counterfactual and old == new:
        raise ValueError("the same column is named for both sides.")
    old, new = [c for c in old if wanted.original or c not in new], [c for c in new if c not in old]
    if len(old) != 1 or len(new) != 1:
        raise UnclearError(_UNCLEAR)
    edited = layouts.counterpart(keys, old[0], new[0])
    if not edited and not (wanted.original or wanted.counterfactual):
        raise UnclearError(_UNCLEAR)
    # The CEval benchmark's two generated segments are two counterfactuals.
    apart = len(new[0]) == len(old[0]) == 2 and keys[new[0][0]].startswith("gen")
    apart = apart and not wanted.counterfactual
    pairs = list(pairs_in_rows(table, old[0], edited or new[0], apart=apart))
    return pairs if wanted.original and wanted.counterfactual else _checked(pairs, may_repeat=True)


def _flags(table: Table) -> list[int]:
    """`is_cf` says which side a row is. So does `cf`, if it holds nothing but yes and no."""

    def is_flag(column: int, key: str) -> bool:
        values = set(map(str.casefold, table.values(column))) if key in BEFORE + AFTER else {"1"}
        return any(values) and values <= {*_YES, *_NO}

    keys = enumerate(table.keys)
    return [i for i, key in keys if key.removeprefix("is") in BEFORE + AFTER and is_flag(i, key)]


def _stacked(
    table: Table, texts: list[layouts.Columns], wanted: Wanted, flags: list[int]
) -> list[Pair]:
    """Each text has a row of its own."""
    keys = table.keys
    ids = [i for (i,) in table.find(wanted.pair_id)]
    ids = ids or [i for i, key in enumerate(keys) if key in layouts.SHARED_IDS + POINTERS]
    ids = ids or [i for i, key in enumerate(keys) if key == "id"]
    if len(texts) != 1 or len(ids) != 1:
        raise UnclearError(_UNCLEAR if len(texts) != 1 else "it is not clear what makes a pair")
    side, (column,), name = Side(table, texts[0]), ids, table.names[ids[0]]
    couples = [] if keys[column] in layouts.SHARED_IDS else _by_pointer(table, column)
    if not couples and (wanted.pair_id or keys[column] not in POINTERS):
        couples = _by_shared_id(table, column, flags, is_named=bool(wanted.pair_id))
    if table.rows and not couples:
        cause = f"no two rows make a pair by {name!r:.60}"
        raise ValueError(f"{cause}.") if wanted.pair_id else UnclearError(cause)
    pairs = pairs_of_rows(side, side, couples, column)
    # These names also join the turns of a dialogue, or a reply to its post.
    is_vague = keys[column] in ("id", "parentid", "sourceid") and not (wanted.pair_id or flags)
    if is_vague and not _are_alike(pairs):
        raise UnclearError(f"the texts that {name!r} joins are not alike", name)
    return pairs if wanted.text else _checked(pairs)


def _by_pointer(table: Table, column: int) -> Couples:
    """Each row after the one whose id it holds. Empty if the column does not point."""
    own = [i for key, i in table.ids().items() if i != column and key not in POINTERS]
    ids, pointers = table.values(own[0]) if own else [], table.values(column)
    splits = table.splits() if len(set(ids)) < len(ids) else [""] * len(ids)
    rows = dict(zip(zip(splits, ids, strict=True), table.rows, strict=False))
    targets = zip(rows, zip(splits, pointers, strict=False), strict=False)
    links = {key: to for key, to in targets if to != key and to[1].casefold() not in _NOWHERE}
    found = {key: to for key, to in links.items() if to in rows}
    # An id that two rows share may equal other rows' ids by chance, and then seems to make chains.
    may_chain = table.keys[column] in POINTERS and _NOWHERE & set(map(str.casefold, pointers))
    is_chance = not may_chain and any(to in links for to in found.values())
    if is_chance or len(rows) < len(ids) or 2 * len(found) < len(links):
        return []
    return [(rows[to], rows[key]) for key, to in found.items()]


def _by_shared_id(table: Table, column: int, flags: list[int], *, is_named: bool) -> Couples:
    """The first row of an id is the original, unless a flag marks another."""

    def grouped(splits: list[str]) -> list[list[Row]]:
        groups: dict[object, list[Row]] = {}
        for split, name, row in zip(splits, table.values(column), table.rows, strict=True):
            groups.setdefault((split, name) if name else row[0], []).append(row)
        return list(groups.values())

    def is_crowded(rows: list[Row]) -> bool:
        return sum(line in originals for line, _ in rows) > 1 if flags else len(rows) > 2

    originals, name = _flagged_originals(table, flags), table.names[column]
    groups, apart = grouped([""] * len(table.rows)), grouped(table.splits())
    # Ids may start again in each split of a data set.
    if any(map(is_crowded, groups)) and 2 * sum(len(rows) > 1 for rows in apart) > len(apart):
        groups = apart
    for rows in filter(is_crowded, groups):
        cause = f"{len(rows)} rows have the {name!r:.60} of line {rows[0][0]}"
        if flags:
            raise ValueError(f"{cause}, and several are marked as the original.")
        if not is_named:
            doubt = "If ids start again in each part of the file, call the parts' column split"
            raise UnclearError(f"{cause}, which may not be the original of all. {doubt}", name)
    if flags:
        return [(a, b) for g in groups for a in g if a[0] in originals for b in g if b is not a]
    couples = [(rows[0], row) for rows in groups for row in rows[1:]]
    _check_first_is_original(table, couples)
    return couples


def _check_first_is_original(table: Table, couples: Couples) -> None:
    """A column that is no flag by its name may still say otherwise, or may be the class."""
    for i, key in enumerate(table.keys):
        late = _YES if key.removeprefix("is") in _MADE else AFTER[:3] if "label" in key else _MADE
        for (line, a), (_, b) in couples:
            first, second = (id_of(cells[i]).casefold() for cells in (a, b))
            if first != second and (first in late or (second in BEFORE and "label" not in key)):
                raise ValueError(
                    f"line {line} comes first in its pair, yet {table.names[i]!r:.60} says that it "
                    "is not the original. If that column tells the sides apart, rename it "
                    "is_counterfactual. If it is the class, rename it label."
                )


def _flagged_originals(table: Table, flags: list[int]) -> set[int]:
    readings = []
    for i in flags:
        yes, no = (_YES, _NO) if table.keys[i].removeprefix("is") in BEFORE else (_NO, _YES)
        values = {line: id_of(cells[i]).casefold() for line, cells in table.rows}
        for line, value in values.items():
            if value not in yes + no + BEFORE + _MADE:
                raise ValueError(
                    f"{table.names[i]} is {value!r:.40} on line {line}. Write yes or no."
                )
        readings.append({line for line, value in values.items() if value in yes + BEFORE})
    if any(reading != readings[0] for reading in readings):
        raise ValueError(f"the flags {[table.names[i] for i in flags]} disagree. Keep one.")
    return readings[0] if readings else set()


def pairs_across(first: Table, second: Table, wanted: Wanted) -> list[Pair]:
    """One table has the originals, and the other their counterfactuals."""
    names = wanted.original or wanted.text, wanted.counterfactual or wanted.text
    old = first.find(names[0]) or texts_among(first.keys, PLAIN, BEFORE)
    new = second.find(names[1]) or texts_among(second.keys, AFTER)
    new = new or texts_among(second.keys, PLAIN)
    if first.columns == second.columns and not first.columns[1:]:
        old = new = [(0,)]  # A first row that both files have is a header, whatever its name.
    if len(old) != 1 or len(new) != 1:
        raise UnclearError(_UNCLEAR)
    sides = Side(first, old[0]), Side(second, new[0])
    couples, key = _by_id(first, second, wanted.pair_id) or (_by_position(first, second), -1)
    if not wanted.pair_id and (key < 0 or second.keys[key] not in ("pairid", *POINTERS)):
        _check_order(*sides, couples)
    pairs = pairs_of_rows(*sides, couples, key)
    # Short texts differ much by one edit.
    if key < 0 and not _are_alike([pair for pair in pairs if len("".join(pair.original)) > 40]):
        second.notes.append("Its texts are unlike the originals; check the rows' order.")
    return pairs if all(names) else _checked(pairs)


def _by_id(first: Table, second: Table, pair_id: str | None) -> tuple[Couples, int] | None:
    """The rows that go together, and the second's column that says so. None if it has no ids."""
    own, theirs = first.ids(), second.ids()
    if own.keys().isdisjoint(layouts.INDEXES):  # Then a default index says nothing.
        theirs = {
            k: j for k, j in theirs.items() if not (k in layouts.INDEXES and second.is_count(j))
        }
    if not theirs and not pair_id:
        return None
    # A pointer that both files have leads somewhere else.
    usable = [j for key, j in theirs.items() if (key in own) != (key in POINTERS)]
    j = second.find(pair_id)[0][0] if pair_id else [*usable, *theirs.values()][0]
    key, name = second.keys[j], second.names[j]
    is_shared = key in first.keys and (key not in POINTERS or first.is_key(first.keys.index(key)))
    i = first.keys.index(key) if is_shared else next((own[k] for k in own if k not in POINTERS), -1)
    old, new = first.values(i) if i >= 0 else [], second.values(j)
    if set(old).isdisjoint(new):
        mend = "To pair the rows by position, remove that column."
        raise ValueError(f"no original has an id that is in {name!r:.60}. {mend}")
    if not first.is_key(i):
        if old == new:
            return None
        raise ValueError(f"some originals have the same {first.names[i]!r:.60}, or none.")
    # Ids that partly differ may count from 0 in one file and from 1 in the other.
    if not pair_id and not (usable and {*new} <= {*old} and (key in POINTERS or {*old} <= {*new})):
        raise UnclearError(f"their ids in {name!r:.60} may not name the same rows", name)
    originals, rows = dict(zip(old, first.rows, strict=True)), zip(new, second.rows, strict=True)
    return [(originals[k], row) for k, row in rows if k in originals], j


def _by_position(first: Table, second: Table) -> Couples:
    """A row that is damaged or blank keeps its place, so that the later ones stay in step."""
    filled, places, padded = [], [], []
    for table in (first, second):
        damaged = (lines for why, lines in table.dropped.items() if why not in (ABOVE, REPEATED))
        filled.append(sorted({line for line, _ in table.rows}.union(*damaged)))
        padded.append(sorted({*filled[-1], *table.blank_lines}))
        places.append([line for line in padded[-1] if filled[-1] and line <= filled[-1][-1]])
    # Blank lines at the end of the shorter file may stand for texts, or all may be mere spacing.
    padded = [lines[: max(map(len, places))] for lines in padded]
    fitting = [(a, b) for a, b in (places, padded, filled) if len(a) == len(b)]
    if not fitting or (len(places[0]) != len(places[1]) and fitting[1:]):
        raise ValueError(
            f"there are {len(filled[0]):,} originals and {len(filled[1]):,} counterfactuals"
            f"{', with blank lines in different places' if fitting else ''}. The files need the "
            "same rows in the same order, or an id column, named with pair_id=."
        )
    a, b = dict(first.rows), dict(second.rows)
    return [((i, a[i]), (j, b[j])) for i, j in zip(*fitting[0], strict=True) if i in a and j in b]


def _check_order(first: Side, second: Side, couples: Couples) -> None:
    """A column of any name is an id, if both files have much the same unique values in it."""
    theirs = second.table.other_columns(second.text)
    for name, i in first.table.other_columns(first.text).items():
        if name in theirs and layouts.key_of(name) not in layouts.INDEXES and first.table.is_key(i):
            old = [id_of(a[i]) for (_, a), _ in couples]
            new = [id_of(b[theirs[name]]) for _, (_, b) in couples]
            if old != new and 2 * len({*old} & {*new}) > len(old) > 2:
                raise UnclearError(f"by {name!r:.60}, their rows are in different orders", name)


def _checked(pairs: list[Pair], *, may_repeat: bool = False) -> list[Pair]:
    """Refuse columns that were chosen by their names, if others look more like the texts."""
    sample, labels, repeats = pairs[:SAMPLE], 0, 0
    for pair in sample:
        old, new = " ".join(pair.original), " ".join(pair.counterfactual)
        others = [cell for cell in pair.others.values() if isinstance(cell, str)]
        phrases = [c for c in (old, new, *others) if not _WORD_OR_NUMBER.fullmatch(c)]
        labels += not {old, new} <= {*phrases} and any(c[10:] and c.split()[2:] for c in phrases)
        is_same = layouts.key_of(old) == layouts.key_of(new)
        repeats += is_same and any(2 * len(cell) > len(old) for cell in {*others} & {*phrases})
    if labels > 1 and 2 * labels >= len(sample):
        raise UnclearError("a column that is named like a text holds single words or numbers")
    if 2 * repeats > len(sample) and not may_repeat:
        raise UnclearError("most pairs would be one text twice")
    return pairs


def _are_alike(pairs: list[Pair]) -> bool:
    """Two unrelated English texts score about 45."""
    texts = [[" ".join(side)[:2000] for side in pair[:2]] for pair in pairs[:SAMPLE]]
    return sum(fuzz.ratio(a, b) - 60 for a, b in texts) >= 0
