"""IG-CFI: integrated gradients over one gate for each edit (the paper's Eq. 2)."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.classifiers.gates.check import cause_of, check_gates, gaps_in_float32
from cfi_widgets.classifiers.protocol import GatedPath, Gradients
from cfi_widgets.jobs.requests import Job, ask, computed, is_alone
from cfi_widgets.methods.case import Case, Scored
from cfi_widgets.methods.quadrature import Estimate, Samples, integrate
from cfi_widgets.models.batching import is_out_of_memory
from cfi_widgets.models.precision import FLOAT32_PRECISION
from cfi_widgets.warn import Caveat, ConvergenceWarning, ModelWarning

ENDS = (0.0, 1.0)
NEGLIGIBLE = 0.005
_STAGE = "IG-CFI"
_DEFAULT_PASSES = 256
_FIXED_GRID_TOLERANCE = 0.05
_END_TOLERANCE = 0.01
_PASSES_IN_FLOAT32 = 4
# The share of the change that the scores may leave over.
_UNACCOUNTED = 0.02
# Where a call takes so many steps for the price of one, a pair that is alone reads them at once.
_NARROWEST_ROUND, _WIDEST_ROUND = 8, 32

# Fewer can agree by chance.
_LEAST_PASSES = 6
# The estimated error at which to stop, as a share of the scores' summed sizes. Among more edits
# it spreads thinner.
_TOLERANCE_FOR_ONE_EDIT = 0.0125
_LOOSEST_TOLERANCE = 0.035
# A path that needs this many passes ripples, and each further digit would take dozens more. So it
# is allowed a multiple of that error, within bounds. The upper one keeps each score within about
# 0.02, since on real reviews the worst is typically off by a twelfth of the estimate.
_MANY_PASSES, _LATE_MULTIPLE = 16, 2.5
_LATE_ERRORS = (0.01, 0.08)
# An end is flat if a step of 1 in log-odds there is under this share of the whole change.
_FLAT = 0.05

_Pass = tuple[float, Floats | None]
"""The target's log-odds, and its gradients if they were taken."""


class AdaptiveSteps:
    """The passes that have been made along a path, and whether they are enough."""

    estimate: Estimate
    """As of the last `refit`."""

    def __init__(self, case: Case, shift: int, precision: float, width: int = 0) -> None:
        """`width` is the number of steps in a wide round, or 0 for as few passes as will do."""
        self.passes = 0
        self.converged = False
        self.provisional: list[float] | None = None
        self._edits = case.size
        self._probability = case.output == "probability"
        self._shift = shift
        self._width = width
        tolerance = min(_LOOSEST_TOLERANCE, _TOLERANCE_FOR_ONE_EDIT * case.size**0.5)
        # Rounding in half precision is noise that no number of passes removes.
        self._tolerance = max(tolerance, 8 * precision)
        # Plain passes stand in for the ends until these are read.
        self._known: dict[float, _Pass] = {
            end: (float(value), None) for end, value in zip(ENDS, case.ends, strict=True)
        }

    @property
    def ends(self) -> list[float]:
        return [self._known[end][0] for end in ENDS]

    def flat_ends(self) -> list[float]:
        """Those where the probability is saturated, so that gradients would tell nothing."""
        if not self._probability:
            return []
        before, after = sigmoid(self.ends).tolist()
        small = _FLAT * abs(after - before)
        return [end for end, p in zip(ENDS, (before, after), strict=True) if p * (1 - p) < small]

    def add(self, steps: Sequence[float], readings: Sequence[_Pass]) -> None:
        self._known.update(zip(steps, readings, strict=True))
        self.passes += len(steps)

    def refit(self) -> Job[list[float]]:
        """Renew the estimate. Returns the steps to read next, which are none once it is done."""
        steps = sorted(self._known)
        log_odds, gradients = zip(*map(self._known.__getitem__, steps), strict=True)
        samples = Samples(steps, log_odds, gradients, self._probability, self._shift)
        self.estimate = estimate = yield from computed(integrate, samples)
        self.provisional = estimate.scores[: self._edits].tolist()
        allowed = self._tolerance * max(estimate.size, NEGLIGIBLE)
        if self.passes >= _MANY_PASSES + self._width:
            least, most = _LATE_ERRORS
            allowed = max(allowed, least, min(_LATE_MULTIPLE * allowed, most))
        self.converged = estimate.error <= allowed and self.passes >= _LEAST_PASSES
        if self.converged:
            return []
        return estimate.spread_steps(self._width) if self._width else estimate.next_steps(allowed)


def ig(case: Case) -> Job[Scored]:
    model = case.passes.classifier.gradients
    assert model is not None
    if not case.size:
        return Scored((), case.total, {"passes": 0, "converged": True})
    with _advising_shapley():
        path = model.path(case.diff, case.target, case.against)
    integral = _adaptive if case.ig_steps is None else _fixed_grid
    gates, ends, details, warnings = yield from integral(case, model, path)

    room = case.max_passes is None or details["passes"] + _PASSES_IN_FLOAT32 <= case.max_passes
    gap, exact, passes = yield from _check_ends(case, model, ends, may_pass=room)
    if not exact:
        message = (
            f"IG-CFI cannot follow this model exactly: an end of its path is {gap:.2g} in logit "
            "from a plain pass, so its scores are approximate and residual['ig'] holds what they "
            "miss. Use methods=['shapley'], which scores real texts."
        )
        warnings.append(ModelWarning.about("ig", message))
    details |= {"passes": details["passes"] + passes, "exact_path": exact}
    # The further gates are of words that a cut moves in or out, which no edit owns.
    scores, unowned = gates[: case.size], abs(gates[case.size :].sum())
    # Where edits cancel, the total says nothing of the scores' size.
    size = max(abs(case.total), np.abs(scores).sum() / 4)
    accounts = bool(exact and unowned <= _UNACCOUNTED * size)
    return Scored(scores.tolist(), case.total, details, tuple(warnings), accounts=accounts)


def _check_ends(
    case: Case, model: Gradients, ends: list[float], *, may_pass: bool
) -> Job[tuple[float, bool, int]]:
    """How far the ends are from plain passes, whether that is exact, and the passes it took."""
    plain = case.ends
    gap = float(np.abs(plain - ends).max())
    if gap <= _END_TOLERANCE:
        return gap, True, 0
    precision, size = model.precision, max(1.0, float(np.abs(plain).max()))
    if precision <= FLOAT32_PRECISION:
        return gap, False, 0
    # In half precision the gap may be rounding. One as small as the logits' own last digit is.
    classifier = case.passes.classifier
    is_trusted = check_gates(classifier).exact
    if is_trusted and gap <= precision * (2 + size / 2):
        return gap, True, 0
    precise = None
    if may_pass:
        # Bound methods are equal where partials are not, so that rows share these batches too.
        work = MethodType(gaps_in_float32, classifier)
        (precise,) = yield from ask(work, [(case.diff, case.target)], _STAGE)
    if precise is None:
        return gap, is_trusted and gap <= 8 * precision * size, 0
    return gap, precise <= _END_TOLERANCE, _PASSES_IN_FLOAT32


@contextmanager
def _advising_shapley() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise
        raise ValueError(
            f"IG-CFI cannot run on this text ({cause_of(error)}). Use methods=['shapley'], which "
            "needs only the model's predictions."
        ) from error


@dataclass(frozen=True)
class _Read:
    """Equal for one model and kind of pass, so that the requests of several texts share a batch."""

    read: Callable[[Sequence[tuple[Any, float]]], Sequence[Any]]

    def __call__(self, places: Sequence[tuple[Any, float]]) -> Sequence[Any]:
        with _advising_shapley():
            return self.read(places)


class _Outcome(NamedTuple):
    gates: Floats
    ends: list[float]
    details: dict[str, float]
    warnings: list[Caveat]


def _adaptive(case: Case, model: Gradients, path: GatedPath) -> Job[_Outcome]:
    budget = case.budget(_DEFAULT_PASSES, least=2, method=_STAGE)
    width = min(case.passes.classifier.free_tokens // path.tokens, _WIDEST_ROUND, budget)
    # Among other rows the device is full anyway, and every pass costs its time.
    if width < _NARROWEST_ROUND or not (yield from is_alone()):
        width = 0
    taken = AdaptiveSteps(case, path.shift, model.precision, width)

    def read(steps: Sequence[float], *, gradients: bool = True) -> Job[None]:
        work = _Read(model.points if gradients else model.values)
        places = [(path, step) for step in steps]
        found = yield from ask(work, places, _STAGE, taken.provisional, is_wide=width > 0)
        taken.add(steps, found if gradients else [(value, None) for value in found])

    if width:
        yield from read(np.linspace(*ENDS, width).tolist())
    else:
        # The middle comes first: with the plain passes for its ends, it gives provisional scores.
        middle = {2: [], 3: [0.5]}.get(budget, [0.4, 0.6])
        yield from read(middle)
        if middle:
            yield from taken.refit()
        flat = taken.flat_ends() if middle else []
        yield from read(flat, gradients=False)
        yield from read([end for end in ENDS if end not in flat])
    while further := (yield from taken.refit())[: budget - taken.passes]:
        yield from read(further)

    scores, error = taken.estimate.scores, taken.estimate.error
    warning = ConvergenceWarning.about(
        "ig",
        f"IG-CFI did not converge within {taken.passes} passes: its scores may be off by "
        f"{error:.2g} in all. Raise max_passes, or use methods=['shapley'].",
    )
    details = {"passes": taken.passes, "converged": taken.converged, "error": error}
    return _Outcome(scores, taken.ends, details, [] if taken.converged else [warning])


def _fixed_grid(case: Case, model: Gradients, path: GatedPath) -> Job[_Outcome]:
    steps = case.ig_steps
    assert steps is not None
    nodes, weights = _gauss_legendre(steps)
    places = [(path, step) for step in (*ENDS, *nodes)]
    is_wide = case.passes.classifier.is_wide
    points = yield from ask(_Read(model.points), places, _STAGE, is_wide=is_wide)
    values, gradients = map(np.array, zip(*points[len(ENDS) :], strict=True))
    if case.output == "probability":
        weights = weights * sigmoid(values) * sigmoid(-values)
    gates, ends = weights @ gradients, [value for value, _ in points[: len(ENDS)]]
    before, after = case.in_output(ends)
    error = abs(float(after - before - gates.sum()))
    converged = error <= _FIXED_GRID_TOLERANCE * max(abs(float(after - before)), NEGLIGIBLE)
    warning = ConvergenceWarning.about(
        "ig",
        f"IG-CFI did not converge on a fixed grid of {steps} steps: its scores miss their total "
        f"by {error:.2g}. Raise ig_steps, or leave it out for adaptive steps.",
    )
    details = {"passes": steps + len(ends), "converged": converged, "error": error}
    return _Outcome(gates, ends, details, [] if converged else [warning])


@cache
def _gauss_legendre(steps: int) -> tuple[list[float], Floats]:
    """The nodes and weights between 0 and 1, which are Captum's default grid too."""
    nodes, weights = np.polynomial.legendre.leggauss(steps)
    return ((nodes + 1) / 2).tolist(), weights / 2
