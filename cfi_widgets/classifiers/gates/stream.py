"""The state of a token sequence for given gates: what each slot holds, and where it stands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from cfi_widgets.caching import cached_property
from cfi_widgets.classifiers.gates.layout import GATE_ROW, NO_GATE, Layout
from cfi_widgets.models.tensors import sent

# A presence of 0 has no logarithm, so an absent token keeps this much.
_LEAST_PRESENCE = 1e-10


@dataclass(frozen=True)
class Stream:
    """Each tensor has a row for each setting of the gates, and a column for each slot."""

    old: Tensor
    new: Tensor
    token_types: Tensor
    blend: Tensor
    """0 for the old token's embedding, 1 for the new one's."""
    presence: Tensor
    moves: bool
    """False if every slot is present at both ends, so that only the embeddings change."""

    @classmethod
    def of(cls, layouts: Sequence[Layout], gates: Tensor) -> "Stream":
        """A row for each layout. Shorter ones are filled up with slots that are never present."""
        distinct = {layout: row for row, layout in enumerate(dict.fromkeys(layouts))}
        width = max(layout.length for layout in distinct)
        columns = np.zeros((len(layouts[0].columns), len(distinct), width), dtype=np.int64)
        columns[GATE_ROW] = NO_GATE
        for layout, row in distinct.items():
            # The filling goes before the last slot, since a head may read the first or the last.
            columns[:, row, : layout.length - 1] = layout.columns[:, :-1]
            columns[:, row, -1] = layout.columns[:, -1]
        rows = sent(np.array([distinct[layout] for layout in layouts]), gates.device)
        old, new, gate, types, in_old, in_new = sent(columns, gates.device).index_select(1, rows)
        # Column 0 stays at zero, for the slots that have no gate.
        blend = torch.nn.functional.pad(gates, (1, 0)).gather(1, gate - NO_GATE)
        presence = in_old + (in_new - in_old) * blend
        return cls(old, new, types, blend, presence, moves=not columns[-2:].all())

    def after(self, first_token: int) -> "Stream":
        """The stream that a decoder reads: one token, then this one less its last."""

        def shifted(tensor: Tensor, first: float) -> Tensor:
            return torch.nn.functional.pad(tensor[:, :-1], (1, 0), value=first)

        old, new = shifted(self.old, first_token), shifted(self.new, first_token)
        blend, presence = shifted(self.blend, 0), shifted(self.presence, 1)
        return replace(self, old=old, new=new, blend=blend, presence=presence)

    def without(self, token: int | None) -> "Stream":
        """The stream in which a slot is absent as far as it holds this token."""
        if token is None:
            return self
        was, will_be = ((ids == token).to(self.blend.dtype) for ids in (self.old, self.new))
        return replace(self, presence=self.presence * (1 - was - self.blend * (will_be - was)))

    @cached_property
    def positions(self) -> Tensor:
        return sum_before(self.presence)

    @cached_property
    def attention_bias(self) -> Tensor:
        return log_presence(self.presence)[:, None, None, :]

    def last_present(self, states: Tensor) -> Tensor:
        """`states`, with each slot's replaced by that of the last slot that is present."""
        absent_from = (1 - self.presence).flip(1).cumprod(1).flip(1)
        weights = self.presence * torch.nn.functional.pad(absent_from[:, 1:], (0, 1), value=1)
        pooled = (weights[..., None].to(states.device) * states).sum(1, keepdim=True)
        return pooled.to(states.dtype).expand_as(states)


def sum_before(amounts: Tensor) -> Tensor:
    return amounts.cumsum(1) - amounts


def log_presence(presence: Tensor) -> Tensor:
    return (presence + _LEAST_PRESENCE).log()


def spline_taps(positions: Tensor) -> list[tuple[Tensor, Tensor]]:
    """The four whole positions around each fractional one, with their Catmull-Rom weights.

    Blending the two nearest would also be exact at whole positions, but its slope jumps there,
    and a token stays on one for the whole path when an insertion and a deletion cancel.
    """
    below = positions.detach().floor()
    u = positions - below
    weights = (
        u * (u * (2 - u) - 1) / 2,
        (u * u * (3 * u - 5) + 2) / 2,
        u * (u * (4 - 3 * u) + 1) / 2,
        u * u * (u - 1) / 2,
    )
    return [(below.long() + step, weight) for step, weight in enumerate(weights, -1)]


def rows_at(table: Tensor, positions: Tensor) -> Tensor:
    """The rows of a table with one for each position, at fractional positions."""
    rows = [
        table[whole.clamp(0, len(table) - 1)] * weight[..., None]
        for whole, weight in spline_taps(positions.to(table.device))
    ]
    return sum(rows[1:], rows[0]).to(table.dtype)
