"""What some architectures need beyond presence, learned positions and rotary positions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from cfi_widgets.classifiers.gates.stream import Stream, log_presence, spline_taps
from cfi_widgets.models.alterations import Alterations
from cfi_widgets.models.parts import parts_named, parts_with

Inputs = dict[str, Tensor]


def adapt(model: Any, stream: Stream, alter: Alterations, inputs: Inputs) -> None:
    adapter = _ADAPTERS.get(model.config.model_type)
    if adapter:
        adapter(model, stream, alter, inputs)


def _distances(stream: Stream) -> Tensor:
    """From each key to each query."""
    return stream.positions[:, :, None] - stream.positions[:, None, :]


def _modernbert(model: Any, stream: Stream, alter: Alterations, inputs: Inputs) -> None:
    """Its local window is measured in positions, and its mean is weighted by presence."""
    body = parts_named(model, "ModernBertModel")[0]
    dtype = body.get_input_embeddings().weight.dtype
    reach = (model.config.local_attention // 2 + 1 - _distances(stream).abs()).clamp(0, 1)
    window = log_presence(reach * reach * (3 - 2 * reach))[:, None].to(dtype)
    masks = {"full_attention": None, "sliding_attention": window}
    alter.before(
        body, lambda _m, args, kwargs: (args, {**kwargs, "attention_mask": masks}), with_kwargs=True
    )
    inputs["attention_mask"] = stream.presence.to(dtype)


def _deberta_v2(model: Any, stream: Stream, alter: Alterations, _inputs: Inputs) -> None:
    """Its attention looks up an embedding for the distance between two tokens."""
    from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

    layers = parts_with(model, "disentangled_attention_bias")
    if not layers[0].relative_attention:
        return
    buckets, span = layers[0].position_buckets, layers[0].pos_ebd_size
    taps = []
    for distance, weight in spline_taps(_distances(stream)):
        if buckets > 0:
            distance = make_log_bucket_position(distance, buckets, layers[0].max_relative_positions)
        taps.append(((distance.long() + span).clamp(0, 2 * span - 1)[:, None], weight[:, None]))
    for layer in layers:
        alter.override(layer, "disentangled_attention_bias", partial(_deberta_bias, layer, taps))


def _deberta_bias(
    layer: Any,
    taps: list[tuple[Tensor, Tensor]],
    queries: Tensor,
    keys: Tensor,
    _whole_distances: Tensor,
    table: Tensor,
    scale_factor: int,
) -> Tensor:
    heads, (_, length, size) = layer.num_attention_heads, queries.shape

    def against_distances(states: Tensor, projection: str) -> Tensor:
        project = getattr(layer, projection if layer.share_att_key else f"pos_{projection}")
        columns: Tensor = (
            project(table.to(states.device)).view(len(table), heads, size).permute(1, 2, 0)
        )
        return states.view(-1, heads, length, size) @ columns

    terms = []
    if "c2p" in layer.pos_att_type:
        terms.append((against_distances(queries, "key_proj"), 3))
    if "p2c" in layer.pos_att_type:
        terms.append((against_distances(keys, "query_proj").mT, 2))
    bias = torch.zeros(len(queries) // heads, heads, length, length, device=queries.device)
    for scores, axis in terms:
        for rows, weight in taps:
            picked = scores.gather(axis, rows.to(bias.device).expand_as(bias))
            bias = bias + weight.to(bias.device) * picked
    scaled: Tensor = bias / (size * scale_factor) ** 0.5
    return scaled.flatten(0, 1).to(queries.dtype)


def _xlnet(model: Any, stream: Stream, alter: Alterations, _inputs: Inputs) -> None:
    """Its attention scores every distance, and then shifts the scores into place."""
    taps = spline_taps(_distances(stream))

    def pick(scores: Tensor, klen: int) -> Tensor:
        # Column c holds the distance klen − c.
        shape = (*scores.shape[:3], klen)
        picked = [
            weight[:, None]
            * scores.gather(3, (klen - distance).clamp(0, 2 * klen - 1)[:, None].expand(shape))
            for distance, weight in ((d.to(scores.device), w.to(scores.device)) for d, w in taps)
        ]
        return sum(picked[1:], picked[0]).to(scores.dtype)

    for layer in parts_with(model, "rel_shift_bnij"):
        alter.override(layer, "rel_shift_bnij", pick)


_ADAPTERS: dict[str, Callable[[Any, Stream, Alterations, Inputs], None]] = {
    "modernbert": _modernbert,
    "deberta-v2": _deberta_v2,
    "xlnet": _xlnet,
}
