"""Edit a diff by hand, a piece at a time or typed whole, and keep the edits beside it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Change, Diff, Piece
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.words import (
    is_affix,
    quote_closes,
    quote_opens,
    space_between,
    spaced_between,
    split_spacing,
)

_SPACES = " \t\u00a0"
"""Those that go with a deleted word. A line break never does."""


def replace_piece(diff: Diff, piece: Piece, text: str) -> Diff:
    """Put `text` in the piece's place. An empty text deletes the piece."""
    text, at = text.strip(), piece.index
    if not piece.changed:
        if text == piece.old:
            return diff
        change = Change(piece.segment, piece.start, piece.end, text)
        return diff.with_changes(at, at, change) if text else _delete(diff, at, change)

    change, rest = diff.changes[at], diff.with_changes(at, at + 1)
    if text == piece.old.strip():
        return rest
    if not text:
        lead, _, trail = split_spacing(change.text)
        breaks = "".join(space for space in (lead, trail) if space.strip(_SPACES))
        deletion = Change(change.segment, change.start, change.end, breaks)
        return _delete(rest, at, deletion)
    lead, core, trail = split_spacing(change.text)
    if not core:
        lead, core, trail = split_spacing(diff.replaced(change))
    changed = Change(change.segment, change.start, change.end, lead + text + trail)
    return rest.with_changes(at, at, changed if core else _spaced(rest, at, changed, text))


def insert_beside(diff: Diff, piece: Piece, text: str, *, after: bool) -> Diff:
    if not text.strip():
        raise ValueError("There is nothing to insert. Type a word first.")
    position = piece.end if after else piece.start
    index = piece.index + (after and piece.changed)
    empty = Change(piece.segment, position, position, "")
    change = _spaced(diff, index, empty, text.strip())
    if is_affix(text.strip(), after=after):
        change = replace(change, text=change.text.lstrip() if after else change.text.rstrip())
    return diff.with_changes(index, index, change)


def switch(diff: Diff, index: int, *, on: bool) -> Diff:
    return diff.with_changes(index, index + 1, replace(diff.changes[index], on=on))


def keep_only(diff: Diff, indices: Collection[int]) -> Diff:
    """Switch these changes on, and all other edits off."""
    changes = enumerate(diff.changes)
    return Diff(diff.original, tuple(replace(c, on=i in indices or not c.seen) for i, c in changes))


def around_piece(diff: Diff, piece: Piece) -> tuple[str, str]:
    """The counterfactual to the left and right of a word that would take the piece's place."""
    stand_in = "x" * (len(piece.old) + 1)
    edited, at = replace_piece(diff, piece, stand_in), piece.index
    change = edited.changes[at]
    left, right = _surroundings(edited.with_changes(at, at + 1), at, change)
    lead, _, trail = split_spacing(change.text)
    return left + lead, trail + right


def _surroundings(diff: Diff, index: int, change: Change) -> tuple[str, str]:
    """What the counterfactual would hold to the left and right of a change put at `index`."""
    before = [c for c in diff.changes[:index] if c.on]
    after = [c for c in diff.changes[index:] if c.on]
    # A mark that fuses with nothing keeps the two sides as they are.
    texts, spans = diff.splice([*before, replace(change, text="\0"), *after])
    start, end = spans[len(before)]
    return texts[change.segment][:start], texts[change.segment][end:]


def _spaced(diff: Diff, index: int, change: Change, text: str) -> Change:
    left, right = _surroundings(diff, index, change)
    return replace(change, text=spaced_between(left, text, right))


def _delete(diff: Diff, index: int, deletion: Change) -> Diff:
    """Put a deletion in, with one of the spaces beside it, so that no double space is left."""
    left, right = _surroundings(diff, index, deletion)
    text = diff.original[deletion.segment]
    before = [c for c in diff.changes[:index] if c.segment == deletion.segment]
    after = [c for c in diff.changes[index:] if c.segment == deletion.segment]
    free_left = text[before[-1].end if before else 0 : deletion.start]
    free_right = text[deletion.end : after[0].start if after else len(text)]
    on_left = len(free_left) - len(free_left.rstrip(_SPACES))
    on_right = len(free_right) - len(free_right.lstrip(_SPACES))
    # The indent of a line stays for its next word.
    starts_line = left.rstrip(_SPACES)[-1:] in ("", "\n", "\r")
    spare_left = not space_between("a", right) or quote_closes(right)
    spare_right = not space_between(left + deletion.text, "a") or quote_opens(left)
    if spare_left and on_left and not (starts_line and on_right):
        deletion = replace(deletion, start=deletion.start - on_left)
    elif spare_right and free_right:
        deletion = replace(deletion, end=deletion.end + on_right)
    elif spare_right and after and after[0].text.strip():
        # The next change owns the space.
        following = replace(after[0], text=after[0].text.lstrip(_SPACES))
        diff = diff.with_changes(index, index + 1, following)
    return diff.with_changes(index, index, deletion)


def with_switched_off(aligned: Diff, earlier: Diff) -> Diff:
    """The fresh alignment, with each switched-off change whose words it leaves alone."""
    return _joined(aligned, Diff(earlier.original, tuple(c for c in earlier.changes if not c.on)))


def rebased(typed: Sequence[str], base: Sequence[str], current: Sequence[str]) -> Segments:
    """`typed` was made from `base`, which has since become `current`. This has the changes of both.

    Where both change the same words, `typed` wins.
    """
    if tuple(base) == tuple(current):
        return tuple(typed)
    ours, theirs = (align(tuple(base), tuple(text))[0] for text in (typed, current))
    return _joined(ours, theirs).counterfactual


def _joined(diff: Diff, other: Diff) -> Diff:
    more = (_narrowed(change, other, diff.changes) for change in other.changes)
    free = [change for change in more if not any(_clash(change, c) for c in diff.changes)]
    changes = sorted([*diff.changes, *free], key=lambda c: (c.segment, c.start, c.end))
    return Diff(diff.original, tuple(changes))


def _narrowed(change: Change, diff: Diff, others: Sequence[Change]) -> Change:
    """The change without the spaces around it, if another claims one of those."""
    if not any(_clash(change, other) for other in others):
        return change
    edit = diff.describe(change)
    if not edit.original.strip():
        return change
    return replace(change, start=edit.start, end=edit.end, text=edit.replacement)


def _clash(a: Change, b: Change) -> bool:
    overlap = a.start < b.end and b.start < a.end
    return a.segment == b.segment and (overlap or (a.start, a.end) == (b.start, b.end))
