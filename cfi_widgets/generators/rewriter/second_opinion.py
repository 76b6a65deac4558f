"""What the masked model makes of a passage, by how it would go on: "... It was wonderful."

A classifier leans on plain narration as far as on "one for the ages". Where this agrees, the
passage argues, although none of its words does.
"""

from collections.abc import Sequence

import numpy as np

from cfi_widgets.arrays import Floats
from cfi_widgets.generators.rewriter.replacements import Replacements
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.masked_model import Gap

_SEQUELS = ("It was ", "It is just ")
# The masked model expects praise even after these, so opinions are measured from theirs.
_NEUTRAL = ("This is it", "I have seen it")
_WORDS_READ = 5
# Of the furthest that the classifier leans on a word, to either side.
_STRONG = 0.88
# Where the present label's words are less likely than this, their odds are mostly noise.
_LEAST_PROBABILITY = 0.25


def second_opinions(
    replacements: Replacements, segment: int, passages: Sequence[str]
) -> Job[list[float]]:
    """How far each raises the log-odds of a word for the present label over one for the target."""
    if not passages:
        return []
    rows = yield from replacements.weigh(
        [
            Gap(f"{passage[:1].upper()}{passage[1:]}. {sequel}", ".")
            for passage in [*passages, *_NEUTRAL]
            for sequel in _SEQUELS
        ]
    )
    likely = {word for row in rows for word in replacements.likeliest(row, _WORDS_READ)}
    yield from replacements.leans(segment, sorted(likely))
    leans = replacements.known_leans(segment)

    def probabilities(side: int) -> Floats:
        """Of all the words that lean far to this side, by passage and sequel."""
        bar = _STRONG * max(1.0, *(side * lean for lean in leans.values()))
        words = [w for w, lean in leans.items() if side * lean >= bar and replacements.knows(w)]
        fits = np.array([[replacements.fit(row, word) for word in words] for row in rows])
        sums: Floats = np.exp(fits).sum(1)
        return sums.reshape(-1, len(_SEQUELS))

    present, target = probabilities(-1), probabilities(1)
    if not (present.all() and target.all()):
        return [0.0] * len(passages)
    log_odds, count = np.log(present / target).mean(1), len(passages)
    is_said = present[:count].mean(1) >= _LEAST_PROBABILITY
    return [float(x) for x in is_said * (log_odds[:count] - log_odds[count:].mean())]
