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
    runs = [run._replace(joined=True) for run in differing_runs(a, b, sentence)]
    whole = _weight(a, sentence.a0, sentence.a1) + _weight(b, sentence.b0, sentence.b1)
    changed = sum(_weight(a, run.a0, run.a1) + _weight(b, run.b0, run.b1) for run in runs)
    is_anew = changed > (1 - _LEAST_KEPT) * whole
    phrases: list[Run] = []
    for run in runs:
        # A phrase that has grown may now outweigh the words that part it from the one before.
        while phrases and _belong_together(a, b, phrases[-1], run, is_anew):
            run = phrases.pop().through(run)
        phrases.append(run)
    return phrases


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
