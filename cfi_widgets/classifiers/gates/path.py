"""A model's output and gradients along the path from an original to its counterfactual."""

import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from cfi_widgets.caching import cached_property
from cfi_widgets.classifiers.gates.layout import Layout
from cfi_widgets.classifiers.protocol import Classifier, Cut, Point
from cfi_widgets.models.batching import Batcher, Later, device_lock
from cfi_widgets.models.precision import agree, input_device, warn_of_small_batches
from cfi_widgets.models.private_copy import PrivateCopy
from cfi_widgets.models.tensors import finite, received, sent
from cfi_widgets.models.tokens import Tokens
from cfi_widgets.text.diff import Change, Diff
from cfi_widgets.text.segments import Segments

T = TypeVar("T")
GatedPass = Callable[[Sequence[Layout], Tensor], Tensor]
"""Gives every class's log-odds, for each layout and row of gates."""


class GatedClassifier(Classifier):
    """A transformers model that runs here, on a private copy and for one thread at a time."""

    can_run_in_float32 = True

    def __init__(self, model: Any, tokens: Tokens) -> None:
        self.name = str(model.name_or_path or type(model).__name__)
        self.model, self.copy = model, PrivateCopy(model)
        self.tokens, self.tokenize = tokens, tokens.bare_ids
        self._lock, self._batcher = threading.RLock(), Batcher()

    @property
    def device(self) -> str:
        return str(input_device(self.model))

    @property
    def lock(self) -> AbstractContextManager[Any]:
        return device_lock(self.device, self._lock)

    def count_cut(self, texts: Sequence[Segments]) -> int:
        return sum(length > (self.max_length or length) for length in self.uncut_lengths(texts))

    def cut(self, diff: Diff) -> Cut | None:
        longest = max(self.uncut_lengths([diff.original, diff.counterfactual]))
        if longest <= (self.max_length or longest):
            return None
        return Cut(longest, self.lay_out(diff).unread if self.tokens.has_offsets else ())

    @abstractmethod
    def uncut_lengths(self, texts: Sequence[Segments]) -> list[int]: ...

    @abstractmethod
    def lay_out(self, diff: Diff) -> Layout: ...

    @abstractmethod
    def gated_passes(self) -> AbstractContextManager[GatedPass]:
        """The model is made ready once for all the passes inside this."""


class TokenPath:
    def __init__(self, owner: GatedClassifier, diff: Diff, target: int, against: int | None):
        self.owner = owner
        self.layout = owner.lay_out(diff)
        self.target = target
        self.against = against
        self.gates = self.layout.gates
        self.tokens = self.layout.length
        in_old, in_new = self.layout.columns[-2:]
        self.shift = int(np.abs((in_new - in_old).cumsum()).max(initial=0))


_Place = tuple[TokenPath, float]
_Read = Callable[[GatedPass, list[_Place], str], Later[T]]


class Gates:
    """The `Gradients` of a classifier. Its paths share passes."""

    def __init__(self, owner: GatedClassifier) -> None:
        self._owner = owner
        # A pass that keeps what its gradients need takes several times the memory.
        self._with_gradients = Batcher(tokens_per_token=4)
        self._without = Batcher()

    @property
    def precision(self) -> float:
        return self._owner.copy.precision

    def path(self, diff: Diff, target: int, against: int | None = None) -> TokenPath:
        return TokenPath(self._owner, diff, target, against)

    def points(self, places: Sequence[_Place]) -> Sequence[Point]:
        return self._in_batches(_points, places, gradients=True)

    def values(self, places: Sequence[_Place]) -> Sequence[float]:
        return self._in_batches(_values, places, gradients=False)

    def _in_batches(
        self, read: _Read[T], places: Sequence[_Place], *, gradients: bool
    ) -> Sequence[T]:
        paths = [path for path, _ in places]
        groups = None if len(set(paths)) > 1 and self._can_share else paths
        batcher = self._with_gradients if gradients else self._without
        device = self._owner.device
        with self._passes(gradients=gradients) as run:
            return batcher.start(
                lambda batch: read(run, [places[i] for i in batch], device),
                [path.tokens for path in paths],
                torch.device(device),
                groups,
            )

    @cached_property
    def _can_share(self) -> bool:
        """Whether a path that is filled up to the length of another keeps its own output."""
        # BART refuses a batch whose texts differ in their number of end tokens.
        if self._owner.model.config.is_encoder_decoder:
            return False
        diffs = (Diff((text,), (Change(0, 0, 1, "b"),)) for text in ("a c", "a b c d e f g h"))
        short, long = ((self.path(diff, 0), 0.5) for diff in diffs)
        device = self._owner.device

        def both_ways() -> tuple[float, float]:
            with self._passes(gradients=True) as run:
                alone, shared = _points(run, [short], device), _points(run, [short, long], device)
                return alone()[0][0], shared()[0][0]

        try:
            shares = agree(both_ways, self.precision, device)
        except Exception:
            return False
        if not shares:
            warn_of_small_batches(device, "the gradient passes of one pair")
        return shares

    @contextmanager
    def _passes(self, *, gradients: bool) -> Iterator[GatedPass]:
        """Gradients are as asked, on any thread and whatever the caller switched off."""
        with (
            self._owner.lock,
            torch.inference_mode(False),
            torch.set_grad_enabled(gradients),
            self._owner.gated_passes() as run,
        ):
            yield run


def _gates_at(places: list[_Place], device: str) -> Tensor:
    steps = np.array([step for _, step in places], dtype=np.float32)
    width = max(path.gates for path, _ in places)
    return sent(steps[:, None].repeat(width, 1), device)


def _values(run: GatedPass, places: list[_Place], device: str) -> Later[float]:
    values = received(_log_odds(run, [path for path, _ in places], _gates_at(places, device)))
    return lambda: finite(values(), "logits").tolist()


def _points(run: GatedPass, places: list[_Place], device: str) -> Later[Point]:
    paths = [path for path, _ in places]
    gates = _gates_at(places, device).requires_grad_()
    values = _log_odds(run, paths, gates)
    (gradients,) = torch.autograd.grad(values.sum(), gates)
    values_there, gradients_there = received(values), received(gradients)

    def fetch() -> list[Point]:
        outputs = finite(values_there(), "logits").tolist()
        slopes = finite(gradients_there(), "gradients")
        rows = zip(paths, outputs, slopes, strict=True)
        return [(value, row[: path.gates]) for path, value, row in rows]

    return fetch


def _log_odds(run: GatedPass, paths: list[TokenPath], gates: Tensor) -> Tensor:
    log_odds = run([path.layout for path in paths], gates)
    # A path that is against no class has its target twice.
    pairs = [(p.target, p.target if p.against is None else p.against) for p in paths]
    classes = sent(np.array(pairs), log_odds.device)
    both = log_odds.gather(1, classes)
    if all(path.against is None for path in paths):
        return both[:, 0]
    log_p = torch.nn.functional.logsigmoid(both)
    return torch.where(classes[:, 0] == classes[:, 1], both[:, 0], log_p[:, 0] - log_p[:, 1])
