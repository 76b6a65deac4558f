"""What a user would write without this package, and the bare model, which is the limit."""

from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import torch
from captum.attr import LayerIntegratedGradients
from torch.nn.utils.rnn import pad_sequence

from benchmarks.counting import Call
from benchmarks.timing import timed
from cfi_widgets.classifiers.gates.layout import lay_out
from cfi_widgets.models import onednn

CAPTUM_STEPS = 50


def plain_kernels():
    """Inside this we multiply with torch's default kernels, as the peers do."""
    return patch.object(onednn, "helps", lambda: False)


class Aligned(NamedTuple):
    """A pair for Captum, with [PAD] where a text has no token. No peer is timed on making it."""

    old: torch.Tensor
    new: torch.Tensor
    target: int
    owners: np.ndarray
    """For each edit, whether each token is its own."""


def aligned(explainer, result) -> Aligned:
    tokens = explainer._classifier.tokens
    old, new, gates, _, in_old, in_new = lay_out(result.diff, tokens).columns
    old, new = torch.tensor(np.where([in_old, in_new], [old, new], tokens.tokenizer.pad_token_id))
    owners = np.arange(len(result.edits))[:, None] == gates
    return Aligned(old, new, explainer._classifier.head.index(result.target), owners)


def captum(model, pair: Aligned, steps: int = CAPTUM_STEPS) -> np.ndarray:
    """Each edit's score, by one call of Captum's layer method."""
    method = LayerIntegratedGradients(
        lambda ids: model(ids).logits.softmax(1)[:, pair.target], model.get_input_embeddings()
    )
    old, new = (ids[None].to(model.device) for ids in pair[:2])
    scores = method.attribute(new, old, n_steps=steps, internal_batch_size=CAPTUM_STEPS)
    return pair.owners @ scores[0].sum(1).cpu().double().numpy()


def batched_captum(model, pairs: list[Aligned], tokens: int) -> list[np.ndarray]:
    """The same for texts of like length together, with so many tokens in each pass."""
    method = LayerIntegratedGradients(
        lambda ids, mask: model(ids, mask).logits.softmax(1), model.get_input_embeddings()
    )
    order, found = sorted(range(len(pairs)), key=lambda i: -len(pairs[i].old)), {}
    while order:
        size = max(1, tokens // (CAPTUM_STEPS * len(pairs[order[0]].old)))
        batch, order = order[:size], order[size:]
        old, new, targets, _ = zip(*(pairs[i] for i in batch), strict=True)
        old, new, mask = (
            pad_sequence(rows, batch_first=True).to(model.device)
            for rows in (old, new, [torch.ones_like(ids) for ids in old])
        )
        targets = torch.tensor(targets, device=model.device)
        scores = method.attribute(new, old, targets, (mask,), n_steps=CAPTUM_STEPS)
        found.update(zip(batch, scores.sum(2).cpu().double().numpy(), strict=True))
    return [pair.owners @ found[i][: len(pair.old)] for i, pair in enumerate(pairs)]


@torch.inference_mode()
def plain_passes(model, tokenizer, texts: list[str], batch: int) -> list[list[float]]:
    """The probabilities of the texts, which are read in batches of like length."""
    order, found = sorted(range(len(texts)), key=lambda i: len(texts[i])), {}
    for at in range(0, len(texts), batch):
        some = order[at : at + batch]
        inputs = tokenizer([texts[i] for i in some], padding=True, return_tensors="pt")
        rows = model(**inputs.to(model.device)).logits.softmax(1).tolist()
        found.update(zip(some, rows, strict=True))
    return [found[i] for i in range(len(texts))]


def bare_seconds(calls: list[Call]) -> float:
    """What plain transformers takes for batches of those shapes, with no head."""

    def replay():
        for model, rows, length, with_gradients in calls:
            body, table = model.base_model, model.get_input_embeddings()
            ids = torch.randint(table.num_embeddings, (rows, length), device=model.device)
            with torch.set_grad_enabled(with_gradients):
                embeddings = table(ids).detach().requires_grad_()
                states = body(inputs_embeds=embeddings).last_hidden_state
                if with_gradients:
                    torch.autograd.grad(states[:, 0, 0].sum(), embeddings)

    return timed(replay)[0]
