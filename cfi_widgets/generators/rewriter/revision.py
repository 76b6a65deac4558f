"""Turn the clauses that argue, then go on by ever lower standards until the label flips."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from cfi_widgets.generators.rewriter import passages
from cfi_widgets.generators.rewriter.blame import Accuser, Suspect
from cfi_widgets.generators.rewriter.clauses import Clause, join_sentences, split_clauses
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.mending import Mender
from cfi_widgets.generators.rewriter.move import Move
from cfi_widgets.generators.rewriter.moves import Moves
from cfi_widgets.generators.rewriter.negation import is_negation
from cfi_widgets.generators.rewriter.proofreading import Proofreader
from cfi_widgets.generators.rewriter.ratings import liking, turned_ratings
from cfi_widgets.generators.rewriter.reading import Reader
from cfi_widgets.generators.rewriter.rephrasing import Rephraser
from cfi_widgets.generators.rewriter.replacements import Replacements
from cfi_widgets.generators.rewriter.second_opinion import SecondOpinion
from cfi_widgets.generators.word_choice import in_case_of, is_grammar_word
from cfi_widgets.jobs.requests import Job
from cfi_widgets.text.diff import Change

# A move's score is its merit, plus this for a whole turn of its clause, less this for no blame.
_TURN = 8.0
_BLAME = 8.0
_WILL_DO = 15.0
_RIVAL = 0.8
_WORDS_TRIED = 3
_FINALISTS = 3
# Shares of a whole turn.
_LEAST_TURN = 0.15
_HIDDEN_TURN = 0.4
_NOISE = 0.02
# Of the furthest that the classifier leans on a clause.
_INSISTS = 0.72
_TURNED = 0.92


class _Standard(NamedTuple):
    """The least blame of the word, and the least merit and score of the move."""

    blame: float
    merit: float
    score: float


_CLEAR = _Standard(blame=0.65, merit=3.0, score=5.0)
_LEFTOVER = _Standard(blame=0.65, merit=1.0, score=3.0)
_WEAKER = _Standard(blame=0.25, merit=5.0, score=2.5)
_FAINT = _Standard(blame=0.0, merit=4.0, score=0.0)
_ANY = _Standard(blame=0.0, merit=-2.0, score=-4.0)


class Revision:
    def __init__(
        self, draft: Draft, reader: Reader, replacements: Replacements, moves: Moves
    ) -> None:
        self._draft = draft
        self._reader = reader
        self._replacements = replacements
        self._moves = moves
        self._negated: set[Clause] = set()
        clauses = (c for c in split_clauses(draft.original) if any(map(draft.is_free, c.words)))
        # A pair's second segment is most often the claim about its first, so it goes first.
        self._segments = [
            Accuser(list(group), draft, reader, replacements)
            for _, group in groupby(clauses, lambda clause: clause.segment)
        ][::-1]

    def run(self, confidence: float) -> Job[None]:
        for accuser in self._segments:
            yield from self._turn_segment(accuser)
            for standard in (_WEAKER, _FAINT):
                yield from self._press(accuser, standard, confidence)
            if (yield from self._reader.is_target()):
                break
        for accuser in self._segments:
            yield from self._press(accuser, _ANY, 0)
        if (yield from self._force(_FINALISTS)):
            for accuser in self._segments:
                yield from self._mend_links(accuser)
        else:
            # The words that are used up may be the very ones that could flip it.
            self._draft.changes.clear()
            yield from self._force(None)

    def _turn_segment(self, accuser: Accuser) -> Job[None]:
        arguing = yield from accuser.survey()
        side = yield from liking(self._replacements, accuser.segment, accuser.word_scale)
        ratings = turned_ratings(self._draft, accuser.segment, upward=side > 0) if side else []
        self._draft.changes += ratings
        # A review has more ways to say what it thinks than the classifier knows.
        is_review = bool(side) and len(self._draft.original) == 1
        for clause in arguing:
            yield from self._turn(accuser, clause, may_cut=not is_review)
        if not is_review:
            yield from self._cut_stubborn(accuser)
            return
        proofreader = self._proofreader(accuser, SecondOpinion(self._replacements, side))
        for clause in accuser.clauses:
            for suspect in (yield from proofreader.leftovers(clause)):
                yield from self._step(accuser, clause, _LEFTOVER, [suspect])
        yield from proofreader.run(ratings)

    def _proofreader(self, accuser: Accuser, opinion: SecondOpinion) -> Proofreader:
        rephraser = Rephraser(self._draft, self._reader, self._replacements, opinion.heading)
        mender = Mender(self._draft, accuser, self._moves, rephraser, opinion)
        return Proofreader(self._draft, accuser, self._moves, mender, opinion)

    def _turn(self, accuser: Accuser, clause: Clause, *, may_cut: bool) -> Job[None]:
        earlier = len(self._draft.changes)
        while (yield from self._step(accuser, clause, _CLEAR)):
            pass
        if self._draft.touched(clause) and clause not in self._negated:
            yield from self._affirm(accuser, clause)
        # "It has very little plot" argues as a whole, though none of its words does.
        while (yield from accuser.insists(clause, _INSISTS)):
            if not (yield from self._step(accuser, clause, _WEAKER)):
                break
        if may_cut and (yield from accuser.insists(clause, _INSISTS)):
            yield from self._give_up(accuser, clause, earlier)
        elif self._draft.changes[earlier:]:
            yield from self._drop_leftovers(accuser, clause)

    def _give_up(self, accuser: Accuser, clause: Clause, earlier: int) -> Job[None]:
        """Half a turn is worse than a cut: "Avoid this fine piece of trash"."""
        changes = self._draft.changes
        tried, changes[earlier:] = changes[earlier:], []
        cut = None if self._draft.touched(clause) else passages.cut(self._draft, clause)
        changes += [cut] if cut and (yield from accuser.is_stubborn(clause)) else tried

    def _drop_leftovers(self, accuser: Accuser, clause: Clause) -> Job[None]:
        """Take out a word that contradicts the new one after it: "the great bad comedies"."""
        for index, word in enumerate(clause.words):
            moves = self._moves.dropped(clause, index)
            if moves and (yield from accuser.argues_alone(word)):
                self._draft.changes += moves[0].changes

    def _affirm(self, accuser: Accuser, clause: Clause) -> Job[None]:
        """Take out a negation that a new word now drowns: "I couldn't finish this fine film"."""
        for index, word in enumerate(clause.words):
            if is_negation(word.folded) and word.folded != "without":
                for move in (yield from self._moves.plain(clause, index, 0))[:1]:
                    parts = [self._draft.clause(clause, more) for more in ((), move.changes)]
                    now, lean = yield from self._reader.leans(clause.segment, parts)
                    if lean - now > _NOISE * accuser.clause_scale:
                        self._draft.changes += move.changes

    def _cut_stubborn(self, accuser: Accuser) -> Job[None]:
        """A sentence that argues as a whole, and that no move turned, would contradict the rest."""
        for sentence in join_sentences(accuser.clauses, self._draft.original[accuser.segment]):
            cut = None if self._draft.touched(sentence) else passages.cut(self._draft, sentence)
            if cut and (yield from accuser.is_stubborn(sentence)):
                self._draft.changes.append(cut)

    def _step(
        self, accuser: Accuser, clause: Clause, standard: _Standard, known: Sequence[Suspect] = ()
    ) -> Job[bool]:
        """Make the clause's best move, if it meets the standard."""
        (now,) = yield from accuser.leans([clause])
        # After a new "not", turning another word would turn the clause back.
        if clause in self._negated and standard is not _ANY:
            return False
        if now >= _TURNED * accuser.clause_scale and standard not in (_CLEAR, _LEFTOVER, _ANY):
            return False
        suspects = [
            s for s in known or (yield from accuser.suspects(clause)) if s.blame >= standard.blame
        ]
        if standard is not _ANY and len(self._draft.original) == 1:
            # Two new words side by side seldom read well: "great classic" became "worst bad".
            suspects = [
                s for s in suspects if not self._draft.touches_new_word(clause.words[s.index])
            ]
        tries = [(self._moves.plain, suspect) for suspect in suspects[:_WORDS_TRIED]]
        tries += [(self._moves.bold, suspect) for suspect in suspects[:1]]
        if standard is _FAINT and len(self._draft.original) == 1:
            tries += [(self._moves.added, suspect) for suspect in suspects[:1]]
        scores: dict[Move, float] = {}
        for propose, suspect in tries:
            moves = yield from propose(clause, suspect.index, _FINALISTS)
            moves = [move for move in moves if move.merit >= standard.merit]
            parts = [self._draft.clause(clause, move.changes) for move in moves]
            leans = yield from self._reader.leans(clause.segment, parts)
            # The clause's lean shows nothing of one word's turn while others outweigh that word.
            is_hidden = suspect.is_strong and (len(suspects) > 1 or now > 0)
            for move, lean in zip(moves, leans, strict=True):
                turn = min(1.0, (lean - now) / (2 * accuser.clause_scale))
                if is_hidden and not move.must_turn and turn > -_NOISE:
                    turn = max(turn, _HIDDEN_TURN)
                if turn > _LEAST_TURN * move.must_turn:
                    scores[move] = move.merit + _TURN * turn - _BLAME * max(0, 1 - suspect.blame)
            # Of two words that are about as much to blame, the one that turns best is taken.
            has_rival = suspect is suspects[0] and any(s.blame > _RIVAL for s in suspects[1:])
            if max(scores.values(), default=0) >= _WILL_DO and not has_rival:
                break
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best] < standard.score:
            return False
        self._draft.changes += best.changes
        if best.negates:
            self._negated.add(clause)
        return True

    def _press(self, accuser: Accuser, standard: _Standard, confidence: float) -> Job[None]:
        """Take lesser moves, in the clause that argues most, until the classifier is that sure."""
        left = list(accuser.clauses)
        while left and not (yield from self._reader.is_target(confidence)):
            leans = yield from accuser.leans(left)
            if min(leans) > 0 and (yield from self._reader.is_target()):
                return
            clause = left[leans.index(min(leans))]
            if not (yield from self._step(accuser, clause, standard)):
                left.remove(clause)

    def _force(self, finalists: int | None) -> Job[bool]:
        """Try every word, with the whole text as the measure. Tells whether the label flipped."""
        if (yield from self._reader.is_target()):
            return True
        places = []
        for accuser in self._segments:
            for clause in accuser.clauses:
                suspects = yield from accuser.suspects(clause, every_word=True)
                places += [(clause, s.index, s.blame) for s in suspects]
        places.sort(key=lambda p: (is_grammar_word(p[0].words[p[1]].text), -p[2]))
        for clause, index, _ in places:
            moves = yield from self._moves.plain(clause, index, finalists)
            now, *after = yield from self._reader.wholes([(), *(move.changes for move in moves)])
            least = _NOISE * max(1.0, abs(now))
            scores = {
                move: move.merit + _TURN * (log_odds - now) / max(least, abs(now))
                for move, log_odds in zip(moves, after, strict=True)
                if log_odds - now > least
            }
            if scores:
                self._draft.changes += max(scores, key=scores.__getitem__).changes
                if (yield from self._reader.is_target()):
                    return True
        return False

    def _mend_links(self, accuser: Accuser) -> Job[None]:
        """A "but" becomes "and" where its two sides have come to agree."""
        for sides in pairwise(accuser.clauses):
            link = sides[1].link
            turned = [self._draft.touched(clause) for clause in sides]
            if not link or link.folded not in ("but", "yet") or sum(turned) != 1:
                continue
            change = Change(link.segment, link.start, link.end, in_case_of(link.text, "and", ""))
            agree = min((yield from accuser.leans(sides))) > 0.75 * accuser.clause_scale
            if (
                agree
                and self._draft.is_free(link)
                and (yield from self._reader.is_target(0, [change]))
            ):
                self._draft.changes.append(change)
