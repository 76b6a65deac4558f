"""Fine-tune a copy of a masked model on the user's texts."""

import copy
from typing import Any

import torch
from transformers import DataCollatorForLanguageModeling

from cfi_widgets.jobs.progress import progress_bar
from cfi_widgets.models.masked_model import LONGEST_CONTEXT, MaskedModel, logits_at
from cfi_widgets.models.tensors import sent

_IGNORED = -100


def fine_tune(
    masked: MaskedModel,
    texts: list[str],
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    seed: int,
    progress: bool,
) -> Any:
    # Long texts are cut into several rows, so that all of their words are learnt from.
    length = min(masked.tokens.max_length or LONGEST_CONTEXT, LONGEST_CONTEXT)
    encoded = masked.tokens(
        texts, truncation=True, max_length=length, return_overflowing_tokens=True
    )
    rows = [{"input_ids": ids} for ids in encoded["input_ids"]]
    collate = DataCollatorForLanguageModeling(masked.tokens.tokenizer)
    device = masked.model.device
    with (
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.random.fork_rng([device] if device.type == "cuda" else []),
        progress_bar(
            total=epochs * len(rows), desc="Fine-tuning", unit=" texts", show=progress
        ) as bar,
    ):
        torch.manual_seed(seed)
        model = copy.deepcopy(masked.model).float().train().requires_grad_()
        optimizer = torch.optim.AdamW(model.parameters(), lr=learning_rate)
        for _ in range(epochs):
            for indices in torch.randperm(len(rows)).split(batch_size):
                batch = collate([rows[i] for i in indices])
                # Chosen here, since a device that is asked which places count must finish first.
                is_masked = batch["labels"] != _IGNORED
                if is_masked.any():
                    inputs = batch["input_ids"], batch["attention_mask"], is_masked.nonzero().T
                    logits = logits_at(model, *(sent(part.numpy(), device) for part in inputs))
                    labels = sent(batch["labels"][is_masked].numpy(), logits.device)
                    torch.nn.functional.cross_entropy(logits, labels).backward()
                    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                    optimizer.step()
                    optimizer.zero_grad()
                bar.update(len(indices))
    return model.eval()
