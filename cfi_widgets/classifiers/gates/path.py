"""A network's output and gradients along the path from an original to its counterfactual."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor

from cfi_widgets.caching import cached_property
from cfi_widgets.classifiers.gates.layout import Layout
from cfi_widgets.classifiers.protocol import Point
from cfi_widgets.models.batching import Batcher, Later
from cfi_widgets.models.probing import agree, warn_of_small_batches
from cfi_widgets.models.tensors import finite, sent
from cfi_widgets.text.diff import Change, Diff

T = TypeVar("T")


class GatedNetwork(Protocol):
    """What gates need of a model."""

    lock: "threading.RLock"
    is_encoder_decoder: bool

    @property
    def device(self) -> str: ...

    @property
    def precision(self) -> float: ...

    def lay_out(self, diff: Diff) -> Layout: ...

    def gated_log_odds(self, layouts: Sequence[Layout], gates: Tensor) -> Tensor:
        """Every class's log-odds, for each layout and row of gates."""


class TokenPath:
    def __init__(self, network: GatedNetwork, diff: Diff, target: int) -> None:
        self.network = network
        self.layout = network.lay_out(diff)
        self.target = target
        self.gates = self.layout.gates
        self.tokens = self.layout.length
        in_old, in_new = self.layout.columns[-2:]
        self.shift = int(np.abs((in_new - in_old).cumsum()).max(initial=0))

    def log_odds(self, gates: Tensor) -> Tensor:
        return _log_odds([self] * len(gates), gates)

    @contextmanager
    def differentiable(self) -> Iterator[None]:
        """Gradients are on, whichever thread this is and whatever the caller switched off."""
        with self.network.lock, torch.inference_mode(False), torch.enable_grad():
            yield


_Place = tuple[TokenPath, float]


class Gates:
    """The `Gradients` of a network. Its paths share passes."""

    def __init__(self, network: GatedNetwork) -> None:
        self._network = network
        # A pass that keeps what its gradients need takes several times the memory.
        self._with_gradients = Batcher(tokens_per_token=4)
        self._without = Batcher()

    @property
    def precision(self) -> float:
        return self._network.precision

    def path(self, diff: Diff, target: int) -> TokenPath:
        return TokenPath(self._network, diff, target)

    def points(self, places: Sequence[_Place]) -> list[Point]:
        return self._in_batches(self._with_gradients, _points, places)

    def values(self, places: Sequence[_Place]) -> list[float]:
        return self._in_batches(self._without, _values, places)

    def _in_batches(
        self, batcher: Batcher, read: Callable[[list[_Place]], Later[T]], places: Sequence[_Place]
    ) -> list[T]:
        paths = [path for path, _ in places]
        return batcher.run(
            lambda batch: read([places[i] for i in batch]),
            [path.tokens for path in paths],
            torch.device(self._network.device),
            None if len(set(paths)) > 1 and self._can_share else paths,
        )

    @cached_property
    def _can_share(self) -> bool:
        """Whether a path that is filled up to the length of another keeps its own output."""
        # BART refuses a batch whose texts differ in their number of end tokens.
        if self._network.is_encoder_decoder:
            return False
        diffs = (Diff((text,), (Change(0, 0, 1, "b"),)) for text in ("a c", "a b c d e f g h"))
        short, long = ((self.path(diff, 0), 0.5) for diff in diffs)

        def both_ways() -> tuple[float, float]:
            return _points([short])()[0][0], _points([short, long])()[0][0]

        try:
            shares = agree(both_ways, self._network.precision, self._network.device)
        except Exception:
            return False
        if not shares:
            warn_of_small_batches(self._network.device, "the gradient passes of one pair")
        return shares


def _gates_at(places: list[_Place]) -> Tensor:
    steps = np.array([step for _, step in places], dtype=np.float32)
    width = max(path.gates for path, _ in places)
    return sent(steps[:, None].repeat(width, 1), places[0][0].network.device)


def _values(places: list[_Place]) -> Later[float]:
    paths = [path for path, _ in places]
    with paths[0].differentiable(), torch.no_grad():
        values = _log_odds(paths, _gates_at(places))
    return lambda: finite(values, "logits").tolist()


def _points(places: list[_Place]) -> Later[Point]:
    paths = [path for path, _ in places]
    with paths[0].differentiable():
        gates = _gates_at(places).requires_grad_()
        values = _log_odds(paths, gates)
        (gradients,) = torch.autograd.grad(values.sum(), gates)
    values = values.detach()

    def fetch() -> list[Point]:
        outputs, slopes = finite(values, "logits").tolist(), finite(gradients, "gradients")
        rows = zip(paths, outputs, slopes, strict=True)
        return [(value, row[: path.gates]) for path, value, row in rows]

    return fetch


def _log_odds(paths: list[TokenPath], gates: Tensor) -> Tensor:
    log_odds = paths[0].network.gated_log_odds([path.layout for path in paths], gates)
    targets = sent(np.array([path.target for path in paths])[:, None], log_odds.device)
    return log_odds.gather(1, targets)[:, 0]
