"""What real texts showed about the edits, which is all that a claim may rest on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cfi_widgets.caching import cached_property
from cfi_widgets.methods.case import Subset
from cfi_widgets.methods.subsets.measured import Measured
from cfi_widgets.methods.verification.names import Names
from cfi_widgets.methods.verification.sufficient import without

# A change is worth a sentence from this share of the span of all outputs seen.
_NOTABLE = 0.05
_LEAST_LOG_ODDS = 0.5


@dataclass(frozen=True)
class Observations:
    measured: Measured
    sufficient: Sequence[Subset]
    """The smallest first."""
    shapley: Sequence[float]

    @property
    def is_whole(self) -> bool:
        return not self.measured.missing

    @cached_property
    def names(self) -> Names:
        return Names(self.measured.case.diff)

    @cached_property
    def span(self) -> float:
        return float(np.ptp(self.measured.outputs))

    @cached_property
    def notable(self) -> float:
        """The least change worth a sentence. None is, where the model hardly moves at all."""
        moves = np.ptp(self.measured.log_odds) >= _LEAST_LOG_ODDS
        return _NOTABLE * self.span if moves or self.sufficient else np.inf

    @property
    def target(self) -> str:
        case = self.measured.case
        return case.passes.classifier.head.classes[case.target]

    @property
    def quantity(self) -> str:
        is_logit = self.measured.case.output == "logit"
        return f"the logit of {self.target}" if is_logit else f"p({self.target})"

    @cached_property
    def alone(self) -> tuple[float | None, ...]:
        return tuple(self.gain((), (edit,)) for edit in self.measured.everything)

    @cached_property
    def without(self) -> tuple[float | None, ...]:
        everything = self.measured.everything
        return tuple(self.gain(without(everything, edit), everything) for edit in everything)

    def gain(self, before: Subset, after: Subset) -> float | None:
        if before not in self.measured or after not in self.measured:
            return None
        return self.measured.output(after) - self.measured.output(before)

    def flips(self, subset: Subset) -> bool | None:
        """None if it was not tried."""
        return self.measured.flips(subset) if subset in self.measured else None
