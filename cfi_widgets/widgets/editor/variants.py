"""An explanation under other choices, with all that those leave valid."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TypeVar

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.ranking import METHOD_TITLES

V = TypeVar("V")


def with_only(explanation: Explanation, methods: Collection[str]) -> Explanation:
    """Without the scores of other methods, and without their warnings, which name them."""

    def kept(values: Mapping[str, V]) -> dict[str, V]:
        return {name: value for name, value in values.items() if name not in dropped}

    dropped = [method for method in explanation.scores if method not in methods]
    if not dropped:
        return explanation
    titles = [METHOD_TITLES.get(method, method) for method in dropped]
    return replace(
        explanation,
        scores=kept(explanation.scores),
        residual=kept(explanation.residual),
        details=kept(explanation.details),
        steps=() if "tigtec" in dropped else explanation.steps,
        warnings=tuple(w for w in explanation.warnings if not any(t in w for t in titles)),
        # A finding may speak of IG-CFI's ranking.
        findings=None if "ig" in dropped else explanation.findings,
    )


def with_output(explanation: Explanation, output: str) -> Explanation:
    """TIGTEC-CFI shares out a cost, so its scores alone stay."""
    settings = {**explanation.settings, "output": output}
    return replace(with_only(explanation, ["tigtec"]), settings=settings, findings=None)


def unit_of(explanation: Explanation) -> str:
    return str(explanation.settings.get("unit", "word"))


def with_unit(explanation: Explanation, unit: str) -> Explanation:
    if unit == unit_of(explanation):
        return explanation
    settings = {**explanation.settings, "unit": unit}
    if unit == "word":
        del settings["unit"]
    return replace(explanation, settings=settings)


def found_like(explanation: Explanation, other: Explanation) -> Explanation:
    """A text that a search found stays that, however it is cut into edits."""
    is_same = (explanation.counterfactual, explanation.target) == (
        other.counterfactual,
        other.target,
    )
    if not is_same or "search" not in other.details:
        return explanation
    return replace(
        explanation,
        details={**explanation.details, "search": other.details["search"]},
        settings={**other.settings, **explanation.settings},
    )
