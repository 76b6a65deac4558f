"""A word that gives a review's new verdict, such as "Brilliant"."""

from cfi_widgets.generators.rewriter.blame import Accuser
from cfi_widgets.generators.rewriter.moves import Moves
from cfi_widgets.generators.rewriter.ratings import HIGH, LOW
from cfi_widgets.generators.rewriter.second_opinion import LOADED_WORD, SecondOpinion
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.masked_model import Gap

_LEAST_MERIT = 6.0
_WORDS_READ = 5


class Verdicts:
    def __init__(self, accuser: Accuser, moves: Moves, opinion: SecondOpinion) -> None:
        self._accuser = accuser
        self._moves = moves
        self._opinion = opinion
        self._rated = HIGH if opinion.side > 0 else LOW

    def on_the_whole(self) -> Job[str]:
        return self.for_gap(self._rated)

    def closing_sentence(self) -> Job[str]:
        """As in "Overall, it was awful.", or "" if no word will do."""
        # After "truly", the masked model proposes no word such as "worse".
        word = yield from self.for_gap(Gap(f"{self._rated.left}truly ", self._rated.right))
        if not word or self._moves.is_barred("overall it was"):
            return word and f"{word.capitalize()}."
        return f"Overall, it was {word}."

    def for_gap(self, gap: Gap) -> Job[str]:
        """A word that fits and that speaks for the target by both models, or "" if none does."""
        merits = yield from self._moves.verdicts(
            self._accuser.segment, gap, self._accuser.strongest
        )
        words = sorted((w for w in merits if merits[w] >= _LEAST_MERIT), key=lambda w: -merits[w])
        words = words[:_WORDS_READ]
        opinions = yield from self._opinion.against(words)
        loaded = (w for w, opinion in zip(words, opinions, strict=True) if -opinion >= LOADED_WORD)
        return next(loaded, "")
