"""A copy of a model's modules that shares its weights, and that we are free to alter.

The user's own cell may be running their model on another thread, so it is never given a hook,
a mode or a setting. The copy is kept between batches, and made again once the model has changed.
"""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, update_wrapper
from inspect import isfunction
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig

from cfi_widgets.models import placement
from cfi_widgets.models.onednn import speed_up
from cfi_widgets.models.snapshot import Snapshot


class PrivateCopy:
    def __init__(self, model: nn.Module) -> None:
        self._model = model
        # A copy leaves this list while it is lent, so no two passes ever hold the same one.
        self._idle: list[_Copy] = []
        self._float_types = placement.float_types(model.parameters())

    def __reduce__(self) -> tuple[Any, ...]:
        return PrivateCopy, (self._model,)

    @contextmanager
    def lent(self, *, eager_attention: bool = False) -> Iterator[Any]:
        """The copy, in eval mode and with weights that take no gradient. Changes are undone."""
        kept = self._idle.pop() if self._idle else None
        if kept is None or not kept.is_current():
            kept = _Copy(self._model)
        self._float_types = kept.float_types
        try:
            yield kept.ready(eager_attention)
        finally:
            kept.as_made.restore()
            self._idle = [kept]

    @property
    def precision(self) -> float:
        """The relative rounding error of the model's arithmetic, with no walk over its modules."""
        first = next(self._model.parameters(), torch.empty(0))
        if not placement.float_types([first]) <= self._float_types:
            self._float_types = placement.float_types(self._model.parameters())
        device = placement.input_device(self._model) if first.is_meta else first.device
        return placement.precision(self._float_types, device)


def private_copy(model: nn.Module) -> Any:
    """One to keep, of the model as it is now."""
    return _Copy(model).ready(eager_attention=False)


class _Copy:
    """At rest it holds the model's own parameters, so it keeps no memory that `to` would free."""

    def __init__(self, model: nn.Module) -> None:
        self._twins: dict[int, Any] = {}
        self._theirs: list[Any] = []
        self._ours: list[Any] = []
        self._model = self._clone_module(model)
        self._weights = list(model.parameters())
        self._types = [weight.dtype for weight in self._weights]
        self.float_types = placement.float_types(self._weights)
        self._source, self.as_made = Snapshot(self._theirs), Snapshot(self._ours)
        self._configs = [t for t in self._twins.values() if isinstance(t, PreTrainedConfig)]
        self._linear = [t for t in self._twins.values() if type(t) is nn.Linear]
        self._tensors = [
            (holder, key, value)
            for holder in self._ours
            if isinstance(holder, dict)
            for key, value in holder.items()
            if isinstance(value, Tensor)
        ]

    def is_current(self) -> bool:
        """Weights that were trained or moved in place are still the ones that it holds."""
        return self._source.holds() and self._types == [weight.dtype for weight in self._weights]

    def ready(self, eager_attention: bool) -> nn.Module:
        for holder, key, tensor in self._tensors:
            holder[key] = _constant(tensor)
        for layer in self._linear:
            speed_up(layer)
        for config in self._configs if eager_attention else ():
            vars(config)["_attn_implementation_internal"] = "eager"
        return self._model

    def _clone(self, value: Any) -> Any:
        twins = self._twins
        if id(value) in twins:
            return twins[id(value)]
        if isinstance(value, nn.Module):
            # Compiled code would run the user's modules, and not the copy's.
            inner = value._modules.get("_orig_mod")
            return self._clone_module(value) if inner is None else self._clone(inner)
        if isinstance(value, PreTrainedConfig):
            config = twins[id(value)] = self._shallow(value)
            for key, nested in vars(value).items():
                if isinstance(nested, PreTrainedConfig):
                    vars(config)[key] = self._clone(nested)
            return config
        if isfunction(value) and hasattr(value, "_torchdynamo_orig_callable"):
            return self._clone(value._torchdynamo_orig_callable)
        # Libraries such as accelerate bind a replacement `forward` to the module itself.
        if isinstance(value, MethodType) and id(value.__self__) in twins:
            return MethodType(value.__func__, twins[id(value.__self__)])
        if isinstance(value, partial) and value.args and id(value.args[0]) in twins:
            owner = twins[id(value.args[0])]
            rebound = partial(value.func, owner, *value.args[1:], **value.keywords)
            return update_wrapper(rebound, getattr(value, "__wrapped__", value))
        return value

    def _clone_module(self, module: nn.Module) -> nn.Module:
        twin = self._twins[id(module)] = object.__new__(type(module))
        state = vars(twin)
        self._watch(vars(module), state)
        for key, value in list(vars(module).items()):
            if key == "_modules":
                state[key] = {name: self._clone(item) for name, item in list(value.items())}
                self._watch(value, state[key])
            elif isinstance(value, dict | set):
                state[key] = value.copy()
                self._watch(value, state[key])
            elif not isinstance(value, bool | int | float | str | None):
                state[key] = self._clone(value)
            else:
                state[key] = value
        state["training"] = False
        state.pop("_compiled_call_impl", None)
        if "_hf_hook" in state:  # accelerate's hook keeps the state of a pass.
            state["_hf_hook"] = self._shallow(state["_hf_hook"])
        if "_original_forward" in state and placement.is_float32(module):
            # Mixed-precision training leaves its autocast behind. The weights need none.
            state["forward"] = state["_original_forward"]
        return twin

    def _shallow(self, value: Any) -> Any:
        twin = copy.copy(value)
        self._watch(vars(value), vars(twin))
        return twin

    def _watch(self, theirs: Any, ours: Any) -> None:
        self._theirs.append(theirs)
        self._ours.append(ours)


def _constant(tensor: Tensor) -> Tensor:
    if tensor.is_meta:  # An offloaded weight is replaced by one of its own type.
        return tensor
    # Autograd refuses tensors that were made in inference mode.
    if tensor.is_inference() and torch.is_grad_enabled():
        return tensor.clone()
    return tensor.detach() if tensor.requires_grad else tensor
