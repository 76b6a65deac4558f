"""Choose a device, and cut work into batches that fit it."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import torch

T = TypeVar("T")

# Past these many tokens a pass is no faster, and takes more memory.
_TOKENS_ON_CPU = 2_048
_TOKENS_ON_GPU = 65_536
# Ample for a BERT-sized model. A larger one runs out of memory once, and its batches are halved.
_BYTES_A_TOKEN = 250_000
_MOST_PADDING = 1.25


def choose_device(device: str | torch.device | None) -> torch.device:
    if device is None:
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(
            f"The device {device!r} cannot be used here ({str(error).splitlines()[0][:120]}). "
            "Pass 'cpu', or leave device out to have one chosen."
        ) from None


def tokens_in_a_batch(device: torch.device) -> int:
    if device.type != "cuda":
        return _TOKENS_ON_CPU * (1 if device.type == "cpu" else 4)
    # What torch has reserved and is not using is free to us as well.
    idle = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return min(_TOKENS_ON_GPU, (torch.cuda.mem_get_info(device)[0] + idle) // _BYTES_A_TOKEN)


class Batcher:
    """Runs items in batches of like length, and halves the batches when memory runs out."""

    def __init__(self, tokens_per_token: int = 1) -> None:
        self._weight = tokens_per_token
        self._ceiling = _TOKENS_ON_GPU

    def run(
        self,
        work: Callable[[list[int]], Sequence[T]],
        lengths: Sequence[int],
        device: torch.device,
        groups: Sequence[Hashable] | None = None,
    ) -> list[T]:
        """Call `work` with lists of indices, never mixing groups. Answers come in item order."""
        budget = tokens_in_a_batch(device) // self._weight
        queues: dict[Hashable, list[int]] = {}
        for index in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
            queues.setdefault(groups[index] if groups else None, []).append(index)
        answers: list[Any] = [None] * len(lengths)
        for queue in queues.values():
            done = 0
            while done < len(queue):
                longest = max(1, lengths[queue[done]])
                batch = queue[done : done + max(1, min(budget, self._ceiling) // longest)]
                batch = [i for i in batch if (lengths[i] + 4) * _MOST_PADDING >= longest]
                try:
                    results = work(batch)
                except (MemoryError, RuntimeError) as error:
                    if not is_out_of_memory(error):
                        raise
                    if len(batch) == 1:
                        raise MemoryError(
                            f"One text of {longest} tokens does not fit in the memory of "
                            f"{device}. Pass a smaller max_length, free some memory, load the "
                            "model in half precision, or use methods=['shapley'], which keeps "
                            "no gradients."
                        ) from None
                    self._ceiling = len(batch) // 2 * longest
                    continue
                for index, result in zip(batch, results, strict=True):
                    answers[index] = result
                done += len(batch)
        # Memory may have been short for a moment only, so the ceiling creeps back.
        self._ceiling = min(_TOKENS_ON_GPU, self._ceiling + self._ceiling // 16 + 1)
        return answers


def is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return True
    return any(words in str(error) for words in ("out of memory", "can't allocate memory"))
