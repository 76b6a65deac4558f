"""Group the same changes otherwise: by another unit, as given edits, or by an editor's steps."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from cfi_widgets.text.align import Run, Words, align, differing_spans
from cfi_widgets.text.diff import Change, Diff, Edit, origin_of
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.visibility import Tokenize, mark_seen
from cfi_widgets.text.words import space_between, split_words

UNITS = ("word", "phrase", "sentence")


class _Placed(NamedTuple):
    edit: Edit
    change: Change
    turn: int
    """Orders the insertions at one place."""


def diff_of_edits(original: Segments, edits: object, tokenize: Tokenize | None) -> Diff:
    """Each of the edits stays one edit, in text order, spaced as in the diff that it came from."""
    listed = _checked(edits, original)
    placed = sorted(
        (_place(edit, original, turn) for turn, edit in enumerate(listed)),
        key=lambda item: (item.edit.segment, item.change.start, item.change.end, item.turn),
    )
    diff = Diff(original, tuple(_apart(placed)))
    origin = origin_of(listed[0]) if listed else None
    if origin and origin.diff.original == original and origin.diff.edit_changes == diff.changes:
        return _with_unseen(origin.diff.switched_on(), tokenize)
    return diff


def _checked(edits: object, original: Segments) -> list[Edit]:
    if isinstance(edits, str) or not isinstance(edits, Iterable):
        raise TypeError(
            f"edits is of type {type(edits).__name__}. Pass a list of edits, such as an "
            "explanation's edits."
        )
    listed = list(edits)
    for edit in listed:
        if not isinstance(edit, Edit):
            raise TypeError(
                f"edits holds {edit!r:.60}, which is no Edit. Pass an explanation's edits, or "
                "some of them."
            )
        if not _fits(edit, original):
            raise ValueError(
                f"The edit {_name(edit)} was made for another text. Pass the original of the "
                "explanation that the edits come from."
            )
    return listed


def _fits(edit: Edit, original: Segments) -> bool:
    if not 0 <= edit.segment < len(original):
        return False
    text, origin = original[edit.segment], origin_of(edit)
    if origin:
        return origin.diff.original[edit.segment] == text
    return 0 <= edit.start <= edit.end <= len(text) and text[edit.start : edit.end] == edit.original


def _place(edit: Edit, original: Segments, turn: int) -> _Placed:
    if origin := origin_of(edit):
        return _Placed(edit, origin.diff.edit_changes[origin.position], origin.position)
    if edit.original == edit.replacement:
        raise ValueError(f"The edit {_name(edit)} changes nothing. Leave it out.")
    # An edit that the user built says nothing of spacing, so it gets what a writer would put.
    text, start, end, new = original[edit.segment], edit.start, edit.end, edit.replacement
    left, right = text[:start], text[end:]
    if not edit.original and new.strip():
        new = space_between(left, new) + new + space_between(new, right)
    elif not new and edit.original.strip():
        if left.endswith(" ") and not space_between("a", right):
            start -= 1
        elif right.startswith(" ") and not space_between(left, "a"):
            end += 1
    return _Placed(edit, Change(edit.segment, start, end, new), turn)


def _apart(placed: list[_Placed]) -> list[Change]:
    """Edits of different origins may both claim the space between them. The first keeps it."""
    changes = [item.change for item in placed[:1]]
    for first, second in pairwise(placed):
        change, taken = second.change, changes[-1].end
        if first.edit.segment == second.edit.segment:
            is_repeat = first.change == second.change and first.turn == second.turn
            if is_repeat or (taken > change.start and taken > second.edit.start):
                raise ValueError(
                    f"The edits {_name(first.edit)} and {_name(second.edit)} overlap. Leave one "
                    "of them out."
                )
            if taken > change.start:
                change = replace(change, start=taken, text=change.text.lstrip())
        changes.append(change)
    return changes


def _with_unseen(diff: Diff, tokenize: Tokenize | None) -> Diff:
    """All of a diff. What its own tokenizer could not see is an edit if this one can."""
    edited = diff.apply(range(len(diff.edit_changes)))
    if tokenize and tokenize(list(edited)) == tokenize(list(diff.counterfactual)):
        return diff
    return Diff(diff.original, tuple(replace(change, seen=True) for change in diff.changes))


def _name(edit: Edit) -> str:
    return f"{edit.original!r:.40} → {edit.replacement!r:.40} at character {edit.start}"


def regroup(diff: Diff, unit: str, tokenize: Tokenize | None) -> Diff:
    """Align the texts afresh by `unit`. Changes that are switched off stay just as they are."""
    changes: list[Change] = []
    for stretch in _stretches(diff):
        changes += _aligned(diff, stretch, unit) if stretch.on else [stretch]
    return mark_seen(Diff(diff.original, tuple(changes)), tokenize)


def can_merge(diff: Diff, index: int) -> bool:
    return bool(_to_merge(diff, index))


def merge(diff: Diff, index: int) -> Diff:
    """Make one edit of `diff.changes[index]`, the next edit, and the words between them."""
    parts = _to_merge(diff, index)
    if not parts:
        raise ValueError(
            "This edit has no next one to merge with. Both must be in the same text, and both "
            "switched on or both off."
        )
    first, last = parts[0], parts[-1]
    texts, spans = diff.splice(parts)
    text = texts[first.segment][spans[0][0] : spans[-1][1]]
    merged = Change(first.segment, first.start, last.end, text, on=first.on)
    return diff.with_changes(index, index + len(parts), merged)


def can_split(diff: Diff, index: int) -> bool:
    return bool(_parts(diff, diff.changes[index], "word"))


def split(diff: Diff, index: int, tokenize: Tokenize | None, unit: str = "word") -> Diff:
    """Cut `diff.changes[index]` into edits of `unit`, or into smaller ones if it is just one."""
    parts = _parts(diff, diff.changes[index], unit)
    if not parts:
        raise ValueError("This edit is a single word, so there is nothing to split.")
    return mark_seen(diff.with_changes(index, index + 1, *parts), tokenize)


def _stretches(diff: Diff) -> Iterator[Change]:
    """The changes that are off, and as one change each, all that lies around them."""
    texts, spans = diff.splice(
        change if change.on else replace(change, text=diff.replaced(change))
        for change in diff.changes
    )
    for segment, (old, new) in enumerate(zip(diff.original, texts, strict=True)):
        old_start = new_start = 0
        for change, (start, end) in zip(diff.changes, spans, strict=True):
            if change.segment == segment and not change.on:
                yield Change(segment, old_start, change.start, new[new_start:start])
                yield change
                old_start, new_start = change.end, end
        yield Change(segment, old_start, len(old), new[new_start:])


def _aligned(diff: Diff, change: Change, unit: str) -> list[Change]:
    inner, _ = align((diff.replaced(change),), (change.text,), None, unit)
    return [_inside(change, part.start, part.end, part.text) for part in inner.changes]


def _inside(outer: Change, start: int, end: int, text: str) -> Change:
    return Change(outer.segment, outer.start + start, outer.start + end, text, on=outer.on)


def _to_merge(diff: Diff, index: int) -> Sequence[Change]:
    first = diff.changes[index]
    for last in range(index + 1, len(diff.changes)):
        change = diff.changes[last]
        if (change.segment, change.on) != (first.segment, first.on):
            break
        if change.seen:
            return diff.changes[index : last + 1]
    return ()


def _parts(diff: Diff, change: Change, unit: str) -> list[Change]:
    """The change in smaller pieces, or none."""
    for finer in UNITS[UNITS.index(unit) :: -1]:
        parts = _aligned(diff, change, finer)
        narrowed = finer == "word" and [*map(diff.describe, parts)] != [diff.describe(change)]
        if len(parts) > 1 or narrowed:
            return parts
    return _word_by_word(diff, change)


def _word_by_word(diff: Diff, change: Change) -> list[Change]:
    """Where the sides share no word, pair them from the end, where a phrase has its head."""
    old, new = Words(diff.replaced(change), {}), Words(change.text, {})
    if max(old.count, new.count) < 2:
        return []
    paired = min(old.count, new.count)
    i, j = old.count - paired, new.count - paired
    if paired:
        runs = [Run(0, i, 0, j), Run(i, old.count, j, new.count)]
    else:
        runs = [Run(min(k, i), min(k + 1, i), min(k, j), min(k + 1, j)) for k in range(i + j)]
    return [
        _inside(change, *span, change.text[slice(*new_span)])
        for span, new_span in differing_spans(old, new, [run for run in runs if run.size])
    ]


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
