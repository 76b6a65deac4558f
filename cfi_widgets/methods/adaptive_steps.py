"""The passes that IG-CFI has made along a path, and whether they are enough."""

from collections.abc import Sequence

from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.jobs.requests import Job, computed
from cfi_widgets.methods.case import Case
from cfi_widgets.methods.knots import Samples
from cfi_widgets.methods.quadrature import Estimate, integrate

ENDS = (0.0, 1.0)
NEGLIGIBLE = 0.005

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

Reading = tuple[float, Floats | None]
"""The target's log-odds, and its gradients if they were taken."""


class AdaptiveSteps:
    estimate: Estimate
    """As of the last `refit`."""

    def __init__(self, case: Case, shift: int, precision: float) -> None:
        self.passes = 0
        self.converged = False
        self.provisional: list[float] | None = None
        self._edits = case.size
        self._probability = case.output == "probability"
        self._shift = shift
        tolerance = min(_LOOSEST_TOLERANCE, _TOLERANCE_FOR_ONE_EDIT * case.size**0.5)
        # Rounding in half precision is noise that no number of passes removes.
        self._tolerance = max(tolerance, 8 * precision)
        # Plain passes stand in for the ends until these are read.
        plain = case.original[case.target], case.counterfactual[case.target]
        self._known: dict[float, Reading] = {
            end: (float(value), None) for end, value in zip(ENDS, plain, strict=True)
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

    def add(self, steps: Sequence[float], readings: Sequence[Reading]) -> None:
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
        if self.passes >= _MANY_PASSES:
            least, most = _LATE_ERRORS
            allowed = max(allowed, least, min(_LATE_MULTIPLE * allowed, most))
        self.converged = estimate.error <= allowed and self.passes >= _LEAST_PASSES
        return [] if self.converged else estimate.next_steps(allowed)
