"""Split two texts into sentences, and pair each with what it became."""

from collections.abc import Iterator
from itertools import pairwise

import regex
from rapidfuzz.distance import LCSseq

from cfi_widgets.text.word_runs import Run, Words, unmatched

_ABBREVIATION = r"(?i:\b(?:mrs?|ms|dr|prof|st|jr|sr|vs|mt|lt|col|sgt|capt|gen|vol|e\.g|i\.e|cf))"
_INITIAL = r"(?:(?<![\w'’])[\p{Lu}--I]|\.\p{L})"
_CLOSER = r"""["'\p{Pe}\p{Pf}]"""
# Starting at each mark of a long row of them would take quadratic time.
_FIRST = r"(?<![.!?…؟।])"
_BREAKS = r"(?:\s*(?i:<br ?/?>))"
_SENTENCE_END = regex.compile(
    "|".join(
        [
            # An ellipsis, or a mark in quotes or brackets, ends no sentence that goes on in small.
            rf"{_FIRST}(?:\.\.++|…|[.!?]++(?={_CLOSER})){_CLOSER}*+\s+\p{{Ll}}(*SKIP)(*FAIL)",
            rf"(?:{_ABBREVIATION}|{_INITIAL})\.(?=\s)(*SKIP)(*FAIL)",
            rf"{_FIRST}[.!?…؟।]++{_CLOSER}*(?:{_BREAKS}+|(?=\s|\p{{Lu}}\p{{Ll}}))",
            rf"[。！？]++[\p{{Pe}}\p{{Pf}}]*{_BREAKS}*",
            rf"(?i:<br ?/?>){_BREAKS}*",
            r"\S(?=[^\S\n]*+\n)",
        ]
    ),
    regex.V1,
)
# How many sentences of each text may stand for each other.
_SHAPES = ((1, 1), (1, 0), (0, 1), (2, 1), (1, 2), (3, 1), (1, 3))
# How far from the diagonal a sentence's partner is looked for, which bounds the work.
_REACH = 25
# Two sentences in one place are paired even if they share nothing.
_PAIRING_GAIN = 0.5
# A sentence joins its neighbour's pair only if it brings this share of its words along.
_JOINING_SHARE = 0.25


def sentence_runs(a: Words, b: Words) -> list[Run]:
    """The sentences that differ in any way, each with its partner, if it has one."""
    old, new = _Sentences(a), _Sentences(b)
    runs = []
    i = j = 0
    blocks = LCSseq.opcodes(old.keys, new.keys).as_matching_blocks()
    for gap in [*unmatched(blocks), Run(old.count, old.count, new.count, new.count)]:
        same = [Run(i + k, i + k + 1, j + k, j + k + 1) for k in range(gap.a0 - i)]
        for pair in [*same, *_pair_up(old, new, gap)]:
            a0, a1, b0, b1 = (*old.words_of(pair.a0, pair.a1), *new.words_of(pair.b0, pair.b1))
            if a.between(a0, a1) != b.between(b0, b1):
                runs.append(Run(a0, a1, b0, b1, joined=True))
        i, j = gap.a1, gap.b1
    return runs


def weight(word: str) -> float:
    """How much a shared word says that two texts correspond. Short ones are shared by chance."""
    if not word[0].isalnum():
        return 0.0
    is_character = len(word) == 1 and word.upper() == word.lower()
    return 1.0 if is_character else min(max(len(word) - 2.5, 0.5), 4.0)


class _Sentences:
    def __init__(self, text: Words) -> None:
        ends = {match.end() for match in _SENTENCE_END.finditer(text.text)}
        inner = (i for i in range(1, text.count) if text.end_before(i) in ends)
        self._starts = sorted({0, *inner, text.count})
        spans = list(pairwise(self._starts))
        self.count = len(spans)
        self.keys = [tuple(text.codes[first:end]) for first, end in spans]
        self._bags = [
            {text.codes[i]: weight(text.words[i]) for i in range(first, end)}
            for first, end in spans
        ]

    def words_of(self, first: int, end: int) -> tuple[int, int]:
        return self._starts[first], self._starts[end]

    def bag(self, first: int, end: int) -> dict[int, float]:
        if end - first == 1:
            return self._bags[first]
        return {code: w for bag in self._bags[first:end] for code, w in bag.items()}

    def joining_cost(self, first: int, end: int) -> float:
        lighter = sorted(sum(bag.values()) for bag in self._bags[first:end])[:-1]
        return sum(_PAIRING_GAIN + _JOINING_SHARE * total for total in lighter)


def _pair_up(old: _Sentences, new: _Sentences, gap: Run) -> list[Run]:
    """The pairing, in order, under which the sentences of a gap share the most."""
    best: dict[tuple[int, int], tuple[float, Run]] = {(gap.a0, gap.b0): (0.0, gap)}
    for i, j in _near_diagonal(gap):
        steps = [Run(i - m, i, j - n, j) for m, n in _SHAPES if (i - m, j - n) in best]
        if steps:
            totals = ((best[s.a0, s.b0][0] + _gain(old, new, s), s) for s in steps)
            best[i, j] = max(totals, key=lambda total: total[0])
    pairs = []
    place = gap.a1, gap.b1
    while place != (gap.a0, gap.b0):
        pairs.append(best[place][1])
        place = pairs[-1].a0, pairs[-1].b0
    return pairs[::-1]


def _near_diagonal(gap: Run) -> Iterator[tuple[int, int]]:
    rows, columns = gap.a1 - gap.a0, gap.b1 - gap.b0
    for row in range(rows + 1):
        first, last = row * columns // (rows + 1), (row + 1) * columns // (rows + 1)
        for column in range(max(first - _REACH, 0), min(last + _REACH, columns) + 1):
            yield gap.a0 + row, gap.b0 + column


def _gain(old: _Sentences, new: _Sentences, pair: Run) -> float:
    if pair.one_sided:
        return 0.0
    left, right = old.bag(pair.a0, pair.a1), new.bag(pair.b0, pair.b1)
    shared = sum(left[code] for code in left.keys() & right.keys())
    cost = old.joining_cost(pair.a0, pair.a1) + new.joining_cost(pair.b0, pair.b1)
    return _PAIRING_GAIN + shared - cost
