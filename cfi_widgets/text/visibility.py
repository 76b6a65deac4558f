"""Tell the changes that a tokenizer can see from those that it cannot."""

from collections.abc import Callable, Iterable
from itertools import pairwise

from cfi_widgets.text.diff import Change, Diff

Tokenize = Callable[[list[str]], list[list[int]]]

_CONTEXT = 16


def mark_seen(diff: Diff, tokenize: Tokenize | None) -> Diff:
    """Set `seen` on each change. With no tokenizer, every difference is seen."""
    if tokenize is None or not diff.changes:
        return diff
    # Words that differ on their own settle most changes, and cost far less than their context.
    seen = _differ((_words_touched(diff, change) for change in diff.changes), tokenize)
    if all(seen):
        return _with_seen(diff, seen)
    # The others are tried in both texts, so that swapping them gives the same verdict.
    edited, spans = diff.splice(diff.changes)
    doubts = {i: c for i, c in enumerate(diff.changes) if not seen[i]}
    windows = []
    for i, change in doubts.items():
        windows += [
            _in_context(diff.original[change.segment], change.start, change.end, change.text),
            _in_context(edited[change.segment], *spans[i], diff.replaced(change)),
        ]
    verdicts = _differ(windows, tokenize)
    for i, done, undone in zip(doubts, verdicts[::2], verdicts[1::2], strict=True):
        seen[i] = done or undone

    marked = _with_seen(diff, seen)
    if _stand_apart(diff, [change for change in marked.changes if not change.seen]):
        return marked
    # Changes that are invisible one by one can be visible together.
    with_edits = marked.apply(range(len(marked.edit_changes)))
    whole = edited if all(change.on for change in diff.changes) else marked.counterfactual
    if tokenize(list(with_edits)) == tokenize(list(whole)):
        return marked
    return _with_seen(diff, [True] * len(seen))


def _stand_apart(diff: Diff, changes: list[Change]) -> bool:
    """Whether each has whole words around it that none of the others touches."""
    for change in changes:
        text = diff.original[change.segment]
        start, end = change.start - _CONTEXT, change.end + _CONTEXT
        if start > 0 and " " not in text[start : change.start]:
            return False
        if end < len(text) and " " not in text[change.end : end]:
            return False
    return all(a.segment != b.segment or a.end + _CONTEXT < b.start for a, b in pairwise(changes))


def _with_seen(diff: Diff, seen: list[bool]) -> Diff:
    if seen == [change.seen for change in diff.changes]:
        return diff
    changes = (
        Change(c.segment, c.start, c.end, c.text, s, c.on)
        for c, s in zip(diff.changes, seen, strict=True)
    )
    return Diff(diff.original, tuple(changes))


def _in_context(text: str, start: int, end: int, replacement: str) -> tuple[str, str]:
    left, right = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
    return left + text[start:end] + right, left + replacement + right


def _words_touched(diff: Diff, change: Change) -> tuple[str, str]:
    """Both versions of a change, less the words around it that are the same in both."""
    text = diff.original[change.segment]
    versions = _in_context(text, change.start, change.end, change.text)
    old, new = (version.split(" ") for version in versions)
    while old and new and old[0] == new[0]:
        del old[0], new[0]
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    return " ".join(old).strip(), " ".join(new).strip()


def _differ(pairs: Iterable[tuple[str, str]], tokenize: Tokenize) -> list[bool]:
    listed = list(pairs)
    distinct = list(dict.fromkeys(text for pair in listed for text in pair))
    ids = dict(zip(distinct, tokenize(distinct), strict=True))
    return [ids[old] != ids[new] for old, new in listed]
