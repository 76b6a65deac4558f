"""Turn the clauses that support the label, then go on by ever lower thresholds until it flips."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from cfi_widgets.arguments import check_count, check_number
from cfi_widgets.arrays import Floats
from cfi_widgets.generators.language_models import DEFAULT_ENCODER, LanguageModels
from cfi_widgets.generators.protocol import Found, Generator, Goal
from cfi_widgets.generators.rewriter.attribution import Attribution
from cfi_widgets.generators.rewriter.clauses import Clause, split_clauses
from cfi_widgets.generators.rewriter.draft import STAGE, DraftText, OutOfPassesError, Scorer
from cfi_widgets.generators.rewriter.moves import Move, Moves
from cfi_widgets.generators.rewriter.negation import is_negation
from cfi_widgets.generators.rewriter.replacements import Replacements
from cfi_widgets.generators.word_choice import in_case_of, is_grammar_word
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.masked_model import MaskedModel
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.diff import Change
from cfi_widgets.text.words import split_words

_RULES = 2
_DEFAULT_PASSES = 10_000
# A move's score is its merit, plus this for a whole turn of its clause, less this for an idle word.
_TURN = 8.0
_IMPORTANCE = 8.0
_WILL_DO = 15.0
_RIVAL = 0.8
_WORDS_TRIED = 3
_FINALISTS = 3
# Shares of a whole turn.
_LEAST_TURN = 0.15
_HIDDEN_TURN = 0.4
_NOISE = 0.02
# Of the furthest that the classifier leans on a clause.
_UNTURNED = 0.6
_TURNED = 0.92


class _Thresholds(NamedTuple):
    """The least importance of the word, and the least merit and score of the move."""

    importance: float
    merit: float
    score: float


_CLEAR = _Thresholds(importance=0.65, merit=3.0, score=5.0)
_WEAKER = _Thresholds(importance=0.25, merit=5.0, score=2.5)
# For a clause that would contradict the rest. Its word may stand beside a new one.
_LEFTOVER = _Thresholds(importance=0.3, merit=3.0, score=5.0)
_FAINT = _Thresholds(importance=0.0, merit=4.0, score=0.0)
_ANY = _Thresholds(importance=0.0, merit=-2.0, score=-4.0)


class Rewriter(Generator):
    """Finds counterfactuals by turning everything in a text that argues for its present label.

    It replaces, deletes and inserts words and short phrases, and leaves the rest as typed. It
    never touches a number, date, amount or identifier, and adds or cuts no sentence. Use it to
    turn an opinion, and `TIGTEC` for the smallest flip.

    Args:
        masked_model: Proposes words. A name, a folder, a model, a (model, tokenizer) pair or a
            fill-mask pipeline. A name loads on first use, on the classifier's device.
        encoder: Measures similarity for TIGTEC-CFI, and is loaded only for that. A name, an
            object with `encode`, or a function from a list of texts to vectors.
        confidence: Once the clear arguments are turned, it goes on to weaker ones until the
            target has this probability. A flip that stays below it still counts.
        topk: How many words the classifier reads for each gap.

    Example:
        >>> explainer = Explainer(generator=Rewriter())
        >>> explainer.explain("Dull, badly acted and far too long.").counterfactual
        'Bright, nicely acted and funny.'
    """

    title = "Rewriter"

    def __init__(
        self,
        *,
        masked_model: Any = "answerdotai/ModernBERT-base",
        encoder: Any = DEFAULT_ENCODER,
        confidence: float = 0.95,
        topk: int = 20,
    ) -> None:
        self._confidence = check_number("confidence", confidence, below=1)
        self._topk = check_count("topk", topk)
        self.models = LanguageModels(masked_model, encoder)

    def describe(self) -> Mapping[str, object]:
        settings = {"confidence": self._confidence, "topk": self._topk, "rules": _RULES}
        return {**self.models.names(), **settings}

    def load(self, device: str | None) -> None:
        self.models.masked_model(device)

    def find(self, goal: Goal) -> Job[Found]:
        model = self.models.masked_model(goal.passes.classifier.device)
        (original,) = yield from goal.passes.log_odds([goal.original], STAGE)
        return (yield from ClauseSearch(goal, original, model, self._topk).find(self._confidence))


class ClauseSearch:
    def __init__(self, goal: Goal, original: Floats, model: MaskedModel, topk: int) -> None:
        draft, avoid = DraftText(goal.original, goal.replaceable()), _used_words(goal.earlier)
        self._goal, self._draft = goal, draft
        self._scorer = Scorer(goal, draft, original, goal.max_passes or _DEFAULT_PASSES)
        replacements = Replacements(model, draft, self._scorer, avoid)
        self._moves = Moves(draft, replacements, avoid, topk)
        self._negated: set[Clause] = set()
        free = (
            [c for c in split_clauses(*segment) if any(map(draft.is_free, c.words))]
            for segment in enumerate(goal.original)
        )
        # A pair's second segment is most often the claim about its first, so it goes first.
        self._segments = [Attribution(c, draft, self._scorer, replacements) for c in free if c]
        self._segments.reverse()

    def find(self, confidence: float) -> Job[Found]:
        scorer, draft = self._scorer, self._draft
        where, mend = "among all the words it may change", "Unlock words, raise topk"
        try:
            yield from self._run(confidence)
        except OutOfPassesError:
            where, mend = f"within its budget of {scorer.budget:,} passes", "Raise max_passes"
        accepted = False
        with suppress(OutOfPassesError):
            accepted = yield from scorer.is_target()
        if not accepted:
            draft.changes = scorer.best[1]
            accepted = self._goal.is_met(scorer.best[0])
        shortfall = self._goal.shortfall(scorer.best[0], where, f"{mend}, or try another generator")
        diff = draft.diff()
        order = [diff.changes.index(change) for change in draft.changes]
        return Found(diff, accepted, scorer.spent, order, warnings=() if accepted else (shortfall,))

    def _run(self, confidence: float) -> Job[None]:
        for attribution in self._segments:
            for clause in (yield from attribution.supporting_clauses()):
                yield from self._turn(attribution, clause)
            for least in (_WEAKER, _FAINT):
                yield from self._press(attribution, least, confidence)
            if (yield from self._scorer.is_target()):
                break
        for attribution in self._segments:
            yield from self._press(attribution, _ANY, 0)
        if (yield from self._force(_FINALISTS)):
            for attribution in self._segments:
                yield from self._mend_links(attribution)
        else:
            # The words that are used up may be the very ones that could flip it.
            self._draft.changes.clear()
            yield from self._force(None)

    def _turn(self, attribution: Attribution, clause: Clause) -> Job[None]:
        while (yield from self._step(attribution, clause, _CLEAR)):
            pass
        if self._draft.touched(clause) and clause not in self._negated:
            yield from self._affirm(attribution, clause)
        # "It has very little plot" argues as a whole, though none of its words does.
        while (yield from attribution.support(clause)) >= _UNTURNED:
            stepped = yield from self._step(attribution, clause, _WEAKER)
            if not stepped and not (yield from self._step(attribution, clause, _LEFTOVER)):
                break

    def _affirm(self, attribution: Attribution, clause: Clause) -> Job[None]:
        """Take out a negation that a new word now drowns: "I couldn't finish this fine film"."""
        for index, word in enumerate(clause.words):
            if is_negation(word.folded) and word.folded != "without":
                for move in (yield from self._moves.plain(clause, index, 0))[:1]:
                    parts = [self._draft.clause(clause, more) for more in ((), move.changes)]
                    now, margin = yield from self._scorer.margins(clause.segment, parts)
                    if margin - now > _NOISE * attribution.clause_scale:
                        self._draft.changes += move.changes

    def _step(self, attribution: Attribution, clause: Clause, least: _Thresholds) -> Job[bool]:
        """Make the clause's best move, if it meets the thresholds."""
        (now,) = yield from attribution.margins([clause])
        # After a new "not", turning another word would turn the clause back.
        if clause in self._negated and least is not _ANY:
            return False
        if now >= _TURNED * attribution.clause_scale and least not in (_CLEAR, _ANY):
            return False
        ranked = yield from attribution.ranked_words(clause)
        ranked = [word for word in ranked if word.importance >= least.importance]
        if least not in (_LEFTOVER, _ANY) and len(self._draft.original) == 1:
            # Two new words side by side seldom read well: "great classic" became "worst bad".
            ranked = [s for s in ranked if not self._draft.touches_new_word(clause.words[s.index])]
        tries = [(self._moves.plain, word) for word in ranked[:_WORDS_TRIED]]
        tries += [(self._moves.bold, word) for word in ranked[:1]]
        scores: dict[Move, float] = {}
        for propose, word in tries:
            moves = yield from propose(clause, word.index, _FINALISTS)
            moves = [move for move in moves if move.merit >= least.merit]
            parts = [self._draft.clause(clause, move.changes) for move in moves]
            margins = yield from self._scorer.margins(clause.segment, parts)
            # The clause's margin shows nothing of one word's turn while others outweigh that word.
            is_hidden = word.is_strong and (len(ranked) > 1 or now > 0)
            for move, margin in zip(moves, margins, strict=True):
                turn = min(1.0, (margin - now) / (2 * attribution.clause_scale))
                if is_hidden and not move.must_turn and turn > -_NOISE:
                    turn = max(turn, _HIDDEN_TURN)
                if turn > _LEAST_TURN * move.must_turn:
                    scores[move] = (
                        move.merit + _TURN * turn - _IMPORTANCE * max(0, 1 - word.importance)
                    )
            # Of two words that are about as important, the one that turns best is taken.
            has_rival = word is ranked[0] and any(s.importance > _RIVAL for s in ranked[1:])
            if max(scores.values(), default=0) >= _WILL_DO and not has_rival:
                break
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best] < least.score:
            return False
        self._draft.changes += best.changes
        if best.negates:
            self._negated.add(clause)
        return True

    def _press(self, attribution: Attribution, least: _Thresholds, confidence: float) -> Job[None]:
        """Take lesser moves, in the clause that argues most, until the classifier is that sure."""
        left = list(attribution.clauses)
        while left and not (yield from self._scorer.is_target(confidence)):
            margins = yield from attribution.margins(left)
            if min(margins) > 0 and (yield from self._scorer.is_target()):
                return
            clause = left[margins.index(min(margins))]
            if not (yield from self._step(attribution, clause, least)):
                left.remove(clause)

    def _force(self, finalists: int | None) -> Job[bool]:
        """Try every word, with the whole text as the measure. Tells whether the label flipped."""
        if (yield from self._scorer.is_target()):
            return True
        places = []
        for attribution in self._segments:
            for clause in attribution.clauses:
                ranked = yield from attribution.ranked_words(clause, every_word=True)
                places += [(clause, s.index, s.importance) for s in ranked]
        places.sort(key=lambda p: (is_grammar_word(p[0].words[p[1]].text), -p[2]))
        for clause, index, _ in places:
            moves = yield from self._moves.plain(clause, index, finalists)
            now, *after = yield from self._scorer.log_odds([(), *(move.changes for move in moves)])
            least = _NOISE * max(1.0, abs(now))
            scores = {
                move: move.merit + _TURN * (log_odds - now) / max(least, abs(now))
                for move, log_odds in zip(moves, after, strict=True)
                if log_odds - now > least
            }
            if scores:
                self._draft.changes += max(scores, key=scores.__getitem__).changes
                if (yield from self._scorer.is_target()):
                    return True
        return False

    def _mend_links(self, attribution: Attribution) -> Job[None]:
        """A "but" becomes "and" where its two sides have come to agree."""
        for sides in pairwise(attribution.clauses):
            link = sides[1].link
            turned = [self._draft.touched(clause) for clause in sides]
            if not link or link.folded not in ("but", "yet") or sum(turned) != 1:
                continue
            change = Change(link.segment, link.start, link.end, in_case_of(link.text, "and", ""))
            agree = min((yield from attribution.margins(sides))) > 0.75 * attribution.clause_scale
            if (
                agree
                and self._draft.is_free(link)
                and (yield from self._scorer.is_target(0, [change]))
            ):
                self._draft.changes.append(change)


def _used_words(earlier: Sequence[Explanation]) -> set[str]:
    """The words that earlier results brought in. "" bars deletions, if one had nothing else."""
    used: set[str] = set()
    for explanation in earlier:
        new = {
            word
            for edit in explanation.edits
            for word in split_words(edit.replacement.casefold())
            if word not in ("a", "an", *split_words(edit.original.casefold()))
        }
        used |= new or {""}
    return used
