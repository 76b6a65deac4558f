"""The text under revision: which words are still free, and how a change is typed."""

from collections.abc import Collection, Iterable
from copy import copy
from itertools import pairwise

import regex

from cfi_widgets.generators.rewriter.clauses import Clause, Word
from cfi_widgets.generators.word_choice import MARKUP, article_for, in_case_of, starts_sentence
from cfi_widgets.models.masked_model import Gap
from cfi_widgets.text.diff import Change, Diff
from cfi_widgets.text.segments import Place, Segments
from cfi_widgets.text.words import space_between, split_words, word_spans

# What the masked model reads. Text to the right is not turned yet, so it gets little of that.
_BEFORE = regex.compile(r"(?r)(?:\S{1,40}\s*){0,16}$")
_AFTER = regex.compile(r"(?:\s*[^\s.!?]{1,40}){0,10}\s*[.!?]?")
_REACH = 300


class Draft:
    """Changes keep the original's offsets, and no word is changed twice."""

    def __init__(self, original: Segments, replaceable: Collection[Place]) -> None:
        self.original = original
        self.changes: list[Change] = []
        """In the order that they were made."""
        self._replaceable = set(replaceable)

    def having(self, changes: Iterable[Change]) -> "Draft":
        """Another draft of the same text."""
        other = copy(self)
        other.changes = list(changes)
        return other

    def is_free(self, word: Word) -> bool:
        return self.is_unlocked(word) and not self.changed(word)

    def is_unlocked(self, word: Word) -> bool:
        return (word.segment, word.start, word.end) in self._replaceable

    def is_open(self, change: Change) -> bool:
        """Whether a change that need not be of whole words touches nothing locked or changed."""
        places = (
            (change.segment, change.start + start, change.start + end)
            for start, end in word_spans(self.original[change.segment][change.start : change.end])
        )
        text = self.original[change.segment]
        is_locked = any(text[p[1]].isalnum() and p not in self._replaceable for p in places)
        return not is_locked and not any(overlap(change, other) for other in self.changes)

    def changed(self, word: Word) -> bool:
        """A word counts as changed too if something was put before it."""
        return any(
            c.segment == word.segment and c.start < word.end and word.start < c.end + _reach(c)
            for c in self.changes
        )

    def touched(self, clause: Clause) -> bool:
        return any(map(self.changed, clause.words))

    def touches_new_word(self, word: Word) -> bool:
        """Whether only a space parts it from a word that was put for another."""
        text = self.original[word.segment]
        return any(
            c.segment == word.segment
            and c.text
            and " " in (text[c.end : word.start], text[word.end : c.start])
            for c in self.changes
        )

    def new_words(self, unless_for: str) -> set[str]:
        """The words that were put in, for any other than this one."""
        diff = self.diff()
        changes = (c for c in diff.changes if unless_for not in diff.replaced(c).casefold().split())
        return {word for change in changes for word in split_words(change.text.casefold())}

    def diff(self, more: Iterable[Change] = ()) -> Diff:
        changes = sorted([*self.changes, *more], key=lambda c: (c.segment, c.start, c.end))
        return Diff(self.original, tuple(changes))

    def text(self, more: Iterable[Change] = ()) -> Segments:
        return self.diff(more).counterfactual

    def part(self, segment: int, start: int, end: int, more: Iterable[Change] = ()) -> str:
        """What a stretch of the original now reads."""
        inside = (
            Change(0, max(0, c.start - start), min(c.end, end) - start, c.text)
            for c in self.diff(more).changes
            if c.segment == segment and c.start < end and start < c.end + _reach(c)
        )
        return Diff((self.original[segment][start:end],), tuple(inside)).counterfactual[0]

    def clause(self, clause: Clause, more: Iterable[Change] = ()) -> str:
        return self.part(clause.segment, clause.start, clause.end, more)

    def without(self, clause: Clause, word: Word) -> str:
        """What a clause would read if it lost a word that is still free."""
        return " ".join(
            self.clause(clause, [Change(word.segment, word.start, word.end, "")]).split()
        )

    def gap(self, segment: int, start: int, end: int) -> Gap:
        """What surrounds a stretch. A second segment is read after the first."""
        left = self.part(segment, max(0, start - _REACH), start)
        right = self.part(segment, end, min(end + _REACH, len(self.original[segment])))
        left, right = (regex.sub(r"\s+", " ", MARKUP.sub("\n", side)) for side in (left, right))
        before, after = _BEFORE.search(left), _AFTER.match(right)
        earlier = "".join(f"{text[-_REACH:]} " for text in self.text()[:segment])
        return Gap(earlier + (before[0] if before else ""), after[0] if after else "")

    def replace(self, clause: Clause, first: int, stop: int, new: str) -> Change | None:
        """Put `new` for `clause.words[first:stop]`, either of which may be empty.

        The change takes in a neighbour that must follow suit: "a" or "an", or the word that gains
        or loses the sentence's capital. None if that word, or any other of them, is not free.
        """
        words, text = clause.words, self.original[clause.segment]
        if not all(self.is_free(word) for word in words[first : max(stop, first + 1)]):
            return None
        if any(text[a.end : b.start].strip(" -") for a, b in pairwise(words[first:stop])):
            return None  # A quote or a slash would be lost.
        head = words[first]
        left = text[max(0, head.start - _REACH) : head.start]
        opens = head.text[0].isupper() and starts_sentence(left)
        start, end = head.start, words[stop - 1].end
        if first == stop:
            space = space_between(new, head.text)
            if not opens and left.endswith(" ") and first:
                start = end = start - 1
                typed = " " + (new.upper() if head.text.isupper() and head.text != "I" else new)
            else:
                kept = head.text.lower() if opens and _has_capital_by_place(head) else head.text
                typed, end = in_case_of(head.text, new, left) + space + kept, head.end
        elif new:
            typed = in_case_of(head.text, new, left)
        elif stop < len(words) and (opens or not first or not left.endswith(" ")):
            after = words[stop]
            if not text[end : after.start].isspace() or not self.is_free(after):
                return None
            typed, end = "", after.start
            if opens and after.text[0].islower():
                typed, end = after.text[0].upper() + after.text[1:], after.end
        elif first and left.endswith(" ") and not text[end:].startswith("-"):
            typed, start = "", start - 1
        else:
            return None
        change = Change(clause.segment, start, end, typed)
        if any(overlap(change, other) for other in self.changes):
            return None
        return self._with_article(clause, first, change)

    def outside(self, change: Change) -> list[Change]:
        """The changes so far, less those that lie within this one."""
        return [
            c
            for c in self.changes
            if c.segment != change.segment
            or c.start < change.start - _reach(c)
            or c.end > change.end
        ]

    def supersede(self, change: Change) -> None:
        self.changes = [*self.outside(change), change]

    def _with_article(self, clause: Clause, first: int, change: Change) -> Change | None:
        article, old = clause.words[first - 1], clause.words[first]
        if not first or article.folded != article_for(old.folded):
            return change
        rest = self.part(clause.segment, article.end, clause.end, [change])
        following = regex.search(r"\w+", rest)
        if not following:
            return None
        wanted = article_for(following[0].casefold())
        if wanted == article.folded:
            return change
        if not self.is_free(article):
            return None
        between = self.original[clause.segment][article.end : change.start]
        typed = in_case_of(article.text, wanted, "") + between + change.text
        return Change(clause.segment, article.start, change.end, typed)


def overlap(new: Change, old: Change) -> bool:
    return new.segment == old.segment and (
        old.start <= new.start < old.end or new.start < old.start < new.end
    )


def _reach(change: Change) -> int:
    """An insertion lies before the space that parts it from its word."""
    return 2 if change.start == change.end else 0


def _has_capital_by_place(word: Word) -> bool:
    return not word.is_name and word.text[1:].islower() and not word.folded.startswith("i'")
