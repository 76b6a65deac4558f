"""Moves that put in a negation, at a place where English allows one."""

from dataclasses import replace

import regex

from cfi_widgets.arrays import Floats
from cfi_widgets.generators.rewriter.clauses import SUBJECTS, Clause, follows_hyphen
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.move import Move, MoveMaker, is_modifier
from cfi_widgets.generators.rewriter.negation import (
    NEGATIONS,
    Rewording,
    always_takes_not,
    is_excess,
    is_negation,
    may_take_not,
)
from cfi_widgets.generators.rewriter.replacements import Replacements, is_adverb
from cfi_widgets.generators.word_choice import is_grammar_word
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.masked_model import Gap

# Merits and fits are on the scale of replacements.py.
_NOT_TOO = 7.0
_NEGATING = 7.5
_SURE_FIT = -2.0
_VERB_FIT = -6.0
_NEVER_FIT = -8.0
# The words to the right can call for "one" or "grew" even after "don't". This gap cannot.
_ANY_VERB, _ANY_VERB_FIT = Gap("You should ", " this."), -12.0
_NO_VERBS = frozenset(
    ["all", "always", "both", "just", "also", "only", "even", "still", "now", "then", "better"]
)
# These are also verbs of their own, but far more often the past of another.
_PASTS = ("saw", "found", "fell")
_LINKING = frozenset(["gets", "got", "becomes", "became", "feels", "felt", "seems", "seemed"])
_HEDGES = ("still", "almost", "also")
# A "not" further than this many words from the one to blame denies something else.
_NEAR = 2
_PRONOUNS = (*SUBJECTS, "me", "him", "us", "them")
_PROMISE = regex.compile(
    r"(?:(?:i|we|you)(?:'ll|'d| will| would| should| must)|will|would)"
    r" (?!(?:i|we|you)\b|.*\b(?:say|that|is|was|has|if)\b)"
)


class Denials:
    def __init__(self, draft: Draft, maker: MoveMaker, replacements: Replacements) -> None:
        self._draft = draft
        self._maker = maker
        self._replacements = replacements

    def negate(self, clause: Clause, index: int) -> Job[list[Move]]:
        folded = [word.folded for word in clause.words]
        if any(is_negation(word) for word in folded):
            return []
        index += is_modifier(folded[index]) and index + 1 < len(folded)
        verbs = [i + 1 for i in range(index) if may_take_not(folded[i])]
        if verbs[-1:] == [1] and "'" not in folded[0] and folded[1] in SUBJECTS:
            return []  # A question: "was he short of cash?"
        first = verbs[-1] if verbs else index
        while not verbs and first and is_modifier(folded[first - 1]):
            first -= 1
        if excesses := [i for i in range(first, index + 1) if is_excess(clause.words, i)]:
            return (yield from self.deny_excess(clause, excesses[0]))
        if not verbs and first and folded[first - 1] in _LINKING:
            # "Got tired" becomes "never got tired".
            return (yield from self._never_before(clause, first - 1))
        # "highly recommend" becomes "cannot recommend", and "is still fun" becomes "is not fun".
        stop = first + (first < index and (is_adverb(folded[first]) or folded[first] in _HEDGES))
        if folded[stop : stop + 1] == ["even"]:
            return []  # "Not even better."
        if folded[first] == "always":
            return self._negation(clause, (first, first + 1, "never"), _SURE_FIT)
        gap = self._replacements.primed(self._maker.gap(clause, first, stop))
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

    def deny_excess(self, clause: Clause, index: int) -> Job[list[Move]]:
        """It "is not too long", but it "never takes too long"."""
        folded = [word.folded for word in clause.words]
        first = index
        while first and (is_modifier(folded[first - 1]) or folded[first - 1] in ("just", *_HEDGES)):
            first -= 1
        if first and not (always_takes_not(folded[first - 1]) or folded[first - 1].endswith("'s")):
            return (yield from self._never_before(clause, first - 1))
        return self._maker.move(clause, [(first, index + 1, "not too")], _NOT_TOO, True)

    def advise_against(self, clause: Clause) -> Job[list[Move]]:
        """A "don't" before the verb of "go see it" or "you have to see it", whatever is blamed."""
        folded = [word.folded for word in clause.words]
        verb = int(folded[0] in ("i", "you", "please"))
        if verb + 1 >= len(folded) or any(map(is_negation, folded)):
            return []
        if is_grammar_word(folded[verb]) and folded[verb] != "have":
            return []
        # A masked model cannot put in two tokens, but it can say if the verb would follow them.
        gap = self._maker.gap(clause, verb, verb + 1)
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

    def _never_before(self, clause: Clause, index: int) -> Job[list[Move]]:
        """The masked model allows a "never" only before a verb."""
        if not index:
            return []
        gap = self._replacements.primed(self._maker.gap(clause, index, index))
        (weights,) = yield from self._replacements.weigh([gap])
        if self._replacements.fit(weights, "never") < _NEVER_FIT:
            return []
        return self._negation(clause, (index, index, "never"), _SURE_FIT)

    def _is_verb(self, clause: Clause, index: int, any_verb: Floats) -> bool:
        """Whether this word can follow "don't". `any_verb` has that gap's weights."""
        words = [word.folded for word in clause.words[index:]]
        if clause.link and not index:
            return False  # Its subject is elsewhere: "It picked up and got to the point".
        if follows_hyphen(clause.words, index + 1, self._draft.original[clause.segment]):
            return False  # "Light-hearted."
        if _is_past(words[0]) or words[:2] == ["thank", "you"]:
            return False
        if words[0] == "have":
            return list(words[1:2]) == ["to"]
        if may_take_not(words[0]) or is_modifier(words[0]) or words[0] in _NO_VERBS:
            return False
        return self._replacements.fit(any_verb, words[0]) >= _ANY_VERB_FIT

    def _negation(self, clause: Clause, rewording: Rewording, fit: float) -> list[Move]:
        moves = self._maker.move(clause, [rewording], _NEGATING + fit, True)
        return [replace(move, negates=True) for move in moves]


def _is_past(word: str) -> bool:
    return word in _PASTS or (word.endswith("ed") and not word.endswith("eed"))
