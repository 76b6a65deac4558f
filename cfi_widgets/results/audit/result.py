"""Whether a classifier treats the terms of a group alike."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from cfi_widgets.results import display
from cfi_widgets.results.audit.audited import NO_TERM, Audited
from cfi_widgets.results.audit.effects import GroupTable, effects_of, group_tables, stands_out
from cfi_widgets.results.frozen import freeze
from cfi_widgets.text.segments import as_text

_VARIANT_COLUMNS = ["row", "group", "term", "text", "label", "probability", "shift"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit:
    """What `Explainer.audit` returns. Immutable, and free of models."""

    settings: Mapping[str, Any]
    rows: tuple[Hashable, ...]
    outcomes: tuple[Audited | str, ...]
    """For each input row, its variants' predictions or the reason that it has none."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "settings", freeze(self.settings))

    @property
    def target(self) -> str:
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
        """The rows that could not be scored, and why."""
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
        """A line for each variant: its text, its label, and the target's probability.

        `shift` is that probability less the group's mean on the same text.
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
        """A self-contained HTML fragment with no script."""
        return display.audit_html(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON Lines file that `load` reads. A failed write leaves an older file whole."""
        from cfi_widgets.results.audit.file import save_audit

        save_audit(self, path)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write an interactive .html page, the sentences and plot as .svg, or `effects` as .csv.

        The page holds each term's most affected texts, so share it as you would them.
        """
        display.export_audit(self, path)

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        return (
            f"<Audit of {self.target} on {len(self.audited):,} of {len(self.rows):,} texts: "
            f"{stands_out(self._effects).sum()} of {len(self._effects)} terms stand out>"
        )
