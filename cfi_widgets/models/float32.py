"""Run a half-precision model in float32, to tell a real difference from rounding."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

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
