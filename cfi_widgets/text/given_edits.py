"""Make a diff of edits that the user passes, in place of aligning two texts."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from cfi_widgets.text.diff import Change, Diff, Edit, origin_of
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.visibility import Tokenize
from cfi_widgets.text.words import space_between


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
