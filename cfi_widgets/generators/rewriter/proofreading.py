"""Read a turned review again, and mend or remove the passages that still contradict it.

Sarcasm and advice ("Go read a book") argue although none of their words does, so the classifier
misses them. Neither model is sure of such passages on its own, and their opinions are added up.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from cfi_widgets.generators.rewriter import passages
from cfi_widgets.generators.rewriter.blame import Accuser, Suspect
from cfi_widgets.generators.rewriter.clauses import Clause, join_sentences
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.moves import Moves
from cfi_widgets.generators.rewriter.negation import is_negation
from cfi_widgets.generators.rewriter.ratings import HIGH, LOW
from cfi_widgets.generators.rewriter.replacements import Replacements
from cfi_widgets.generators.rewriter.second_opinion import praise
from cfi_widgets.generators.word_choice import MARKUP
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.masked_model import Gap
from cfi_widgets.text.diff import Change

# A passage's doubt is the classifier's share, plus this for each nat of the second opinion.
_EACH_NAT = 0.25
_MOST_RELIEF = -1.0
# A reader takes the last sentence for the verdict.
_LAST = 0.15
_EACH_WORD = 0.01
# The doubt at which a passage goes. It rises with each nat that the whole text is convincing by.
_LEAST_BAR, _MOST_BAR, _BAR_FOR_A_NAT = 0.6, 0.95, 0.12
# More of a text may be lost for so high a doubt, or for a bare verdict: "Save your money".
_PLAIN, _MOST_LOST_IF_PLAIN = 1.25, 0.5
_FEW_WORDS, _MOST_LOST_IF_FEW = 3, 0.65
# Nats of the second opinion.
_LOADED_WORD = 3.0
_DENIED = 2.5
_WITHDRAWN = 2.0
_LEAST_MERIT = 6.0
_VERDICTS_READ = 5


class Proofreader:
    def __init__(
        self, draft: Draft, accuser: Accuser, replacements: Replacements, moves: Moves, side: int
    ) -> None:
        """`side` is 1 if the target is to like the thing reviewed, and -1 if it is not to."""
        self._side = side
        self._draft = draft
        self._accuser = accuser
        self._replacements = replacements
        self._moves = moves
        self._sentences = join_sentences(accuser.clauses, draft.original[accuser.segment])

    def leftovers(self, clause: Clause) -> Job[list[Suspect]]:
        """Words that argue by both models, as "contrived" does, and unlike "murder"."""
        if any(map(is_negation, self._draft.clause(clause).casefold().split())):
            return []
        strong = [s for s in (yield from self._accuser.suspects(clause)) if s.is_strong]
        opinions = yield from self._opinions([clause.words[s.index].folded for s in strong])
        return [
            replace(suspect, blame=1.0)
            for suspect, opinion in zip(strong, opinions, strict=True)
            if opinion >= _LOADED_WORD
        ]

    def run(self, ratings: Collection[Change]) -> Job[None]:
        """The plainest contradiction goes first, since only so much of a text may be lost."""
        sentences = [
            sentence
            for sentence in self._sentences
            if self._draft.clause(sentence)
            and not any(sentence.start <= rating.start <= sentence.end for rating in ratings)
        ]
        if self._side < 0:
            yield from self._withdraw_advice(sentences)
        doubts = dict(zip(sentences, (yield from self._doubts(sentences)), strict=True))
        sentences.sort(key=lambda sentence: -doubts[sentence])
        doubted = (sentence for sentence in sentences if doubts[sentence] >= _LEAST_BAR)
        kept = [c for each in doubted for c in self._clauses_of(each) if not self._draft.touched(c)]
        opinions = yield from self._opinions([self._draft.clause(clause) for clause in kept])
        for clause, opinion in zip(kept, opinions, strict=True):
            if opinion >= _DENIED:
                yield from self._reverse(clause)
        for sentence in sentences:
            yield from self._mend_clauses(sentence)
            yield from self._cut(sentence)

    def _contradicts(self, part: Clause) -> Job[bool]:
        (doubt,) = yield from self._doubts([part])
        if not _LEAST_BAR <= doubt < _MOST_BAR:
            return doubt >= _MOST_BAR
        whole = self._draft.text()[self._accuser.segment]
        (against,) = yield from self._opinions([MARKUP.sub(" ", whole)])
        return doubt >= _LEAST_BAR - _BAR_FOR_A_NAT * against

    def _clauses_of(self, sentence: Clause) -> list[Clause]:
        return [c for c in self._accuser.clauses if sentence.start <= c.start < sentence.end]

    def _withdraw_advice(self, sentences: Sequence[Clause]) -> Job[None]:
        """A reader takes "Rent it" for praise, where both models hardly do."""
        for sentence in sentences:
            for clause in self._clauses_of(sentence):
                if clause.link or self._draft.touched(clause) or not _names_the_thing(clause):
                    continue
                for move in (yield from self._moves.advise_against(clause)):
                    texts = [self._draft.clause(clause, more) for more in ((), move.changes)]
                    now, after = yield from self._opinions(texts)
                    if now > _MOST_RELIEF and now - after >= _WITHDRAWN:
                        self._draft.changes += move.changes

    def _reverse(self, clause: Clause) -> Job[None]:
        """Take out or put in a negation whose weight the classifier does not see."""
        moves = yield from self._moves.reversals(clause)
        after = yield from self._opinions([self._draft.clause(clause, m.changes) for m in moves])
        if moves and min(after) < 0:
            self._draft.changes += moves[after.index(min(after))].changes

    def _mend_clauses(self, sentence: Clause) -> Job[None]:
        clauses = self._clauses_of(sentence)
        for index, clause in enumerate(clauses):
            gap = passages.predicate(self._draft, clauses[index:])
            cut = passages.cut(self._draft, clause) if index else None
            if not index and clauses[1:]:
                cut = passages.head(self._draft, *clauses[:2])
            if not (gap or cut) or len(self._draft.clause(clause).split()) < 3:
                continue
            if not (yield from self._contradicts(clause)):
                continue
            if gap:
                word = yield from self._verdict(self._draft.gap(gap.segment, gap.start, gap.end))
                if word:
                    self._draft.supersede(replace(gap, text=word))
                    continue
            if cut:
                self._draft.supersede(cut)

    def _cut(self, sentence: Clause) -> Job[None]:
        (doubt,) = yield from self._doubts([sentence])
        most_lost = _MOST_LOST_IF_PLAIN if doubt >= _PLAIN else passages.MOST_LOST
        if len(sentence.words) <= _FEW_WORDS:
            most_lost = _MOST_LOST_IF_FEW
        change = passages.cut(self._draft, sentence, most_lost=most_lost)
        if not change or not (yield from self._contradicts(sentence)):
            return
        is_silent = sum(bool(change.text) for change in self._draft.changes) < 2
        if sentence is self._sentences[-1] or is_silent:
            verdict = yield from self._verdict(HIGH if self._side > 0 else LOW)
            change = passages.cut(self._draft, sentence, verdict, most_lost) or change
        self._draft.supersede(change)

    def _verdict(self, gap: Gap) -> Job[str]:
        """A word that fits the gap, and that speaks for the target by both models."""
        merits = yield from self._moves.verdicts(
            self._accuser.segment, gap, self._accuser.strongest
        )
        words = sorted((w for w in merits if merits[w] >= _LEAST_MERIT), key=lambda w: -merits[w])
        words = words[:_VERDICTS_READ]
        opinions = yield from self._opinions(words)
        loaded = (w for w, opinion in zip(words, opinions, strict=True) if -opinion >= _LOADED_WORD)
        return next(loaded, "")

    def _doubts(self, parts: Sequence[Clause]) -> Job[list[float]]:
        shares = dict(zip(parts, (yield from self._accuser.shares(parts)), strict=True))
        # A second opinion is slow, and seldom doubts what was turned to the classifier's liking.
        asked = [part for part in parts if shares[part] or not self._draft.touched(part)]
        answers = yield from self._opinions([self._draft.clause(part) for part in asked])
        opinions = dict(zip(asked, answers, strict=True))
        return [
            shares[part]
            + _EACH_NAT * max(opinions.get(part, 0), _MOST_RELIEF)
            + _LAST * (part.end == self._sentences[-1].end)
            - _EACH_WORD * len(part.words)
            for part in parts
        ]

    def _opinions(self, texts: Sequence[str]) -> Job[list[float]]:
        """How far each speaks against the target, by the masked model."""
        return [-self._side * nats for nats in (yield from praise(self._replacements, texts))]


def _names_the_thing(clause: Clause) -> bool:
    """Whether "it" or "this" comes soon after its first word, as in "You have to see it"."""
    return any(word.folded in ("it", "this") for word in clause.words[1:5])
