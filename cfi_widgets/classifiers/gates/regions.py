"""Cut two tokenized texts at the edges of their edits, into regions that stand for each other."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

import numpy as np

from cfi_widgets.arrays import Ints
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


class Side(NamedTuple):
    """One end of a path."""

    text: Segments
    spans: list[Span]
    """Where each edit lies in this text."""
    tokens: Located


class Regions:
    """A region's number sorts by the special tokens before it, its segment, and its place.

    Place 2k + 1 is edit k, and 2k is the text before it.
    """

    def __init__(self, old: Side, new: Side, segments: list[int]) -> None:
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

    def _cut(self, side: Side) -> Ints:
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


def _placed(side: Side, members: Ints, edit_before: int | None) -> list[tuple[int, int]]:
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
