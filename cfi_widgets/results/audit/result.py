"""Whether a classifier treats the terms of a group alike."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from cfi_widgets.results import door
from cfi_widgets.results.audit.audited import NO_TERM, Audited
from cfi_widgets.results.audit.effects import GroupTable, effects_of, group_tables, stands_out
from cfi_widgets.results.values import freeze
from cfi_widgets.text.segments import as_text

_VARIANT_COLUMNS = ["row", "group", "term", "text", "label", "probability", "shift"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit:
    """Whether a classifier treats the terms of a group alike. `Explainer.audit` returns one.

    `effects` has the figures, and `summary` says them in sentences. It cannot be changed, and
    holds no model.

    Example:
        >>> audit = explainer.audit(texts, target="POSITIVE")
        >>> print(*audit.summary)
    """

    settings: Mapping[str, Any]
    rows: tuple[Hashable, ...]
    outcomes: tuple[Audited | str, ...]
    """For each input row, its variants' predictions or the reason that it has none."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "settings", freeze(self.settings))

    @property
    def target(self) -> str:
        """The label whose probability is compared."""
        return str(self.settings["target"])

    @property
    def effects(self) -> pd.DataFrame:
        """A line for each term, the largest effect of either sign first.

        `effect` is the target's probability with the term, less the mean over its group on the
        same text, averaged over the `texts`. `low` and `high` bound it, with 95% confidence that
        all the bounds hold together. They are NaN for a group with under 10 different texts.
        `gained` and `lost` count the texts where the term has, or lacks, the target label against
        most of the group's other terms.
        """
        return self._effects.copy()

    @property
    def summary(self) -> tuple[str, ...]:
        """The findings in plain sentences, as every view gives them."""
        from cfi_widgets.results.audit.summary import cautions_of, findings_of

        return (*findings_of(self), *cautions_of(self))

    @property
    def without_terms(self) -> int:
        """How many texts hold no term and no placeholder, and so were left out."""
        return self.outcomes.count(NO_TERM)

    @property
    def failures(self) -> pd.DataFrame:
        """A DataFrame of the rows that could not be scored: `row` and `reason`."""
        pairs = zip(self.rows, self.outcomes, strict=True)
        failed = [(row, why) for row, why in pairs if isinstance(why, str) and why != NO_TERM]
        return pd.DataFrame(failed, columns=["row", "reason"])

    @cached_property
    def audited(self) -> tuple[Audited, ...]:
        return tuple(outcome for outcome in self.outcomes if not isinstance(outcome, str))

    @cached_property
    def tables(self) -> Mapping[str, GroupTable]:
        return group_tables(self.settings["groups"], self.target, self.outcomes)

    @cached_property
    def _effects(self) -> pd.DataFrame:
        return effects_of(list(self.tables.values()))

    def to_frame(self) -> pd.DataFrame:
        """List every text that was scored: each given text with each term swapped in.

        Returns:
            A DataFrame with `row`, `group`, `term`, the swapped `text`, its predicted `label`, the
            target's `probability`, and `shift`: that probability less the mean over the group's
            terms on the same text.

        Example:
            >>> audit.to_frame().nsmallest(10, "shift")
        """
        lines = [
            (self.rows[position], table.name, term, as_text(text), *values)
            for table in self.tables.values()
            for position, row, trial, shifts in zip(
                table.positions, table.texts, table.trials, table.shifts, strict=True
            )
            for term, text, *values in zip(
                table.terms,
                trial.swap.variants(row.text),
                trial.labels,
                trial.probabilities,
                shifts,
                strict=True,
            )
        ]
        return pd.DataFrame(lines, columns=_VARIANT_COLUMNS)

    def to_html(self) -> str:
        """Draw the audit as static HTML, for a report of your own.

        Returns:
            A fragment that has its own styles and no script.

        Example:
            >>> Path("fragment.html").write_text(audit.to_html(), encoding="utf-8")
        """
        return door.to_html("audit", self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the audit to a JSON Lines file, which `load` reads with no model.

        Args:
            path: The file. If writing fails, an older file of that name stays whole.

        Example:
            >>> audit.save("audit.jsonl")
        """
        door.save("audit", self, path)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write a page, a figure or a table to share.

        Args:
            path: Its suffix chooses: ".html" for an interactive page that works offline, ".svg"
                for the sentences and the plot, and ".csv" for `effects`. The page holds the texts
                that each term moves most, so share it as you would them.

        Example:
            >>> audit.export("audit.html")
        """
        door.export("audit", self, path)

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        return (
            f"<Audit of {self.target} on {len(self.audited):,} of {len(self.rows):,} texts: "
            f"{stands_out(self._effects).sum()} of {len(self._effects)} terms stand out>"
        )
