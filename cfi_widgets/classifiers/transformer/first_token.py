"""Spare the last layer's work on tokens that the head never reads."""

from functools import partial
from typing import Any

from torch import Tensor, nn

# Their stock heads read the first token alone.
_FAMILIES = {"bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta"}
_KEYS_AND_VALUES = {"key", "value", "k_lin", "v_lin"}


def may_read_first_token_only(model: Any) -> bool:
    is_stock = type(model).__module__.startswith("transformers.")
    is_offloaded = any(weight.is_meta for weight in model.parameters())
    return is_stock and not is_offloaded and model.config.model_type in _FAMILIES


def compute_first_token_only(model: Any) -> None:
    """Alter a private copy. The first token still attends to the keys and values of all."""
    layers = next(m for m in model.base_model.modules() if isinstance(m, nn.ModuleList))
    for path, module in layers[-1].named_modules():
        if type(module) is nn.Linear and not _KEYS_AND_VALUES & set(path.split(".")):
            # Holding the bound method would make a cycle, which outlives the pass.
            plain = partial(nn.functional.linear, weight=module.weight, bias=module.bias)
            vars(module)["forward"] = partial(_of_first_token, vars(module).get("forward", plain))


def _of_first_token(forward: Any, states: Tensor) -> Tensor:
    first: Tensor = forward(states[:, :1])
    return first.expand(-1, states.shape[1], -1)
