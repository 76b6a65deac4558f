"""A move is a few changes to one clause, with what they are worth."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from cfi_widgets.generators.rewriter.clauses import Clause
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.negation import Rewording
from cfi_widgets.generators.rewriter.replacements import is_adverb
from cfi_widgets.models.masked_model import Gap
from cfi_widgets.text.diff import Change

_DEGREES = frozenset(["too", "so", "very", "far", "way", "much", "quite", "rather", "most", "well"])


@dataclass(frozen=True)
class Move:
    changes: tuple[Change, ...]
    merit: float
    """How well it reads and how much it says, before the classifier has seen it in its clause."""
    must_turn: bool = False
    """Whether it is worth nothing unless the clause's lean moves."""
    negates: bool = False


class MoveMaker:
    def __init__(self, draft: Draft, avoid: Collection[str]) -> None:
        self._draft = draft
        self._avoid = avoid

    def move(
        self, clause: Clause, way: Iterable[Rewording], merit: float, must_turn: bool = False
    ) -> list[Move]:
        """The move if its first rewording can be made, with those of the others that can."""
        changes: list[Change] = []
        for first, stop, new in way:
            change = None if self.is_barred(new) else self._draft.replace(clause, first, stop, new)
            if change and all(c.end <= change.start or change.end <= c.start for c in changes):
                changes.append(change)
            elif not changes:
                return []
        return [Move(tuple(changes), merit, must_turn)]

    def gap(self, clause: Clause, first: int, stop: int) -> Gap:
        start = clause.words[first].start
        if first == stop:
            gap = self._draft.gap(clause.segment, start, start)
            return Gap(gap.left, f" {gap.right}")
        return self._draft.gap(clause.segment, start, clause.words[stop - 1].end)

    def is_barred(self, new: str) -> bool:
        """Whether an earlier alternative has used one of these words."""
        return any(word in self._avoid for word in new.split(" "))


def is_modifier(word: str) -> bool:
    return word in _DEGREES or is_adverb(word)
