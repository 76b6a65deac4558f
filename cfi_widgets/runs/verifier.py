"""The job that checks on real texts how an explanation's edits work together."""

from dataclasses import replace

from cfi_widgets.jobs.requests import Job, counted
from cfi_widgets.methods.case import Scored
from cfi_widgets.methods.shapley import UNCONVERGED
from cfi_widgets.methods.verification.verify import verification
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.runs.scorer import Scorer

_DEFAULT_PASSES = 1_024


def verify(scorer: Scorer, explanation: Explanation, max_passes: int | None) -> Job[Explanation]:
    """The explanation with findings and Shapley values. Only new passes count to `max_passes`."""
    case = yield from scorer.case(explanation.diff, explanation.target)
    budget = max_passes or case.max_passes or _DEFAULT_PASSES
    job = verification(case, budget, explanation.scores)
    (findings, shapley), passes = yield from counted(job, scorer.classifier.log_odds)
    details = {**explanation.details, "verify": {"passes": passes}}
    verified = replace(explanation, findings=findings, details=details)
    if not _improves_on(explanation, shapley):
        return verified
    warnings = [warning for warning in explanation.warnings if not warning.startswith(UNCONVERGED)]
    passes += explanation.details.get("shapley", {}).get("passes", 0)
    return replace(
        verified,
        scores={**explanation.scores, "shapley": tuple(shapley.scores)},
        residual={**explanation.residual, "shapley": shapley.total - sum(shapley.scores)},
        details={**details, "shapley": {"passes": passes, **shapley.details}},
        warnings=(*warnings, *shapley.warnings),
    )


def _improves_on(explanation: Explanation, shapley: Scored) -> bool:
    """Values that the user has seen give way only to much surer ones."""
    if "shapley" not in explanation.scores:
        return True
    old, new = explanation.details["shapley"], shapley.details
    if new["exact"] or (new["converged"] and not old["converged"]):
        return not old["exact"]
    return bool(2 * sum(new["standard_errors"]) < sum(old["standard_errors"]))
