"""Tiny random models and tokenizers, built offline from model-written text."""

import zlib
from functools import cache

import numpy as np
import torch
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import (
    AutoConfig,
    AutoModelForMaskedLM,
    AutoModelForSequenceClassification,
    PreTrainedTokenizerFast,
)

from cfi_widgets import TIGTEC, Explainer

SENTENCES = """
    the plot was dull and the acting felt wooden . a story is clever , natural but not very good !
    this film has an awful slow ending ; i loved hated it great bad fine warm cold music cast
"""
WORDS = list(dict.fromkeys(SENTENCES.split()))
CHARACTERS = sorted(
    set("abcdefghijklmnopqrstuvwxyz0123456789'\"<>/[]()-?:=&电影很好差看اليفمجدسئءé😀")
)
BERT_SPECIALS = {"pad": "[PAD]", "unk": "[UNK]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"}
ROBERTA_SPECIALS = {"cls": "<s>", "pad": "<pad>", "sep": "</s>", "unk": "<unk>", "mask": "<mask>"}
LENGTH = 64


def _numbered(tokens):
    return {token: i for i, token in enumerate(dict.fromkeys(tokens))}


def _wrapped(backend, specials, single=None, pair=None, **options):
    if single:
        named = [(specials[role], backend.token_to_id(specials[role])) for role in ("cls", "sep")]
        backend.post_processor = processors.TemplateProcessing(single, pair, named)
    tokens = {f"{role}_token": token for role, token in specials.items()}
    return PreTrainedTokenizerFast(tokenizer_object=backend, **tokens, **options)


@cache
def wordpiece(token_types=True):
    pieces = [*BERT_SPECIALS.values(), *WORDS, *CHARACTERS, *(f"##{c}" for c in CHARACTERS)]
    backend = Tokenizer(models.WordPiece(_numbered(pieces), unk_token="[UNK]"))
    backend.normalizer = normalizers.BertNormalizer(lowercase=True)
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.decoder = decoders.WordPiece()
    names = ["input_ids", "attention_mask", *["token_type_ids"] * token_types]
    templates = "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1"
    return _wrapped(backend, BERT_SPECIALS, *templates, model_input_names=names)


@cache
def byte_level(specials=True):
    merges = [("!", "!"), (".", "."), (".", '"'), ("Ġ", "Ġ")]
    merges += [(f"Ġ{word[:i]}", word[i]) for word in WORDS for i in range(len(word))]
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    vocabulary = _numbered([*ROBERTA_SPECIALS.values(), *alphabet, *(a + b for a, b in merges)])
    backend = Tokenizer(models.BPE(vocabulary, list(dict.fromkeys(merges))))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    if not specials:
        return _wrapped(backend, {"eos": "</s>"})
    backend.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), True, False)
    return _wrapped(backend, ROBERTA_SPECIALS)


@cache
def sentencepiece(single="<s> $A </s>", pair="<s> $A </s> </s> $B </s>"):
    pieces = [*ROBERTA_SPECIALS.values(), "▁", *(f"▁{word}" for word in WORDS), *WORDS, *CHARACTERS]
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in _numbered(pieces)], unk_id=3))
    backend.normalizer = normalizers.NFKC()
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    backend.decoder = decoders.Metaspace()
    return _wrapped(backend, ROBERTA_SPECIALS, single, pair)


BERT = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "max_position_embeddings": LENGTH,
    "initializer_range": 0.3,
}
DEBERTA = {
    "relative_attention": True,
    "pos_att_type": ["p2c", "c2p"],
    "position_buckets": 8,
    "position_biased_input": False,
    "share_att_key": True,
    "pooler_hidden_size": 16,
}
SPECIAL_IDS = {"bos_token_id": 0, "eos_token_id": 2}
MODERNBERT = {"local_attention": 4, "cls_token_id": 0, "sep_token_id": 2, **SPECIAL_IDS}
SIZES = ("encoder", "decoder")
BART = {
    "d_model": 16,
    "max_position_embeddings": LENGTH,
    "init_std": 0.3,
    **{f"{half}_{key}": 2 for half in SIZES for key in ("layers", "attention_heads")},
    **{f"{half}_ffn_dim": 32 for half in SIZES},
}
DISTILBERT = {"dim": 16, "n_layers": 2, "n_heads": 2, "hidden_dim": 32}
XLNET = {"d_model": 16, "n_layer": 2, "n_head": 2, "d_head": 8, "d_inner": 32}
GPT2 = {"n_embd": 16, "n_layer": 2, "n_head": 2, "n_positions": LENGTH, **SPECIAL_IDS}
WIDE = {"initializer_range": 0.3}
FAMILIES = {
    "bert": (wordpiece, BERT),
    "distilbert": (
        lambda: wordpiece(False),
        {**DISTILBERT, **WIDE, "max_position_embeddings": LENGTH},
    ),
    "roberta": (byte_level, BERT),
    "xlm-roberta": (sentencepiece, BERT),
    "albert": (sentencepiece, {**BERT, "embedding_size": 8}),
    "electra": (wordpiece, {**BERT, "embedding_size": 8}),
    "deberta-v2": (sentencepiece, {**BERT, **DEBERTA}),
    "modernbert": (byte_level, {**BERT, **MODERNBERT, "classifier_pooling": "mean"}),
    "xlnet": (lambda: sentencepiece("$A </s> <s>", "$A </s> $B </s> <s>"), {**XLNET, **WIDE}),
    "bart": (byte_level, BART),
    "gpt2": (lambda: byte_level(False), {**GPT2, **WIDE}),
    "llama": (lambda: byte_level(False), BERT),
}
UNLISTED = {
    "mpnet": (byte_level, BERT),
    "fnet": (wordpiece, BERT),
    "gpt_neox": (lambda: byte_level(False), BERT),
}


def build(
    family="bert", labels=("bad", "good"), kind=AutoModelForSequenceClassification, **changes
):
    """A model whose every weight is random, so that it counts as trained, and its tokenizer."""
    make_tokenizer, settings = (FAMILIES | UNLISTED)[family]
    tokenizer = make_tokenizer()
    config = AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        id2label=dict(enumerate(labels)),
        **{**settings, **changes},
    )
    torch.manual_seed(0)
    model = kind.from_config(config).eval()
    with torch.no_grad():
        for weights in model.parameters():
            weights += torch.randn_like(weights) * (0.2 if family == "modernbert" else 0.05)
    return model, tokenizer


def plain_logits(model, tokenizer, text, **options):
    segments = text if isinstance(text, tuple) else (text,)
    inputs = tokenizer(*segments, return_tensors="pt", **options).to(model.device)
    with torch.no_grad():
        return model(**inputs).logits[0].double().cpu()


def plain_probabilities(model, tokenizer, text, **options):
    logits = plain_logits(model, tokenizer, text, **options)
    # The sigmoid of one logit is its softmax beside a zero.
    return torch.nn.functional.pad(logits, (int(len(logits) == 1), 0)).softmax(0).numpy()


def bag_of_words(texts):
    """A sentence encoder whose cosines a test can work out for itself."""
    vectors = np.zeros((len(texts), 256))
    for row, text in zip(vectors, texts, strict=True):
        for word in text.lower().split():
            row[zlib.crc32(word.encode()) % 256] += 1
    return vectors


@cache
def masked_model():
    model, tokenizer = build(kind=AutoModelForMaskedLM)
    with torch.no_grad():
        # Like a trained model, it prefers words to single characters.
        model.get_output_embeddings().bias[tokenizer.convert_tokens_to_ids(WORDS)] += 20
    return model, tokenizer


def generator(**settings):
    return TIGTEC(**{"masked_model": masked_model(), "encoder": bag_of_words, **settings})


def explainer(family="bert", **options):
    return Explainer(*build(family), generator=generator(), **options)


VALENCE = {
    **{"dull": -3, "wooden": -2, "awful": -4, "slow": -1, "bad": -3, "hated": -4, "not": -1.5},
    **{"clever": 3, "natural": 1, "good": 2, "great": 4, "loved": 4, "fine": 0.5, "warm": 1},
}


def lexicon(texts):
    """A classifier whose right answers are plain sums."""
    joined = [" ".join(text) if isinstance(text, tuple) else text for text in texts]
    sums = [sum(VALENCE.get(word.strip(".,!").lower(), 0) for word in t.split()) for t in joined]
    positive = 1 / (1 + np.exp(-np.array(sums, dtype=float).clip(-30, 30)))
    return np.column_stack([1 - positive, positive])


def lexicon_explainer(function=lexicon, **settings):
    return Explainer(function, labels=["negative", "positive"], generator=generator(**settings))
