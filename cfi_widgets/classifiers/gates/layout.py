"""Merge the tokens of two texts into one sequence of slots, each owned by at most one gate."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cfi_widgets.arrays import Ints
from cfi_widgets.caching import cached_property
from cfi_widgets.classifiers.gates.regions import Located, Regions, Side
from cfi_widgets.models.reading import Reading
from cfi_widgets.models.tokens import Tokens
from cfi_widgets.text.diff import Diff

NO_GATE = -1
GATE_ROW = 2
"""Where `Layout.columns` has the gates."""
_ABSENT = -1


class Slot(NamedTuple):
    old: int | None
    new: int | None
    gate: int
    token_type: int


@dataclass(frozen=True, eq=False)
class Layout:
    columns: Ints
    """For each slot: its two ids, gate and token type, and whether each end has it."""
    gates: int
    """One for each edit, then one for unchanged tokens that only one end has room to read."""
    unread: tuple[int, ...]
    has_token_types: bool

    @property
    def length(self) -> int:
        return int(self.columns.shape[1])

    @cached_property
    def slots(self) -> list[Slot]:
        return [
            Slot(old if in_old else None, new if in_new else None, gate, token_type)
            for old, new, gate, token_type, in_old, in_new in self.columns.T.tolist()
        ]


def lay_out(diff: Diff, tokens: Tokens) -> Layout:
    changes = diff.edit_changes
    edited, edited_spans = diff.splice(changes)
    texts = [diff.original, edited]
    readings = zip(tokens.read(texts, cut=False), tokens.read(texts), strict=True)
    before, after = (_locate(whole, cut, tokens) for whole, cut in readings)
    old = Side(diff.original, [(c.start, c.end) for c in changes], before)
    segments = [change.segment for change in changes]
    return merge(old, Side(edited, edited_spans, after), segments, has_token_types=tokens.has_types)


def merge(
    original: Side, edited: Side, segments: list[int], *, has_token_types: bool = False
) -> Layout:
    """`segments` has the segment of each edit."""
    regions = Regions(original, edited, segments)
    tables = _table(original.tokens), _table(edited.tokens)
    slots, old, new = _side_by_side(regions, tables)
    differing = slots[(old[0] != new[0]) & (slots & 1 == 0)]
    if len(differing):
        for region in dict.fromkeys(differing.tolist()):
            regions.give_differences_to_edits(region)
        slots, old, new = _side_by_side(regions, tables)

    gates = regions.edits(slots)
    columns = _columns(old, new, gates)
    unread = set(gates.tolist()).difference(columns[GATE_ROW].tolist(), [len(segments)])
    return Layout(columns, len(segments) + 1, tuple(sorted(unread)), has_token_types)


def _locate(whole: Reading, cut: Reading, tokens: Tokens) -> Located:
    ids, segments = whole.inputs["input_ids"], whole.segments
    read = [True] * len(ids)
    if len(cut.inputs["input_ids"]) < len(ids):
        room = Counter(cut.segments)
        order = range(len(ids))
        for i in reversed(order) if tokens.tokenizer.truncation_side == "left" else order:
            read[i] = segments[i] is None or room[segments[i]] > 0
            room[segments[i]] -= 1
    types = whole.inputs.get("token_type_ids") or [0] * len(ids)
    return Located(ids, types, segments, whole.offsets, read)


def _table(tokens: Located) -> Ints:
    """Rows of the ids, the token types, and whether each is read."""
    table = np.empty((3, len(tokens.ids)), dtype=np.int64)
    table[0] = tokens.ids
    # Looking over a list is far quicker than converting it.
    table[1] = tokens.token_types if any(tokens.token_types) else 0
    table[2] = all(tokens.read) or tokens.read
    return table


def _side_by_side(regions: Regions, tables: tuple[Ints, Ints]) -> tuple[Ints, Ints, Ints]:
    """Each slot's region, and both tables by slot. A region is as wide as its longer side."""
    count = 1 + max(int(own.max(initial=0)) for own in regions.of_tokens)
    sizes = [np.bincount(own, minlength=count) for own in regions.of_tokens]
    widths = np.maximum(*sizes)
    slots = np.arange(count).repeat(widths)
    ranks = np.arange(len(slots)) - (widths.cumsum() - widths)[slots]
    both = np.zeros((2, 3, len(slots)), dtype=np.int64)
    both[:, 0] = _ABSENT
    for spread, table, size in zip(both, tables, sizes, strict=True):
        spread[:, ranks < size[slots]] = table
    return slots, both[0], both[1]


def _columns(old: Ints, new: Ints, gates: Ints) -> Ints:
    (a_id, a_type, a_read), (b_id, b_type, b_read) = old, new
    gates = np.where((a_id == b_id) & (a_read == b_read), NO_GATE, gates)
    ids = np.where(a_read, a_id, b_id), np.where(b_read, b_id, a_id)
    columns = np.array([*ids, gates, np.where(a_id == _ABSENT, b_type, a_type), a_read, b_read])
    return columns.compress(a_read | b_read, axis=1)
