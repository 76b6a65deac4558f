"""Merge the tokens of two texts into one sequence of slots, each owned by at most one gate."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import NamedTuple

import numpy as np

from cfi_widgets.arrays import Ints
from cfi_widgets.models.tokens import Tokenized, Tokens
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.words import Span

# Special tokens count as a segment after the user's two.
_SPECIAL, _SEGMENTS = 2, 3


class Located(NamedTuple):
    """A text's tokens. Each sequence has an entry for each."""

    ids: Sequence[int]
    token_types: Sequence[int]
    segments: Sequence[int | None]
    """None for a token that is not the user's, such as a special one."""
    offsets: Ints
    """The characters of its segment that it stands for."""
    read: Sequence[bool]
    """False if the model's length limit cuts it off."""


class PathEnd(NamedTuple):
    """One end of a path."""

    text: Segments
    spans: list[Span]
    """Where each edit lies in this text."""
    tokens: Located


class Regions:
    """A region's number sorts by the special tokens before it, its segment, and its place.

    Place 2k + 1 is edit k, and 2k is the text before it.
    """

    def __init__(self, old: PathEnd, new: PathEnd, segments: list[int]) -> None:
        """`segments` has the segment of each edit."""
        self._sides = old, new
        self._segments = segments
        self._places = 2 * len(segments) + 2
        self.of_tokens = self._cut(old), self._cut(new)
        """The region of each token, on each side."""

    def edits(self, regions: Ints) -> Ints:
        """The edit that each region is, or the number of edits for one that is none."""
        return np.where(regions & 1, regions % self._places >> 1, len(self._segments))

    def give_differences_to_edits(self, region: int) -> None:
        """Unchanged text can be tokenized differently beside an edit. Those tokens are its own."""
        group, place = divmod(region, self._places)
        segment, segments = group % _SEGMENTS, self._segments
        beside = [
            region + step
            for step in (-1, 1)
            if 0 < place + step < 2 * len(segments) and segments[(place + step) // 2] == segment
        ]
        if not beside:
            return
        members = [np.flatnonzero(regions == region) for regions in self.of_tokens]
        before = place // 2 - 1 if beside[0] < region else None
        *starts, size = _shared_run(
            *(_placed(side, own, before) for side, own in zip(self._sides, members, strict=True))
        )
        # With an edit on one side only, the other end has nothing to differ by.
        for regions, own, start in zip(self.of_tokens, members, starts, strict=True):
            regions[own[:start]], regions[own[start + size :]] = beside[0], beside[-1]

    def _cut(self, side: PathEnd) -> Ints:
        regions = np.empty(len(side.tokens.ids), np.int64)
        first = specials = 0
        for segment, run in groupby(side.tokens.segments):
            end = first + len(list(run))
            if segment is None:
                for index in range(first, end):
                    regions[index] = (specials * _SEGMENTS + _SPECIAL) * self._places
                    specials += 1
            else:
                low, high = (find(self._segments, segment) for find in (bisect_left, bisect_right))
                edges = np.array([edge for span in side.spans[low:high] for edge in span], np.int64)
                starts = _starts(side.text[segment], side.tokens.offsets[first:end])
                lowest = (specials * _SEGMENTS + segment) * self._places + 2 * low
                regions[first:end] = lowest + edges.searchsorted(starts, "right")
            first = end
        return regions


def _starts(text: str, offsets: Ints) -> Ints:
    """Some tokenizers count the space before a word as part of it, and some do not."""
    letters = np.frombuffer(f"{text} ".encode("utf-32-le", "surrogatepass"), "<U1")
    starts, ends = offsets.T.copy()
    is_space = np.char.isspace(letters.take(starts, mode="clip"))
    (unsure,) = (is_space | (starts >= ends) | (ends > len(text))).nonzero()
    for i, (start, end) in zip(unsure.tolist(), offsets[unsure].tolist(), strict=True):
        if word := text[start:end].lstrip():
            starts[i] = end - len(word)
        elif start == end:
            starts[i] = max(0, start - 1)
    # No token may come in a region before that of the token before it.
    return np.maximum.accumulate(starts)


def _placed(side: PathEnd, members: Ints, edit_before: int | None) -> list[tuple[int, int]]:
    """Each id with its end, counted from the region's start so that both texts agree on it."""
    origin = 0 if edit_before is None else side.spans[edit_before][1]
    ids, ends = side.tokens.ids, side.tokens.offsets[members, 1].tolist()
    return [(ids[i], end - origin) for i, end in zip(members.tolist(), ends, strict=True)]


def _shared_run(old: list[tuple[int, int]], new: list[tuple[int, int]]) -> tuple[int, int, int]:
    """Where the first run of equal tokens at equal places starts in each, and its size."""
    places = {token: i for i, token in reversed(list(enumerate(new)))}
    for i, token in enumerate(old):
        j = places.get(token)
        if j is not None:
            pairs = enumerate(zip_longest(old[i:], new[j:]))
            size = next((k for k, (a, b) in pairs if not a or not b or a[0] != b[0]), len(old) - i)
            return i, j, size
    return len(old), len(new), 0


NO_GATE = -1
GATE_ROW = 2
"""Where `Layout.columns` has the gates."""
_ABSENT = -1


@dataclass(frozen=True, eq=False)
class Layout:
    columns: Ints
    """For each slot: its two ids, gate and token type, and whether each end has it."""
    gates: int
    """One for each edit, then one for unchanged tokens that only one end has room to read."""
    unread: tuple[int, ...]

    @property
    def length(self) -> int:
        return int(self.columns.shape[1])


def lay_out(diff: Diff, tokens: Tokens) -> Layout:
    changes = diff.edit_changes
    edited, edited_spans = diff.splice(changes)
    texts = [diff.original, edited]
    readings = zip(tokens.read(texts, cut=False), tokens.read(texts), strict=True)
    before, after = (_locate(whole, cut, tokens) for whole, cut in readings)
    old = PathEnd(diff.original, [(c.start, c.end) for c in changes], before)
    return merge(old, PathEnd(edited, edited_spans, after), [c.segment for c in changes])


def merge(original: PathEnd, edited: PathEnd, segments: list[int]) -> Layout:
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
    return Layout(columns, len(segments) + 1, tuple(sorted(unread)))


def _locate(whole: Tokenized, cut: Tokenized, tokens: Tokens) -> Located:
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
