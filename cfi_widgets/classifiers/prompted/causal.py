"""A causal model reads each text once: after the kept prompt, and before all the answers."""

import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import DynamicCache, PreTrainedModel

from cfi_widgets.classifiers.gates.layout import GATE_ROW, NO_GATE, Layout
from cfi_widgets.classifiers.gates.path import GatedClassifier
from cfi_widgets.classifiers.gates.stream import Stream, log_presence, sum_before
from cfi_widgets.classifiers.prompted.language_model import (
    AnswerTree,
    LanguageModel,
    blend_embeddings,
    move_positions,
)
from cfi_widgets.models.batching import is_out_of_memory
from cfi_widgets.models.precision import input_device
from cfi_widgets.models.private_copy import PrivateCopy
from cfi_widgets.models.tensors import padded
from cfi_widgets.models.tokens import has_endless_positions, position_limit

# The kinds of attention that take a mask of ours.
_MASKABLE = ("sdpa", "eager")
# So many tokens show whether the model has changed.
_WITNESSES = 3


def longest_sure(config: Any) -> int:
    """The length past which the model may attend, or count positions, in a way of its own."""
    rope = getattr(config, "rope_parameters", None) or {}
    limits = [getattr(config, key, None) for key in ("window_size", "attention_chunk_size")]
    if not getattr(config, "layer_types", None):
        limits.append(getattr(config, "sliding_window", None))
    if rope.get("rope_type") == "longrope":
        limits.append(rope.get("original_max_position_embeddings"))
    return min((limit for limit in limits if isinstance(limit, int) and limit), default=sys.maxsize)


def attention_masks(
    config: Any, bias: Tensor, positions: Tensor, start: int, ancestry: Tensor, dtype: torch.dtype
) -> Tensor | dict[str, Tensor]:
    """One mask, or one for each kind of layer: [rows, 1, queries, `start` + queries]."""
    width, columns = bias.shape[1], positions.shape[1]
    sees = torch.ones(columns, start + columns, dtype=torch.bool, device=bias.device).tril(start)
    sees[width:, start + width :] = ancestry
    full = torch.where(sees, pad(bias, (start, columns - width))[:, None, :], -torch.inf)

    def finished(mask: Tensor) -> Tensor:
        # A row of minus infinity would give NaN, and half the least leaves room for the scores.
        return mask.clamp(min=torch.finfo(dtype).min / 2)[:, None].to(dtype)

    window = getattr(config, "sliding_window", None)
    kinds = set(getattr(config, "layer_types", None) or ["sliding_attention"])
    if not window or "sliding_attention" not in kinds:
        return finished(full)
    kept = torch.arange(start, device=bias.device).expand(len(bias), -1)
    distances = positions[:, :, None] - torch.cat([kept, positions], dim=1)[:, None, :]
    inside = (window - distances).clamp(0, 1)
    edge = log_presence(inside * inside * (3 - 2 * inside)).masked_fill(inside == 0, -torch.inf)
    if len(kinds) == 1:
        return finished(full + edge)
    return {"full_attention": finished(full), "sliding_attention": finished(full + edge)}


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

    def update(
        self, keys: Tensor, values: Tensor, layer_idx: int, *_args: Any, **_kwargs: Any
    ) -> tuple[Tensor, Tensor]:
        layer, shape = self.layers[layer_idx], (len(keys), -1, -1, -1)
        return (
            torch.cat([layer.keys.expand(shape), keys], dim=2),
            torch.cat([layer.values.expand(shape), values], dim=2),
        )


class CausalModel(LanguageModel):
    def __init__(
        self, owner: GatedClassifier, tree: AnswerTree, prompt: list[int], probe: list[int]
    ):
        """`prompt` is before every text. On `probe`, a shared pass must equal a plain one."""
        super().__init__(owner, tree)
        model = owner.model
        self._config = model.config.get_text_config()
        self._longest_shared = longest_sure(self._config) - tree.depth
        self._positions = None if has_endless_positions(model) else position_limit(model)
        self._prefix = Prefix(model, self.copy, probe[:4])
        self.has_gates = self._can_share([probe, probe[:7]])
        self._prefix = Prefix(model, self.copy, prompt)

    def cost(self, ids: list[int]) -> int:
        if not self._shares(ids):
            return (len(ids) + self.tree.depth) * len(self.tree.branches)
        kept = self._prefix.shared_by(ids)
        # A kept token is only attended to, which takes a small part of a token's memory.
        return len(ids) - kept + kept // 8 + len(self.tree.nodes)

    def refresh(self) -> None:
        if self.has_gates:
            self._prefix.refresh()

    def logits(self, rows: Sequence[list[int]]) -> Tensor:
        return self._shared(rows) if all(map(self._shares, rows)) else self._plain(rows)

    def gated_logits(self, layouts: Sequence[Layout], gates: Tensor) -> Tensor:
        start = min(self._prefix.shared_by(_before_gates(layout)) for layout in layouts)
        rests = {layout: replace(layout, columns=layout.columns[:, start:]) for layout in layouts}
        stream = Stream.of([rests[layout] for layout in layouts], gates)
        ids, positions = self._with_answers(stream.old, stream.presence, start)
        nodes = (0, len(self.tree.nodes) - 1)
        with self.copy.lent(eager_attention=True) as model:
            blend_embeddings(model, pad(stream.new, nodes), pad(stream.blend, nodes))
            if stream.moves:
                move_positions(model, positions)
            bias = log_presence(stream.presence)
            return self._read(model, ids, positions, bias, start, stream.last_present)

    def _shares(self, ids: list[int]) -> bool:
        return self.has_gates and len(ids) <= self._longest_shared

    def _shared(self, rows: Sequence[list[int]]) -> Tensor:
        start, device = min(map(self._prefix.shared_by, rows)), self.owner.device
        # Filled up on the left, every row ends in the same column.
        own = padded([row[start:][::-1] for row in rows], -1, device).flip(1)
        presence = (own >= 0).float()
        ids, positions = self._with_answers(own.clamp(min=0), presence, start)
        is_maskable = self._config._attn_implementation in _MASKABLE
        with self.copy.lent(eager_attention=not is_maskable) as model:
            return self._read(model, ids, positions, presence.log(), start, lambda states: states)

    def _with_answers(self, ids: Tensor, presence: Tensor, start: int) -> tuple[Tensor, Tensor]:
        """The ids and positions, with a column for each node. Siblings share a position."""
        nodes = self.tree.nodes[1:]
        tokens = ids.new_tensor([node[-1] for node in nodes]).expand(len(ids), -1)
        after = presence.sum(1, keepdim=True) + presence.new_tensor([len(n) - 1 for n in nodes])
        return torch.cat([ids, tokens], 1), start + torch.cat([sum_before(presence), after], 1)

    def _read(
        self,
        model: Any,
        ids: Tensor,
        positions: Tensor,
        bias: Tensor,
        start: int,
        pool: Callable[[Tensor], Tensor],
    ) -> Tensor:
        """`bias` is added to the attention that each of the text's columns gets."""
        width = bias.shape[1]

        def at_nodes(_head: object, args: Any) -> tuple[Tensor]:
            return (torch.cat([pool(args[0][:, :width])[:, -1:], args[0][:, width:]], dim=1),)

        model.get_output_embeddings().register_forward_pre_hook(at_nodes)
        whole = positions.detach().round().long()
        logits: Tensor = model(
            input_ids=ids,
            position_ids=whole.clamp(max=self._positions - 1) if self._positions else whole,
            attention_mask=attention_masks(
                self._config, bias, positions, start, self.tree.ancestry[1:, 1:], model.dtype
            ),
            **self._prefix.inputs(start),
        ).logits
        return logits

    def _plain(self, rows: Sequence[list[int]]) -> Tensor:
        """The whole prompt once for each branch, which suits any architecture."""
        tree = self.tree
        whole = [[*row, *branch] for row in rows for branch in tree.branches]
        ids = padded(whole, 0, self.owner.device)
        lines = [[i * len(tree.branches) + b for b in tree.branch_of] for i in range(len(rows))]
        # Counted from the end, since an adapter may put tokens of its own before the prompt.
        steps = [[len(row) - 1 + len(node) - ids.shape[1] for node in tree.nodes] for row in rows]
        mask = padded([[1] * len(row) for row in whole], 0, self.owner.device)
        with self.copy.lent() as model:
            model.get_output_embeddings().register_forward_pre_hook(
                lambda _, args: (args[0][lines, steps],)
            )
            logits: Tensor = model(input_ids=ids, attention_mask=mask, use_cache=False).logits
        return logits

    def _can_share(self, rows: list[list[int]]) -> bool:
        with self.owner.lock, torch.no_grad():
            plain = self.tree.log_mass(self._plain(rows))
            try:
                self._prefix.refresh()
                shared = self.tree.log_mass(self._shared(rows))
            except Exception as error:
                # A model with no attention, or with masks of its own, fails in its own way.
                if is_out_of_memory(error):
                    raise
                return False
        return bool((shared - plain).abs().max() < max(3e-4, 64 * self.copy.precision))


def _before_gates(layout: Layout) -> list[int]:
    slots = zip(layout.columns[0].tolist(), layout.columns[GATE_ROW], strict=True)
    return [old for old, _ in takewhile(lambda slot: slot[1] == NO_GATE, slots)]
