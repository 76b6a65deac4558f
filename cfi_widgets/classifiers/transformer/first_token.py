"""Spare the last layer's work on tokens that the head never reads."""

from functools import partial
from typing import Any

from torch import Tensor, nn

from cfi_widgets.models.parts import parts_named, parts_where

# Their stock heads read the first token alone.
_FAMILIES = {"bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta"}
_KEYS_AND_VALUES = ("key", "value", "k_lin", "v_lin")


def may_read_first_token_only(model: Any) -> bool:
    is_stock = type(model).__module__.startswith("transformers.")
    is_offloaded = any(weight.is_meta for weight in model.parameters())
    return is_stock and not is_offloaded and model.config.model_type in _FAMILIES


def compute_first_token_only(model: Any) -> None:
    """Alter a private copy. The first token still attends to the keys and values of all."""
    last = parts_named(model.base_model, "ModuleList")[0][-1]
    for_all = parts_named(last, *_KEYS_AND_VALUES)
    for_all += [inner for outer in for_all for inner in parts_where(outer, _is_linear)]
    for module in parts_where(last, _is_linear):
        if module not in for_all:
            vars(module)["forward"] = partial(_of_first_token, module.forward)


def _is_linear(_name: str, module: nn.Module) -> bool:
    return type(module) is nn.Linear


def _of_first_token(forward: Any, states: Tensor) -> Tensor:
    first: Tensor = forward(states[:, :1])
    return first.expand(-1, states.shape[1], -1)
