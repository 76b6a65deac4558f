"""The result of explaining one pair of texts."""

from __future__ import annotations

import operator
import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from cfi_widgets.caching import cached_property
from cfi_widgets.results import display
from cfi_widgets.results.findings import Findings
from cfi_widgets.results.frozen import freeze
from cfi_widgets.results.ranking import Agreement, choose_method, rank_agreement, ranks
from cfi_widgets.text.diff import Diff, Edit
from cfi_widgets.text.segments import Text, as_text

if TYPE_CHECKING:
    import pandas as pd

EDIT_COLUMNS = ("original", "replacement", "segment", "start", "end", "unread")


@dataclass(frozen=True, slots=True)
class Step:
    """One text on the way from the original to the counterfactual."""

    text: Text
    probability: float
    """The target's."""
    similarity: float
    """The cosine between its sentence embedding and the original's."""
    cost: float
    edits: tuple[int, ...]
    """The indices of the edits that share this step's drop in cost."""


@dataclass(frozen=True, slots=True)
class Judgement:
    """A second classifier's labels for the two texts, under the first one's names."""

    judge: str
    original: str
    counterfactual: str
    read_all: bool = True
    """False if some edits lie past the length that the judge reads."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanation:
    """How much each edit moved a classifier toward `target`. Immutable, and free of tensors."""

    source: str
    predicted: str
    target: str
    p_original: float
    p_counterfactual: float
    probabilities: Mapping[str, Mapping[str, float]]
    """Each class's probability, under "original" and "counterfactual"."""
    settings: Mapping[str, Any]
    scores: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    residual: Mapping[str, float] = field(default_factory=dict)
    details: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    warnings: tuple[str, ...] = ()
    cut: bool = False
    """Whether either text is longer than the model reads."""
    row: Hashable = None
    """Its row in a corpus."""
    findings: Findings | None = None
    """What `Explainer.verify` found."""
    judgement: Judgement | None = None
    verdict: bool | None = None
    """A person's answer to whether the meaning changed."""
    diff: Diff
    unread: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        for item in fields(self):
            object.__setattr__(self, item.name, freeze(getattr(self, item.name)))

    @property
    def original(self) -> Text:
        return as_text(self.diff.original)

    @property
    def counterfactual(self) -> Text:
        return as_text(self.diff.counterfactual)

    @property
    def flipped(self) -> bool:
        """Whether the target is predicted for the counterfactual and not for the original."""
        return self.predicted == self.target != self.source

    @property
    def confirmed(self) -> bool | None:
        """Whether the meaning changed: a person's verdict, or else the judge's.

        True if the judge goes from the source to the target, False if it keeps the source, and
        None with no judge or one that does neither.
        """
        judged = self.judgement
        if self.verdict is not None or judged is None:
            return self.verdict
        if judged.original != self.source or self.source == self.target:
            return None
        if judged.counterfactual == self.target:
            return True
        return False if judged.counterfactual == self.source and judged.read_all else None

    @cached_property
    def edits(self) -> tuple[Edit, ...]:
        return self.diff.edits(set(self.unread))

    def apply(self, indices: Iterable[int]) -> Text:
        """The original with just the edits at these indices."""
        chosen = [operator.index(index) for index in indices]
        for index in chosen:
            if not 0 <= index < len(self.edits):
                raise ValueError(
                    f"There is no edit {index}: this explanation has {len(self.edits)}, "
                    "counted from 0."
                )
        return as_text(self.diff.apply(chosen))

    def agreement(self, a: str = "ig", b: str = "tigtec") -> Agreement:
        """The Spearman and Kendall correlations between two methods' rankings of the edits."""
        return rank_agreement(*(self.scores[self.choose_method(method)] for method in (a, b)))

    def to_frame(self) -> pd.DataFrame:
        """A line for each edit, in text order, with each method's score and rank."""
        import pandas as pd

        columns: dict[str, object] = {
            name: [getattr(edit, name) for edit in self.edits] for name in EDIT_COLUMNS
        }
        for method, scores in self.scores.items():
            columns[method] = list(scores)
            columns[f"{method}_rank"] = ranks(scores)
        if self.findings:
            for name in ("alone", "without"):
                columns[name] = pd.array(getattr(self.findings, name), dtype="float64")
        columns["confirmed"] = [self.confirmed] * len(self.edits)
        return pd.DataFrame(columns).rename_axis("edit")

    def to_html(self) -> str:
        """A self-contained HTML fragment with no script."""
        return display.explanation_html(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON file that `load` reads. A failed write leaves an older file whole."""
        from cfi_widgets.results.storage import save

        save(self, path)

    def export(self, path: str | os.PathLike[str], *, method: str | None = None) -> None:
        """Write an interactive .html page, the diff as .svg, or `to_frame()` as .csv.

        `method` shades the diff.
        """
        display.export_explanation(self, path, self.choose_method(method))

    def choose_method(self, method: str | None) -> str:
        return choose_method(method, list(self.scores), "explanation")

    def explains_the_same(self, other: Explanation) -> bool:
        return (self.diff, self.target) == (other.diff, other.target)

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        return (
            f"<Explanation {self.source} → {self.predicted}, p({self.target}) "
            f"{self.p_original:.3f} → {self.p_counterfactual:.3f}, {len(self.edits)} edits>"
        )
