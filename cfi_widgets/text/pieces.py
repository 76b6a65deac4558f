"""Cut a diff into the spaces, words and edits that a reader sees."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from cfi_widgets.text.diff import Diff
from cfi_widgets.text.words import split_spacing, word_spans


@dataclass(frozen=True, slots=True)
class Piece:
    kind: Literal["space", "word", "edit"]
    old: str
    new: str
    segment: int
    start: int
    end: int
    index: int
    """The index in `Diff.changes` of its change, or else of the next change."""
    changed: bool


def cut_into_pieces(diff: Diff) -> list[Piece]:
    pieces: list[Piece] = []
    index = 0
    for segment, text in enumerate(diff.original):
        position = 0
        while index < len(diff.changes) and diff.changes[index].segment == segment:
            pieces += _unchanged(text, segment, position, diff.changes[index].start, index)
            pieces += _changed(diff, index)
            position = diff.changes[index].end
            index += 1
        pieces += _unchanged(text, segment, position, len(text), index)
    return [piece for piece in pieces if piece.old or piece.new]


def _unchanged(text: str, segment: int, start: int, end: int, index: int) -> Iterator[Piece]:
    def piece(kind: Literal["space", "word"], first: int, last: int) -> Piece:
        return Piece(kind, text[first:last], text[first:last], segment, first, last, index, False)

    position = start
    for first, last in word_spans(text[start:end]):
        yield piece("space", position, start + first)
        yield piece("word", start + first, start + last)
        position = start + last
    yield piece("space", position, end)


def _changed(diff: Diff, index: int) -> Iterator[Piece]:
    change = diff.changes[index]
    place = (change.segment, change.start, change.end, index, True)
    old_lead, old, old_trail = split_spacing(diff.replaced(change))
    new_lead, new, new_trail = split_spacing(change.text)
    if not old and not new:
        yield Piece("edit" if change.seen else "space", old_trail, new_trail, *place)
        return
    yield Piece("space", old_lead, new_lead, *place)
    yield Piece("edit" if change.seen else "word", old, new, *place)
    yield Piece("space", old_trail, new_trail, *place)
