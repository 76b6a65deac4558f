"""Spend a budget of passes on how the edits work together."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cfi_widgets.jobs.requests import Job
from cfi_widgets.methods.case import Case, Scored
from cfi_widgets.methods.shapley import as_scored, exact, sample
from cfi_widgets.methods.subsets.exact import exact_interactions
from cfi_widgets.methods.subsets.fit import Fitter
from cfi_widgets.methods.subsets.measured import Measured
from cfi_widgets.methods.verify.claims import (
    against_ig,
    conflicts,
    in_between,
    outcome,
    sufficient_sets,
    the_rest,
    worth_trying,
)
from cfi_widgets.methods.verify.observations import Observations
from cfi_widgets.methods.verify.sufficient import Search, confirmed_sets, without
from cfi_widgets.results.explanation import Claim, Findings
from cfi_widgets.results.ranking import best_first

_STAGE = "Verifying"
_PAIRED_EDITS = 10
# Of the passes that are left at the time: for each edit alone and left out, where not all of those
# fit; for Shapley values; and for the search. The rest backs the claims.
_SINGLES_SHARE, _SHAPLEY_SHARE, _SEARCH_SHARE = 0.5, 0.4, 0.9


def verification(
    case: Case, budget: int, scores: Mapping[str, Sequence[float]]
) -> Job[tuple[Findings, Scored]]:
    """The findings and the Shapley values, in at most `budget` new passes."""
    measured = Measured(case, budget, _STAGE, reuse=True)
    fitter = Fitter(measured)
    if measured.missing > measured.left:
        shapley, observed = yield from _within_budget(fitter, scores)
    # Subsets that make the same text share a pass, so that all may turn out to fit.
    if measured.missing <= measured.left:
        shapley = yield from exact(measured)
        observed = _evidence(measured, shapley.scores)
        interactions = exact_interactions(measured)
    else:
        strongest = best_first(np.abs(shapley.scores).tolist())[:_PAIRED_EDITS]
        interactions = fitter.fit.interactions(tuple(strongest))
    findings = Findings(
        alone=observed.alone,
        without=observed.without,
        interactions=dict(sorted(interactions.items(), key=lambda item: -abs(item[1]))),
        sufficient=tuple(observed.sufficient),
        complete=observed.is_whole,
        claims=tuple(map(observed.names.finished, _claims(observed, scores, budget))),
    )
    return findings, shapley


def _within_budget(
    fitter: Fitter, scores: Mapping[str, Sequence[float]]
) -> Job[tuple[Scored, Observations]]:
    measured = fitter.measured
    case, everything = measured.case, measured.everything
    hint = scores.get("shapley") or next(iter(scores.values()), [0.0] * case.size)
    singles = [s for edit in best_first(hint) for s in ((edit,), without(everything, edit))]
    all_fit = sum(subset not in measured for subset in singles) <= measured.left
    with measured.spending(1.0 if all_fit else _SINGLES_SHARE):
        yield from measured.measure(singles)
    with measured.spending(_SHAPLEY_SHARE):
        estimate = yield from sample(fitter)
    search = Search(fitter, estimate.values)
    if measured.can_flip:
        with measured.spending(_SEARCH_SHARE):
            yield from search.run()
    # The search's passes sharpen the estimate, which gets what is left if it is still rough.
    if not estimate.is_sharp:
        with measured.spending(_SHAPLEY_SHARE):
            estimate = yield from sample(fitter)
    values = estimate.values.tolist()
    yield from search.follow_leads()
    yield from measured.measure(worth_trying(_evidence(measured, values)))
    return as_scored(case, estimate), _evidence(measured, values)


def _evidence(measured: Measured, shapley: Sequence[float]) -> Observations:
    ordered = sorted(confirmed_sets(measured), key=lambda s: (len(s), -measured.output(s), s))
    return Observations(measured, ordered, shapley)


def _claims(
    observed: Observations, scores: Mapping[str, Sequence[float]], budget: int
) -> list[Claim]:
    if not observed.measured.everything:
        return [Claim("There is no edit to verify.", ())]
    pulling = list(conflicts(observed))
    claims = [
        *outcome(observed),
        *sufficient_sets(observed),
        *pulling,
        *the_rest(observed, {edit for claim in pulling for edit in claim.edits}),
        *in_between(observed, scores),
        *against_ig(observed, scores.get("ig", ())),
    ]
    if not observed.is_whole and observed.measured.can_flip:
        measured = observed.measured
        which = "more" if any(map(measured.flips, measured.subsets)) else "some"
        passes = "one pass" if budget == 1 else f"{budget:,} passes"
        text = f"Not every set can be tried in {passes}, so there may be {which} that flip it."
        claims.append(Claim(text, ()))
    return claims


def improves_on(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """By their details: Shapley values that the user has seen give way only to much surer ones."""
    if new["exact"] or (new["converged"] and not old["converged"]):
        return not old["exact"]
    return bool(2 * sum(new["standard_errors"]) < sum(old["standard_errors"]))
