"""An encoder reads the prompt once, and its decoder reads each branch of the answers."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from cfi_widgets.classifiers.gates.layout import Layout
from cfi_widgets.classifiers.gates.stream import Stream, log_presence
from cfi_widgets.classifiers.prompted.local.answer_tree import AnswerTree
from cfi_widgets.classifiers.prompted.local.gating import blend_embeddings, move_positions
from cfi_widgets.classifiers.prompted.local.language_model import LanguageModel
from cfi_widgets.models.tensors import padded


class EncoderDecoder(LanguageModel):
    """Every token of an encoder sees the text, so no part of the prompt can be kept."""

    def __init__(self, model: Any, tree: AnswerTree, opening: list[int]) -> None:
        """`opening` is what the decoder has said before the answer."""
        super().__init__(model, tree)
        starts = (
            getattr(settings, key, None)
            for key in ("decoder_start_token_id", "bos_token_id", "pad_token_id")
            for settings in (model.config, model.generation_config)
        )
        self._opening = [next(start for start in starts if start is not None), *opening]

    def logits(self, rows: Sequence[list[int]]) -> Tensor:
        ids = padded(rows, 0, self.device)
        mask = padded([[1] * len(row) for row in rows], 0, self.device)
        with self.copy.lent() as model:
            encoded = model.get_encoder()(input_ids=ids, attention_mask=mask)
            return self._decode(model, encoded, mask)

    def gated_logits(self, layouts: Sequence[Layout], gates: Tensor) -> Tensor:
        stream = Stream.of(layouts, gates)
        with self.copy.lent(eager_attention=True) as model:
            encoder, mask = model.get_encoder(), torch.ones_like(stream.old)
            if stream.moves:
                move_positions(encoder, stream.positions)
                mask = log_presence(stream.presence)[:, None, None, :].to(model.dtype)
            # The decoder may share the embeddings.
            with blend_embeddings(encoder, stream.new, stream.blend):
                encoded = encoder(input_ids=stream.old, attention_mask=mask)
            return self._decode(model, encoded, mask)

    def _decode(self, model: Any, encoded: Any, mask: Tensor) -> Tensor:
        tree, rows = self.tree, len(mask)
        width = len(tree.branches)
        answers = padded([[*self._opening, *branch] for branch in tree.branches], 0, mask.device)
        steps = [len(self._opening) - 1 + len(node) for node in tree.nodes]
        model.get_output_embeddings().register_forward_pre_hook(
            lambda _, args: (args[0].unflatten(0, (rows, width))[:, tree.branch_of, steps],)
        )
        states = encoded.last_hidden_state.repeat_interleave(width, 0)
        logits: Tensor = model(
            encoder_outputs=type(encoded)(last_hidden_state=states),
            attention_mask=mask.repeat_interleave(width, 0),
            decoder_input_ids=answers.repeat(rows, 1),
            use_cache=False,
        ).logits
        return logits
