"""IG-CFI: integrated gradients over one gate for each edit (the paper's Eq. 2)."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import torch

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.protocol import GatedPath, Gradients, Point
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.methods.case import Case, Scored
from cfi_widgets.methods.quadrature import integrate
from cfi_widgets.models.tensors import finite

_STAGE = "IG-CFI"
_DEFAULT_PASSES = 256
_FIRST_STEPS = (0.0, 1.0, 0.5)
# Fewer can agree by chance.
_LEAST_PASSES = 6
# The estimated error at which to stop, as a share of the scores' summed sizes. Among more edits
# it spreads thinner. On real reviews the true error is mostly well under the estimate.
_TOLERANCE_FOR_ONE_EDIT = 0.0125
_LOOSEST_TOLERANCE = 0.035
_NEGLIGIBLE = 0.005
_FIXED_GRID_TOLERANCE = 0.05
_END_TOLERANCE = 0.01
_TOKENS_IN_A_CAPTUM_BATCH = 512


def ig(case: Case) -> Job[Scored]:
    model = case.passes.classifier.gradients
    assert model is not None
    if not case.size:
        return Scored((), case.total, {"passes": 0, "converged": True})
    path = model.path(case.diff, case.target)
    budget = 2 if case.ig_steps else case.budget(_DEFAULT_PASSES, least=2, method=_STAGE)
    first = _FIRST_STEPS[:budget]
    start = yield from ask(model.points, [(path, step) for step in first], _STAGE)
    known, ends = dict(zip(first, start, strict=True)), start[:2]
    if case.ig_steps is None:
        gates, details, warnings = yield from _adaptive(case, model, path, known, budget)
    else:
        gates, details, warnings = yield from _fixed_grid(case, path, ends, case.ig_steps)

    plain = np.array([case.original[case.target], case.counterfactual[case.target]])
    gap = float(np.abs(plain - [log_odds for log_odds, _ in ends]).max())
    exact = gap <= max(_END_TOLERANCE, 16 * model.precision * max(1, np.abs(plain).max()))
    if not exact:
        warnings.append(
            f"IG-CFI cannot follow this model exactly: an end of its path is {gap:.2g} in logit "
            "from a plain pass, so its scores are approximate and residual['ig'] holds what they "
            "miss. Use methods=['shapley'], which scores real texts."
        )
    scores = gates[: case.size].tolist()
    return Scored(scores, case.total, {**details, "exact_path": bool(exact)}, tuple(warnings))


_Outcome = tuple[Floats, Mapping[str, object], list[str]]


def _adaptive(
    case: Case, model: Gradients, path: GatedPath, known: dict[float, Point], budget: int
) -> Job[_Outcome]:
    tolerance = min(_LOOSEST_TOLERANCE, _TOLERANCE_FOR_ONE_EDIT * case.size**0.5)
    # Rounding in half precision is noise that no number of passes removes.
    tolerance = max(tolerance, 8 * model.precision)
    while True:
        steps = sorted(known)
        log_odds, gradients = (np.array([known[step][i] for step in steps]) for i in (0, 1))
        probability = case.output == "probability"
        estimate = integrate(np.array(steps), log_odds, gradients, probability=probability)
        allowed = tolerance * max(float(np.abs(estimate.scores).sum()), _NEGLIGIBLE)
        converged = estimate.error <= allowed and len(known) >= _LEAST_PASSES
        further = estimate.next_steps(allowed)[: budget - len(known)]
        if converged or not further:
            break
        found = yield from ask(model.points, [(path, step) for step in further], _STAGE)
        known.update(zip(further, found, strict=True))

    warning = (
        f"IG-CFI did not converge within {len(known)} passes: its scores may be off by "
        f"{estimate.error:.2g} in all. Raise max_passes, or use methods=['shapley']."
    )
    details = {"passes": len(known), "converged": converged, "error": estimate.error}
    return estimate.scores, details, [] if converged else [warning]


def _fixed_grid(case: Case, path: GatedPath, ends: list[Point], steps: int) -> Job[_Outcome]:
    (gates,) = yield from ask(partial(_with_captum, case, path), [steps], _STAGE)
    before, after = case.in_output([log_odds for log_odds, _ in ends])
    error = abs(float(after - before - gates.sum()))
    converged = error <= _FIXED_GRID_TOLERANCE * max(abs(float(after - before)), _NEGLIGIBLE)
    warning = (
        f"IG-CFI did not converge on a fixed grid of {steps} steps: its scores miss their total "
        f"by {error:.2g}. Raise ig_steps, or leave it out for adaptive steps."
    )
    details = {"passes": steps + len(ends), "converged": converged, "error": error}
    return gates, details, [] if converged else [warning]


def _with_captum(case: Case, path: GatedPath, grids: Sequence[int]) -> list[Floats]:
    from captum.attr import IntegratedGradients

    def forward(gates: torch.Tensor) -> torch.Tensor:
        log_odds = path.log_odds(gates)
        return log_odds.sigmoid() if case.output == "probability" else log_odds

    batch = max(1, _TOKENS_IN_A_CAPTUM_BATCH // path.tokens)
    with path.differentiable():
        opened = torch.ones(1, path.gates, device=case.passes.classifier.device)
        attribute = partial(IntegratedGradients(forward).attribute, internal_batch_size=batch)
        return [finite(attribute(opened, n_steps=steps)[0], "gradients") for steps in grids]
