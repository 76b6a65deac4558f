"""How the edits of an explanation work together, as real texts showed it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from cfi_widgets.results.frozen import freeze


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    """One plain sentence."""
    edits: tuple[int, ...]
    """The indices of the edits that it speaks of. Empty if it speaks of no edit in particular."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What `Explainer.verify` found. Changes are in the explanation's `output`."""

    alone: tuple[float | None, ...]
    """For each edit, the change when it is the only one. None where the budget ended first."""
    without: tuple[float | None, ...]
    """For each edit, the change that is lost when it alone is left out, or None likewise."""
    interactions: Mapping[tuple[int, int], float]
    """For pairs of edit indices: positive if they need each other, negative if either will do."""
    sufficient: tuple[tuple[int, ...], ...]
    """Sets of edit indices that flip the label and have no needless member."""
    complete: bool
    """Whether `sufficient` lists every such set."""
    claims: tuple[Claim, ...]

    def __post_init__(self) -> None:
        for item in fields(self):
            object.__setattr__(self, item.name, freeze(getattr(self, item.name)))

    @property
    def summary(self) -> str:
        """The findings in plain sentences."""
        return " ".join(claim.text for claim in self.claims)
