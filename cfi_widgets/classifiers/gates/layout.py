"""Merge the tokens of two texts into one sequence of slots, each owned by at most one gate."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfi_widgets.arrays import Ints
from cfi_widgets.caching import cached_property
from cfi_widgets.models.reading import Reading
from cfi_widgets.models.tokens import Tokens
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.words import Span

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
    columns: NDArray[np.int64]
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


class Located(NamedTuple):
    """A text's tokens. Each list has an entry for each."""

    ids: Sequence[int]
    token_types: Sequence[int]
    segments: Sequence[int | None]
    """None for a token that is not the user's, such as a special one."""
    offsets: Ints
    """The characters of its segment that it stands for."""
    read: Sequence[bool]
    """False if the model's length limit cuts it off."""


class Side(NamedTuple):
    """One end of a path."""

    text: Segments
    spans: list[Span]
    """Where each edit lies in this text."""
    tokens: Located


# (special tokens before it, segment, place). Place 2k + 1 is edit k and 2k is the text before it.
_Region = tuple[int, int, int]
_SPECIAL = 2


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
    old, new = _Regions(original, segments), _Regions(edited, segments)
    for region in sorted({*old.members, *new.members}):
        is_unchanged = region[1] != _SPECIAL and region[2] % 2 == 0
        if is_unchanged and old.ids(region) != new.ids(region):
            _give_differences_to_edits(region, segments, old, new)

    columns = _columns(old, new, spare_gate=len(segments))
    edits = {r[2] // 2 for side in (old, new) for r, at in side.members.items() if r[2] % 2 and at}
    unread = edits - set(columns[GATE_ROW].tolist())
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


class _Regions:
    """One side's tokens, cut at the edges of the edits."""

    def __init__(self, side: Side, segments: list[int]) -> None:
        self.tokens = side.tokens
        self.members: dict[_Region, list[int]] = defaultdict(list)
        """The indices of each region's tokens."""
        self._origins: dict[_Region, int] = {}
        first = specials = 0
        for segment, run in groupby(side.tokens.segments):
            end = first + len(list(run))
            if segment is None:
                for index in range(first, end):
                    self.members[specials, _SPECIAL, 0].append(index)
                    specials += 1
            else:
                own = (span for s, span in zip(segments, side.spans, strict=True) if s == segment)
                starts = _starts(side.text[segment], side.tokens.offsets[first:end])
                place, done, origin = 2 * bisect_left(segments, segment), 0, 0
                for edge in (*(edge for span in own for edge in span), len(side.text[segment]) + 1):
                    stop = bisect_left(starts, edge, done)
                    if stop > done:
                        region = specials, segment, place
                        self.members[region] = list(range(first + done, first + stop))
                        self._origins[region] = origin
                    place, done, origin = place + 1, stop, edge
            first = end

    def ids(self, region: _Region) -> Sequence[int]:
        """For a region as it was cut, whose tokens follow one another."""
        members = self.members[region]
        return self.tokens.ids[members[0] : members[-1] + 1] if members else []

    def placed(self, region: _Region) -> list[tuple[int, int]]:
        """Each id with its end, counted from the region's start so that both texts agree on it."""
        ids, ends = self.tokens.ids, self.tokens.offsets[:, 1].tolist()
        return [(ids[i], ends[i] - self._origins[region]) for i in self.members[region]]


def _starts(text: str, offsets: Ints) -> list[int]:
    """Some tokenizers count the space before a word as part of it, and some do not."""
    letters = np.frombuffer(f"{text} ".encode("utf-32-le", "surrogatepass"), "<U1")
    first, last = offsets.T
    is_space = np.char.isspace(letters.take(first, mode="clip"))
    starts: list[int] = first.tolist()
    unsure = np.flatnonzero(is_space | (first >= last) | (last > len(text)))
    for i, (start, end) in zip(unsure.tolist(), offsets[unsure].tolist(), strict=True):
        if word := text[start:end].lstrip():
            starts[i] = end - len(word)
        elif start == end:
            starts[i] = max(0, start - 1)
    return starts


def _give_differences_to_edits(
    region: _Region, segments: list[int], old: _Regions, new: _Regions
) -> None:
    """Unchanged text can be tokenized differently beside an edit. Those tokens are the edit's."""
    specials, segment, place = region
    beside = [
        p
        for p in (place - 1, place + 1)
        if 0 < p < 2 * len(segments) and segments[p // 2] == segment
    ]
    left, right = (specials, segment, beside[0]), (specials, segment, beside[-1])
    old_start, new_start, size = _shared_run(old.placed(region), new.placed(region))
    for side, start in ((old.members, old_start), (new.members, new_start)):
        tokens = side[region]
        head, side[region], tail = (
            tokens[:start],
            tokens[start : start + size],
            tokens[start + size :],
        )
        # With an edit on one side only, the other end has nothing to differ by.
        side[left] = side[left] + head if left < region else head + side[left]
        side[right] = tail + side[right] if right > region else side[right] + tail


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


def _columns(old: _Regions, new: _Regions, spare_gate: int) -> NDArray[np.int64]:
    in_old: list[int] = []
    in_new: list[int] = []
    gates: list[int] = []
    for region in sorted({*old.members, *new.members}):
        a, b = old.members[region], new.members[region]
        in_old += a + [_ABSENT] * (len(b) - len(a))
        in_new += b + [_ABSENT] * (len(a) - len(b))
        gates += [region[2] // 2 if region[2] % 2 else spare_gate] * (len(in_old) - len(gates))
    i, j, gate = np.array([in_old, in_new, gates], dtype=np.int64)
    a_id, a_type, a_read = _table(old.tokens)[:, i]
    b_id, b_type, b_read = _table(new.tokens)[:, j]
    gate[(a_id == b_id) & (a_read == b_read)] = NO_GATE
    ids = np.where(a_read, a_id, b_id), np.where(b_read, b_id, a_id)
    columns = np.array([*ids, gate, np.where(i == _ABSENT, b_type, a_type), a_read, b_read])
    kept: NDArray[np.int64] = columns[:, (a_read | b_read) > 0]
    return kept


def _table(tokens: Located) -> NDArray[np.int64]:
    """Its last column, which `_ABSENT` picks, is a token that is not read."""
    table = np.zeros((3, len(tokens.ids) + 1), dtype=np.int64)
    table[0, :-1] = tokens.ids
    # Looking over a list is far quicker than converting it.
    table[1, :-1] = tokens.token_types if any(tokens.token_types) else 0
    table[2, :-1] = all(tokens.read) or tokens.read
    return table
