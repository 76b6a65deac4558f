"""A DistilBERT-sized random model and made-up pairs, for machines with no network or data."""

import random

import torch
from transformers import DistilBertConfig, DistilBertForSequenceClassification

from tests import tiny


def distilbert(device="cpu"):
    tokenizer = tiny.wordpiece(token_types=False)
    torch.manual_seed(0)
    model = DistilBertForSequenceClassification(DistilBertConfig()).eval()
    with torch.no_grad():
        # A trained classifier is steep. An untouched random one would converge at once.
        model.classifier.weight *= 200
        model.classifier.bias += 0.01
    return model.to(device), tokenizer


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
