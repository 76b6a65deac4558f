"""An audit as the sentences and the plot that all its views share."""

import math
from typing import Any

import pandas as pd

from cfi_widgets.results.audit.effects import GroupTable, stands_out
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.audit.summary import cautions_of, findings_of, points
from cfi_widgets.text.prose import counted
from cfi_widgets.views.audit.payload import AuditView, GroupView, TermView

TITLES = ("Term", "Effect, points", "95% interval", "Gained", "Lost")
MOST_TERMS = 40
"""Of one group, in a view that cannot unfold."""
_LEAST_REACH = 0.001


def signed_points(probability: float, largest: float) -> str:
    size = points(probability, largest)
    return size if size == "0" else f"{'−' if probability < 0 else '+'}{size}"


def audit_view(audit: Audit) -> AuditView:
    effects, target = audit.effects.dropna(subset="effect"), audit.target
    effects = effects.assign(clear=stands_out(effects))
    judged = effects[effects["low"].notna()]
    # A group of a few texts must not squeeze those that can be judged.
    reach = _reach(effects if judged.empty else judged)
    names = dict.fromkeys(
        [*effects["group"][effects["clear"]], *judged["group"], *effects["group"]]
    )
    return {
        "findings": findings_of(audit),
        "cautions": cautions_of(audit),
        "directions": (f"← {target} less likely", f"{target} more likely →"),
        "ticks": [(0.0, f"−{reach * 100:g}"), (0.5, "0"), (1.0, f"+{reach * 100:g}")],
        "groups": [_group(audit.tables[n], effects[effects["group"] == n], reach) for n in names],
        "legend": (
            f"A dot is a term's effect on the probability of {target}, in percentage points, "
            "against its group's average on the same texts. The lines are 95% intervals that hold "
            "all at once. A dot is filled if its line misses zero. Gained and lost count the texts "
            f"where the term has, or lacks, the label {target} against most of its group."
        ),
    }


def left_out(group: GroupView) -> str:
    more = len(group["terms"]) - MOST_TERMS
    return f"and {counted(more, 'more term')}, in the table of effects" if more > 0 else ""


def _reach(effects: pd.DataFrame) -> float:
    """The round number at which the axis ends."""
    largest = (
        effects[["effect", "low", "high"]].abs().fillna(0).to_numpy().max(initial=_LEAST_REACH)
    )
    unit = 10.0 ** math.floor(math.log10(largest))
    return next(s * unit for s in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if s * unit >= largest * 0.999)


def _group(table: GroupTable, lines: pd.DataFrame, reach: float) -> GroupView:
    clear = int(lines["clear"].sum())
    verdict = "no clear difference"
    if clear:
        verdict = f"{clear} of {len(lines)} terms {'stands' if clear == 1 else 'stand'} out"
    if not table.has_intervals:
        verdict = "too few to judge"
    largest = float(lines["effect"].abs().max())
    ordered = lines.sort_values("clear", ascending=False, kind="stable")
    return {
        "name": table.name,
        "caption": f"{counted(len(table.texts), 'text')}, {verdict}",
        "terms": [_term(line, reach, largest) for line in ordered.itertuples()],
    }


def _term(line: Any, reach: float, largest: float) -> TermView:
    def place(value: float) -> float:
        return round(min(1.0, max(0.0, 0.5 + value / reach / 2)), 4)

    is_judged = not math.isnan(line.low)
    bounds = (signed_points(bound, largest) for bound in (line.low, line.high))
    return {
        "id": line.Index,
        "term": line.term,
        "effect": signed_points(line.effect, largest),
        "interval": " to ".join(bounds) if is_judged else "–",
        "gained": line.gained,
        "lost": line.lost,
        "clear": line.clear,
        "against": line.effect < 0,
        "at": place(line.effect),
        "span": (place(line.low), place(line.high)) if is_judged else None,
    }
