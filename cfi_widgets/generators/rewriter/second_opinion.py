"""What the masked model makes of a passage, by the stars that it would put above it.

A classifier leans on plain narration as far as on "one for the ages", and misreads advice such as
"Pass on this one". The masked model has read many reviews under their ratings.
"""

from collections.abc import Sequence

import numpy as np

from cfi_widgets.generators.rewriter.replacements import Replacements
from cfi_widgets.generators.word_choice import MARKUP
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.masked_model import Gap

# Halfway between where a reader starts to hear a complaint, and to hear praise.
_NEUTRAL = 0.4
_BEFORE_STARS, _AFTER_STARS = "Rating: ", " out of 5 stars. "
_SUMMING_UP = " Overall, I give it "
LOADED_WORD = 3.0
"""From this many nats, a word on its own takes a side."""


class SecondOpinion:
    def __init__(self, replacements: Replacements, side: int) -> None:
        self.side = side
        """1 if the target is to like the thing reviewed, and -1 if it is not to."""
        self._replacements = replacements

    @property
    def heading(self) -> str:
        """What would stand above a review that has the target's label."""
        return f"{_BEFORE_STARS}{5 if self.side > 0 else 1}{_AFTER_STARS}"

    def against(self, passages: Sequence[str]) -> Job[list[float]]:
        """How far each speaks against the target, in nats."""
        return [-self.side * nats for nats in (yield from praise(self._replacements, passages))]

    def convictions(self, reviews: Sequence[str]) -> Job[list[float]]:
        """How far each whole review speaks for the target, in nats."""
        return [self.side * nats for nats in (yield from summed_up(self._replacements, reviews))]


def praise(replacements: Replacements, passages: Sequence[str]) -> Job[list[float]]:
    """The log-odds of five stars over one: about 5 for "Wonderful", and -4 for "Terrible"."""
    rows = yield from replacements.weigh(
        [Gap(_BEFORE_STARS, f"{_AFTER_STARS}{text[:1].upper()}{text[1:]}") for text in passages]
    )
    return [replacements.fit(row, "5") - replacements.fit(row, "1") - _NEUTRAL for row in rows]


def summed_up(replacements: Replacements, reviews: Sequence[str]) -> Job[list[float]]:
    """The log-odds that each review goes on to give four or five stars, and not one or two."""
    texts = (" ".join(MARKUP.sub(" ", review).split()) for review in reviews)
    rows = yield from replacements.weigh(
        [Gap(text + _SUMMING_UP, _AFTER_STARS.rstrip()) for text in texts]
    )
    fits = np.array([[replacements.fit(row, stars) for stars in "1245"] for row in rows])
    return [float(np.logaddexp(*each[2:]) - np.logaddexp(*each[:2])) for each in fits]
