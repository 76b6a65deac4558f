"""A copy of a model's modules that shares its weights, and that we are free to alter.

The user's own cell may be running their model on another thread, so it is never given a hook,
a mode or a setting. The copy is kept between batches, and made again once the model has changed.
"""

import copy
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, update_wrapper
from inspect import isfunction
from itertools import chain
from operator import is_
from types import MethodType
from typing import Any
from weakref import WeakKeyDictionary, ref

import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig

from cfi_widgets.models import precision
from cfi_widgets.models.onednn import speed_up

Holder = dict[Any, Any] | set[Any]


class Snapshot:
    def __init__(self, holders: list[Holder]) -> None:
        # Most are empty: a module has a dictionary for each kind of hook.
        self._empty = [holder for holder in holders if not holder]
        self._filled: list[tuple[Any, Holder]] = [(h, h.copy()) for h in holders if h]
        self._views = [h.values() if isinstance(h, dict) else h for h, _ in self._filled]
        self._items = list(chain.from_iterable(self._views))

    def holds(self) -> bool:
        """Whether they hold the very same objects. No tensor is compared, so no device waits."""
        try:
            items = list(chain.from_iterable(self._views))
        except RuntimeError:  # Another thread is changing one.
            return False
        same = len(items) == len(self._items) and all(map(is_, items, self._items))
        return same and not any(self._empty)

    def restore(self) -> None:
        for holder in filter(None, self._empty):
            holder.clear()
        for holder, content in self._filled:
            holder.clear()
            holder.update(content)


class PrivateCopy:
    def __init__(self, model: nn.Module) -> None:
        self._model = model
        # A copy leaves this list while it is lent, so no two passes ever hold the same one.
        self._idle: list[_Copy] = []
        self._float_types = precision.float_types(model.parameters())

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
        if not precision.float_types([first]) <= self._float_types:
            self._float_types = precision.float_types(self._model.parameters())
        device = precision.input_device(self._model) if first.is_meta else first.device
        return precision.precision(self._float_types, device)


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
        self.float_types = precision.float_types(self._weights)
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
        if "_original_forward" in state and precision.is_float32(module):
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


class Alterations(ExitStack):
    """They are undone when its block ends."""

    def before(self, module: nn.Module, hook: Callable[..., Any], **options: bool) -> None:
        self.enter_context(module.register_forward_pre_hook(hook, **options))

    def after(self, module: nn.Module, hook: Callable[..., Any]) -> None:
        self.enter_context(module.register_forward_hook(hook))

    def override(self, module: nn.Module, method: str, function: Callable[..., Any]) -> None:
        state = vars(module)
        if method in state:
            self.callback(state.update, {method: state[method]})
        else:
            self.callback(state.pop, method)
        state[method] = function


_found: WeakKeyDictionary[nn.Module, dict[Hashable, list[ref[nn.Module]]]] = WeakKeyDictionary()


def parts_where(copy: nn.Module, test: Callable[..., bool], *arguments: Hashable) -> list[Any]:
    """Those that pass `test(name, module, *arguments)`, which must be a lasting function."""
    searches = _found.setdefault(copy, {})
    if (test, arguments) not in searches:
        searches[test, arguments] = [
            ref(module)
            for path, module in copy.named_modules()
            if test(path.rpartition(".")[2], module, *arguments)
        ]
    return [module() for module in searches[test, arguments]]


def parts_named(copy: nn.Module, *names: str) -> list[Any]:
    """Those that have one of these names, or whose class has."""
    return parts_where(copy, _is_named, names)


def parts_with(copy: nn.Module, attribute: str) -> list[Any]:
    return parts_where(copy, _has, attribute)


def _is_named(name: str, module: nn.Module, names: tuple[str, ...]) -> bool:
    return name in names or type(module).__name__ in names


def _has(_name: str, module: nn.Module, attribute: str) -> bool:
    return hasattr(module, attribute)
