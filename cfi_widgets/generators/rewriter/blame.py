"""Which clauses of a segment argue for the present label, and which of their words."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfi_widgets.generators.rewriter.clauses import Clause, Word
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.negation import is_excess, is_negation
from cfi_widgets.generators.rewriter.reading import Reader
from cfi_widgets.generators.rewriter.replacements import Replacements
from cfi_widgets.generators.word_choice import is_grammar_word, starts_sentence
from cfi_widgets.jobs.requests import Job

# Shares of the furthest that the classifier leans on any clause, or on any word, of the segment.
_ARGUES = 0.5
_STRONG = 0.9
_PLAIN = 0.82
_MOST_BIAS = 0.4
_SUSPECTS = 4
# Log-odds, about 0.98. What a doubtful classifier leans on most may still say little.
_SURE = 4.0
_EXAMPLES = 3


@dataclass(frozen=True)
class Suspect:
    index: int
    blame: float
    """About 1 for a word that argues as strongly as any, in a clause that does too."""
    is_strong: bool
    """Whether it argues that strongly on its own."""


class Accuser:
    """Classifiers differ in how far they lean, so all is measured against this text's furthest."""

    def __init__(
        self, clauses: Sequence[Clause], draft: Draft, reader: Reader, replacements: Replacements
    ) -> None:
        self.clauses = clauses
        self.segment = clauses[0].segment
        self.clause_scale = self.word_scale = 1.0
        self.strongest = ""
        """The word that argues most on its own."""
        self._empty = 0.0
        self._draft = draft
        self._reader = reader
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

    def survey(self) -> Job[list[Clause]]:
        """The clauses that argue. This sets the scales, so it comes first."""
        (self._empty,) = yield from self._reader.leans(self.segment, [""])
        leans = dict(zip(self.clauses, (yield from self.leans(self.clauses)), strict=True))
        self.clause_scale = max(1.0, -min(leans.values()))
        leaning = (clause for clause in self.clauses if leans[clause] < 0)
        words = sorted({w.folded for clause in leaning for w in clause.words if self._is_key(w)})
        alone = dict(
            zip(words, (yield from self._replacements.leans(self.segment, words)), strict=True)
        )
        self.word_scale = max(1.0, -min(alone.values(), default=0))
        strongest = sorted(words, key=alone.__getitem__)[:_EXAMPLES]
        self.strongest = next(iter(strongest), self.clauses[0].words[0].folded)
        yield from self._replacements.learn(self.segment, strongest, _STRONG * self.word_scale)
        # A label such as "not spam" holds when nothing is said, so no clause argues for it.
        bar = min(0, self._empty / _STRONG)
        return [
            clause
            for clause in self.clauses
            if leans[clause] < bar
            and (
                self._share(leans[clause], self.clause_scale) >= _ARGUES
                or any(is_negation(word.folded) for word in clause.words)
            )
        ]

    def insists(self, clause: Clause, share: float) -> Job[bool]:
        """Whether the clause still leans this share of the furthest to the present label."""
        (now,) = yield from self.shares([clause])
        return now >= share

    def is_stubborn(self, clause: Clause) -> Job[bool]:
        """Whether the clause argues so plainly that the text is better without it."""
        (lean,) = yield from self.leans([clause])
        # What follows an "and" may be half of a noun phrase, so that cut needs more cause.
        least = _STRONG if clause.link else _PLAIN
        return lean <= -_SURE and self._share(lean, self.clause_scale) >= least

    def shares(self, clauses: Sequence[Clause]) -> Job[list[float]]:
        """How far each argues: 0 for no more than an empty text, and 1 for as far as any."""
        return [self._share(lean, self.clause_scale) for lean in (yield from self.leans(clauses))]

    def argues_alone(self, word: Word) -> Job[bool]:
        (lean,) = yield from self._replacements.leans(self.segment, [word.folded])
        return (
            self._is_key(word) and lean <= -_SURE and self._share(lean, self.word_scale) > _STRONG
        )

    def leans(self, clauses: Sequence[Clause]) -> Job[list[float]]:
        return self._reader.leans(self.segment, [self._draft.clause(c) for c in clauses])

    def suspects(self, clause: Clause, *, every_word: bool = False) -> Job[list[Suspect]]:
        """The most to blame first. Names and grammar words are left out unless asked for."""
        is_wanted = self._draft.is_free if every_word else self._is_key
        words = [word for word in clause.words if is_wanted(word)]
        alone = yield from self._replacements.leans(self.segment, [word.folded for word in words])
        leans = dict(zip(words, alone, strict=True))
        likeliest = sorted(words, key=leans.__getitem__)[:_SUSPECTS]
        parts = [" ".join(self._draft.clause(clause).split())]
        parts += [self._draft.without(clause, word) for word in likeliest]
        now, *without = yield from self._reader.leans(self.segment, parts)
        rests = dict(zip(likeliest, without, strict=True))
        # Shares are cubed, since a sure classifier leans far on almost anything.
        whole = self._share(now, self.clause_scale) ** 3
        suspects = []
        for word in words:
            index, share = clause.words.index(word), self._share(leans[word], self.word_scale)
            if is_negation(word.folded) or is_excess(clause.words, index):
                blame = float(now < 0)
            else:
                # A clause of one word is no second opinion on it.
                both = 0.55 * share**3 + 0.45 * whole if clause.words[1:] else 0.0
                missed = min(1.0, (rests.get(word, now) - now) / self.clause_scale)
                blame = max(both, 0.85 * share**6) + 0.12 * missed
            suspects.append(Suspect(index, blame, share > _STRONG))
        return sorted(suspects, key=lambda suspect: -suspect.blame)

    def _is_key(self, word: Word) -> bool:
        is_name = (
            word.is_name or word.stem in self._names or self._replacements.is_proper(word.stem)
        )
        return self._draft.is_free(word) and not is_name and not is_grammar_word(word.text)

    def _share(self, lean: float, scale: float) -> float:
        """From 0 where the classifier rests when it reads nothing, to 1 at its furthest."""
        rest = min(max(self._empty, -_MOST_BIAS * scale), _MOST_BIAS * scale)
        return min(1.0, max(0.0, (rest - lean) / (rest + scale)))
