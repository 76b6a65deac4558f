"""A copy of a model's modules that shares its weights, and that we are free to alter.

The user's own cell may be running their model on another thread, so it is never given a hook,
a mode or a setting. Making a copy takes a few milliseconds, so each batch gets a fresh one:
nothing needs undoing, and the copy follows whatever the user did to the model since.
"""

import copy
from functools import partial, update_wrapper
from inspect import isfunction
from types import MethodType
from typing import Any

import torch
from torch import nn
from transformers import PreTrainedConfig

from cfi_widgets.models.onednn import speed_up
from cfi_widgets.models.placement import is_float32


def private_copy(model: nn.Module, *, eager_attention: bool = False) -> Any:
    """The copy is in eval mode, and its weights take no gradient."""
    copies: dict[int, Any] = {}

    def clone(value: Any) -> Any:
        if id(value) in copies:
            return copies[id(value)]
        if isinstance(value, nn.Module):
            # Compiled code would run the user's modules, and not the copy's.
            inner = value._modules.get("_orig_mod")
            return clone_module(value) if inner is None else clone(inner)
        if isinstance(value, PreTrainedConfig):
            config = copies[id(value)] = copy.copy(value)
            for key, nested in vars(value).items():
                if isinstance(nested, PreTrainedConfig):
                    vars(config)[key] = clone(nested)
            if eager_attention:
                vars(config)["_attn_implementation_internal"] = "eager"
            return config
        if isinstance(value, torch.Tensor):
            return _constant(value)
        if isfunction(value) and hasattr(value, "_torchdynamo_orig_callable"):
            return clone(value._torchdynamo_orig_callable)
        # Libraries such as accelerate bind a replacement `forward` to the module itself.
        if isinstance(value, MethodType) and id(value.__self__) in copies:
            return MethodType(value.__func__, copies[id(value.__self__)])
        if isinstance(value, partial) and value.args and id(value.args[0]) in copies:
            rebound = partial(value.func, clone(value.args[0]), *value.args[1:], **value.keywords)
            return update_wrapper(rebound, getattr(value, "__wrapped__", value))
        return value

    def clone_module(module: nn.Module) -> nn.Module:
        twin = copies[id(module)] = object.__new__(type(module))
        state = vars(twin)
        for key, value in list(vars(module).items()):
            if key in ("_modules", "_parameters", "_buffers"):
                state[key] = {name: clone(item) for name, item in list(value.items())}
            elif isinstance(value, dict | set):
                state[key] = value.copy()
            elif not isinstance(value, bool | int | float | str | None):
                state[key] = clone(value)
            else:
                state[key] = value
        state["training"] = False
        state.pop("_compiled_call_impl", None)
        if "_hf_hook" in state:  # accelerate's hook keeps the state of a pass.
            state["_hf_hook"] = copy.copy(state["_hf_hook"])
        if "_original_forward" in state and is_float32(module):
            # Mixed-precision training leaves its autocast behind. The weights need none.
            state["forward"] = state["_original_forward"]
        speed_up(twin)
        return twin

    twin = clone_module(model)
    # The two functions above form a cycle, which would hold the copy until Python next collects.
    copies.clear()
    return twin


def _constant(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.is_meta:  # An offloaded weight is replaced by one of its own type.
        return tensor
    # Autograd refuses tensors that were made in inference mode.
    if tensor.is_inference() and torch.is_grad_enabled():
        return tensor.clone()
    return tensor.detach() if tensor.requires_grad else tensor
