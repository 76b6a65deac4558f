"""When IG-CFI stops, on made-up paths whose gradients ripple as sliding positions make them."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.integrate import simpson

from cfi_widgets.jobs.driver import finish
from cfi_widgets.methods.ig import ENDS, AdaptiveSteps

EDITS = 10


class RipplingPath:
    """The log-odds climbs from `start` to `end`, and each edit adds a wave of its own."""

    def __init__(self, seed, start, end):
        random = np.random.default_rng(seed)
        self.start, self.slopes = start, (end - start) * random.dirichlet(np.ones(EDITS))
        self.shifts = random.integers(1, 30, EDITS)
        self.heights = random.normal(0, 0.1 * (end - start), EDITS)

    def read(self, step):
        speeds = 2 * np.pi * self.shifts
        parts = self.slopes * step + self.heights * (1 - np.cos(speeds * step)) / speeds
        return self.start + parts.sum(), self.slopes + self.heights * np.sin(speeds * step)

    def exact_scores(self):
        steps = np.linspace(0, 1, 2001)
        log_odds, gradients = map(np.array, zip(*map(self.read, steps), strict=True))
        return simpson(gradients / (2 + 2 * np.cosh(log_odds))[:, None], x=steps, axis=0)

    def integrated(self):
        before, after = ([self.read(end)[0]] for end in ENDS)
        case = SimpleNamespace(size=EDITS, output="probability", ends=[before[0], after[0]])
        taken, steps = AdaptiveSteps(case, self.shifts.max(), 1e-7), [0.4, 0.6, *ENDS]
        while steps:
            taken.add(steps, [self.read(step) for step in steps])
            steps = finish(taken.refit())
        return taken


@pytest.mark.parametrize("seed", range(5))
def test_a_rippling_flip_stops_at_the_late_bound_and_is_within_the_error_that_it_reports(seed):
    path = RipplingPath(seed, -4, 4)
    taken = path.integrated()
    assert taken.converged
    assert 0.05 < taken.estimate.error <= 0.08
    assert np.abs(taken.estimate.scores - path.exact_scores()).sum() < taken.estimate.error


@pytest.mark.parametrize("seed", range(5))
def test_the_scores_of_a_small_change_are_as_good_in_proportion(seed):
    path = RipplingPath(seed, -6, -1.5)
    exact = path.exact_scores()
    assert np.abs(path.integrated().estimate.scores - exact).sum() < 0.09 * np.abs(exact).sum()
