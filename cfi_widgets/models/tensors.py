"""Token ids on their way into a model, and its numbers on their way out."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cfi_widgets.arrays import Floats


def sent(array: NDArray[Any], device: Any) -> Tensor:
    """The array on the device. A plain copy to a GPU would wait for the passes before it."""
    tensor = torch.from_numpy(array)
    if torch.device(device).type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def received(tensor: Tensor) -> Callable[[], Tensor]:
    """Fetches the tensor to the CPU. A plain copy would also wait for passes that come after it."""
    tensor = tensor.detach()
    if not tensor.is_cuda:
        return tensor.cpu
    copy, copied = tensor.to("cpu", non_blocking=True), torch.cuda.Event()
    copied.record(torch.cuda.current_stream(tensor.device))

    def fetch() -> Tensor:
        copied.synchronize()
        return copy

    return fetch


class KnownMask(Tensor):
    """A mask on a device that answers `all()` and `sum()` from its twin on the CPU.

    transformers asks those in every pass, to see if there is padding, and would wait each time.
    """

    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]
    _made: tuple[Tensor, int]

    @classmethod
    def of(cls, mask: Tensor, twin: Tensor) -> Tensor:
        # A tensor that is made in inference mode keeps no count of its changes.
        if mask.is_cpu or mask.is_inference():
            return mask
        known = mask.as_subclass(cls)
        known._made = twin, known._version
        return known

    @property
    def _twin(self) -> Tensor:
        """Or else the mask itself, if the model has changed it in place."""
        twin, version = self._made
        return twin if version == self._version else self.as_subclass(Tensor)

    def to(self, *arguments: Any, **options: Any) -> Tensor:
        mask = super().to(*arguments, **options)
        return self.of(mask, self._twin.bool()) if mask.dtype == torch.bool else mask

    def __getitem__(self, index: Any) -> Tensor:
        mask, parts = super().__getitem__(index), index if type(index) is tuple else (index,)
        is_plain = all(type(part) is slice for part in parts)
        return self.of(mask, self._twin[index]) if is_plain else mask

    def all(self, *arguments: Any, **options: Any) -> Tensor:
        return Tensor.all(self if arguments or options else self._twin, *arguments, **options)

    def sum(self, *arguments: Any, **options: Any) -> Tensor:
        return Tensor.sum(self if arguments or options else self._twin, *arguments, **options)


def sent_inputs(tables: Mapping[str, NDArray[Any]], device: Any) -> dict[str, Tensor]:
    """A model's inputs, which are of one shape, in one transfer."""
    inputs = dict(zip(tables, sent(np.stack([*tables.values()]), device), strict=True))
    if (mask := tables.get("attention_mask")) is not None:
        inputs["attention_mask"] = KnownMask.of(inputs["attention_mask"], torch.as_tensor(mask))
    return inputs


def filled(rows: Sequence[list[int]], fill: Any) -> NDArray[np.int64]:
    """The rows, each filled up on the right to the length of the longest."""
    array = np.full((len(rows), max(map(len, rows))), fill or 0, dtype=np.int64)
    for line, row in zip(array, rows, strict=True):
        line[: len(row)] = row
    return array


def padded(rows: Sequence[list[int]], fill: Any, device: Any) -> Tensor:
    return sent(filled(rows, fill), device)


def softmax_log_odds(logits: Tensor) -> Tensor:
    """log(p / (1 − p)) of each row's softmax, with no probability to saturate."""
    if logits.shape[1] == 2:
        return logits - logits.flip(1)
    # Only the top class can hold nearly all the mass, so only it needs its own sum.
    is_top = torch.zeros_like(logits, dtype=torch.bool).scatter(1, logits.argmax(1, True), True)
    of_top = logits - logits.masked_fill(is_top, -torch.inf).logsumexp(1, keepdim=True)
    log_p = logits.log_softmax(1).masked_fill(is_top, -1.0)
    return torch.where(is_top, of_top, log_p - torch.log1p(-log_p.exp()))


def finite(values: Tensor, what: str) -> Floats:
    array: Floats = values.detach().cpu().double().numpy()
    if not np.isfinite(array).all():
        raise ValueError(
            f"The model's {what} are NaN or infinite. If it is in float16, load it in bfloat16 "
            "or float32; otherwise check its weights."
        )
    return array
