"""The keys and values of the prompt before the text, computed once for each state of a model."""

import inspect
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, PreTrainedModel

from cfi_widgets.models.placement import input_device
from cfi_widgets.models.private_copy import PrivateCopy

_WITNESSES = 3


class Prefix:
    def __init__(self, model: Any, copy: PrivateCopy, ids: list[int]) -> None:
        self._copy = copy
        self._ids = ids
        self._layers: list[tuple[Tensor, Tensor]] = []
        self._witness: Tensor | None = None
        stock = next(module for module in model.modules() if isinstance(module, PreTrainedModel))
        # transformers renamed this argument within version 5.
        is_renamed = "cache" in inspect.signature(stock.forward).parameters
        self._argument = "cache" if is_renamed else "past_key_values"

    def shared_by(self, row: list[int]) -> int:
        """How many of a row's first tokens are the prefix's. Its last is always left to compute."""
        pairs = list(zip(self._ids, row[:-1], strict=False))
        return next((i for i, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))

    def refresh(self) -> None:
        """Training, another adapter or another device all show in a pass over a few tokens."""
        if not self._ids:
            return
        with torch.inference_mode(False), torch.no_grad(), self._copy.lent() as model:
            embeddings = model.get_input_embeddings()(
                torch.tensor(self._ids, device=input_device(model))
            )
            logits = self._pass(model, self._ids[:_WITNESSES], use_cache=False)
            witness = torch.cat(
                [logits.flatten().float(), embeddings.float().sum(1).to(logits.device)]
            )
            known = self._witness
            if known is None or known.device != witness.device or not torch.equal(known, witness):
                # Made without the model's config, a cache drops nothing that leaves a window.
                cache = DynamicCache()
                self._pass(model, self._ids, use_cache=True, **{self._argument: cache})
                self._layers = [(layer.keys, layer.values) for layer in cache.layers]
                self._witness = witness

    def inputs(self, length: int) -> dict[str, object]:
        """The arguments that put so many of its tokens before every row of a batch."""
        if not length:
            return {"use_cache": False}
        layers = [(keys[:, :, :length], values[:, :, :length]) for keys, values in self._layers]
        return {"use_cache": True, self._argument: _SharedCache(layers)}

    def _pass(self, model: Any, ids: list[int], **options: object) -> Tensor:
        head = model.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, args: (args[0][:, -1:],)):
            logits: Tensor = model(
                input_ids=torch.tensor([ids], device=input_device(model)), **options
            ).logits
        return logits


class _SharedCache(DynamicCache):  # type: ignore[misc]
    """Never grows, so a batch holds copies of the prefix for one layer at a time."""

    def __init__(self, layers: list[tuple[Tensor, Tensor]]) -> None:
        super().__init__()
        for index, (keys, values) in enumerate(layers):
            super().update(keys, values, index)

    def update(
        self, keys: Tensor, values: Tensor, layer_idx: int, *_args: Any, **_kwargs: Any
    ) -> tuple[Tensor, Tensor]:
        layer, shape = self.layers[layer_idx], (len(keys), -1, -1, -1)
        return (
            torch.cat([layer.keys.expand(shape), keys], dim=2),
            torch.cat([layer.values.expand(shape), values], dim=2),
        )
