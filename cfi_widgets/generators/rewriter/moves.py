"""The ways to turn one word of a clause: swap it, reword its phrase, negate it, or drop it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from cfi_widgets.arrays import Floats
from cfi_widgets.generators.rewriter import negation
from cfi_widgets.generators.rewriter.clauses import Clause, follows_hyphen
from cfi_widgets.generators.rewriter.draft import DraftText
from cfi_widgets.generators.rewriter.negation import NEGATIONS, Rewording, is_excess, is_negation
from cfi_widgets.generators.rewriter.replacements import Replacements, is_adverb
from cfi_widgets.generators.word_choice import is_grammar_word
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.masked_model import Gap
from cfi_widgets.text.diff import Change

# Merits of the moves that have no new word to earn one, on the scale of replacements.py.
_AFFIRMING = 7.0
_NEGATING = 7.5
_DELETING = 3.0
_REPEATED = 2.5
_EACH_WORD_LOST = 1.2
_DEGREES = frozenset(["too", "so", "very", "far", "way", "much", "quite", "rather", "most", "well"])
_HEDGES = ("still", "almost", "also")
_SUBJECTS = ("i", "you", "he", "she", "it", "we", "they", "this", "there")
_NO_VERBS = ("all", "always", "both", "just", "only", "even", "now", "then", "thank", *_HEDGES)
# The masked model's log-probability for a word that surely fits.
_SURE_FIT = -2.0
# The words to the right can call for "one" or "grew" even after "don't". This gap cannot.
_ANY_VERB, _ANY_VERB_FIT = Gap("You should ", " this."), -12.0
# A "not" further than this many words from the one to turn denies something else.
_NEAR = 2


@dataclass(frozen=True)
class Move:
    changes: tuple[Change, ...]
    merit: float
    """How well it reads and how much it says, before the classifier has seen it in its clause."""
    must_turn: bool = False
    """Whether it is worth nothing unless the clause's margin moves."""
    negates: bool = False


class Moves:
    def __init__(
        self, draft: DraftText, replacements: Replacements, avoid: Collection[str], topk: int
    ) -> None:
        self._draft = draft
        self._replacements = replacements
        self._avoid = avoid
        self._topk = topk

    def plain(self, clause: Clause, index: int, most: int | None) -> Job[list[Move]]:
        """Take out a negation, or put one word for another. The `most` best are kept."""
        if not self._draft.is_free(clause.words[index]):
            return []
        if is_excess(clause.words, index) or negation.is_idiom(clause.words, index):
            return []
        if not is_negation(clause.words[index].folded):
            # "Don't waste" argues as one.
            before = clause.words[:index][-1:]
            first = index - any(is_negation(w.folded) and self._draft.is_free(w) for w in before)
            return (yield from self._fill(clause, first, index + 1, index))[:most]
        ways = negation.affirmations(clause.words, index)
        moves = [move for way in ways for move in self._move(clause, way, _AFFIRMING, True)]
        if clause.words[index].folded == "no" and not moves and clause.words[index + 1 :]:
            gap = self._replacements.primed(self._gap(clause, index, index + 1))
            (weights,) = yield from self._replacements.weigh([gap])
            new = max(negation.FOR_NO, key=lambda word: self._replacements.fit(weights, word))
            way = [(index, index + 1, new), *negation.dependents(clause.words, index + 1)]
            merit = _AFFIRMING + self._replacements.fit(weights, new) / 2
            moves = self._move(clause, way, merit, True)
            moves += (yield from self._fill(clause, index, index + 1, index))[:most]
        return moves

    def bold(self, clause: Clause, index: int, most: int | None) -> Job[list[Move]]:
        """Moves that change the clause's length, for where no plain one reads well."""
        if is_negation(clause.words[index].folded):
            return []
        is_too = is_excess(clause.words, index)
        index += is_too
        moves = [] if is_too else (yield from self._negate(clause, index))
        for first, stop in self._phrases(clause, index):
            moves += (yield from self._fill(clause, first, stop, index))[:most]
        if _is_modifier(clause.words[index].folded) and clause.words[index + 1 :]:
            moves += self._move(clause, [(index, index + 1, "")], _DELETING, True)
        return moves

    def _negate(self, clause: Clause, index: int) -> Job[list[Move]]:
        folded = [word.folded for word in clause.words]
        if any(is_negation(word) for word in folded):
            return []
        index += _is_modifier(folded[index]) and index + 1 < len(folded)
        verbs = [i + 1 for i in range(index) if negation.may_take_not(folded[i])]
        if verbs[-1:] == [1] and "'" not in folded[0] and folded[1] in _SUBJECTS:
            return []  # A question: "was he short of cash?"
        first = verbs[-1] if verbs else index
        while not verbs and first and _is_modifier(folded[first - 1]):
            first -= 1
        # "highly recommend" becomes "cannot recommend", and "is still fun" becomes "is not fun".
        stop = first + (first < index and (is_adverb(folded[first]) or folded[first] in _HEDGES))
        if folded[stop : stop + 1] == ["even"]:
            return []  # "Not even better."
        if folded[first] == "always":
            return self._negating(clause, (first, first + 1, "never"), _SURE_FIT)
        gap = self._replacements.primed(self._gap(clause, first, stop))
        weights, verb = yield from self._replacements.weigh([gap, _ANY_VERB])
        fits = {new: self._replacements.fit(weights, start) for start, new in NEGATIONS.items()}
        if stop == len(folded) or not self._is_verb(clause, stop, verb):
            fits = {new: fits[new] for new in ("not", "never")}
        if first and not verbs and folded[first - 1] in (*_SUBJECTS, "me", "him", "us", "them"):
            del fits["not"]  # "Made me not laugh."
        new = "not" if verbs else max(fits, key=fits.__getitem__)
        # After "is" or "would" it is good grammar, however little the masked model expects it.
        is_sure = verbs and negation.always_takes_not(folded[first - 1]) and index - first <= _NEAR
        fit = max(fits[new], _SURE_FIT) if is_sure else fits[new]
        return self._negating(clause, (first, stop, new), fit)

    def _is_verb(self, clause: Clause, index: int, any_verb: Floats) -> bool:
        """Whether this word can follow "don't". `any_verb` has that gap's weights."""
        words = [word.folded for word in clause.words[index:]]
        if clause.link and not index:
            return False  # Its subject is elsewhere: "It picked up and got to the point".
        if follows_hyphen(clause.words, index + 1, self._draft.original[clause.segment]):
            return False  # "Light-hearted."
        if words[0].endswith("ed") and not words[0].endswith("eed"):
            return False
        if words[0] == "have":
            return list(words[1:2]) == ["to"]
        if negation.may_take_not(words[0]) or _is_modifier(words[0]) or words[0] in _NO_VERBS:
            return False
        return self._replacements.fit(any_verb, words[0]) >= _ANY_VERB_FIT

    def _negating(self, clause: Clause, rewording: Rewording, fit: float) -> list[Move]:
        moves = self._move(clause, [rewording], _NEGATING + fit, True)
        return [replace(move, negates=True) for move in moves]

    def _move(
        self, clause: Clause, way: Iterable[Rewording], merit: float, must_turn: bool = False
    ) -> list[Move]:
        """The move if its first rewording can be made, with those of the others that can."""
        changes: list[Change] = []
        for first, stop, new in way:
            is_used = any(word in self._avoid for word in new.split(" "))
            change = None if is_used else self._draft.replace(clause, first, stop, new)
            if change and all(c.end <= change.start or change.end <= c.start for c in changes):
                changes.append(change)
            elif not changes:
                return []
        return [Move(tuple(changes), merit, must_turn)]

    def _gap(self, clause: Clause, first: int, stop: int) -> Gap:
        start = clause.words[first].start
        if first == stop:
            gap = self._draft.gap(clause.segment, start, start)
            return Gap(gap.left, f" {gap.right}")
        return self._draft.gap(clause.segment, start, clause.words[stop - 1].end)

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
        more = list(negation.dependents(clause.words, stop)) if old.folded == "no" else []
        said, cost = self._draft.new_words(unless_for=old.folded), _EACH_WORD_LOST * max(0, lost)
        merits = {w: merit - cost - _REPEATED * (w in said) for w, merit in choices.items()}
        return [
            move
            for word in sorted(merits, key=lambda word: -merits[word])
            for move in self._move(clause, [(first, stop, word), *more], merits[word])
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


def _is_modifier(word: str) -> bool:
    return word in _DEGREES or is_adverb(word)
