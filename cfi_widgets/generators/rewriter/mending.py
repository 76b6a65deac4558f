"""Check a review's clauses against the second opinion, and reword those that are not turned."""

from collections.abc import Sequence

from cfi_widgets.generators.rewriter.blame import Accuser, Suspect
from cfi_widgets.generators.rewriter.clauses import SUBJECTS, Clause
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.move import Move
from cfi_widgets.generators.rewriter.moves import Moves
from cfi_widgets.generators.rewriter.negation import is_negation
from cfi_widgets.generators.rewriter.rephrasing import Phrasing, Rephraser
from cfi_widgets.generators.rewriter.second_opinion import SecondOpinion
from cfi_widgets.jobs.requests import Job
from cfi_widgets.text.diff import Change

# All are in nats of the second opinion, against the target.
_TURNED = -2.5
_LEAST_GAIN = 1.2
_LEANS_AGAINST = 1.0
_DENIABLE = 1.5
_WITHDRAWN = 2.0
# "I will buy a copy" lies above this, and "I will go home" below.
_KEEN = 0.3
# A clause contradicts from here, with this added for the classifier's whole share. Narration reads
# as a mild complaint, so a complaint must be plainer than praise.
_COMPLAINS, _PRAISES, _WHOLE_SHARE = 2.7, 1.9, 1.5
# What a new wording must reach and gain. Past _AMPLE only its merit counts.
_MENDED, _MENDING_GAIN, _AMPLE = -1.2, 2.5, -4.0
_LEAST_SCORE = -2.0
# A word's fault is what the clause gains without it, and this for the classifier's whole blame.
_WHOLE_BLAME, _LEAST_FAULT = 3.0, 1.5
_WORDS_READ, _WORDS_TRIED = 6, 2
# Brings a negation's merit to the scale of a phrasing's.
_NEGATION_HANDICAP = 9.0
# The merit of a negation that reads well, and of one that is only better than a contradiction.
_FLUENT, _BEARABLE = 3.0, -2.0
_POINTERS = ("it", "this", "them", "these", "again", "back")


class Mender:
    def __init__(
        self,
        draft: Draft,
        accuser: Accuser,
        moves: Moves,
        rephraser: Rephraser,
        opinion: SecondOpinion,
    ) -> None:
        self._draft = draft
        self._accuser = accuser
        self._moves = moves
        self._rephraser = rephraser
        self._opinion = opinion

    def run(self, clauses: Sequence[Clause]) -> Job[None]:
        opinions = yield from self._opinion.against([self._draft.clause(c) for c in clauses])
        # A masked model that has no clear view of any clause, as a small one may not, is no judge.
        has_views = any(abs(opinion) > -_TURNED for opinion in opinions)
        for clause, opinion in zip(clauses, opinions, strict=True):
            if has_views and opinion >= _TURNED:
                yield from self._take_back(clause)
            if self._opinion.side < 0:
                yield from self._withdraw_advice(clause)
            if (yield from self._reword(clause)):
                yield from self._reword(clause)

    def deny(self, clause: Clause) -> Job[None]:
        """The last resort for a contradiction that cannot be cut: "It never stopped working"."""
        if not all(map(self._draft.is_free, clause.words)):
            return
        (now,) = yield from self._opinion.against([self._draft.clause(clause)])
        if now < _DENIABLE:
            return
        moves: list[Move] = []
        for suspect in (yield from self._accuser.suspects(clause))[:_WORDS_TRIED]:
            moves += yield from self._moves.reversals(clause, suspect.index)
        moves = [move for move in moves if move.merit >= _BEARABLE]
        texts = [self._draft.clause(clause, move.changes) for move in moves]
        after = yield from self._opinion.against(texts)
        gains = {move: now - opinion for move, opinion in zip(moves, after, strict=True)}
        best = max(gains, key=lambda move: gains[move] + move.merit, default=None)
        if best and gains[best] >= _MENDING_GAIN:
            self._draft.changes += best.changes

    def _take_back(self, clause: Clause) -> Job[None]:
        """Undo what only the classifier takes for a turn: "Don't get mad" became "Get mad"."""
        as_typed = self._as_typed(clause)
        texts = [draft.clause(clause) for draft in (as_typed, self._draft)]
        before, now = yield from self._opinion.against(texts)
        if before - now < _LEAST_GAIN:
            self._draft.changes = as_typed.changes

    def _withdraw_advice(self, clause: Clause) -> Job[None]:
        """A reader takes "Rent it" and "I will buy it" for praise, where both models hardly do."""
        is_order = clause.words[0].folded not in SUBJECTS
        # "I don't think this is the worst" would turn a turned clause back.
        if self._draft.touched(clause) and not is_order:
            return
        is_pointed = _names_the_thing(clause)
        moves = (yield from self._moves.denials.advise_against(clause)) if is_pointed else []
        for move in moves or self._moves.denials.break_promise(clause):
            # In "Watch this awful film", the new word would hide the advice.
            as_typed = self._as_typed(clause)
            texts = [as_typed.clause(clause, more) for more in ((), move.changes)]
            now, after = yield from self._opinion.against(texts)
            if now > (-_LEANS_AGAINST if is_pointed else _KEEN) and now - after >= _WITHDRAWN:
                self._draft.changes += move.changes

    def _reword(self, clause: Clause) -> Job[bool]:
        (now,) = yield from self._opinion.against([self._draft.clause(clause)])
        if now < _TURNED:
            return False
        for index in (yield from self._at_fault(clause, now)):
            options = yield from self._rephraser.phrasings(
                clause, index, self._accuser.clause_scale
            )
            if now >= _DENIABLE and not self._draft.touched(clause):
                options += yield from self._reversals(clause, index)
            opinions = yield from self._opinion.against([o.draft.clause(clause) for o in options])
            scores = {
                option: option.merit - max(_AMPLE, after)
                for option, after in zip(options, opinions, strict=True)
                if after <= min(_MENDED, now - _MENDING_GAIN)
            }
            best = max(scores, key=scores.__getitem__, default=None)
            if best and scores[best] >= _LEAST_SCORE:
                self._draft.changes = best.draft.changes
                return True
        return False

    def _at_fault(self, clause: Clause, now: float) -> Job[list[int]]:
        """Where to reword a clause, if it contradicts or keeps a word such as "mess"."""
        (share,) = yield from self._accuser.shares([clause])
        is_touched = self._draft.touched(clause)
        contradicts = now + _WHOLE_SHARE * share >= (
            _COMPLAINS if self._opinion.side > 0 else _PRAISES
        )
        if not (contradicts or is_touched or now >= _LEANS_AGAINST):
            return []
        suspects = yield from self._accuser.suspects(clause)
        suspects = [s for s in suspects if not is_negation(clause.words[s.index].folded)]
        if not contradicts:
            return [suspect.index for suspect in suspects if suspect.is_strong][:1]
        return (yield from self._most_missed(clause, now, suspects[:_WORDS_READ]))

    def _most_missed(
        self, clause: Clause, now: float, suspects: Sequence[Suspect]
    ) -> Job[list[int]]:
        parts = [self._draft.without(clause, clause.words[s.index]) for s in suspects]
        faults = {
            suspect.index: now - rest + _WHOLE_BLAME * suspect.blame + suspect.is_strong
            for suspect, rest in zip(
                suspects, (yield from self._opinion.against(parts)), strict=True
            )
        }
        worst = sorted(faults, key=lambda index: -faults[index])[:_WORDS_TRIED]
        return [index for index in worst if faults[index] >= _LEAST_FAULT]

    def _reversals(self, clause: Clause, index: int) -> Job[list[Phrasing]]:
        return [
            Phrasing(
                self._draft.having([*self._draft.changes, *move.changes]),
                move.merit - _NEGATION_HANDICAP,
            )
            for move in (yield from self._moves.reversals(clause, index))
            if move.merit >= _FLUENT
        ]

    def _as_typed(self, clause: Clause) -> Draft:
        return self._draft.having(
            self._draft.outside(Change(clause.segment, clause.start, clause.end, ""))
        )


def _names_the_thing(clause: Clause) -> bool:
    """Whether it soon points to the thing, as "You have to see it" and "Would buy again" do."""
    return any(word.folded in _POINTERS for word in clause.words[1:6])
