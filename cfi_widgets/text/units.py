"""Change what counts as one edit, and leave both texts as they are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cfi_widgets.text.align import align, differing_spans
from cfi_widgets.text.diff import Change, Diff
from cfi_widgets.text.given_edits import diff_of_edits
from cfi_widgets.text.visibility import Tokenize, mark_seen
from cfi_widgets.text.word_runs import Run, Words

__all__ = ["UNITS", "can_merge", "can_split", "diff_of_edits", "merge", "regroup", "split"]

UNITS = ("word", "phrase", "sentence")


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
    return Diff(diff.original, (*diff.changes[:index], merged, *diff.changes[index + len(parts) :]))


def can_split(diff: Diff, index: int) -> bool:
    return bool(_parts(diff, diff.changes[index], "word"))


def split(diff: Diff, index: int, tokenize: Tokenize | None, unit: str = "word") -> Diff:
    """Cut `diff.changes[index]` into edits of `unit`, or into smaller ones if it is just one."""
    parts = _parts(diff, diff.changes[index], unit)
    if not parts:
        raise ValueError("This edit is a single word, so there is nothing to split.")
    changes = (*diff.changes[:index], *parts, *diff.changes[index + 1 :])
    return mark_seen(Diff(diff.original, changes), tokenize)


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
