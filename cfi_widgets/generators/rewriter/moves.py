"""The ways to turn one word of a clause: swap it, reword its phrase, negate it, or drop it."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import pairwise

from cfi_widgets.generators.rewriter.clauses import Clause, follows_hyphen
from cfi_widgets.generators.rewriter.denials import Denials
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.move import Move, MoveMaker, is_modifier
from cfi_widgets.generators.rewriter.negation import (
    FOR_NO,
    Rewording,
    affirmations,
    always_takes_not,
    dependents,
    is_excess,
    is_idiom,
    is_negation,
)
from cfi_widgets.generators.rewriter.replacements import Replacements
from cfi_widgets.generators.word_choice import is_grammar_word
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.masked_model import Gap

# Merits of the moves that have no new word to earn one, on the scale of replacements.py.
_AFFIRMING = 7.0
_DELETING = 3.0
_ADDING = 1.5
_REPEATED = 2.5
_EACH_WORD_LOST = 1.2
_DETERMINERS = ("a", "an", "the", "his", "her", "their")
# These fit after any "the" and say nothing.
_EMPTY = frozenset(["other", "same", "own", "whole", "entire", "very", "pretty", "best", "worst"])
# These come first after "the".
_LEADING = frozenset(["only", "same", "first", "last", "most", "other", "own", "whole", "entire"])


class Moves:
    def __init__(
        self, draft: Draft, replacements: Replacements, avoid: Collection[str], topk: int
    ) -> None:
        self._draft = draft
        self._replacements = replacements
        self._maker = MoveMaker(draft, avoid)
        self.denials = Denials(draft, self._maker, replacements)
        self.is_barred = self._maker.is_barred
        self._topk = topk

    def plain(self, clause: Clause, index: int, most: int | None) -> Job[list[Move]]:
        """Take out a negation, or put one word for another. The `most` best are kept."""
        if not self._draft.is_free(clause.words[index]):
            return []
        if is_excess(clause.words, index):
            return (yield from self.denials.deny_excess(clause, index))
        if is_idiom(clause.words, index) or _has_no_stand_in(clause, index):
            return []
        if not is_negation(clause.words[index].folded):
            # "Don't waste" argues as one.
            first = index - (index > 0 and self._is_open_negation(clause, index - 1))
            return (yield from self._fill(clause, first, index + 1, index))[:most]
        ways = affirmations(clause.words, index)
        moves = [move for way in ways for move in self._maker.move(clause, way, _AFFIRMING, True)]
        if clause.words[index].folded == "no" and not moves and clause.words[index + 1 :]:
            gap = self._replacements.primed(self._maker.gap(clause, index, index + 1))
            (weights,) = yield from self._replacements.weigh([gap])
            new = max(FOR_NO, key=lambda word: self._replacements.fit(weights, word))
            way = [(index, index + 1, new), *dependents(clause.words, index + 1)]
            moves = self._maker.move(
                clause, way, _AFFIRMING + self._replacements.fit(weights, new) / 2, True
            )
            moves += (yield from self._fill(clause, index, index + 1, index))[:most]
        return moves

    def bold(self, clause: Clause, index: int, most: int | None) -> Job[list[Move]]:
        """Moves that change the clause's length, for where no plain one reads well."""
        if is_negation(clause.words[index].folded):
            return []
        is_too = is_excess(clause.words, index)
        index += is_too
        moves = [] if is_too else (yield from self.denials.negate(clause, index))
        moves += yield from self.denials.advise_against(clause)
        for first, stop in self._phrases(clause, index):
            moves += (yield from self._fill(clause, first, stop, index))[:most]
        if is_modifier(clause.words[index].folded) and clause.words[index + 1 :]:
            moves += self._maker.move(clause, [(index, index + 1, "")], _DELETING, True)
        return moves

    def added(self, clause: Clause, index: int, most: int | None) -> Job[list[Move]]:
        """Put in a word for the target, after the "the" or "her" that is nearest to this one."""
        places = [
            i
            for i, (before, word) in enumerate(pairwise(clause.words), 1)
            if before.folded in _DETERMINERS and self._draft.is_free(word) and word.text.islower()
            if word.folded not in _LEADING
        ]
        if not places:
            return []
        place = min(places, key=lambda i: abs(i - index))
        gap, before = self._maker.gap(clause, place, place), clause.words[place - 1].folded
        merits = yield from self._replacements.choices(
            clause.segment, gap, before, is_phrase=True, topk=self._topk
        )
        said = _EMPTY | self._draft.new_words(unless_for="")
        merits = {word: merit for word, merit in merits.items() if word not in said}
        return self._ranked(clause, (place, place), merits, _ADDING)[:most]

    def reversals(self, clause: Clause, index: int) -> Job[list[Move]]:
        """Ways to take out the clause's negation, or to deny its word at `index`."""
        words = [word.folded for word in clause.words]
        negations = [i for i, word in enumerate(words) if is_negation(word)]
        if negations:
            moves = yield from self.plain(clause, negations[0], 0)
        else:
            moves = yield from self.denials.advise_against(clause)
            verb = next((i for i, word in enumerate(words[:-1]) if always_takes_not(word)), None)
            moves += yield from self.denials.negate(clause, index if verb is None else verb + 1)
        return moves

    def verdicts(self, segment: int, gap: Gap, opposite: str) -> Job[dict[str, float]]:
        """Words for a gap where a whole passage stood, with their merits."""
        merits = yield from self._replacements.choices(
            segment, gap, opposite, is_phrase=True, topk=self._topk
        )
        said = self._draft.new_words(unless_for="")
        return {word: merit - _REPEATED * (word in said) for word, merit in merits.items()}

    def dropped(self, clause: Clause, index: int) -> list[Move]:
        """Take out a word that stands between a "the" or "her" and a new word that is not last."""
        words = clause.words
        if not 0 < index < len(words) - 2 or words[index - 1].folded not in _DETERMINERS:
            return []
        if not self._draft.touches_new_word(words[index]):
            return []
        return self._maker.move(clause, [(index, index + 1, "")], _DELETING)

    def _is_open_negation(self, clause: Clause, index: int) -> bool:
        return is_negation(clause.words[index].folded) and self._draft.is_free(clause.words[index])

    def _fill(self, clause: Clause, first: int, stop: int, key: int) -> Job[list[Move]]:
        old = clause.words[key]
        lost = sum(not is_negation(word.folded) for word in clause.words[first:stop]) - 1
        choices = yield from self._replacements.choices(
            clause.segment,
            self._maker.gap(clause, first, stop),
            old.text if old.is_name else old.folded,
            is_phrase=stop - first > 1,
            topk=self._topk,
        )
        more = list(dependents(clause.words, stop)) if old.folded == "no" else []
        bonus = -_EACH_WORD_LOST * max(0, lost)
        return self._ranked(clause, (first, stop), choices, bonus, old.folded, more)

    def _ranked(
        self,
        clause: Clause,
        span: tuple[int, int],
        choices: Mapping[str, float],
        bonus: float,
        old: str = "",
        more: Iterable[Rewording] = (),
    ) -> list[Move]:
        said = self._draft.new_words(unless_for=old)
        merits = {w: merit + bonus - _REPEATED * (w in said) for w, merit in choices.items()}
        return [
            move
            for word in sorted(merits, key=lambda word: -merits[word])
            for move in self._maker.move(clause, [(*span, word), *more], merits[word])
        ]

    def _phrases(self, clause: Clause, index: int) -> Iterator[tuple[int, int]]:
        """The word with what hangs on it: its hyphens, the words of degree before, "of" after."""
        words, text = clause.words, self._draft.original[clause.segment]
        first, stop = index, index + 1
        while follows_hyphen(words, first, text):
            first -= 1
        while follows_hyphen(words, stop, text):
            stop += 1
        spans = [(first, stop)]
        while first and (is_modifier(word := words[first - 1].folded) or is_negation(word)):
            first -= 1
        spans.append((first, stop))
        after = [word.folded for word in words[stop : stop + 3]]
        if after[:1] == ["of"] and after[1:]:
            spans.append((spans[0][0], stop + 2 + (len(after) > 2 and is_grammar_word(after[1]))))
        for first, stop in dict.fromkeys(spans):
            free = all(self._draft.is_free(word) and not word.is_name for word in words[first:stop])
            if stop - first > 1 and free:
                yield first, stop


def _has_no_stand_in(clause: Clause, index: int) -> bool:
    """No other word fits in "Go see it", or in either place of "Highly recommended"."""
    word = clause.words[index].folded
    is_highly = index > 0 and clause.words[index - 1].folded == "highly" and word.endswith("ed")
    return is_highly or word == "highly" or (word == "go" and not index)
