"""Where a model computes and how precisely, and how to tell a real difference from rounding."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from cfi_widgets.models.batching import choose_device
from cfi_widgets.warn import ModelWarning

_PARALLEL = (nn.DataParallel, nn.parallel.DistributedDataParallel)
# TF32 has the digits of float16.
_PRODUCT_TYPES = {"tf32": torch.float16, "bf16": torch.bfloat16}


def unwrapped(model: Any) -> Any:
    """The model inside DataParallel or torch.compile. Anything else is given back."""
    while isinstance(model, _PARALLEL) or (
        isinstance(model, nn.Module) and hasattr(model, "_orig_mod")
    ):
        model = model.module if isinstance(model, _PARALLEL) else model._orig_mod
    return model


def check_not_moved(model: nn.Module, device: Any) -> None:
    if device is not None and choose_device(device) != input_device(model):
        raise ValueError(
            f"The model is on {input_device(model)}, and a loaded model is never moved. Leave "
            f"device out, or call model.to({str(device)!r}) first."
        )


def input_device(model: nn.Module) -> torch.device:
    """An offloaded weight is on no device until accelerate's hook fetches it for a pass."""
    for module in model.modules():
        weight = next(module.parameters(recurse=False), None)
        if weight is not None and not weight.is_meta:
            return weight.device
        if weight is not None and (hook := _offloading_hook(module)):
            return torch.device(hook.execution_device)
    return next(model.parameters(), torch.empty(0)).device


def precision(weight_types: set[torch.dtype], device: torch.device) -> float:
    """The relative rounding error of a model's coarsest arithmetic."""
    dtypes = set(weight_types)
    if torch.amp.is_autocast_available(device.type) and torch.is_autocast_enabled(device.type):
        dtypes.add(torch.get_autocast_dtype(device.type))
    return max([product_precision(device), *(float(torch.finfo(dtype).eps) for dtype in dtypes)])


def product_precision(device: torch.device) -> float:
    """That of a product of float32 matrices, which torch's settings may have made coarser."""
    library: Any = torch.backends.cuda if device.type == "cuda" else torch.backends.mkldnn
    if hasattr(torch.backends, "fp32_precision"):
        setting = library.matmul.fp32_precision
    else:  # Before torch 2.9.
        coarsest = "tf32" if device.type == "cuda" else "bf16"
        setting = {"high": "tf32", "medium": coarsest}.get(torch.get_float32_matmul_precision())
    # Hardly a processor has TF32.
    applies = device.type == "cuda" or (device.type, setting) == ("cpu", "bf16")
    dtype = _PRODUCT_TYPES.get(str(setting), torch.float32) if applies else torch.float32
    return float(torch.finfo(dtype).eps)


def is_float32(model: nn.Module) -> bool:
    return float_types(model.parameters()) <= {torch.float32}


def weight_of(module: Any) -> Tensor:
    """The module's weight, on the device where it computes."""
    weight: Tensor = module.weight
    if weight.is_meta and (hook := _offloading_hook(module)):
        weight = hook.weights_map["weight"].to(hook.execution_device, weight.dtype)
    return weight


def float_types(weights: Iterable[Tensor]) -> set[torch.dtype]:
    # Weights of one byte are stored so, and computed with in a wider type.
    return {p.dtype for p in weights if p.is_floating_point() and p.itemsize > 1}


def _offloading_hook(module: nn.Module) -> Any:
    hook = vars(module).get("_hf_hook")
    return next((h for h in getattr(hook, "hooks", [hook]) if getattr(h, "offload", False)), None)


FLOAT32_PRECISION = float(torch.finfo(torch.float32).eps)

_HALVES = (torch.float16, torch.bfloat16)
# These only look at a weight, or hand it on. Widening it for them would keep a second model.
_HANDLING = {"__get__", "__len__", "clone", "detach", "dim", "numel", "size"}


@contextmanager
def in_float32() -> Iterator[None]:
    """Widens each weight just for the operation that reads it, on this thread alone."""
    with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False), _Widening():
        yield


class _Widening(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs, name = kwargs or {}, getattr(func, "__name__", "")
        if name in _HANDLING or name.startswith("is_"):
            return func(*args, **kwargs)
        if name == "embedding":
            return _widened(func(*args, **kwargs))
        return func(*_widened(args), **{key: _widened(value) for key, value in kwargs.items()})


def _widened(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.float() if value.dtype in _HALVES else value
    if isinstance(value, torch.dtype):
        return torch.float32 if value in _HALVES else value
    return type(value)(map(_widened, value)) if type(value) in (list, tuple) else value


_FLOAT32_ROUNDING = 1e-4
# Each layer adds its own rounding error.
_ROUNDINGS = 8

BothWays = Callable[[], tuple[ArrayLike, ArrayLike]]


def agree(both_ways: BothWays, precision: float, device: str) -> bool:
    """Whether two lists of log-odds differ by no more than the model's arithmetic explains."""
    if _within(both_ways, FLOAT32_PRECISION):
        return True
    if precision <= FLOAT32_PRECISION:
        return False
    # Half precision would hide a real difference, or look like one. Not every kernel has float32.
    with suppress(Exception), in_float32():
        return _within(both_ways, product_precision(torch.device(device)))
    return _within(both_ways, precision)


def warn_of_small_batches(device: str, who: str) -> None:
    """A CPU is kept busy by one text, so only other devices lose speed."""
    if device != "cpu":
        ModelWarning.warn(
            f"The model's output changes when a text is padded, so only {who} share a batch. "
            f"The results are right, and {device} will not be kept busy."
        )


def _within(both_ways: BothWays, precision: float) -> bool:
    plain, other = map(np.asarray, both_ways())
    size = max(1.0, float(np.abs(plain).max()))
    return bool(np.abs(plain - other).max() < max(_FLOAT32_ROUNDING, _ROUNDINGS * precision * size))
