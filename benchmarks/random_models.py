"""The three models of a search, with random weights, for machines with no network or data."""

import tempfile

import torch
from sentence_transformers import SentenceTransformer
from transformers import (
    DistilBertConfig,
    DistilBertForMaskedLM,
    DistilBertForSequenceClassification,
    DistilBertModel,
)

from tests import tiny

FULL_SIZE: dict[str, int] = {}
"""DistilBERT's own."""
NARROW = {"dim": 8, "hidden_dim": 8, "n_heads": 1}
"""As many modules, and so as much work for our code, with passes that a CPU makes quickly."""

# The standard deviation of the log-odds over the texts. A trained classifier is about as sure.
_SPREAD = 3.0


def classifier(tokenizer, texts: list[str], size: dict[str, int], device="cpu", *, smooth=True):
    """It gives each of its two labels to half of the texts.

    Trained positions are `smooth`. Random ones make a rough path of every insertion, but without
    them a search's choice between two equal words would be left to rounding.
    """
    model = _built(DistilBertForSequenceClassification, tokenizer, size).to(device)
    inputs = tokenizer(texts[:32], padding=True, truncation=True, max_length=512)
    with torch.no_grad():
        model.get_position_embeddings().weight *= 0.02 if smooth else 1
        margins = model(**inputs.convert_to_tensors("pt").to(device)).logits.diff()
        model.classifier.weight *= _SPREAD / margins.std()
        model.classifier.bias[0] += _SPREAD / margins.std() * margins.median()
    return model


def masked_model(tokenizer, size: dict[str, int], device: str = "cpu"):
    model = _built(DistilBertForMaskedLM, tokenizer, size)
    with torch.no_grad():
        # Like a trained model, it prefers words to single characters.
        model.get_output_embeddings().bias[tokenizer.convert_tokens_to_ids(tiny.WORDS)] += 20
    return model.to(device)


def encoder(tokenizer, size: dict[str, int], device: str = "cpu"):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        _built(DistilBertModel, tokenizer, size).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return SentenceTransformer(folder, device=device, local_files_only=True)


def _built(kind, tokenizer, size: dict[str, int]):
    config = DistilBertConfig(vocab_size=len(tokenizer), **size)
    # A narrow model needs larger weights for its tokens to matter as much.
    config.initializer_range *= (DistilBertConfig().dim / config.dim) ** 0.5
    torch.manual_seed(0)
    return kind(config).eval()
