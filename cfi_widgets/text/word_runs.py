"""Find the runs of words that differ between two texts."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import LCSseq, Levenshtein, MatchingBlock

from cfi_widgets.text.words import Span, spaces_and_words

_STRAY_WORD_LENGTH = 3


class Run(NamedTuple):
    """Words `a[a0:a1]` became words `b[b0:b1]`."""

    a0: int
    a1: int
    b0: int
    b1: int
    joined: bool = False
    """Whether it is one edit, however many words it has."""

    @property
    def size(self) -> int:
        return max(self.a1 - self.a0, self.b1 - self.b0)

    @property
    def word_for_word(self) -> bool:
        return self.a1 - self.a0 == self.b1 - self.b0 and not self.joined

    @property
    def is_phrase(self) -> bool:
        return not self.word_for_word and self.size > 1

    @property
    def one_sided(self) -> bool:
        return self.a0 == self.a1 or self.b0 == self.b1

    def through(self, last: "Run") -> "Run":
        return Run(self.a0, last.a1, self.b0, last.b1, joined=True)


class Words:
    """A text's words. `codes` numbers them whatever their case, and is shared by two texts."""

    def __init__(self, text: str, codes: dict[str, int]) -> None:
        # An empty last word lets trailing space be the space before a word like any other.
        parts = [*spaces_and_words(text), ""]
        self.text = text
        self.spaces, self.words = parts[::2], parts[1::2]
        self.count = len(self.words) - 1
        self.codes = [codes.setdefault(word.casefold(), len(codes)) for word in self.words[:-1]]
        self._edges = list(accumulate(map(len, parts), initial=0))

    def start(self, index: int) -> int:
        return self._edges[2 * index + 1]

    def end_before(self, index: int) -> int:
        return self._edges[2 * index]

    def span(self, index: int) -> Span:
        return self.start(index), self.end_before(index + 1)

    def gap(self, index: int) -> Span:
        return self.end_before(index), self.start(index)

    def between(self, first: int, end: int) -> str:
        return self.text[self.start(first) : self.end_before(end)]


def word_runs(a: Words, b: Words, distance: int) -> list[Run]:
    """The runs of words that differ by more than case. `distance` is the texts' Levenshtein."""
    # Levenshtein pairs replacements well, but may replace a word that merely moved by one.
    # The longest common subsequence of each run finds those words again.
    runs: list[Run] = []
    blocks = Levenshtein.opcodes(a.codes, b.codes, score_hint=distance).as_matching_blocks()
    for outer in unmatched(blocks):
        for run in differing_runs(a, b, outer):
            if runs and _parted_by_stray_word(runs[-1], run, a, b):
                runs[-1] = runs[-1].through(run)
            else:
                runs.append(run)
    return runs


def differing_runs(a: Words, b: Words, within: Run) -> Iterable[Run]:
    """What the longest common subsequence leaves of a run."""
    old, new = a.codes[within.a0 : within.a1], b.codes[within.b0 : within.b1]
    if (old or new) and set(old).isdisjoint(new):
        return [Run(within.a0, within.a1, within.b0, within.b1)]
    return unmatched(LCSseq.opcodes(old, new).as_matching_blocks(), within.a0, within.b0)


def differing_middle(a: Words, b: Words) -> Run:
    """All that lies between the texts' shared start and their shared end."""
    head = _shared_start(a.codes, b.codes)
    tail = _shared_start(a.codes[head:][::-1], b.codes[head:][::-1])
    return Run(head, a.count - tail, head, b.count - tail, joined=True)


def unmatched(
    blocks: Iterable[MatchingBlock], a_offset: int = 0, b_offset: int = 0
) -> Iterator[Run]:
    i = j = 0
    for block in blocks:
        if (block.a, block.b) != (i, j):
            yield Run(a_offset + i, a_offset + block.a, b_offset + j, b_offset + block.b)
        i, j = block.a + block.size, block.b + block.size


def _shared_start(a: list[int], b: list[int]) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((i for i, (x, y) in pairs if x != y), min(len(a), len(b)))


def _parted_by_stray_word(first: Run, second: Run, a: Words, b: Words) -> bool:
    """A shared "the" or comma inside a rewritten phrase is chance, and should not split it."""
    return (
        first.is_phrase
        and second.is_phrase
        and second.a0 - first.a1 == 1
        and max(len(a.words[first.a1]), len(b.words[first.b1])) <= _STRAY_WORD_LENGTH
    )
