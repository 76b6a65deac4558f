"""The ways to turn one word of a clause: swap it, reword its phrase, negate it, or drop it."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import regex

from cfi_widgets.arrays import Floats
from cfi_widgets.generators.rewriter.clauses import SUBJECTS, Clause
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.negation import (
    FOR_NO,
    NEGATIONS,
    Rewording,
    affirmations,
    always_takes_not,
    dependents,
    is_excess,
    is_idiom,
    is_negation,
    may_take_not,
)
from cfi_widgets.generators.rewriter.replacements import Replacements, is_adverb
from cfi_widgets.generators.word_choice import is_grammar_word
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.masked_model import Gap
from cfi_widgets.text.diff import Change

# Merits of the moves that have no new word to earn one, on the scale of replacements.py.
_AFFIRMING = 7.0
_NEGATING = 7.5
_SURE_FIT = -2.0
_VERB_FIT = -6.0
# The words to the right can call for "one" or "grew" even after "don't". This gap cannot.
_ANY_VERB, _ANY_VERB_FIT = Gap("You should ", " this."), -12.0
_NO_VERBS = frozenset(
    ["all", "always", "both", "just", "also", "only", "even", "still", "now", "then", "better"]
)
_HEDGES = ("still", "almost", "also")
_DELETING = 3.0
_ADDING = 1.5
_REPEATED = 2.5
_EACH_WORD_LOST = 1.2
# A "not" further than this many words from the one to blame denies something else.
_NEAR = 2
_PRONOUNS = (*SUBJECTS, "me", "him", "us", "them")
_DETERMINERS = ("a", "an", "the", "his", "her", "their")
# These fit after any "the" and say nothing.
_EMPTY = frozenset(["other", "same", "own", "whole", "entire", "very", "pretty", "best", "worst"])
_PROMISE = regex.compile(
    r"(?:(?:i|we|you)(?:'ll|'d| will| would| should| must)|will|would)"
    r" (?!(?:i|we|you)\b|.*\b(?:say|that|is|was|has|if)\b)"
)
_DEGREES = frozenset(["too", "so", "very", "far", "way", "much", "quite", "rather", "most", "well"])


@dataclass(frozen=True)
class Move:
    changes: tuple[Change, ...]
    merit: float
    """How well it reads and how much it says, before the classifier has seen it in its clause."""
    must_turn: bool = False
    """Whether it is worth nothing unless the clause's lean moves."""
    negates: bool = False


class Moves:
    def __init__(
        self, draft: Draft, replacements: Replacements, avoid: Collection[str], topk: int
    ) -> None:
        self._draft = draft
        self._replacements = replacements
        self._avoid = avoid
        self._topk = topk

    def plain(self, clause: Clause, index: int, most: int | None) -> Job[list[Move]]:
        """Take out a negation, or put one word for another. The `most` best are kept."""
        if not self._draft.is_free(clause.words[index]):
            return []
        if is_excess(clause.words, index):
            first = index - (index > 0 and clause.words[index - 1].folded in _DEGREES)
            return self._move(clause, [(first, index + 1, "not too")], _AFFIRMING, True)
        if is_idiom(clause.words, index) or _has_no_stand_in(clause, index):
            return []
        if not is_negation(clause.words[index].folded):
            # "Don't waste" argues as one.
            first = index - (index > 0 and self._is_open_negation(clause, index - 1))
            return (yield from self._fill(clause, first, index + 1, index))[:most]
        ways = affirmations(clause.words, index)
        moves = [move for way in ways for move in self._move(clause, way, _AFFIRMING, True)]
        if clause.words[index].folded == "no" and not moves and clause.words[index + 1 :]:
            gap = self._replacements.primed(self._gap(clause, index, index + 1))
            (weights,) = yield from self._replacements.weigh([gap])
            new = max(FOR_NO, key=lambda word: self._replacements.fit(weights, word))
            way = [(index, index + 1, new), *dependents(clause.words, index + 1)]
            moves = self._move(
                clause, way, _AFFIRMING + self._replacements.fit(weights, new) / 2, True
            )
            moves += (yield from self._fill(clause, index, index + 1, index))[:most]
        return moves

    def bold(self, clause: Clause, index: int, most: int | None) -> Job[list[Move]]:
        """Moves that change the clause's length, for where no plain one reads well."""
        if is_negation(clause.words[index].folded):
            return []
        index += is_excess(clause.words, index)
        moves = yield from self._negate(clause, index)
        moves += yield from self.advise_against(clause)
        for first, stop in self._phrases(clause, index):
            moves += (yield from self._fill(clause, first, stop, index))[:most]
        if _is_modifier(clause.words[index].folded) and clause.words[index + 1 :]:
            moves += self._move(clause, [(index, index + 1, "")], _DELETING, True)
        return moves

    def added(self, clause: Clause, index: int, most: int | None) -> Job[list[Move]]:
        """Put in a word for the target, after the "the" or "her" that is nearest to this one."""
        places = [
            i
            for i, (before, word) in enumerate(pairwise(clause.words), 1)
            if before.folded in _DETERMINERS and self._draft.is_free(word) and word.text.islower()
        ]
        if not places:
            return []
        place = min(places, key=lambda i: abs(i - index))
        gap, before = self._gap(clause, place, place), clause.words[place - 1].folded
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
            moves = yield from self.advise_against(clause)
            verb = next((i for i, word in enumerate(words[:-1]) if always_takes_not(word)), None)
            moves += yield from self._negate(clause, index if verb is None else verb + 1)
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
        return self._move(clause, [(index, index + 1, "")], _DELETING)

    def _is_open_negation(self, clause: Clause, index: int) -> bool:
        return is_negation(clause.words[index].folded) and self._draft.is_free(clause.words[index])

    def _fill(self, clause: Clause, first: int, stop: int, key: int) -> Job[list[Move]]:
        old = clause.words[key]
        lost = sum(not is_negation(word.folded) for word in clause.words[first:stop]) - 1
        choices = yield from self._replacements.choices(
            clause.segment,
            self._gap(clause, first, stop),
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
            for move in self._move(clause, [(*span, word), *more], merits[word])
        ]

    def _negate(self, clause: Clause, index: int) -> Job[list[Move]]:
        folded = [word.folded for word in clause.words]
        if any(is_negation(word) for word in folded):
            return []
        index += _is_modifier(folded[index]) and index + 1 < len(folded)
        verbs = [i + 1 for i in range(index) if may_take_not(folded[i])]
        if verbs[-1:] == [1] and "'" not in folded[0] and folded[1] in SUBJECTS:
            return []  # A question: "was he short of cash?"
        first = verbs[-1] if verbs else index
        while not verbs and first and _is_modifier(folded[first - 1]):
            first -= 1
        # "highly recommend" becomes "cannot recommend", and "is still fun" becomes "is not fun".
        stop = first + (first < index and (is_adverb(folded[first]) or folded[first] in _HEDGES))
        if folded[stop : stop + 1] == ["even"]:
            return []  # "Not even better."
        if folded[first] == "always":
            return self._negation(clause, (first, first + 1, "never"), _SURE_FIT)
        gap = self._replacements.primed(self._gap(clause, first, stop))
        weights, verb = yield from self._replacements.weigh([gap, _ANY_VERB])
        fits = {new: self._replacements.fit(weights, start) for start, new in NEGATIONS.items()}
        if stop == len(folded) or not self._is_verb(clause, stop, verb):
            fits = {new: fits[new] for new in ("not", "never")}
        if first and not verbs and folded[first - 1] in _PRONOUNS:
            del fits["not"]  # "Made me not laugh."
        new = "not" if verbs else max(fits, key=fits.__getitem__)
        # After "is" or "would" it is good grammar, however little the masked model expects it.
        is_sure = bool(verbs) and always_takes_not(folded[first - 1]) and index - first <= _NEAR
        if (first, stop, len(folded)) == (0, 1, 2) and folded[1].endswith("ed"):
            new, is_sure = "not", True  # "Highly recommended."
        fit = max(fits[new], _SURE_FIT) if is_sure else fits[new]
        return self._negation(clause, (first, stop, new), fit)

    def advise_against(self, clause: Clause) -> Job[list[Move]]:
        """A "don't" before the verb of "go see it" or "you have to see it", whatever is blamed."""
        folded = [word.folded for word in clause.words]
        verb = int(folded[0] in ("i", "you", "please"))
        if verb + 1 >= len(folded) or any(map(is_negation, folded)):
            return []
        if is_grammar_word(folded[verb]) and folded[verb] != "have":
            return []
        # A masked model cannot put in two tokens, but it can say if the verb would follow them.
        gap = self._gap(clause, verb, verb + 1)
        rows = yield from self._replacements.weigh([Gap(f"{gap.left}don't ", gap.right), _ANY_VERB])
        fit = self._replacements.fit(rows[0], folded[verb])
        if fit < _VERB_FIT or not self._is_verb(clause, verb, rows[1]):
            return []
        return self._negation(clause, (verb, verb, "don't"), max(fit, _SURE_FIT))

    def break_promise(self, clause: Clause) -> list[Move]:
        """A "not" for "I will buy it" or "Would buy again", but not for "I would say it is"."""
        folded = [word.folded for word in clause.words]
        if any(map(is_negation, folded)) or not (promise := _PROMISE.match(" ".join(folded))):
            return []
        verb = len(promise[0].split())
        stop = verb + is_adverb(folded[verb])
        return self._negation(clause, (verb, stop, "not"), _SURE_FIT)

    def _is_verb(self, clause: Clause, index: int, any_verb: Floats) -> bool:
        """Whether this word can follow "don't". `any_verb` has that gap's weights."""
        words = [word.folded for word in clause.words[index:]]
        if clause.link and not index:
            return False  # Its subject is elsewhere: "It picked up and got to the point".
        if words[:2] == ["thank", "you"]:
            return False
        if words[0] == "have":
            return list(words[1:2]) == ["to"]
        if may_take_not(words[0]) or _is_modifier(words[0]) or words[0] in _NO_VERBS:
            return False
        return self._replacements.fit(any_verb, words[0]) >= _ANY_VERB_FIT

    def _negation(self, clause: Clause, rewording: Rewording, fit: float) -> list[Move]:
        moves = self._move(clause, [rewording], _NEGATING + fit, True)
        return [replace(move, negates=True) for move in moves]

    def _phrases(self, clause: Clause, index: int) -> Iterator[tuple[int, int]]:
        """The word with what hangs on it: its hyphens, the words of degree before, "of" after."""
        words, text = clause.words, self._draft.original[clause.segment]
        first, stop = index, index + 1
        while first and text[words[first - 1].end : words[first].start] == "-":
            first -= 1
        while stop < len(words) and text[words[stop - 1].end : words[stop].start] == "-":
            stop += 1
        spans = [(first, stop)]
        while first and (_is_modifier(word := words[first - 1].folded) or is_negation(word)):
            first -= 1
        spans.append((first, stop))
        after = [word.folded for word in words[stop : stop + 3]]
        if after[:1] == ["of"] and after[1:]:
            spans.append((spans[0][0], stop + 2 + (len(after) > 2 and is_grammar_word(after[1]))))
        for first, stop in dict.fromkeys(spans):
            free = all(self._draft.is_free(word) and not word.is_name for word in words[first:stop])
            if stop - first > 1 and free:
                yield first, stop

    def is_barred(self, new: str) -> bool:
        """Whether an earlier alternative has used one of these words."""
        return any(word in self._avoid for word in new.split(" "))

    def _gap(self, clause: Clause, first: int, stop: int) -> Gap:
        start = clause.words[first].start
        if first == stop:
            gap = self._draft.gap(clause.segment, start, start)
            return Gap(gap.left, f" {gap.right}")
        return self._draft.gap(clause.segment, start, clause.words[stop - 1].end)

    def _move(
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


def _has_no_stand_in(clause: Clause, index: int) -> bool:
    """No other word fits in "Go see it", and "Highly recommend" must not become "Low recommend"."""
    word = clause.words[index].folded
    return word == "highly" or (word == "go" and not index)


def _is_modifier(word: str) -> bool:
    return word in _DEGREES or is_adverb(word)
