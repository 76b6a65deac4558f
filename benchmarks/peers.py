"""What a user would write without this package."""

from unittest.mock import patch

import numpy as np
import torch
from captum.attr import LayerIntegratedGradients

from cfi_widgets.classifiers.gates.layout import lay_out
from cfi_widgets.models import onednn


def plain_kernels():
    """Inside this, a new explainer multiplies as the peers do, and as on most processors."""
    return patch.object(onednn, "helps", lambda: False)


def captum_ig(explainer, model, result, steps: int = 50) -> np.ndarray:
    """Each edit's score by Captum's layer method, with [PAD] where a text has no token."""
    tokens = explainer._classifier.tokens
    slots = lay_out(result.diff, tokens).slots
    pad, target = tokens.tokenizer.pad_token_id, model.config.label2id[result.target]
    old, new = (
        torch.tensor([[pad if slot[side] is None else slot[side] for slot in slots]]).to(
            model.device
        )
        for side in (0, 1)
    )
    method = LayerIntegratedGradients(
        lambda ids: model(ids).logits.softmax(1)[:, target], model.get_input_embeddings()
    )
    by_token = method.attribute(new, old, n_steps=steps, internal_batch_size=50)[0].sum(1).cpu()
    gates = np.array([slot.gate for slot in slots])
    return np.array([float(by_token[gates == edit].sum()) for edit in range(len(result.edits))])
