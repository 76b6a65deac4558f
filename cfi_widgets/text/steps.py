"""Tell which edits of the final text each step of a sequential editor worked on."""

from collections.abc import Sequence
from itertools import pairwise

from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Diff, Edit
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.visibility import Tokenize
from cfi_widgets.text.words import split_words


def edits_by_step(
    final: Diff, texts: Sequence[Segments], tokenize: Tokenize | None
) -> tuple[tuple[int, ...], ...]:
    """For each text after the original, the final edits at the places where it changed."""
    edits = final.edits()
    states = [set(align(final.original, text, tokenize)[0].edits()) for text in texts]
    return tuple(
        tuple(i for i, edit in enumerate(edits) if any(_meet(edit, e) for e in before ^ after))
        for before, after in pairwise([set(), *states])
    )


def _meet(a: Edit, b: Edit) -> bool:
    if a.segment != b.segment:
        return False
    if a.original and b.original:
        return a.start < b.end and b.start < a.end
    insertion, other = (b, a) if a.original else (a, b)
    # An insertion at the edge of a phrase can have become part of it, but not of a single swap.
    old, new = (len(split_words(side)) for side in (other.original, other.replacement))
    reach = 0 if old == new else 1
    return other.start - reach <= insertion.start < other.end + reach
