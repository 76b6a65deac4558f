"""What an audit keeps of one text."""

from typing import NamedTuple

from cfi_widgets.text.segments import Segments
from cfi_widgets.text.swapping import Swap

# Saved files hold this reason, and are read by it.
NO_TERM = "The text holds no term."


class Trial(NamedTuple):
    """One text with each term of one group."""

    swap: Swap
    probabilities: tuple[float, ...]
    """The target's."""
    labels: tuple[str, ...]
    """Those that were predicted."""


class Audited(NamedTuple):
    text: Segments
    trials: tuple[Trial, ...]
    rounding: float
    """How far two passes may differ in log-odds, on the device that scored it."""
    cut: bool
    """Whether it is longer than the model reads."""
    warnings: tuple[str, ...]
