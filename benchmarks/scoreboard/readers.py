"""The models that grade a counterfactual, and the linear heads that some tasks need."""

from functools import cache

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

from cfi_widgets.models.encoder import Encoder
from cfi_widgets.models.private_copy import private_copy

FLAN = "google/flan-t5-base"
BART = "facebook/bart-large-mnli"
GPT2 = "openai-community/gpt2"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@cache
def _loaded(kind, name):
    # The copy has the faster linear layers.
    return private_copy(kind.from_pretrained(name)), AutoTokenizer.from_pretrained(name)


@torch.no_grad()
def answer(question: str, words: tuple[str, ...], text: tuple[str]) -> str:
    """The word that FLAN-T5 finds likeliest, when asked the question after the text."""
    model, tokenizer = _loaded(AutoModelForSeq2SeqLM, FLAN)
    inputs = tokenizer(f"{text[0]}\n{question}", return_tensors="pt")
    start = torch.tensor([[model.config.decoder_start_token_id]])
    logits = model(**inputs, decoder_input_ids=start).logits[0, 0]
    return max(words, key=lambda word: logits[tokenizer(word)["input_ids"][0]])


@torch.no_grad()
def inference(pair: tuple[str, str]) -> str:
    model, tokenizer = _loaded(AutoModelForSequenceClassification, BART)
    logits = model(**tokenizer(*pair, return_tensors="pt")).logits[0]
    return model.config.id2label[int(logits.argmax())]


@torch.no_grad()
def perplexity(text: str) -> float:
    model, tokenizer = _loaded(AutoModelForCausalLM, GPT2)
    ids = tokenizer(tokenizer.bos_token + text, return_tensors="pt", truncation=True)["input_ids"]
    return float(model(ids, labels=ids, use_cache=False).loss.exp())


def linear_head(name: str, texts, labels):
    encoder = Encoder(name, None)
    embed = FunctionTransformer(lambda batch: np.array(encoder.embed([(t,) for t in batch])))
    return make_pipeline(embed, LogisticRegression(C=30)).fit(list(texts), list(labels))
