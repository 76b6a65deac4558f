"""Tell the changes that a tokenizer can see from those that it cannot."""

from collections.abc import Callable, Iterable

from cfi_widgets.text.diff import Change, Diff

Tokenize = Callable[[list[str]], list[list[int]]]

_CONTEXT = 16


def mark_seen(diff: Diff, tokenize: Tokenize | None) -> Diff:
    """Set `seen` on each change. With no tokenizer, every difference is seen."""
    if tokenize is None or not diff.changes:
        return diff
    # Each change is tried in both texts, so that swapping them gives the same verdict.
    edited, spans = diff.splice(diff.changes)
    seen = _alters_tokens(
        ((diff.original[c.segment], c.start, c.end, c.text) for c in diff.changes), tokenize
    )
    doubts = {i: c for i, c in enumerate(diff.changes) if not seen[i]}
    undone = ((edited[c.segment], *spans[i], diff.replaced(c)) for i, c in doubts.items())
    for i, verdict in zip(doubts, _alters_tokens(undone, tokenize), strict=True):
        seen[i] = verdict

    marked = _with_seen(diff, seen)
    if all(seen):
        return marked
    # Changes that are invisible one by one can be visible together.
    with_edits = marked.apply(range(len(marked.edit_changes)))
    whole = edited if all(change.on for change in diff.changes) else marked.counterfactual
    if tokenize(list(with_edits)) == tokenize(list(whole)):
        return marked
    return _with_seen(diff, [True] * len(seen))


def _with_seen(diff: Diff, seen: list[bool]) -> Diff:
    changes = (
        Change(c.segment, c.start, c.end, c.text, s, c.on)
        for c, s in zip(diff.changes, seen, strict=True)
    )
    return Diff(diff.original, tuple(changes))


def _alters_tokens(trials: Iterable[tuple[str, int, int, str]], tokenize: Tokenize) -> list[bool]:
    windows = []
    for text, start, end, replacement in trials:
        left, right = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
        windows += [left + text[start:end] + right, left + replacement + right]
    distinct = list(dict.fromkeys(windows))
    ids = dict(zip(distinct, tokenize(distinct), strict=True)) if distinct else {}
    return [ids[old] != ids[new] for old, new in zip(windows[::2], windows[1::2], strict=True)]
