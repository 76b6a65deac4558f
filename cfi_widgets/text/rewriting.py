"""Take in a text that was typed whole, and lose nothing that was done beside it."""

from collections.abc import Sequence
from dataclasses import replace

from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Change, Diff
from cfi_widgets.text.segments import Segments


def with_switched_off(aligned: Diff, earlier: Diff) -> Diff:
    """The fresh alignment, with each switched-off change whose words it leaves alone."""
    off = [_narrowed(c, earlier, aligned.changes) for c in earlier.changes if not c.on]
    return _joined(aligned, off)


def rebased(typed: Sequence[str], base: Sequence[str], current: Sequence[str]) -> Segments:
    """`typed` was made from `base`, which has since become `current`. This has the changes of both.

    Where both change the same words, `typed` wins.
    """
    if tuple(base) == tuple(current):
        return tuple(typed)
    ours, theirs = (align(tuple(base), tuple(text))[0] for text in (typed, current))
    return _joined(
        ours, [_narrowed(c, theirs, ours.changes) for c in theirs.changes]
    ).counterfactual


def _joined(diff: Diff, more: Sequence[Change]) -> Diff:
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
