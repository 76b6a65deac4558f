"""Run a private copy of a model on a stream whose gates are partly open."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from cfi_widgets.classifiers.gates.stream import (
    Stream,
    log_presence,
    rows_at,
    spline_taps,
    sum_before,
)
from cfi_widgets.models.calling import logits_of
from cfi_widgets.models.precision import weight_of
from cfi_widgets.models.private_copy import Alterations, parts_named, parts_with
from cfi_widgets.models.tensors import KnownMask
from cfi_widgets.models.tokens import position_offset

Inputs = dict[str, Tensor]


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


_SOFTMAXES = (nn.functional.softmax, torch.softmax, Tensor.softmax)


class _AttendByPresence(TorchFunctionMode):
    """Adds log presence to the scores of eager attention, whatever mask the model builds.

    A mode holds for its own thread only, and needs no knowledge of the architecture.
    """

    def __init__(self, keys: Stream) -> None:
        super().__init__()
        self.keys = keys
        self.used = False

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func in _SOFTMAXES and self.keys.moves and args[0].dim() == 4:
            scores, bias = args[0], self.keys.attention_bias
            if (len(scores), scores.shape[-1]) == (len(bias), bias.shape[-1]):
                self.used = True
                weights = func(scores + bias.to(scores.device), *args[1:], **kwargs)
                return weights.to(kwargs.get("dtype") or scores.dtype)
        return func(*args, **kwargs)

    def attend_to(self, keys: Stream, *_hook_arguments: Any) -> None:
        self.keys = keys


def gated_logits(model: Any, stream: Stream, typed: bool, *, fade: bool) -> tuple[Tensor, bool]:
    """The logits, which at gates of 0 and 1 are a real text's, and whether attention was gated."""
    attention = _AttendByPresence(stream)
    mask = KnownMask.of(torch.ones_like(stream.old), torch.ones(stream.old.shape, dtype=torch.bool))
    inputs = {"input_ids": stream.old, "attention_mask": mask}
    # Left to itself, BERT takes token types from a buffer that the slots may outgrow.
    if typed or parts_named(model, "token_type_embeddings"):
        inputs["token_type_ids"] = stream.token_types

    with Alterations() as alter:
        if model.config.is_encoder_decoder:
            _gate_encoder_decoder(model, stream, alter, attention)
        else:
            _gate_tokens(model, stream, alter, fade=fade)
            if stream.moves:
                if adapter := _ADAPTERS.get(model.config.model_type):
                    adapter(model, stream, alter, inputs)
                _gate_last_token(model, stream, alter)
        with attention:
            return logits_of(model, inputs), attention.used


def _gate_last_token(model: Any, stream: Stream, alter: Alterations) -> None:
    """A decoder's head scores every token, and the model keeps the last that is no pad."""
    if heads := parts_named(model, "score"):
        read = stream.without(getattr(model.config.get_text_config(), "pad_token_id", None))
        for head in heads:
            alter.after(head, lambda _m, _a, scores: read.last_present(scores))


def _gate_encoder_decoder(
    model: Any, stream: Stream, alter: Alterations, attention: _AttendByPresence
) -> None:
    (encoder,), (decoder,) = parts_named(model, "encoder"), parts_named(model, "decoder")
    shifted = stream.after(model.config.decoder_start_token_id)
    _gate_tokens(encoder, stream, alter)
    _gate_tokens(decoder, shifted, alter)
    for module in parts_named(decoder, "self_attn", "SelfAttention"):
        alter.before(module, partial(attention.attend_to, shifted))
    for module in parts_named(decoder, "encoder_attn", "EncDecAttention"):
        alter.before(module, partial(attention.attend_to, stream))

    def pool(_module: nn.Module, _args: Any, output: Any) -> None:
        output["last_hidden_state"] = shifted.last_present(output["last_hidden_state"])

    alter.after(decoder, pool)


def _gate_tokens(model: Any, stream: Stream, alter: Alterations, *, fade: bool = False) -> None:
    def blend(module: nn.Module, args: Any, old: Tensor) -> Tensor:
        def mixed(turn: Callable[[Tensor], Tensor]) -> Tensor:
            new = module.forward(turn(stream.new).to(ids.device))
            share, presence = (turn(t).to(old.device) for t in (stream.blend, stream.presence))
            # A difference in half precision would round, and the path would miss its end.
            start = old.to(torch.promote_types(old.dtype, share.dtype))
            between: Tensor = start + share[..., None] * (new - start)
            return (between * presence[..., None] if fade else between).to(old.dtype)

        ids, result = args[0], old
        if ids is stream.old:
            return mixed(Tensor.contiguous)
        # An encoder and its decoder may share this module. XLNet puts the slots first.
        for turn in (Tensor.t, Tensor.contiguous):
            if ids.shape == turn(stream.old).shape:
                # The device decides, since asking it here would wait for all that it was given.
                is_stream = (ids.to(stream.old.device) == turn(stream.old)).all()
                result = torch.where(is_stream.to(old.device), mixed(turn), result)
        return result

    alter.after(model.get_input_embeddings(), blend)
    if not stream.moves:
        return
    for table in position_tables(model):
        alter.override(table, "forward", partial(_learned_positions, table, stream))
    for rotary in parts_named(model, "rotary_emb"):
        alter.after(
            rotary,
            lambda _m, _a, waves: tuple(rows_at(wave[0], stream.positions) for wave in waves),
        )


def position_tables(model: Any) -> list[nn.Embedding]:
    parts = parts_named(model, "position_embeddings", "wpe", "embed_positions")
    return [part for part in parts if isinstance(part, nn.Embedding)]


def _learned_positions(table: nn.Embedding, stream: Stream, *_args: Any, **_kwargs: Any) -> Tensor:
    weight = weight_of(table)
    rows = weight[position_offset(table) :]
    if table.padding_idx is None:
        embeddings = rows_at(rows, stream.positions)
    else:
        # RoBERTa gives a typed <pad> a position of its own, and does not count it.
        was_pad, is_pad = ((ids == table.padding_idx).float() for ids in (stream.old, stream.new))
        pad = was_pad + stream.blend * (is_pad - was_pad)
        counted = rows_at(rows, sum_before(stream.presence * (1 - pad)))
        embeddings = counted + pad[..., None].to(rows.device) * (
            weight[table.padding_idx] - counted
        )
    return embeddings.to(rows.dtype)
