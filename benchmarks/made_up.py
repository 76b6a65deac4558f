"""Models with random weights and made-up texts, for machines with no network or data."""

import random
import tempfile

import torch
from sentence_transformers import SentenceTransformer
from transformers import (
    DistilBertConfig,
    DistilBertForMaskedLM,
    DistilBertForSequenceClassification,
    DistilBertModel,
)

from cfi_widgets import TIGTEC, Explainer
from tests import tiny

FULL_SIZE: dict[str, int] = {}
"""DistilBERT's own."""
NARROW = {"dim": 8, "hidden_dim": 8, "n_heads": 1}
"""As many modules, and so as much work for our code, with passes that a CPU makes quickly."""

# The standard deviation of the log-odds over the texts. A trained classifier is about as sure.
_SPREAD = 3.0


def pair(words: int, edits: int, seed: int = 0) -> tuple[str, str]:
    """Most edits replace a word. Of every four, one inserts and one deletes."""
    chance = random.Random(seed)
    vocabulary = [word for word in tiny.WORDS if word.isalpha()]
    original = chance.choices(vocabulary[:20], k=words)
    edited = original.copy()
    for number, place in enumerate(range(1, words, words // edits)[:edits]):
        new = chance.choice(vocabulary[20:])
        edited[place] = [new, "", new, f"{original[place]} {new}"][number % 4]
    return " ".join(original), " ".join(filter(None, edited))


def pairs(count: int) -> list[tuple[str, str]]:
    """Of 50 to 110 words, with six edits."""
    return [pair(50 + seed % 60, 6, seed) for seed in range(0, 7 * count, 7)]


def searches(count: int, size: dict[str, int], device: str) -> tuple[Explainer, list[str]]:
    """An explainer with all three models of a search, and texts of 20 to 60 words."""
    tokenizer = tiny.wordpiece(token_types=False)
    texts = [pair(20 + seed % 41, 1, seed)[0] for seed in range(0, 7 * count, 7)]
    generator = TIGTEC(
        masked_model=(masked_model(tokenizer, size, device), tokenizer),
        encoder=encoder(tokenizer, size, device),
    )
    model = classifier(tokenizer, texts, size, device, smooth=False)
    return Explainer(model, tokenizer, generator=generator), texts


def classifier(tokenizer, texts: list[str], size: dict[str, int], device="cpu", *, smooth=True):
    """It gives each of its two labels to half of the texts.

    Trained positions are `smooth`. Random ones make a rough path of every insertion, but without
    them a search's choice between two equal words would be left to rounding.
    """
    model = _built(DistilBertForSequenceClassification, tokenizer, size).to(device)
    inputs = tokenizer(texts[:32], padding=True, truncation=True, max_length=512)
    with torch.no_grad():
        model.get_position_embeddings().weight *= 0.02 if smooth else 1
        features = []
        with model.classifier.register_forward_pre_hook(lambda _, args: features.extend(args)):
            model(**inputs.convert_to_tensors("pt").to(device))
        # Like a trained head, it reads the direction in which texts differ most. A random one
        # would need such large weights that it magnified the rounding of half precision.
        (rows,) = features
        direction = torch.linalg.svd((rows - rows.mean(0)).cpu())[2][0].to(device)
        direction *= _SPREAD / (rows @ direction).std()
        halves = torch.tensor([-0.5, 0.5], device=device)
        model.classifier.weight[:] = halves[:, None] * direction
        # torch's median is one of the texts, whose label would then be left to rounding.
        model.classifier.bias[:] = -halves * (rows @ direction).quantile(0.5)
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
