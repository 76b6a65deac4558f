"""Align two texts into word-level changes."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import LCSseq, Levenshtein, MatchingBlock

from cfi_widgets.text.diff import Change, Diff
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.visibility import Tokenize, mark_seen
from cfi_widgets.text.words import Span, is_spaced_word, word_spans

MAX_CHANGED_WORDS = 3_000
_STRAY_WORD_LENGTH = 3
_TOO_DIFFERENT = (
    f"The texts differ in more than {MAX_CHANGED_WORDS:,} words, so all that lies between their "
    "shared start and end is one edit. Explain a shorter part to score it word by word."
)


class _Run(NamedTuple):
    """Words `a[a0:a1]` became words `b[b0:b1]`."""

    a0: int
    a1: int
    b0: int
    b1: int
    joined: bool = False

    @property
    def word_for_word(self) -> bool:
        return self.a1 - self.a0 == self.b1 - self.b0 and not self.joined

    @property
    def is_phrase(self) -> bool:
        return not self.word_for_word and max(self.a1 - self.a0, self.b1 - self.b0) > 1


class _Words:
    def __init__(self, text: str) -> None:
        # An empty last word lets trailing space be the space before a word like any other.
        self.spans = [*word_spans(text), (len(text), len(text))]
        self.words = [text[start:end] for start, end in self.spans]
        ends = [0, *(end for _, end in self.spans)]
        self.spaces = [text[end:start] for end, (start, _) in zip(ends, self.spans, strict=False)]

    def end_before(self, index: int) -> int:
        return self.spans[index - 1][1] if index else 0

    def gap(self, index: int) -> Span:
        return self.end_before(index), self.spans[index][0]


def align(
    original: Segments, counterfactual: Segments, tokenize: Tokenize | None = None
) -> tuple[Diff, tuple[str, ...]]:
    """The diff of two texts, and warnings about it."""
    changes: list[Change] = []
    warnings: tuple[str, ...] = ()
    for segment, (old, new) in enumerate(zip(original, counterfactual, strict=True)):
        # RapidFuzz breaks ties by argument order. A canonical order makes a swap a mirror.
        swap = old > new
        a, b = (_Words(new), _Words(old)) if swap else (_Words(old), _Words(new))
        runs, bounded = _changed_runs(a.words, b.words)
        if bounded:
            warnings = (_TOO_DIFFERENT,)
        for spans in _differing_spans(a, b, runs):
            old_span, new_span = spans[::-1] if swap else spans
            changes.append(Change(segment, *old_span, new[slice(*new_span)]))
    return mark_seen(Diff(original, tuple(changes)), tokenize), warnings


def _changed_runs(a_words: list[str], b_words: list[str]) -> tuple[list[_Run], bool]:
    """The runs of words that differ by more than case, and whether the bound was hit."""
    codes: dict[str, int] = {}
    a = [codes.setdefault(word.casefold(), len(codes)) for word in a_words]
    b = [codes.setdefault(word.casefold(), len(codes)) for word in b_words]
    distance = Levenshtein.distance(a, b, score_cutoff=MAX_CHANGED_WORDS)
    if distance > MAX_CHANGED_WORDS:
        head = _shared_start(a[:-1], b[:-1])
        tail = _shared_start(a[head:][::-1], b[head:][::-1])
        return [_Run(head, len(a) - tail, head, len(b) - tail, joined=True)], True

    # Levenshtein pairs replacements well, but may replace a word that merely moved by one.
    # The longest common subsequence of each run finds those words again.
    runs: list[_Run] = []
    blocks = Levenshtein.opcodes(a[:-1], b[:-1], score_hint=distance).as_matching_blocks()
    for outer in _between(blocks, 0, 0):
        inner = LCSseq.opcodes(a[outer.a0 : outer.a1], b[outer.b0 : outer.b1])
        for run in _between(inner.as_matching_blocks(), outer.a0, outer.b0):
            if runs and _parted_by_stray_word(runs[-1], run, a_words, b_words):
                runs[-1] = runs[-1]._replace(a1=run.a1, b1=run.b1, joined=True)
            else:
                runs.append(run)
    return runs, False


def _shared_start(a: list[int], b: list[int]) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((i for i, (x, y) in pairs if x != y), min(len(a), len(b)))


def _between(blocks: Iterable[MatchingBlock], a_offset: int, b_offset: int) -> Iterator[_Run]:
    i = j = 0
    for block in blocks:
        if (block.a, block.b) != (i, j):
            yield _Run(a_offset + i, a_offset + block.a, b_offset + j, b_offset + block.b)
        i, j = block.a + block.size, block.b + block.size


def _parted_by_stray_word(first: _Run, second: _Run, a: list[str], b: list[str]) -> bool:
    """A shared "the" or comma inside a rewritten phrase is chance, and should not split it."""
    return (
        first.is_phrase
        and second.is_phrase
        and second.a0 - first.a1 == 1
        and max(len(a[first.a1]), len(b[first.b1])) <= _STRAY_WORD_LENGTH
    )


def _differing_spans(a: _Words, b: _Words, runs: list[_Run]) -> Iterator[tuple[Span, Span]]:
    """Character spans of both texts, a pair for each change. A word owns the space before it."""
    i = j = 0
    space_taken = False
    for run in [*runs, _Run(len(a.words), len(a.words), len(b.words), len(b.words))]:
        for x, y in zip(range(i, run.a0), range(j, run.b0), strict=True):
            if not space_taken and a.spaces[x] != b.spaces[y]:
                yield a.gap(x), b.gap(y)
            if a.words[x] != b.words[y]:
                yield a.spans[x], b.spans[y]
            space_taken = False
        i, j = run.a1, run.b1
        if i == len(a.words):
            return

        starts = [(run.a0, run.b0)]
        if run.word_for_word:
            starts = list(zip(range(run.a0, i), range(run.b0, j), strict=True))
        cuts = [(a.end_before(x), b.end_before(y)) for x, y in [*starts, (i, j)]]
        # The space after a run is part of it where the run explains why that space differs.
        like_for_like = run.word_for_word and (
            is_spaced_word(a.words[i - 1]) == is_spaced_word(b.words[j - 1])
        )
        space_taken = a.spaces[i] != b.spaces[j] and not like_for_like
        if space_taken:
            cuts[-1] = a.spans[i][0], b.spans[j][0]
        for (a0, b0), (a1, b1) in pairwise(cuts):
            yield (a0, a1), (b0, b1)
