"""Read a turned review again, and mend or remove the passages that still contradict it.

Sarcasm and advice ("Go read a book") argue although none of their words does, so the classifier
misses them. Neither model is sure of such passages on its own, and their opinions are added up.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from cfi_widgets.generators.rewriter import passages
from cfi_widgets.generators.rewriter.blame import Accuser, Suspect
from cfi_widgets.generators.rewriter.clauses import Clause, join_clauses, join_sentences
from cfi_widgets.generators.rewriter.closing import Closer
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.mending import Mender
from cfi_widgets.generators.rewriter.moves import Moves
from cfi_widgets.generators.rewriter.negation import is_negation
from cfi_widgets.generators.rewriter.second_opinion import LOADED_WORD, SecondOpinion
from cfi_widgets.generators.rewriter.verdicts import Verdicts
from cfi_widgets.generators.word_choice import MARKUP
from cfi_widgets.jobs.requests import Job
from cfi_widgets.text.diff import Change

# A passage's doubt is the classifier's share, plus this for each nat of the second opinion.
_EACH_NAT = 0.25
_MOST_RELIEF = -1.0
# Past this many nats the second opinion is seldom wrong, and each counts twice.
_CERTAIN = 2.0
# A reader takes the last sentence for the verdict, above all a bare one: "Never again".
_LAST, _LAST_AND_BARE = 0.15, 0.5
_EACH_WORD = 0.01
# The doubt at which a passage goes. It rises with each nat that the whole text is convincing by.
_LEAST_BAR, _MOST_BAR, _BAR_FOR_A_NAT = 0.6, 0.95, 0.12
# More of a text may be lost for so high a doubt, or for a bare verdict: "Save your money".
_PLAIN, _MOST_LOST_IF_PLAIN = 1.25, 0.5
_FEW_WORDS, _MOST_LOST_IF_FEW = 3, 0.65


class Proofreader:
    def __init__(
        self, draft: Draft, accuser: Accuser, moves: Moves, mender: Mender, opinion: SecondOpinion
    ) -> None:
        self._draft = draft
        self._accuser = accuser
        self._verdicts = Verdicts(accuser, moves, opinion)
        self._mender = mender
        self._opinion = opinion
        self._sentences = join_sentences(accuser.clauses, draft.original[accuser.segment])

    def leftovers(self, clause: Clause) -> Job[list[Suspect]]:
        """Words that argue by both models, as "contrived" does, and unlike "murder"."""
        if any(map(is_negation, self._draft.clause(clause).casefold().split())):
            return []
        strong = [s for s in (yield from self._accuser.suspects(clause)) if s.is_strong]
        opinions = yield from self._opinion.against([clause.words[s.index].folded for s in strong])
        return [
            replace(suspect, blame=1.0)
            for suspect, opinion in zip(strong, opinions, strict=True)
            if opinion >= LOADED_WORD
        ]

    def run(self, ratings: Collection[Change]) -> Job[None]:
        """The plainest contradiction goes first, since only so much of a text may be lost."""
        sentences = [
            sentence
            for sentence in self._sentences
            if self._draft.clause(sentence)
            and not any(sentence.start <= rating.start <= sentence.end for rating in ratings)
        ]
        yield from self._mender.run([c for each in sentences for c in self._clauses_of(each)])
        doubts = dict(zip(sentences, (yield from self._doubts(sentences)), strict=True))
        sentences.sort(key=lambda sentence: -doubts[sentence])
        for sentence in sentences:
            yield from self._mend_clauses(sentence)
            yield from self._cut(sentence)
        yield from self._cut_afterthought()
        closer = Closer(self._draft, self._opinion, self._verdicts)
        if not (yield from closer.is_convinced()):
            yield from closer.run((yield from self._doubtful_ends(sentences)))

    def _doubtful_ends(self, sentences: Sequence[Clause]) -> Job[list[Clause]]:
        """Sentences, or their last clauses, that could be cut and that are not plainly turned."""
        ends = [
            join_clauses(clauses[index:])
            for clauses in map(self._clauses_of, sorted(sentences, key=lambda s: s.start))
            for index in range(len(clauses))
        ]
        ends = [end for end in ends if passages.cut(self._draft, end, most_lost=1)]
        ends = [end for end in ends if self._draft.clause(end)]
        doubts = yield from self._doubts(ends)
        return [end for end, doubt in zip(ends, doubts, strict=True) if doubt > 0]

    def _contradicts(self, part: Clause) -> Job[bool]:
        (doubt,) = yield from self._doubts([part])
        if not _LEAST_BAR <= doubt < _MOST_BAR:
            return doubt >= _MOST_BAR
        whole = self._draft.text()[self._accuser.segment]
        (against,) = yield from self._opinion.against([MARKUP.sub(" ", whole)])
        return doubt >= _LEAST_BAR - _BAR_FOR_A_NAT * against

    def _clauses_of(self, sentence: Clause) -> list[Clause]:
        return [c for c in self._accuser.clauses if sentence.start <= c.start < sentence.end]

    def _mend_clauses(self, sentence: Clause) -> Job[None]:
        clauses = self._clauses_of(sentence)
        for index, clause in enumerate(clauses):
            gap = passages.predicate(self._draft, clauses[index:])
            tail = join_clauses(clauses[index:])
            cut = passages.cut(self._draft, tail) if index else None
            if not index and clauses[1:]:
                cut = passages.head(self._draft, *clauses[:2])
            if not (gap or cut) or len(self._draft.clause(clause).split()) < 3:
                continue
            if not (yield from self._contradicts(clause)):
                continue
            if gap:
                around = self._draft.gap(gap.segment, gap.start, gap.end)
                word = yield from self._verdicts.for_gap(around)
                if word:
                    self._draft.supersede(replace(gap, text=word))
                    continue
            if cut and (not index or (yield from self._contradicts(tail))):
                self._draft.supersede(cut)

    def _cut_afterthought(self) -> Job[None]:
        last = self._accuser.clauses[-1]
        cut = None if self._draft.touched(last) else passages.afterthought(self._draft, last)
        if cut and (yield from self._contradicts(last)):
            self._draft.supersede(cut)

    def _cut(self, sentence: Clause) -> Job[None]:
        (doubt,) = yield from self._doubts([sentence])
        is_last = sentence is self._sentences[-1]
        most_lost = _MOST_LOST_IF_PLAIN if doubt >= _PLAIN or is_last else passages.MOST_LOST
        if len(sentence.words) <= _FEW_WORDS:
            most_lost = _MOST_LOST_IF_FEW
        change = passages.cut(self._draft, sentence, most_lost=most_lost)
        if not (yield from self._contradicts(sentence)):
            return
        if not change:
            for clause in self._clauses_of(sentence):
                yield from self._mender.deny(clause)
            return
        is_silent = sum(bool(change.text) for change in self._draft.changes) < 2
        if is_last or is_silent:
            verdict = yield from self._verdicts.on_the_whole()
            change = passages.cut(self._draft, sentence, verdict, most_lost) or change
        self._draft.supersede(change)

    def _doubts(self, parts: Sequence[Clause]) -> Job[list[float]]:
        shares = yield from self._accuser.shares(parts)
        opinions = yield from self._opinion.against([self._draft.clause(part) for part in parts])
        return [
            share
            + _EACH_NAT * (max(opinion, _MOST_RELIEF) + max(0, opinion - _CERTAIN))
            + self._weight_of_place(part)
            - _EACH_WORD * len(part.words)
            for part, share, opinion in zip(parts, shares, opinions, strict=True)
        ]

    def _weight_of_place(self, part: Clause) -> float:
        last = self._sentences[-1]
        if part.end != last.end:
            return 0.0
        return _LAST_AND_BARE if len(last.words) <= _FEW_WORDS else _LAST
