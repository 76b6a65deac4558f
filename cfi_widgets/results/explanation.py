"""The result of explaining one pair of texts."""

from __future__ import annotations

import math
import operator
import os
import sys
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from cfi_widgets.caching import cached_property
from cfi_widgets.results import door
from cfi_widgets.results.options import Options
from cfi_widgets.results.ranking import Agreement, choose_method, rank_agreement, ranks
from cfi_widgets.results.values import freeze
from cfi_widgets.text.diff import Diff, Edit
from cfi_widgets.text.segments import Text, as_text
from cfi_widgets.warn import (
    Caveat,
)


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    """One plain sentence."""
    edits: tuple[int, ...]
    """The indices of the edits that it speaks of. Empty if it speaks of no edit in particular."""
    mentions: tuple[tuple[int, int, int], ...] = ()
    """For each name of an edit in `text`: the edit's index, and the name's start and end."""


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


if TYPE_CHECKING:
    import pandas as pd

EDIT_COLUMNS = ("original", "replacement", "segment", "start", "end", "unread")
JUDGE_FAILED = "failed judge"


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
    """How much each edit moved a classifier toward a label. `Explainer.explain` returns one.

    It cannot be changed, and holds no model and no tensor.

    Attributes:
        original, counterfactual: The text before and after the edits.
        source, predicted: The model's labels for those two texts.
        target: The label that the scores are about.
        p_original, p_counterfactual: The target's probability for the two texts.
        probabilities: Every label's probability, under "original" and "counterfactual".
        edits: What changed, in text order. Each has its `original` and `replacement` words.
        scores: For each method, a score for each edit. A positive one is toward the target.
        residual: For each method, the part of the whole change that its scores leave over.
        details: For each method and for the "search": its `passes`, whether it `converged`, and
            more.
        steps: The texts on the way to the counterfactual, if TIGTEC-CFI is among the methods.
        findings: What `Explainer.verify` found, or None.
        warnings: What you were warned of while it was made.
        cut: Whether either text is longer than the model reads.
        row: Its row in a corpus, or None.
        settings: The model and the options that made it.

    Example:
        >>> explanation = explainer.explain("The plot was dull.", "The story was clever.")
        >>> for edit, score in zip(explanation.edits, explanation.scores["ig"]):
        ...     print(edit.original, "→", edit.replacement, round(score, 2))
    """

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
    warnings: tuple[Caveat, ...] = ()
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

    @property
    def judge_failed(self) -> bool:
        """Whether the judge raised an error, so that `confirmed` lacks its word."""
        return any(caveat.topic == JUDGE_FAILED for caveat in self.warnings)

    @property
    def rival(self) -> str:
        """The label that a margin is taken over: the source, or else the counterfactual's next."""
        if self.source != self.target:
            return self.source
        after = self.probabilities["counterfactual"]
        if self.settings.get("multi_label"):
            return f"not {self.target}" if self.target in after else self.target[len("not ") :]
        return max((label for label in after if label != self.target), key=after.__getitem__)

    @property
    def ends(self) -> tuple[float, float]:
        """The `output` for the original and the counterfactual, whose change the scores share."""
        before = self._output("original", self.p_original)
        return before, self._output("counterfactual", self.p_counterfactual)

    def _output(self, side: str, p: float) -> float:
        output, labels = self.settings["output"], self.probabilities[side]
        if output == "probability":
            return p
        if self.settings.get("multi_label"):
            rest = labels[self.target.removeprefix("not ")] if self.target not in labels else 1 - p
        elif output == "margin":
            rest = labels[self.rival]
        else:  # Near 1, the others' sum has the digits that 1 − p has lost.
            rest = sum(other for label, other in labels.items() if label != self.target)
        return math.log(max(p, sys.float_info.min)) - math.log(max(rest, sys.float_info.min))

    @property
    def stand_ins(self) -> dict[str, str]:
        """From a method that could not account for this text to the one that stands in for it."""
        named = {method: self.details.get(method, {}).get("stand_in", "") for method in self.scores}
        return {method: other for method, other in named.items() if other in self.scores}

    def scores_for(self, method: str) -> tuple[float, ...]:
        """The method's scores, or those that stand in for them."""
        return self.scores[self.stand_ins.get(method, method)]

    @cached_property
    def options(self) -> Options:
        return Options.of(self.settings)

    @cached_property
    def edits(self) -> tuple[Edit, ...]:
        return self.diff.edits(set(self.unread))

    def apply(self, indices: Iterable[int]) -> Text:
        """Make only some of the edits.

        Args:
            indices: The positions in `edits` of those to make.

        Returns:
            The original with just those edits: a string, or a tuple of two if the original is one.

        Example:
            >>> explainer.predict(explanation.apply([0]))
        """
        chosen = [operator.index(index) for index in indices]
        for index in chosen:
            if not 0 <= index < len(self.edits):
                raise ValueError(
                    f"There is no edit {index}: this explanation has {len(self.edits)}, "
                    "counted from 0."
                )
        return as_text(self.diff.apply(chosen))

    def agreement(self, a: str = "ig", b: str = "tigtec") -> Agreement:
        """Measure how alike two methods rank the edits.

        Args:
            a, b: The names of two methods in `scores`.

        Returns:
            A named tuple of the rank correlations `spearman` and `kendall`. They are NaN if there
            are fewer than two edits, or if one method gives all edits the same score.

        Example:
            >>> explainer.verify(explanation).agreement("ig", "shapley").spearman
        """
        return rank_agreement(*(self.scores[self.choose_method(method)] for method in (a, b)))

    def to_frame(self) -> pd.DataFrame:
        """List the edits and their scores.

        Returns:
            A DataFrame with a row for each edit, in text order. Its columns are `original`,
            `replacement`, `segment`, `start`, `end`, `unread`, a score and a rank for each method
            (such as `ig` and `ig_rank`), `alone` and `without` after `verify`, and `confirmed`.

        Example:
            >>> explanation.to_frame().sort_values("ig_rank")
        """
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
        """Draw the explanation as static HTML, for a report of your own.

        Returns:
            A fragment that has its own styles and no script.

        Example:
            >>> Path("fragment.html").write_text(explanation.to_html(), encoding="utf-8")
        """
        return door.to_html("explanation", self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the explanation to a JSON file, which `load` reads with no model.

        Args:
            path: The file. If writing fails, an older file of that name stays whole.

        Example:
            >>> explanation.save("explanation.json")
        """
        door.save("explanation", self, path)

    def export(self, path: str | os.PathLike[str], *, method: str | None = None) -> None:
        """Write a page, a figure or a table to share.

        Args:
            path: Its suffix chooses: ".html" for an interactive page that works offline, ".svg"
                for the text with its edits, and ".csv" for `to_frame()`.
            method: Whose scores shade the edits. By default, the first method's.

        Example:
            >>> explanation.export("edits.svg", method="ig")
        """
        door.export("explanation", self, path, method=self.choose_method(method))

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
