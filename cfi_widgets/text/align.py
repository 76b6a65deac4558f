"""Align two texts into changes of words, phrases or sentences."""

from collections.abc import Iterator
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from cfi_widgets.text.diff import Change, Diff
from cfi_widgets.text.phrases import phrase_runs
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.sentences import sentence_runs
from cfi_widgets.text.visibility import Tokenize, mark_seen
from cfi_widgets.text.word_runs import Run, Words, differing_middle, word_runs
from cfi_widgets.text.words import Span, is_spaced_word

MAX_CHANGED_WORDS = 3_000
_TOO_DIFFERENT = (
    f"The texts differ in more than {MAX_CHANGED_WORDS:,} words, so all that lies between their "
    "shared start and end is one edit. Explain a shorter part to score it word by word."
)
_COARSE_RUNS = {"phrase": phrase_runs, "sentence": sentence_runs}


def align(
    original: Segments,
    counterfactual: Segments,
    tokenize: Tokenize | None = None,
    unit: str = "word",
) -> tuple[Diff, tuple[str, ...]]:
    """The diff of two texts, and warnings about it."""
    changes: list[Change] = []
    warnings: tuple[str, ...] = ()
    for segment, (old, new) in enumerate(zip(original, counterfactual, strict=True)):
        # RapidFuzz breaks ties by argument order. A canonical order makes a swap a mirror.
        swap = old > new
        codes: dict[str, int] = {}
        a, b = (Words(text, codes) for text in sorted([old, new]))
        distance = Levenshtein.distance(a.codes, b.codes, score_cutoff=MAX_CHANGED_WORDS)
        if distance > MAX_CHANGED_WORDS:
            runs, warnings = [differing_middle(a, b)], (_TOO_DIFFERENT,)
        else:
            runs = word_runs(a, b, distance) if unit == "word" else _COARSE_RUNS[unit](a, b)
        for spans in differing_spans(a, b, runs):
            old_span, new_span = spans[::-1] if swap else spans
            changes.append(Change(segment, *old_span, new[slice(*new_span)]))
    return mark_seen(Diff(original, tuple(changes)), tokenize), warnings


def differing_spans(a: Words, b: Words, runs: list[Run]) -> Iterator[tuple[Span, Span]]:
    """Character spans of both texts, a pair for each change. A word owns the space before it."""
    end = Run(a.count + 1, a.count + 1, b.count + 1, b.count + 1)
    i = j = 0
    space_taken = False
    for run, following in pairwise([*runs, end, end]):
        if i < run.a0:
            yield from _case_and_spacing(a, b, Run(i, run.a0, j, run.b0), space_taken)
            space_taken = False
        if run is end:
            return
        i, j = run.a1, run.b1

        starts = [(run.a0, run.b0)]
        if run.word_for_word:
            starts = list(zip(range(run.a0, i), range(run.b0, j), strict=True))
        cuts = [(a.end_before(x), b.end_before(y)) for x, y in [*starts, (i, j)]]
        if space_taken:
            cuts[0] = a.start(run.a0), b.start(run.b0)
        space_taken = (space_taken and run.one_sided) or _takes_space_after(a, b, run, following)
        if space_taken:
            cuts[-1] = a.start(i), b.start(j)
        for (a0, b0), (a1, b1) in pairwise(cuts):
            yield (a0, a1), (b0, b1)


def _case_and_spacing(
    a: Words, b: Words, shared: Run, space_taken: bool
) -> Iterator[tuple[Span, Span]]:
    """The changes among shared words. `space_taken` is whether a run has their first space."""
    a0, a1, b0, b1, _ = shared
    if a.words[a0:a1] == b.words[b0:b1] and a.spaces[a0:a1] == b.spaces[b0:b1]:
        return
    for x, y in zip(range(a0, a1), range(b0, b1), strict=True):
        if a.spaces[x] != b.spaces[y] and not (space_taken and x == a0):
            yield a.gap(x), b.gap(y)
        if a.words[x] != b.words[y]:
            yield a.span(x), b.span(y)


def _takes_space_after(a: Words, b: Words, run: Run, following: Run) -> bool:
    """The space after a run is part of it where the run explains why that space differs."""
    i, j = run.a1, run.b1
    if (following.a0, following.b0) == (i, j):
        # The next run owns that space, unless it starts one of the texts and has none there.
        return 0 in (i, j) and any(text.count and not text.spaces[0] for text in (a, b))
    like_for_like = run.word_for_word and (
        is_spaced_word(a.words[i - 1]) == is_spaced_word(b.words[j - 1])
    )
    return a.spaces[i] != b.spaces[j] and not like_for_like
