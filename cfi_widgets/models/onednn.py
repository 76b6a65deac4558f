"""Linear layers through oneDNN, on the processors where torch's default is slow.

torch multiplies float32 matrices with Intel's MKL, which leaves AVX-512 unused on AMD. oneDNN,
which torch also ships, gives the same products there in under half the time.
"""

import platform
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

# Below this the call costs more than it saves.
_LEAST_WEIGHTS = 100_000


@cache
def helps() -> bool:
    cpuinfo = Path("/proc/cpuinfo")
    vendor = cpuinfo.read_text() if cpuinfo.exists() else platform.processor()
    if "AuthenticAMD" not in vendor or torch.backends.cpu.get_cpu_capability() != "AVX512":
        return False
    try:
        return bool(_product(torch.ones(1, 2), torch.ones(1, 2), None).item() == 2)
    except (AttributeError, RuntimeError, TypeError):  # The operator is not a public one.
        return False


def speed_up(module: nn.Module) -> None:
    """Alter a module of a private copy, if it is a plain linear layer that would gain."""
    if not helps() or type(module) is not nn.Linear or "forward" in vars(module):
        return
    weight = module.weight
    is_plain = type(weight) in (Tensor, nn.Parameter) and weight.dtype == torch.float32
    if is_plain and weight.is_cpu and weight.numel() >= _LEAST_WEIGHTS:
        vars(module)["forward"] = partial(_Linear.apply, weight, module.bias)


def _product(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    result: Tensor = torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")
    return result


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, bias: Tensor | None, states: Tensor) -> Tensor:
        ctx.weight = weight
        return _product(states.float().contiguous(), weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, None, Tensor]:
        return None, None, _product(gradients[0].contiguous(), ctx.weight.T, None)
