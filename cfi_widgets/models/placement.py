"""Where a loaded model computes, and how precisely. Its parts may differ in both."""

from typing import Any

import torch
from torch import Tensor, nn

from cfi_widgets.models.batching import choose_device

_PARALLEL = (nn.DataParallel, nn.parallel.DistributedDataParallel)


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


def precision(model: nn.Module) -> float:
    """The relative rounding error of the model's coarsest arithmetic."""
    dtypes = _float_types(model)
    device = input_device(model).type
    if torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device):
        dtypes.add(torch.get_autocast_dtype(device))
    return max(float(torch.finfo(dtype).eps) for dtype in dtypes | {torch.float32})


def is_float32(model: nn.Module) -> bool:
    return _float_types(model) <= {torch.float32}


def weight_of(module: Any) -> Tensor:
    """The module's weight, on the device where it computes."""
    weight: Tensor = module.weight
    if weight.is_meta and (hook := _offloading_hook(module)):
        weight = hook.weights_map["weight"].to(hook.execution_device, weight.dtype)
    return weight


def _float_types(model: nn.Module) -> set[torch.dtype]:
    # Weights of one byte are stored so, and computed with in a wider type.
    return {p.dtype for p in model.parameters() if p.is_floating_point() and p.itemsize > 1}


def _offloading_hook(module: nn.Module) -> Any:
    hook = vars(module).get("_hf_hook")
    return next((h for h in getattr(hook, "hooks", [hook]) if getattr(h, "offload", False)), None)
