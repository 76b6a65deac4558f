"""TIGTEC-CFI: each edit's score is the drop in cost at its step (the paper's Eq. 3)."""

from collections.abc import Sequence
from itertools import pairwise

from cfi_widgets.arrays import sigmoid
from cfi_widgets.generators.language_models import Cost
from cfi_widgets.jobs.requests import Job
from cfi_widgets.methods.case import Case, Scored, StepTrail
from cfi_widgets.results.explanation import Step
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments, as_text
from cfi_widgets.warn import Caveat, ConvergenceWarning

_STAGE = "TIGTEC-CFI"
_DEFAULT_PASSES = 256


def tigtec(case: Case) -> Job[Scored]:
    cost = case.cost()
    trail, warnings = (case.trail, ()) if case.trail else (yield from _replay(case, cost))
    texts = (case.diff.original, *trail.texts)
    measured = yield from _measure(case, cost, texts)
    steps = tuple(
        Step(as_text(text), *values, edits)
        for text, values, edits in zip(texts, measured, ((), *trail.edits), strict=True)
    )
    scores = [0.0] * case.size
    for before, step in pairwise(steps):
        for edit in step.edits:
            scores[edit] += (before.cost - step.cost) / len(step.edits)
    details = {"converged": not warnings, "order": trail.origin, "alpha": cost.alpha}
    return Scored(scores, steps[0].cost - steps[-1].cost, details, warnings, steps)


def _measure(
    case: Case, cost: Cost, texts: Sequence[Segments]
) -> Job[list[tuple[float, float, float]]]:
    """The target's probability, the similarity and the cost of each text."""
    rows = yield from case.passes.log_odds(texts, _STAGE)
    similarities = yield from cost.similarities(texts, _STAGE)
    probabilities = [float(sigmoid(row[case.target])) for row in rows]
    return [(p, s, cost(p, s)) for p, s in zip(probabilities, similarities, strict=True)]


def _replay(case: Case, cost: Cost) -> Job[tuple[StepTrail, tuple[Caveat, ...]]]:
    """Apply the edits cheapest first, as the search would have."""
    budget = case.budget(_DEFAULT_PASSES, 2 * case.size, _STAGE)
    order: list[int] = []
    rest = list(range(case.size))
    warnings: tuple[Caveat, ...] = ()
    while len(rest) > 1:
        # Each edit that is left needs a pass for its own step, whatever its place.
        if budget < 2 * len(rest):
            message = (
                f"The budget ended the replay for TIGTEC-CFI after {len(order)} of {case.size} "
                "edits; the rest keep the order of their last costs. Raise max_passes to "
                f"{case.size * (case.size + 1) // 2 + 2} for the full order."
            )
            warnings = (ConvergenceWarning.about("tigtec", message),)
            break
        budget -= len(rest)
        measured = yield from _measure(case, cost, [case.diff.apply([*order, i]) for i in rest])
        rest = [i for _, i in sorted(zip((c for _, _, c in measured), rest, strict=True))]
        order.append(rest.pop(0))
    return trail_of(case.diff, order + rest, "replayed"), warnings


def trail_of(diff: Diff, order: Sequence[int], origin: str) -> StepTrail:
    texts = [diff.apply(order[:k]) for k in range(1, len(order))]
    last = [diff.counterfactual] if order else []
    return StepTrail((*texts, *last), tuple((i,) for i in order), origin)
