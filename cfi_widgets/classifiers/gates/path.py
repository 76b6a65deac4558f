"""A network's output and gradients along the path from an original to its counterfactual."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor

from cfi_widgets.caching import cached_property
from cfi_widgets.classifiers.gates.layout import Layout
from cfi_widgets.classifiers.protocol import Point
from cfi_widgets.models.batching import Batcher, Later
from cfi_widgets.models.precision import agree, warn_of_small_batches
from cfi_widgets.models.tensors import finite, received, sent
from cfi_widgets.text.diff import Change, Diff

T = TypeVar("T")
GatedPass = Callable[[Sequence[Layout], Tensor], Tensor]
"""Gives every class's log-odds, for each layout and row of gates."""


class GatedNetwork(Protocol):
    """What gates need of a model."""

    is_encoder_decoder: bool

    @property
    def lock(self) -> AbstractContextManager[Any]: ...

    @property
    def device(self) -> str: ...

    @property
    def precision(self) -> float: ...

    def lay_out(self, diff: Diff) -> Layout: ...

    def gated_passes(self) -> AbstractContextManager[GatedPass]:
        """The model is made ready once for all the passes inside this."""


class TokenPath:
    def __init__(self, network: GatedNetwork, diff: Diff, target: int, against: int | None) -> None:
        self.network = network
        self.layout = network.lay_out(diff)
        self.target = target
        self.against = against
        self.gates = self.layout.gates
        self.tokens = self.layout.length
        in_old, in_new = self.layout.columns[-2:]
        self.shift = int(np.abs((in_new - in_old).cumsum()).max(initial=0))


_Place = tuple[TokenPath, float]
_Read = Callable[[GatedPass, list[_Place], torch.device], Later[T]]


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

    def path(self, diff: Diff, target: int, against: int | None = None) -> TokenPath:
        return TokenPath(self._network, diff, target, against)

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
        device = torch.device(self._network.device)
        with _exclusively(self._network, gradients=gradients), self._network.gated_passes() as run:
            return batcher.start(
                lambda batch: read(run, [places[i] for i in batch], device),
                [path.tokens for path in paths],
                device,
                groups,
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
            network, device = self._network, torch.device(self._network.device)
            with _exclusively(network, gradients=True), network.gated_passes() as run:
                alone, shared = _points(run, [short], device), _points(run, [short, long], device)
                return alone()[0][0], shared()[0][0]

        try:
            shares = agree(both_ways, self._network.precision, self._network.device)
        except Exception:
            return False
        if not shares:
            warn_of_small_batches(self._network.device, "the gradient passes of one pair")
        return shares


@contextmanager
def _exclusively(network: GatedNetwork, *, gradients: bool) -> Iterator[None]:
    """Gradients are as asked, whichever thread this is and whatever the caller switched off."""
    with network.lock, torch.inference_mode(False), torch.set_grad_enabled(gradients):
        yield


def _gates_at(places: list[_Place], device: torch.device) -> Tensor:
    steps = np.array([step for _, step in places], dtype=np.float32)
    width = max(path.gates for path, _ in places)
    return sent(steps[:, None].repeat(width, 1), device)


def _values(run: GatedPass, places: list[_Place], device: torch.device) -> Later[float]:
    values = received(_log_odds(run, [path for path, _ in places], _gates_at(places, device)))
    return lambda: finite(values(), "logits").tolist()


def _points(run: GatedPass, places: list[_Place], device: torch.device) -> Later[Point]:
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
