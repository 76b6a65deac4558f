"""From a brief to a result: where the search looks first, and what it says when it fails."""

from collections.abc import Sequence

from cfi_widgets.arrays import sigmoid
from cfi_widgets.generators.cost import Cost
from cfi_widgets.generators.protocol import Brief, Found
from cfi_widgets.generators.tigtec.search import Candidate, Search, diff_of
from cfi_widgets.generators.tigtec.settings import Settings
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.masked_model import MaskedModel
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.segments import Place

_DEFAULT_PASSES = 10_000
# An alternative first looks at other words than the earlier ones did, for this share of its
# budget, and is kept if it needs at most so many more edits.
_ELSEWHERE_SHARE = 10
_ELSEWHERE_EXTRA_EDITS = 1


def search_for(
    brief: Brief, words: list[Place], settings: Settings, masked_model: MaskedModel, cost: Cost
) -> Job[Found]:
    budget = brief.max_passes or _DEFAULT_PASSES
    search = Search(
        brief.original, brief.target, settings, brief.passes, masked_model, cost, budget
    )
    best = yield from _unlike(brief.earlier, search, words)
    accepted = search.accepts(best.log_odds)
    diff = diff_of(brief.original, best.swaps)
    return Found(
        diff,
        accepted,
        search.spent,
        order=[diff.changes.index(change) for change in best.swaps],
        details={"importance": search.importance},
        warnings=() if accepted else (_best_attempt(search, best, brief.label),),
    )


def _unlike(earlier: Sequence[Explanation], search: Search, words: list[Place]) -> Job[Candidate]:
    edits = [edit for explanation in earlier for edit in explanation.edits]
    avoid = {edit.replacement.casefold() for edit in edits}
    if edits:
        used = {(edit.segment, edit.start, edit.end) for edit in edits}
        elsewhere = [word for word in words if word not in used]
        found = yield from search.run(elsewhere, avoid, search.budget // _ELSEWHERE_SHARE)
        most = min(len(explanation.edits) for explanation in earlier) + _ELSEWHERE_EXTRA_EDITS
        if search.accepts(found.log_odds) and len(found.swaps) <= most:
            return found
    return (yield from search.run(words, avoid, search.budget))


def _best_attempt(search: Search, found: Candidate, label: str) -> str:
    reached = float(sigmoid(found.log_odds[search.target]))
    if search.spent >= search.budget:
        cause, mend = f"within its budget of {search.budget:,} passes", "Raise max_passes or topk"
    else:
        cause, mend = "among all the words it may change", "Unlock words, raise topk or mask_div"
    return (
        f"The search found no text that is {label} with a probability of {search.needed:.2f} "
        f"{cause}; this is its best attempt, at {reached:.2g}. {mend}, lower margin, or fit the "
        "generator to your texts."
    )
