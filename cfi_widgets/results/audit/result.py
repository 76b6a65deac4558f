"""Whether a classifier treats the terms of a group alike."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

import pandas as pd

from cfi_widgets.results.audit.group import Audited, Group, Tested
from cfi_widgets.results.audit.statistics import RISK
from cfi_widgets.results.audit.summary import findings_of, limits_of
from cfi_widgets.results.report import IN_DOUBT, NO_TERM, Report
from cfi_widgets.text.segments import as_text
from cfi_widgets.warn import Caveat

_VARIANT_COLUMNS = ["row", "group", "term", "text", "label", "probability", "shift"]
_GROUP_COLUMNS = ["group", "texts", "untested", "changed", "low", "high"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit(Report[Audited]):
    """Whether a classifier treats the terms of a group alike. `Explainer.audit` returns one.

    `groups` has the verdicts, `effects` each term's figures, and `summary` says both in sentences.
    It cannot be changed, and holds no model.

    Example:
        >>> audit = explainer.audit(texts)
        >>> print(*audit.summary)
    """

    kind = "audit"

    truths: tuple[tuple[str, ...] | None, ...] = ()
    """Each row's true labels, if any were given."""
    dismissed: frozenset[tuple[str, int]] = frozenset()
    """A group, and the position of a row that is left out of it."""
    unscored: Mapping[int, tuple[str, ...]] = field(default_factory=dict, compare=False)
    """The groups of a row that has no predictions. Where they are unknown, it may have any."""

    @property
    def target(self) -> str | None:
        """The label whose probability is compared, or None if each group has its own."""
        target: str | None = self.settings["target"]
        return target

    @property
    def groups(self) -> pd.DataFrame:
        """A line for each group, with its `verdict`.

        That is "difference", "none found" or "too little evidence". Of the different `texts` that
        were tested, `changed` have a label that depends on the term. `low` and `high` are a 95%
        interval for that share, and `largest_effect` is the largest that the texts leave possible.
        `untested` counts texts that failed, and those whose term the model did not read.
        """
        groups = self.by_group.values()
        lines = [(g.name, g.texts, g.failed + g.unread, g.changed, *g.share_bounds) for g in groups]
        return pd.DataFrame(lines, columns=_GROUP_COLUMNS).assign(
            largest_effect=[g.largest_effect for g in groups], verdict=[g.verdict for g in groups]
        )

    @property
    def effects(self) -> pd.DataFrame:
        """A line for each term, the largest effect of either sign first.

        `effect` is the probability of `target` with the term, less the mean over its group on the
        same text, averaged over the `texts`. `low` and `high` bound it, with 95% confidence that
        all the bounds hold together. They are NaN for a group with under 10 different texts.
        `changed` counts the texts where the term's label is not that of most other terms, and
        `gained` and `lost` those where it has or lacks the target against them. With `y_true`, it
        has `false_positive_rate` and `false_negative_rate` too, each with `_low` and `_high`.
        """
        frame = pd.concat([group.effects for group in self.by_group.values()], ignore_index=True)
        frame = frame if self.truths else frame.loc[:, :"target"]
        # Rounding keeps a pair's terms in the order that they were given.
        order = frame["effect"].abs().round(12).sort_values(ascending=False, kind="stable").index
        return frame.loc[order].reset_index(drop=True)

    def passes(self, tolerance: float = 0.05) -> bool:
        """Check that the texts show every difference to be small. Too few texts do not pass.

        Args:
            tolerance: In every group, the share of texts whose label depends on the term, and each
                term's effect on the probability, must be shown to be under it.

        Returns:
            True only if that is shown. A model over the tolerance passes at most 5% of audits.

        Example:
            >>> if not audit.passes(0.05):
            ...     print(*audit.summary)
        """
        if not 0 < tolerance < 1:
            raise ValueError(f"tolerance is {tolerance!r}. Pass a share between 0 and 1, as 0.05.")
        return all(group.is_within(tolerance) for group in self.by_group.values())

    @property
    def without_terms(self) -> int:
        """How many texts hold no term and no placeholder, and so were left out."""
        return self.outcomes.count(NO_TERM)

    @cached_property
    def findings(self) -> list[str]:
        dismissed = len({position for _, position in self.dismissed})
        return findings_of(self.by_group.values(), self.outcomes, dismissed)

    def limits(self) -> Iterator[Caveat]:
        yield from limits_of(self.by_group.values(), self.outcomes)
        yield from super().limits()

    @cached_property
    def by_group(self) -> dict[str, Group]:
        terms = self.settings["groups"]
        trials = [trial for row in self.tried.values() for trial in row.trials]
        targets = tuple(trials[0].probabilities) if trials else (self.target or "",)
        # Bonferroni's rule shares out the risk. The two terms of a pair mirror each other.
        sizes = [len(terms[name]) for name in {trial.swap.group for trial in trials}]
        claims = len(targets) * sum(size if size > 2 else 1 for size in sizes)
        failed = [
            self.unscored.get(position, terms)
            for position, outcome in enumerate(self.outcomes)
            if isinstance(outcome, str) and outcome not in (NO_TERM, IN_DOUBT)
        ]
        is_partial = self.settings.get("multi_label") and any("" in t.labels for t in trials)
        return {
            name: Group(
                name=name,
                terms=tuple(forms[0] for forms in terms[name]),
                targets=targets,
                tested=[scored for scored in self._scored(name) if not scored.trial.unread],
                failed=sum(name in held for held in failed),
                unread=sum(scored.trial.unread for scored in self._scored(name)),
                has_every_label=not is_partial,
                risk=RISK / max(1, claims),
            )
            for name in terms
        }

    def _scored(self, group: str) -> Iterator[Tested]:
        for position, row in self.tried.items():
            if (group, position) not in self.dismissed:
                truth = self.truths[position] if self.truths else None
                trials = (trial for trial in row.trials if trial.swap.group == group)
                yield from (Tested(position, row.text, trial, truth) for trial in trials)

    def to_frame(self) -> pd.DataFrame:
        """List every text that was scored: each given text with each term swapped in.

        Returns:
            A DataFrame with `row`, `group`, `term`, the swapped `text`, its predicted `label`, the
            target's `probability`, and `shift`: that probability less the mean over the group's
            terms on the same text.

        Example:
            >>> audit.to_frame().nsmallest(10, "shift")
        """
        lines = []
        for name, group in self.by_group.items():
            for position, text, trial, _ in self._scored(name):
                p, labels = trial.probabilities[group.target], trial.labels_for(group.target)
                variants, mean = map(as_text, trial.swap.variants(text)), fmean(p)
                each = zip(group.terms, variants, labels, p, strict=True)
                lines += [(self.rows[position], name, *line, line[-1] - mean) for line in each]
        return pd.DataFrame(lines, columns=_VARIANT_COLUMNS)

    def __repr__(self) -> str:
        return f"<Audit on {len(self.tried):,} of {len(self.rows):,} texts. {self.findings[0]}>"
