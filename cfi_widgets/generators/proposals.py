"""Replacements for words of a text, from a masked model."""

from collections.abc import Collection, Sequence
from itertools import islice

from cfi_widgets.generators.word_choice import fitting_words
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.models.masked_model import Gap, MaskedModel
from cfi_widgets.text.segments import Place, Segments
from cfi_widgets.text.visibility import Tokenize


def propose(
    model: MaskedModel,
    text: Segments,
    places: Sequence[Place],
    topk: int,
    tokenize: Tokenize | None,
    stage: str,
    avoid: Collection[str] = (),
) -> Job[list[list[str]]]:
    """For each place, up to `topk` words that the classifier can tell from the one there now."""
    gaps = [Gap(text[s][:start], text[s][end:], topk) for s, start, end in places]
    answers = yield from ask(model.fill, gaps, stage)
    proposals = []
    for (segment, start, end), gap, answer in zip(places, gaps, answers, strict=True):
        old = text[segment][start:end]
        wanted = (word for word in answer if word.casefold() not in avoid)
        words = list(islice(fitting_words(wanted, gap.left, old, gap.right), topk))
        if tokenize:
            old_ids, *new_ids = tokenize([old, *words])
            words = [word for word, ids in zip(words, new_ids, strict=True) if ids != old_ids]
        proposals.append(words)
    return proposals
