"""Go through a text's clauses and turn those that argue, then make sure of the flip."""

from collections.abc import Sequence

from cfi_widgets.arrays import sigmoid
from cfi_widgets.generators.protocol import Brief
from cfi_widgets.generators.rewriter.clauses import Clause, Word, split_clauses
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.moves import Move, Moves
from cfi_widgets.generators.rewriter.negation import is_negation
from cfi_widgets.generators.rewriter.reading import Reader
from cfi_widgets.generators.rewriter.wording import Wording
from cfi_widgets.generators.word_choice import is_grammar_word
from cfi_widgets.jobs.requests import Job
from cfi_widgets.text.diff import Change

# A move's score is its merit, plus these for a whole turn of the clause and for full blame.
_TURN = 8.0
_BLAME = 10.0
_PLAIN_WILL_DO = 12.0
_STRICT = 6.0
_LENIENT = 0.0
_ARGUES = 0.5
_TURNED = 0.9
_KEYS = 2


class Revision:
    def __init__(
        self, brief: Brief, draft: Draft, reader: Reader, wording: Wording, moves: Moves
    ) -> None:
        self._brief = brief
        self._draft = draft
        self._reader = reader
        self._wording = wording
        self._moves = moves
        self._clauses = [
            clause
            for clause in split_clauses(brief.original)
            if any(draft.is_free(word) for word in clause.words)
        ]
        self._neutral = 0.0
        self._clause_scale = self._word_scale = 1.0

    def run(self, confidence: float) -> Job[None]:
        # A pair's second segment is most often the claim, and its first the evidence.
        for segment in sorted({clause.segment for clause in self._clauses}, reverse=True):
            clauses = [clause for clause in self._clauses if clause.segment == segment]
            leans = yield from self._survey(clauses)
            for clause, lean in zip(clauses, leans, strict=True):
                if self._strength(lean, self._clause_scale) >= _ARGUES:
                    while (yield from self._step(clause, _STRICT)):
                        pass
            yield from self._press(clauses, confidence)
            if (yield from self._is_target(confidence)):
                return
        yield from self._force()

    def _survey(self, clauses: Sequence[Clause]) -> Job[list[float]]:
        """The clauses' leans. It also learns how far this classifier leans, at most and at rest."""
        segment = clauses[0].segment
        neutral, *leans = yield from self._leans(segment, ["", *map(self._draft.clause, clauses)])
        self._neutral = min(0.0, neutral)
        least = max(1.0, -self._neutral / 2)
        self._clause_scale = max(least, self._neutral - min(leans))
        arguing = (c for c, lean in zip(clauses, leans, strict=True) if lean < self._neutral)
        words = [word.folded for clause in arguing for word in clause.words if self._is_key(word)]
        alone = yield from self._wording.leans(segment, words)
        self._word_scale = max(least, self._neutral - min(alone, default=0))
        return leans

    def _press(self, clauses: Sequence[Clause], confidence: float) -> Job[None]:
        """Take lesser moves, in the clause that argues most, until the classifier is sure."""
        left = list(clauses)
        while left and not (yield from self._is_target(confidence)):
            leans = yield from self._leans(left[0].segment, [self._draft.clause(c) for c in left])
            clause = left[leans.index(min(leans))]
            if not (yield from self._step(clause, _LENIENT)):
                left.remove(clause)

    def _force(self) -> Job[None]:
        """Try every word, with the whole text as the measure, until the label flips."""
        if (yield from self._is_target(0)):
            return
        places = []
        for clause in self._clauses:
            free = [i for i, word in enumerate(clause.words) if self._draft.is_free(word)]
            blames = yield from self._blames(clause, free)
            places += [(clause, index, blame) for index, blame in zip(free, blames, strict=True)]
        places.sort(key=lambda p: (is_grammar_word(p[0].words[p[1]].text), -p[2]))
        target = self._brief.target
        for clause, index, _ in places:
            if not self._draft.is_free(clause.words[index]):
                continue
            moves = yield from self._moves.plain(clause, index)
            texts = [self._draft.text(), *(self._draft.text(move.changes) for move in moves)]
            now, *rows = yield from self._reader.log_odds(texts)
            gains = {m: row[target] - now[target] for m, row in zip(moves, rows, strict=True)}
            if helpful := [move for move in moves if gains[move] > 0.02 * abs(now[target])]:
                self._draft.changes += max(helpful, key=lambda m: m.merit + 3 * gains[m]).changes
            if (yield from self._is_target(0)):
                return

    def _step(self, clause: Clause, bar: float) -> Job[bool]:
        """Make the clause's best move, if it scores above the bar."""
        (now,) = yield from self._leans(clause.segment, [self._draft.clause(clause)])
        if now >= _TURNED * self._clause_scale:
            return False
        free = [i for i, word in enumerate(clause.words) if self._is_key(word)]
        blames = dict(zip(free, (yield from self._blames(clause, free)), strict=True))
        keys = sorted(free, key=lambda index: -blames[index])[:_KEYS]
        keys = [index for index in keys if blames[index] >= (0.6 if bar == _STRICT else 0.2)]
        scores: dict[Move, float] = {}
        for propose in (self._moves.plain, self._moves.bold):
            for index in keys:
                if max(scores.values(), default=0) >= _PLAIN_WILL_DO:
                    break
                moves = yield from propose(clause, index)
                parts = [self._draft.clause(clause, move.changes) for move in moves]
                leans = yield from self._leans(clause.segment, parts)
                for move, lean in zip(moves, leans, strict=True):
                    turn = min(1.0, (lean - now) / (2 * self._clause_scale))
                    if turn > (0.15 if move.must_turn else 0):
                        scores[move] = move.merit + _TURN * turn + _BLAME * (blames[index] - 1)
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best] < bar:
            return False
        self._draft.changes += best.changes
        return True

    def _blames(self, clause: Clause, indices: Sequence[int]) -> Job[list[float]]:
        """About 1 for a word that argues as strongly as any, alone or by what its clause loses."""
        words = [clause.words[index] for index in indices]
        alone = yield from self._wording.leans(clause.segment, [word.folded for word in words])
        gone = [[Change(word.segment, word.start, word.end, "")] for word in words]
        parts = [" ".join(self._draft.clause(clause, more).split()) for more in [[], *gone]]
        now, *without = yield from self._leans(clause.segment, parts)
        blames = []
        for word, own, rest in zip(words, alone, without, strict=True):
            lost = min(1.0, (rest - now) / self._clause_scale)
            strength = self._strength(own, self._word_scale)
            if is_negation(word.folded):
                blames.append(0.8 + 0.5 * lost)
            else:
                blames.append(0.85 * max(strength, 0) ** 2 + 0.3 * lost)
        return blames

    def _strength(self, lean: float, scale: float) -> float:
        return min(1.0, (self._neutral - lean) / scale)

    def _is_key(self, word: Word) -> bool:
        return self._draft.is_free(word) and not word.is_name and not is_grammar_word(word.text)

    def _leans(self, segment: int, parts: Sequence[str]) -> Job[list[float]]:
        return self._reader.leans(self._draft.text(), segment, parts)

    def _is_target(self, confidence: float) -> Job[bool]:
        (row,) = yield from self._reader.log_odds([self._draft.text()], keep=0)
        target = self._brief.target
        holds = self._brief.passes.classifier.head.holds(row, target)
        return holds and bool(sigmoid(row[target]) >= confidence)
