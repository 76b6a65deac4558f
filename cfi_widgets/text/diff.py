"""An original text with its changes: any subset of them, and the pieces that a reader sees."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

from cfi_widgets.caching import cached_property
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.words import SEAM, Span, split_spacing, word_spans, would_fuse


@dataclass(frozen=True)
class Edit:
    """One word or phrase that differs. `start` and `end` are code points of the original."""

    original: str
    replacement: str
    segment: int
    start: int
    end: int
    unread: bool = False
    """True if the edit lies past the length that the model reads."""


@dataclass(frozen=True, slots=True)
class Change:
    """`text` takes the place of `original[segment][start:end]`, spacing included."""

    segment: int
    start: int
    end: int
    text: str
    seen: bool = True
    """False if the tokenizer cannot see it. It is then no edit, and is kept only for display."""
    on: bool = True
    """False while the user has it switched off in the widget."""

    @property
    def is_edit(self) -> bool:
        return self.seen and self.on


@dataclass(frozen=True)
class Diff:
    original: Segments
    changes: tuple[Change, ...] = ()
    """In text order, and never overlapping."""

    @cached_property
    def edit_changes(self) -> tuple[Change, ...]:
        return tuple(change for change in self.changes if change.is_edit)

    @cached_property
    def counterfactual(self) -> Segments:
        return self.splice(change for change in self.changes if change.on)[0]

    def apply(self, indices: Iterable[int]) -> Segments:
        """The text with just these edits."""
        return self.splice(self.edit_changes[i] for i in sorted(set(indices)))[0]

    def subset(self, indices: Iterable[int]) -> "Diff":
        return Diff(self.original, tuple(self.edit_changes[i] for i in sorted(set(indices))))

    def switched_on(self) -> "Diff":
        return replace(self, changes=tuple(change for change in self.changes if change.on))

    def with_changes(self, first: int, end: int, *changes: Change) -> "Diff":
        """With these in place of `self.changes[first:end]`."""
        return Diff(self.original, (*self.changes[:first], *changes, *self.changes[end:]))

    def replaced(self, change: Change) -> str:
        return self.original[change.segment][change.start : change.end]

    def describe(self, change: Change) -> Edit:
        """The change without the spacing around it, unless spacing is all that it changes."""
        lead, old, _ = split_spacing(self.replaced(change))
        new = change.text.strip()
        if not old and not new:
            old, new = self.replaced(change), change.text
        start = change.start + len(lead)
        return Edit(old, new, change.segment, start, start + len(old))

    def edits(self, unread: Collection[int] = ()) -> tuple[Edit, ...]:
        """The edits as users get them. Each knows its `origin_of`, and with that its spacing."""
        edits = []
        for index, change in enumerate(self.edit_changes):
            edits.append(replace(self.describe(change), unread=index in unread))
            # As no field, it stays out of tables and comparisons, and an altered copy loses it.
            vars(edits[-1])["_origin"] = Origin(self, index)
        return tuple(edits)

    def splice(self, changes: Iterable[Change]) -> tuple[Segments, list[Span]]:
        """The text with these changes, and where each change lies in its segment of it."""
        chosen = list(changes)
        texts, spans = [], []
        for segment, original in enumerate(self.original):
            text, position = "", 0
            for change in (c for c in chosen if c.segment == segment):
                text += _unfused(text, original[position : change.start])
                new = _unfused(text, change.text)
                spans.append((len(text), len(text) + len(new)))
                text += new
                position = change.end
            texts.append(text + _unfused(text, original[position:]))
        return tuple(texts), spans


class Origin(NamedTuple):
    """An edit is `diff.edit_changes[position]`."""

    diff: Diff
    position: int


def origin_of(edit: Edit) -> Origin | None:
    """None for an edit that the user built or altered."""
    return vars(edit).get("_origin")


# The subsets of one diff meet at the same few seams, thousands of times.
_fuses = lru_cache(maxsize=4_096)(would_fuse)


def _unfused(text: str, part: str) -> str:
    """The part that is to follow the text, after a space if two words would fuse."""
    may_fuse = text and part and not part[0].isspace()
    return f" {part}" if may_fuse and _fuses(text[-SEAM:], part[:SEAM]) else part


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
