"""Ratings such as "2/10", which a reader weighs heavily and most classifiers overlook."""

from statistics import mean

import regex

from cfi_widgets.generators.rewriter.clauses import Word
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.replacements import Replacements
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.masked_model import Gap
from cfi_widgets.text.diff import Change

_RATING = regex.compile(
    r"(?<![\w/]|\d[.,])(?P<mark>\d\d?)(?P<tenths>\.\d)?(?: stars?)?"
    r" ?(?:/|out(?: of)?|of(?= 10\W*$)) ?(?P<top>5|10)(?![\w/])"
)
_HIGH = Gap("Rating: 10/10, five stars. It was ", ".")
_LOW = Gap("Rating: 0/10, one star. It was ", ".")


def mirror_ratings(
    draft: Draft, replacements: Replacements, segment: int, scale: float
) -> Job[None]:
    """Mirror each rating that stands for the present label, if the labels are about liking."""
    ratings = list(_RATING.finditer(draft.original[segment]))
    if not ratings:
        return
    # The masked model says which words go with each end, and the classifier where those lean.
    high = yield from replacements.leans(segment, (yield from replacements.favoured(_HIGH, _LOW)))
    low = yield from replacements.leans(segment, (yield from replacements.favoured(_LOW, _HIGH)))
    upward = mean(high) - mean(low)
    for rating in ratings:
        mark, top = int(rating["mark"]), int(rating["top"])
        mirrored = min(top - bool(rating["tenths"]), top + 1 - mark)
        is_free = draft.is_free(Word(segment, *rating.span("mark"), rating["mark"]))
        if is_free and mark <= top and abs(upward) > scale and (mirrored - mark) * upward > 0:
            draft.changes.append(Change(segment, *rating.span("mark"), str(mirrored)))
