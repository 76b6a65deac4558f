"""Shapley values where many texts get the very same output, as from a rule, a tree or a vote.

No smooth fit suits those. Often a few edits decide alone, or only the number of edits does.
"""

import numpy as np

from cfi_widgets.arrays import Floats, Ints
from cfi_widgets.jobs.requests import Job
from cfi_widgets.methods.subsets.exact import Estimate, as_table, exact_values
from cfi_widgets.methods.subsets.measured import Masks, Measured, draw_masks, every_mask, subset_of

# Log-odds that differ by less than this share of their span are the same.
_SAME = 1e-6
_ROUND = 16
# How many texts must agree with a rule: at the least, and before we stop looking.
_LEAST_AGREEING, _ENOUGH_AGREEING = 24, 128
# The share of the budget that may go into finding the edits that decide.
_SEARCH_SHARE = 0.6


def has_ties(measured: Measured) -> bool:
    log_odds = np.sort(measured.log_odds)
    steps = int((np.diff(log_odds) > _SAME * np.ptp(log_odds)).sum())
    return 2 * steps < len(log_odds)


def by_rule(measured: Measured, random: np.random.Generator) -> Job[Estimate | None]:
    """None if no such rule was borne out."""
    reserve = int(measured.left * (1 - _SEARCH_SHARE))
    return (yield from _by_count(measured, random)) or (
        yield from _by_few_edits(measured, random, reserve)
    )


class _Groups:
    """The measured subsets, grouped by a key that is thought to decide their output."""

    def __init__(self, measured: Measured, keys: Masks | Ints) -> None:
        log_odds = measured.log_odds
        firsts: dict[bytes, int] = {}
        self.leaders = np.array([firsts.setdefault(k.tobytes(), i) for i, k in enumerate(keys)])
        self.count = len(firsts)
        self.agreeing = len(keys) - self.count
        differences = np.abs(log_odds - log_odds[self.leaders])
        self.dissenters = np.flatnonzero(differences > _SAME * np.ptp(log_odds))


def _by_count(measured: Measured, random: np.random.Generator) -> Job[Estimate | None]:
    """If only the number of edits matters, each gets an equal share."""
    edits = measured.case.size
    for _ in range(_ENOUGH_AGREEING):
        sizes = measured.masks.sum(1)
        groups = _Groups(measured, sizes)
        if len(groups.dissenters):
            return None
        if groups.agreeing >= max(_ENOUGH_AGREEING, 2 * edits) or not measured.left:
            break
        # An exception would show beside a step, so half of the draws go there.
        order = np.argsort(sizes)
        steps = np.flatnonzero(np.diff(measured.outputs[order]))
        near = [size for k in steps for size in range(sizes[order[k]], sizes[order[k + 1]] + 1)]
        wanted = np.r_[random.integers(1, edits, _ROUND), random.choice(near or [1], _ROUND)]
        masks = random.random((len(wanted), edits)).argsort(1) < wanted[:, None]
        yield from measured.measure(map(subset_of, masks))
    return _estimate(measured, np.full(edits, measured.case.total / edits), groups)


def _by_few_edits(
    measured: Measured, random: np.random.Generator, reserve: int
) -> Job[Estimate | None]:
    """Two texts that agree on the deciding edits so far, and differ in output, reveal another."""
    deciding = np.zeros(measured.case.size, bool)
    for _ in range(measured.case.size + _ENOUGH_AGREEING):
        masks = measured.masks
        groups = _Groups(measured, masks[:, deciding])
        if len(rows := groups.dissenters):
            row = rows[(masks[rows] ^ masks[groups.leaders[rows]]).sum(1).argmin()]
            if measured.left <= reserve:
                return None
            edit = yield from _bisect(measured, masks[row], masks[groups.leaders[row]])
            if edit is None:
                return None
            deciding[edit] = True
            continue
        unseen = 2 ** int(deciding.sum()) - groups.count
        if groups.agreeing >= _LEAST_AGREEING and 0 < unseen <= measured.left:
            yield from _fill(measured, random, deciding)
        elif groups.agreeing >= _ENOUGH_AGREEING or not measured.left or deciding.all():
            return _of_deciding(measured, deciding, groups)
        elif groups.agreeing >= _LEAST_AGREEING and not _of_deciding(measured, deciding, groups):
            return None
        else:
            twins = draw_masks(random, _ROUND // 2, len(deciding))
            if unseen:
                twins[:, deciding] = random.choice(masks, len(twins))[:, deciding]
            yield from measured.measure(map(subset_of, twins))
    return None


def _bisect(measured: Measured, one: Masks, other: Masks) -> Job[int | None]:
    """An edit that makes a difference somewhere between two subsets that differ in output."""
    while len(apart := np.flatnonzero(one ^ other)) > 1:
        middle = one.copy()
        middle[apart[: len(apart) // 2]] ^= True
        if not (yield from measured.measure([subset_of(middle)])):
            return None
        first, between, last = (measured.output(subset_of(mask)) for mask in (one, middle, other))
        one, other = (
            (one, middle) if abs(between - first) > abs(last - between) else (middle, other)
        )
    return int(apart[0])


def _fill(measured: Measured, random: np.random.Generator, deciding: Masks) -> Job[None]:
    """Measure each combination of the deciding edits that no text has had yet."""
    seen = {row.tobytes() for row in measured.masks[:, deciding]}
    unseen = [row for row in every_mask(int(deciding.sum())) if row.tobytes() not in seen]
    masks = draw_masks(random, len(unseen), len(deciding))
    masks[:, deciding] = unseen
    yield from measured.measure(map(subset_of, masks))


def _of_deciding(measured: Measured, deciding: Masks, groups: _Groups) -> Estimate | None:
    masks, values = measured.masks[:, deciding], np.zeros(len(deciding))
    if groups.count == 2 ** masks.shape[1]:
        values[deciding] = exact_values(as_table(masks, measured.outputs))
        # Outputs that count as the same may differ in their last digits.
        values[deciding] += (measured.case.total - values.sum()) / max(masks.shape[1], 1)
    elif not len(_Groups(measured, masks.sum(1)).dissenters):
        values[deciding] = measured.case.total / masks.shape[1]
    else:
        return None
    return _estimate(measured, values, groups)


def _estimate(measured: Measured, values: Floats, groups: _Groups) -> Estimate | None:
    """After k texts that agree, about one text in k may still be an exception."""
    if groups.agreeing < _LEAST_AGREEING:
        return None
    span = float(np.ptp(measured.outputs))
    return Estimate(values, np.full(len(values), span / groups.agreeing / len(values)), span)
