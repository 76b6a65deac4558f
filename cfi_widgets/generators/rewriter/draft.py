"""The text under revision: how a change is typed, and how the classifier scores the result."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

import regex

from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.generators.protected import MARKUP
from cfi_widgets.generators.protocol import Goal
from cfi_widgets.generators.rewriter.clauses import Clause, Word
from cfi_widgets.generators.word_choice import article_for, in_case_of, starts_sentence
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.masked_model import Gap
from cfi_widgets.text.diff import Change, Diff
from cfi_widgets.text.segments import Place, Segments, with_segment
from cfi_widgets.text.words import space_between, split_words

STAGE = "Rewriting"
# What the masked model reads. Text to the right is not turned yet, so it gets little of that.
_BEFORE = regex.compile(r"(?r)(?:\S{1,40}\s*){0,16}$")
_AFTER = regex.compile(r"(?:\s*[^\s.!?]{1,40}){0,10}\s*[.!?]?")
_REACH = 300


class DraftText:
    """Changes keep the original's offsets, and no word is changed twice."""

    def __init__(self, original: Segments, replaceable: Collection[Place]) -> None:
        self.original = original
        self.changes: list[Change] = []
        """In the order that they were made."""
        self._replaceable = set(replaceable)

    def is_free(self, word: Word) -> bool:
        return (word.segment, word.start, word.end) in self._replaceable and not self.changed(word)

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
        if any(_overlap(change, other) for other in self.changes):
            return None
        return self._with_article(clause, first, change)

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


def _overlap(new: Change, old: Change) -> bool:
    return new.segment == old.segment and (
        old.start <= new.start < old.end or new.start < old.start < new.end
    )


def _reach(change: Change) -> int:
    """An insertion lies before the space that parts it from its word."""
    return 2 if change.start == change.end else 0


def _has_capital_by_place(word: Word) -> bool:
    return not word.is_name and word.text[1:].islower() and not word.folded.startswith("i'")


class OutOfPassesError(Exception):
    """It ends the search, whose best draft is then the result."""


class Scorer:
    """A margin is in log-odds: above 0 for the target, and below for the present label."""

    def __init__(self, goal: Goal, draft: DraftText, original: Floats, budget: int) -> None:
        self.budget = budget
        self.best: tuple[Floats, list[Change]] = original, []
        """The log-odds and the changes of the whole draft that came nearest so far."""
        self._goal, self._target, self._draft = goal, goal.target, draft
        self._source = goal.passes.classifier.head.predicted(original, goal.target)
        self._known = {goal.original: original}

    @property
    def spent(self) -> int:
        """Remembered passes count too, so that the result never depends on earlier work."""
        return len(self._known) - 1

    def margins(self, segment: int, parts: Sequence[str]) -> Job[list[float]]:
        """The margin of each part when it stands for the whole segment."""
        text = self._draft.text()
        rows = yield from self._read([with_segment(text, segment, part or ".") for part in parts])
        # With many classes, the target must outdo the present label and all the others too.
        return [float(3 * row[self._target] - row[self._source]) / 4 for row in rows]

    def log_odds(self, options: Sequence[Sequence[Change]]) -> Job[list[float]]:
        """The target's log-odds for the whole draft, with each option's changes added."""
        rows = yield from self._read([self._draft.text(changes) for changes in options])
        return [float(row[self._target]) for row in rows]

    def is_target(self, confidence: float = 0, more: Sequence[Change] = ()) -> Job[bool]:
        (row,) = yield from self._read([self._draft.text(more)], spare=0)
        now, best = ((self._goal.is_met(r), r[self._target]) for r in (row, self.best[0]))
        if now > best:
            self.best = row, [*self._draft.changes, *more]
        return bool(sigmoid(row[self._target]) >= confidence) and self._goal.is_met(row)

    def _read(self, texts: Sequence[Segments], spare: int = 1) -> Job[list[Floats]]:
        """The spare pass is for the verdict on whatever the draft is when the budget ends."""
        missing = [text for text in dict.fromkeys(texts) if text not in self._known]
        if missing and self.spent + len(missing) + spare > self.budget:
            raise OutOfPassesError
        rows = yield from self._goal.passes.log_odds(missing, STAGE)
        self._known.update(zip(missing, rows, strict=True))
        return [self._known[text] for text in texts]
