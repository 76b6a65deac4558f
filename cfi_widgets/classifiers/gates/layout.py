"""Merge the tokens of two texts into one sequence of slots, each owned by at most one gate."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfi_widgets.caching import cached_property
from cfi_widgets.models.tokens import Tokens
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.words import Span

NO_GATE = -1


class Slot(NamedTuple):
    old: int | None
    new: int | None
    gate: int
    token_type: int


@dataclass(frozen=True, eq=False)
class Layout:
    slots: list[Slot]
    gates: int
    """One for each edit, then one for unchanged tokens that only one end has room to read."""
    unread: tuple[int, ...]
    has_token_types: bool

    @cached_property
    def columns(self) -> NDArray[np.int64]:
        """For each slot: its two ids, gate and token type, and whether each end has it."""
        rows = [
            (b if a is None else a, a if b is None else b, *rest, a is not None, b is not None)
            for a, b, *rest in self.slots
        ]
        return np.array(rows, dtype=np.int64).T


class _Token(NamedTuple):
    id: int
    token_type: int
    read: bool
    end: int
    """Counted from the start of its region, so that both texts agree on it."""


# (special tokens before it, segment, place). Place 2k + 1 is edit k and 2k is the text before it.
_Region = tuple[int, int, int]
_SPECIAL = 2


class Located(NamedTuple):
    """A token, and the characters of its segment that it stands for."""

    id: int
    token_type: int
    segment: int | None
    """None for a token that is not the user's, such as a special one."""
    start: int
    end: int
    read: bool
    """False if the model's length limit cuts it off."""


class Side(NamedTuple):
    """One end of a path."""

    text: Segments
    spans: list[Span]
    """Where each edit lies in this text."""
    tokens: list[Located]


def lay_out(diff: Diff, tokens: Tokens) -> Layout:
    changes = diff.edit_changes
    edited, edited_spans = diff.splice(changes)
    old = Side(diff.original, [(c.start, c.end) for c in changes], _locate(diff.original, tokens))
    new = Side(edited, edited_spans, _locate(edited, tokens))
    segments = [change.segment for change in changes]
    return merge(old, new, segments, has_token_types="token_type_ids" in tokens("a"))


def merge(
    original: Side, edited: Side, segments: list[int], *, has_token_types: bool = False
) -> Layout:
    """`segments` has the segment of each edit."""
    old, new = _regions(original, segments), _regions(edited, segments)
    for region in sorted({*old, *new}):
        if region[1] != _SPECIAL and region[2] % 2 == 0:
            _give_differences_to_edits(region, segments, old, new)

    slots = list(_slots(old, new, spare_gate=len(segments)))
    read = {slot.gate for slot in slots}
    cut = {r[2] // 2 for side in (old, new) for r in side if r[2] % 2 and side[r]} - read
    return Layout(slots, len(segments) + 1, tuple(sorted(cut)), has_token_types)


def _locate(text: Segments, tokens: Tokens) -> list[Located]:
    whole = tokens(*text, return_offsets_mapping=True)
    lengths = Counter(whole.sequence_ids())
    room = Counter(tokens(*text, cut=True).sequence_ids())
    keeps_end = tokens.tokenizer.truncation_side == "left"
    types = whole.get("token_type_ids") or [0] * len(whole["input_ids"])
    located = []
    counts: Counter[int | None] = Counter()
    for token, token_type, segment, (start, end) in zip(
        whole["input_ids"], types, whole.sequence_ids(), whole["offset_mapping"], strict=True
    ):
        rank = lengths[segment] - 1 - counts[segment] if keeps_end else counts[segment]
        counts[segment] += 1
        located.append(Located(token, token_type, segment, start, end, rank < room[segment]))
    return located


def _regions(side: Side, segments: list[int]) -> dict[_Region, list[_Token]]:
    bounds = [(s, edge) for s, span in zip(segments, side.spans, strict=True) for edge in span]
    regions: dict[_Region, list[_Token]] = defaultdict(list)
    specials = 0
    for token, token_type, segment, start, end, read in side.tokens:
        if segment is None:
            regions[specials, _SPECIAL, 0].append(_Token(token, token_type, True, 0))
            specials += 1
            continue
        # Some tokenizers count the space before a word as part of it, and some do not.
        characters = side.text[segment][start:end]
        if characters.strip():
            start = end - len(characters.lstrip())
        elif start == end:
            start = max(0, start - 1)
        place = bisect_right(bounds, (segment, start))
        origin = bounds[place - 1][1] if place and bounds[place - 1][0] == segment else 0
        regions[specials, segment, place].append(_Token(token, token_type, read, end - origin))
    return regions


def _give_differences_to_edits(
    region: _Region,
    segments: list[int],
    old: dict[_Region, list[_Token]],
    new: dict[_Region, list[_Token]],
) -> None:
    """Unchanged text can be tokenized differently beside an edit. Those tokens are the edit's."""
    if [t.id for t in old[region]] == [t.id for t in new[region]]:
        return
    specials, segment, place = region
    beside = [
        p
        for p in (place - 1, place + 1)
        if 0 < p < 2 * len(segments) and segments[p // 2] == segment
    ]
    left, right = (specials, segment, beside[0]), (specials, segment, beside[-1])
    old_start, new_start, size = _shared_run(old[region], new[region])
    for side, start in ((old, old_start), (new, new_start)):
        tokens = side[region]
        head, side[region], tail = (
            tokens[:start],
            tokens[start : start + size],
            tokens[start + size :],
        )
        # With an edit on one side only, the other end has nothing to differ by.
        side[left] = side[left] + head if left < region else head + side[left]
        side[right] = tail + side[right] if right > region else side[right] + tail


def _shared_run(old: list[_Token], new: list[_Token]) -> tuple[int, int, int]:
    """Where the first run of equal tokens at equal places starts in each, and its size."""
    places = {(token.id, token.end): i for i, token in reversed(list(enumerate(new)))}
    for i, token in enumerate(old):
        j = places.get((token.id, token.end))
        if j is not None:
            pairs = enumerate(zip_longest(old[i:], new[j:]))
            size = next((k for k, (a, b) in pairs if not a or not b or a.id != b.id), len(old) - i)
            return i, j, size
    return len(old), len(new), 0


def _slots(
    old: dict[_Region, list[_Token]], new: dict[_Region, list[_Token]], spare_gate: int
) -> Iterator[Slot]:
    for region in sorted({*old, *new}):
        for a, b in zip_longest(old[region], new[region]):
            old_id = a.id if a and a.read else None
            new_id = b.id if b and b.read else None
            if old_id is None and new_id is None:
                continue
            gate = region[2] // 2 if region[2] % 2 else spare_gate
            yield Slot(old_id, new_id, NO_GATE if old_id == new_id else gate, (a or b).token_type)
