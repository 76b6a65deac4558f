"""Align two texts into changes of words, phrases or sentences."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex
from rapidfuzz.distance import LCSseq, Levenshtein, MatchingBlock, Postfix, Prefix

from cfi_widgets.text.diff import Change, Diff
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.visibility import Tokenize, mark_seen
from cfi_widgets.text.words import Span, is_spaced_word, spaces_and_words
from cfi_widgets.warn import Caveat, DataWarning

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
    head = Prefix.similarity(a.codes, b.codes)
    tail = Postfix.similarity(a.codes[head:], b.codes[head:])
    return Run(head, a.count - tail, head, b.count - tail, joined=True)


def unmatched(
    blocks: Iterable[MatchingBlock], a_offset: int = 0, b_offset: int = 0
) -> Iterator[Run]:
    i = j = 0
    for block in blocks:
        if (block.a, block.b) != (i, j):
            yield Run(a_offset + i, a_offset + block.a, b_offset + j, b_offset + block.b)
        i, j = block.a + block.size, block.b + block.size


def _parted_by_stray_word(first: Run, second: Run, a: Words, b: Words) -> bool:
    """A shared "the" or comma inside a rewritten phrase is chance, and should not split it."""
    return (
        first.is_phrase
        and second.is_phrase
        and second.a0 - first.a1 == 1
        and max(len(a.words[first.a1]), len(b.words[first.b1])) <= _STRAY_WORD_LENGTH
    )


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


_CLAUSE_MARKS = frozenset(",;:.!?()—–…，、；：。！？،؛")
# A sentence that keeps less than this share of its words was written anew.
_LEAST_KEPT = 0.3
# Shared words that weigh this much, such as two long ones, are no chance.
_FIRM_WEIGHT = 6.0


def phrase_runs(a: Words, b: Words) -> list[Run]:
    return [run for sentence in sentence_runs(a, b) for run in _phrases(a, b, sentence)]


def _phrases(a: Words, b: Words, sentence: Run) -> list[Run]:
    runs = list(differing_runs(a, b, sentence))
    whole = _weight(a, sentence.a0, sentence.a1) + _weight(b, sentence.b0, sentence.b1)
    changed = sum(_weight(a, run.a0, run.a1) + _weight(b, run.b0, run.b1) for run in runs)
    is_anew = changed > (1 - _LEAST_KEPT) * whole
    phrases: list[Run] = []
    for bare, limit in zip(runs, [*(run.a0 for run in runs[1:]), sentence.a1], strict=False):
        run = _rounded(a, b, bare, phrases[-1].a1 if phrases else sentence.a0, limit)
        # A phrase that has grown may now outweigh the words that part it from the one before.
        while phrases and _belong_together(a, b, phrases[-1], run, is_anew):
            run = phrases.pop().through(run)
        phrases.append(run)
    return phrases


def _rounded(a: Words, b: Words, run: Run, least: int, most: int) -> Run:
    """Take in what clings to a run: the rest of "well-known" or "...", a word's new capital."""
    a0, a1, b0, b1, _ = run
    while a0 > least and (_clings(a, a0) or _clings(b, b0)):
        a0, b0 = a0 - 1, b0 - 1
    while a1 < most and (_clings(a, a1) or _clings(b, b1) or a.words[a1] != b.words[b1]):
        a1, b1 = a1 + 1, b1 + 1
    return Run(a0, a1, b0, b1, joined=True)


def _clings(text: Words, index: int) -> bool:
    """Whether the word and the one before it are parts of one compound, or of one mark."""
    if not 0 < index < text.count or text.spaces[index]:
        return False
    before, word = text.words[index - 1 : index + 1]
    is_compound = "-" in (before, word) and (before + word).replace("-", "").isalnum()
    return is_compound or (before == word and word in _CLAUSE_MARKS)


def _belong_together(a: Words, b: Words, first: Run, second: Run, is_anew: bool) -> bool:
    shared = a.words[first.a1 : second.a0]
    if _weight(a, first.a1, second.a0) >= _FIRM_WEIGHT:
        return False
    if _CLAUSE_MARKS.intersection(shared):
        return is_anew and max(first.size, second.size) > 2
    return len(shared) <= min(first.size, second.size) or 2 * len(shared) <= max(
        first.size, second.size
    )


def _weight(text: Words, first: int, end: int) -> float:
    return sum(map(weight, text.words[first:end]))


MAX_CHANGED_WORDS = 3_000
_TOO_DIFFERENT = DataWarning.about(
    "too different",
    f"The texts differ in more than {MAX_CHANGED_WORDS:,} words, so all that lies between their "
    "shared start and end is one edit. Explain a shorter part to score it word by word.",
)
_COARSE_RUNS = {"phrase": phrase_runs, "sentence": sentence_runs}


def align(
    original: Segments,
    counterfactual: Segments,
    tokenize: Tokenize | None = None,
    unit: str = "word",
) -> tuple[Diff, tuple[Caveat, ...]]:
    """The diff of two texts, and warnings about it."""
    changes: list[Change] = []
    warnings: tuple[Caveat, ...] = ()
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
