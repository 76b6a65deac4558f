"""Attention masks for rows that follow a kept prefix and end in a tree of answers."""

import sys
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from cfi_widgets.classifiers.gates.stream import log_presence


def longest_sure(config: Any) -> int:
    """The length past which the model may attend, or count positions, in a way of its own."""
    rope = getattr(config, "rope_parameters", None) or {}
    limits = [getattr(config, key, None) for key in ("window_size", "attention_chunk_size")]
    if not getattr(config, "layer_types", None):
        limits.append(getattr(config, "sliding_window", None))
    if rope.get("rope_type") == "longrope":
        limits.append(rope.get("original_max_position_embeddings"))
    return min((limit for limit in limits if isinstance(limit, int) and limit), default=sys.maxsize)


def attention_masks(
    config: Any, bias: Tensor, positions: Tensor, start: int, ancestry: Tensor, dtype: torch.dtype
) -> Tensor | dict[str, Tensor]:
    """One mask, or one for each kind of layer: [rows, 1, queries, `start` + queries]."""
    width, columns = bias.shape[1], positions.shape[1]
    sees = torch.ones(columns, start + columns, dtype=torch.bool, device=bias.device).tril(start)
    sees[width:, start + width :] = ancestry
    full = torch.where(sees, pad(bias, (start, columns - width))[:, None, :], -torch.inf)

    def finished(mask: Tensor) -> Tensor:
        # A row of minus infinity would give NaN, and half the least leaves room for the scores.
        return mask.clamp(min=torch.finfo(dtype).min / 2)[:, None].to(dtype)

    window = getattr(config, "sliding_window", None)
    kinds = set(getattr(config, "layer_types", None) or ["sliding_attention"])
    if not window or "sliding_attention" not in kinds:
        return finished(full)
    kept = torch.arange(start, device=bias.device).expand(len(bias), -1)
    distances = positions[:, :, None] - torch.cat([kept, positions], dim=1)[:, None, :]
    inside = (window - distances).clamp(0, 1)
    edge = log_presence(inside * inside * (3 - 2 * inside)).masked_fill(inside == 0, -torch.inf)
    if len(kinds) == 1:
        return finished(full + edge)
    return {"full_attention": finished(full), "sliding_attention": finished(full + edge)}
