"""Which clauses of a segment support the present label, and which of their words."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfi_widgets.generators.rewriter.clauses import Clause, Word
from cfi_widgets.generators.rewriter.draft import DraftText, Scorer
from cfi_widgets.generators.rewriter.negation import is_excess, is_negation
from cfi_widgets.generators.rewriter.replacements import Replacements
from cfi_widgets.generators.word_choice import is_grammar_word, starts_sentence
from cfi_widgets.jobs.requests import Job

# Shares of the furthest that the classifier leans on any clause, or on any word, of the segment.
_SUPPORTS = 0.5
_STRONG = 0.9
_MOST_BIAS = 0.4
_OCCLUDED = 4
_EXAMPLES = 3


@dataclass(frozen=True)
class WordScore:
    index: int
    importance: float
    """About 1 for a word that argues as strongly as any, in a clause that does too."""
    is_strong: bool
    """Whether it argues that strongly on its own."""


class Attribution:
    """Classifiers differ in how far they lean, so all is measured against this text's furthest."""

    def __init__(
        self,
        clauses: Sequence[Clause],
        draft: DraftText,
        scorer: Scorer,
        replacements: Replacements,
    ) -> None:
        self.clauses = clauses
        self.segment = clauses[0].segment
        self.clause_scale = self.word_scale = 1.0
        self._empty = 0.0
        self._draft = draft
        self._scorer = scorer
        self._replacements = replacements
        text = draft.original[self.segment]
        # A rare word that has a capital inside a sentence is a name wherever it stands.
        self._names = {
            word.stem
            for clause in clauses
            for word in clause.words
            if word.stem.istitle()
            and not starts_sentence(text[: word.start])
            and not replacements.knows(word.stem)
        }

    def supporting_clauses(self) -> Job[list[Clause]]:
        """This sets the scales, so it comes first."""
        (self._empty,) = yield from self._scorer.margins(self.segment, [""])
        margins = dict(zip(self.clauses, (yield from self.margins(self.clauses)), strict=True))
        self.clause_scale = max(1.0, -min(margins.values()))
        against = (clause for clause in self.clauses if margins[clause] < 0)
        words = sorted({w.folded for clause in against for w in clause.words if self._is_key(w)})
        each = yield from self._replacements.margins(self.segment, words)
        alone = dict(zip(words, each, strict=True))
        self.word_scale = max(1.0, -min(alone.values(), default=0))
        strongest = sorted(words, key=alone.__getitem__)[:_EXAMPLES]
        yield from self._replacements.learn(self.segment, strongest, _STRONG * self.word_scale)
        # A label such as "not spam" holds when nothing is said, so no clause argues for it.
        bar = min(0, self._empty / _STRONG)
        return [
            clause
            for clause in self.clauses
            if margins[clause] < bar
            and (
                self._share(margins[clause], self.clause_scale) >= _SUPPORTS
                or any(is_negation(word.folded) for word in clause.words)
            )
        ]

    def support(self, clause: Clause) -> Job[float]:
        """For the present label: 0 for no more than an empty text's, and 1 for as much as any."""
        (margin,) = yield from self.margins([clause])
        return self._share(margin, self.clause_scale)

    def margins(self, clauses: Sequence[Clause]) -> Job[list[float]]:
        return self._scorer.margins(self.segment, [self._draft.clause(c) for c in clauses])

    def ranked_words(self, clause: Clause, *, every_word: bool = False) -> Job[list[WordScore]]:
        """The most important first. Names and grammar words are left out unless asked for."""
        is_wanted = self._draft.is_free if every_word else self._is_key
        words = [word for word in clause.words if is_wanted(word)]
        alone = yield from self._replacements.margins(self.segment, [word.folded for word in words])
        margins = dict(zip(words, alone, strict=True))
        likeliest = sorted(words, key=margins.__getitem__)[:_OCCLUDED]
        parts = [" ".join(self._draft.clause(clause).split())]
        parts += [self._draft.without(clause, word) for word in likeliest]
        now, *without = yield from self._scorer.margins(self.segment, parts)
        rests = dict(zip(likeliest, without, strict=True))
        # Shares are cubed, since a sure classifier leans far on almost anything.
        whole = self._share(now, self.clause_scale) ** 3
        ranked = []
        for word in words:
            index, share = clause.words.index(word), self._share(margins[word], self.word_scale)
            if is_negation(word.folded) or is_excess(clause.words, index):
                importance = float(now < 0)
            else:
                # A clause of one word says nothing more about it.
                both = 0.55 * share**3 + 0.45 * whole if clause.words[1:] else 0.0
                missed = min(1.0, (rests.get(word, now) - now) / self.clause_scale)
                importance = max(both, 0.85 * share**6) + 0.12 * missed
            ranked.append(WordScore(index, importance, share > _STRONG))
        return sorted(ranked, key=lambda score: -score.importance)

    def _is_key(self, word: Word) -> bool:
        if word.is_name or word.stem in self._names or self._replacements.is_proper(word.stem):
            return False
        return self._draft.is_free(word) and not is_grammar_word(word.text)

    def _share(self, margin: float, scale: float) -> float:
        """From 0 where the classifier rests when it reads nothing, to 1 at its furthest."""
        rest = min(max(self._empty, -_MOST_BIAS * scale), _MOST_BIAS * scale)
        return min(1.0, max(0.0, (rest - margin) / (rest + scale)))
