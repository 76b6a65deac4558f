"""Find the phrases that differ within each pair of sentences."""

from cfi_widgets.text.sentences import sentence_runs, weight
from cfi_widgets.text.word_runs import Run, Words, differing_runs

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
