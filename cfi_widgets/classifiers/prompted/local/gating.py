"""Alter a private copy of a language model, so that it reads a stream of partly open gates."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from cfi_widgets.classifiers.gates.stream import rows_at
from cfi_widgets.models.parts import parts_where, parts_with
from cfi_widgets.models.placement import weight_of
from cfi_widgets.models.tokens import position_offset

_LEARNED_POSITIONS = ("position_embeddings", "wpe", "embed_positions")
# A spline reads this far past the position that it is asked for.
_SPLINE_REACH = 3


def blend_embeddings(model: Any, new: Tensor, blend: Tensor) -> RemovableHandle:
    """Move the embeddings of the ids that the model is given towards those of `new`."""

    def hook(module: nn.Module, _args: Any, old: Tensor) -> Tensor:
        mixed: Tensor = old + blend[..., None].to(old.device) * (module.forward(new) - old)
        return mixed.to(old.dtype)

    handle: RemovableHandle = model.get_input_embeddings().register_forward_hook(hook)
    return handle


def move_positions(model: nn.Module, positions: Tensor) -> None:
    """Give each token a position that need not be whole, however the model encodes it."""
    for table in parts_where(model, _is_position_table):
        rows = rows_at(weight_of(table)[position_offset(table) :], positions)
        vars(table)["forward"] = partial(_constant, rows)
    for rotary in parts_where(model, _is_rotary):
        _move_rotary(rotary, positions)
    for attention in parts_with(model, "relative_attention_bias"):
        if hasattr(attention, "compute_bias"):
            vars(attention)["compute_bias"] = partial(_constant, _t5_bias(attention, positions))


def _is_position_table(name: str, module: nn.Module) -> bool:
    return name in _LEARNED_POSITIONS and isinstance(module, nn.Embedding)


def _is_rotary(name: str, _module: nn.Module) -> bool:
    return name.startswith("rotary_emb")


def _constant(value: Tensor, *_args: Any, **_kwargs: Any) -> Tensor:
    return value


def _move_rotary(module: nn.Module, positions: Tensor) -> None:
    """Its own forward takes no gradient, so it only makes a table of whole positions."""
    whole = torch.arange(int(positions.detach().max()) + _SPLINE_REACH, device=positions.device)

    def ask_for_table(_module: nn.Module, args: Any, kwargs: Any) -> tuple[Any, Any]:
        if "position_ids" in kwargs:
            return args, {**kwargs, "position_ids": whole[None]}
        return (args[0], whole[None], *args[2:]), kwargs

    module.register_forward_pre_hook(ask_for_table, with_kwargs=True)
    module.register_forward_hook(
        lambda _m, _a, waves: tuple(rows_at(w[0], positions) for w in waves)
    )


def _t5_bias(attention: Any, positions: Tensor) -> Tensor:
    """T5 adds to each attention score a learned number for the distance between two tokens."""
    length = positions.shape[1] + _SPLINE_REACH
    behind, ahead = attention.compute_bias(length, 1), attention.compute_bias(1, length)
    table = torch.cat([behind[0, :, 1:, 0].flip(1), ahead[0, :, 0]], dim=1).T
    distances = positions[:, None, :] - positions[:, :, None]
    return rows_at(table, distances + length - 1).permute(0, 3, 1, 2)
