"""Choose a device, and cut work into batches that fit it."""

import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import torch

from cfi_widgets.jobs.requests import Deferred, may_defer

T = TypeVar("T")
Later = Callable[[], Sequence[T]]
"""Fetches the answers of a pass that a device has been given, and waits for it if need be."""
_Pass = Callable[[list[int]], Sequence[T] | Later[T]]
_Groups = Sequence[Hashable] | None

# Past these many tokens a pass is no faster, and takes more memory.
_TOKENS_ON_CPU = 2_048
_TOKENS_ON_GPU = 65_536
# Ample for a BERT-sized model. A larger one runs out of memory once, and its batches are halved.
_BYTES_A_TOKEN = 250_000
_MOST_PADDING = 1.25
# On a device with room for large batches, this share of one costs about as much as another call.
_FREE_PADDING = 1 / 16
_SMALL_BATCH = 2_048
# A call reads all the weights, which takes a CPU about as long as this many tokens do.
_TOKENS_A_CALL = 32
# Tokens times the width squared. An H100's 132 multiprocessors take 4,000 of BERT's in that time.
_WEIGHTS_A_PROCESSOR = 18_000_000
_MPS_LOCK = threading.RLock()
_OUT_OF_MEMORY = (
    "out of memory",  # CUDA, ROCm, MPS, XPU, XLA
    "alloc_failed",  # cuBLAS, cuDNN
    "out_of_device_memory",  # XPU's runtime
    "out_of_host_memory",
    "invalid buffer size",  # MPS
    "total bytes of ndarray",
    "can't allocate memory",  # The CPU, on Linux and macOS
    "cannot allocate memory",
    "not enough memory",  # The CPU, on Windows
    "bad_alloc",
    "bad allocation",
    "failed to allocate memory",  # ONNX Runtime
    "oom when allocating",  # TensorFlow
)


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


def device_lock(device: str | torch.device | None, own: Any = None) -> AbstractContextManager[Any]:
    """What a thread holds to use a model: its `own` lock, if it has one, but on MPS the device's.

    Two threads that use MPS at once can abort the process, even with different models.
    """
    return _MPS_LOCK if str(device).startswith("mps") else own or nullcontext()


def tokens_in_a_batch(device: torch.device, weight: int = 1) -> int:
    """Each takes `weight` times the memory of a token in a plain pass."""
    if device.type != "cuda":
        return _TOKENS_ON_CPU * (1 if device.type == "cpu" else 4) // weight
    # What torch has reserved and is not using is free to us as well.
    idle = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    free = torch.cuda.mem_get_info(device)[0] + idle
    return min(_TOKENS_ON_GPU, free // (_BYTES_A_TOKEN * weight))


def free_tokens(device: str, width: int) -> int:
    """How many a model of this width computes in the time that Python takes to start a pass."""
    if not device.startswith("cuda"):
        return 0
    processors = torch.cuda.get_device_properties(device).multi_processor_count
    return int(_WEIGHTS_A_PROCESSOR * processors // width**2)


def has_room_to_spare(device: str | None) -> bool:
    """Whether a few more texts in a batch cost less than another call."""
    return tokens_in_a_batch(torch.device(device or "cpu")) > _SMALL_BATCH


class Batcher:
    """Runs items in batches of like length, and halves the batches when memory runs out."""

    def __init__(self, tokens_per_token: int = 1, *, no_memory: str | None = None) -> None:
        """`no_memory` is the error for one item that does not fit, if lengths are not tokens."""
        self._no_memory = no_memory
        self._weight = tokens_per_token
        self._ceiling = _TOKENS_ON_GPU

    def run(self, work: _Pass[T], lengths: Sequence[int], device: torch.device) -> list[T]:
        return list(self.start(work, lengths, device))

    def start(
        self, work: _Pass[T], lengths: Sequence[int], device: torch.device, groups: _Groups = None
    ) -> Sequence[T]:
        """Call `work` with lists of indices, never mixing groups. Answers come in item order.

        If it answers with a `Later`, the next batches are prepared while the device is busy, and
        a driver that allows it gets the answers before the device is done.
        """

        def fetch() -> list[T]:
            answers: list[Any] = [None] * len(lengths)
            with device_lock(device):
                for batch, given in started:
                    found = given() if callable(given) else given
                    for index, answer in zip(batch, found, strict=True):
                        answers[index] = answer
            return answers

        with device_lock(device):
            started = self._started(work, lengths, device, groups)
        return Deferred(fetch) if may_defer.get() else fetch()

    def _started(
        self, work: _Pass[T], lengths: Sequence[int], device: torch.device, groups: _Groups
    ) -> list[tuple[list[int], Sequence[T] | Later[T]]]:
        budget = tokens_in_a_batch(device, self._weight)
        queues: dict[Hashable, list[int]] = {}
        for index in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
            queues.setdefault(groups[index] if groups else None, []).append(index)
        started: list[tuple[list[int], Sequence[T] | Later[T]]] = []
        for queue in queues.values():
            done = 0
            while done < len(queue):
                longest = max(1, lengths[queue[done]])
                batch = _next_batch(queue, done, lengths, min(budget, self._ceiling))
                try:
                    started.append((batch, work(batch)))
                except Exception as error:
                    if not is_out_of_memory(error):
                        raise
                    if len(batch) == 1:
                        raise MemoryError(self._no_memory or _too_long(longest, device)) from None
                    self._ceiling = len(batch) // 2 * longest
                    continue
                done += len(batch)
        # Memory may have been short for a moment only, so the ceiling creeps back.
        self._ceiling = min(_TOKENS_ON_GPU, self._ceiling + self._ceiling // 16 + 1)
        return started


def _next_batch(queue: list[int], first: int, lengths: Sequence[int], budget: int) -> list[int]:
    """The queue has the longest first."""
    longest, padding = max(1, lengths[queue[first]]), 0
    free = max(_TOKENS_A_CALL, (budget - _SMALL_BATCH) * _FREE_PADDING)
    batch = queue[first : first + max(1, budget // longest)]
    for size, index in enumerate(batch):
        padding += longest - lengths[index]
        if padding > free and (lengths[index] + 4) * _MOST_PADDING < longest:
            return batch[:size]
    return batch


def is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return True
    return any(words in str(error).lower() for words in _OUT_OF_MEMORY)


def _too_long(tokens: int, device: torch.device) -> str:
    return (
        f"One text of {tokens} tokens does not fit in the memory of {device}. Pass a smaller "
        "max_length, free some memory, load the model in half precision, or use "
        "methods=['shapley'], which keeps no gradients."
    )
