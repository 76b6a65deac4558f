"""Tiny random language models, and their answers' probabilities by plain passes."""

import copy
from functools import cache

import numpy as np
import torch
from tokenizers import processors
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

from cfi_widgets import Explainer, Prompted
from tests import tiny

TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content | trim }}<|end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
PROMPT = "this film has a story , the music is fine : {text}\nthe film is"
# Answers of one token and of several, two of which share their first.
ANSWERS = {"bad": [" bad", " very bad", " not good"], "good": [" very good", " great", " warm !"]}

LLAMA = {**tiny.BERT, "max_position_embeddings": 256, "num_key_value_heads": 1, "head_dim": 8}
WINDOW = {**LLAMA, "sliding_window": 9}
MIXED = {**WINDOW, "layer_types": ["sliding_attention", "full_attention"]}
T5 = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2}
T5 |= {"feed_forward_proj": "gated-gelu"}
GATED = {
    "llama": LLAMA,
    "qwen3": LLAMA,
    "mistral": WINDOW,
    "gemma2": MIXED,
    "gemma3_text": MIXED,
    "gpt2": {**tiny.GPT2, **tiny.WIDE, "n_positions": 128},
    "gpt_neox": {**tiny.BERT, "max_position_embeddings": 128},
    "opt": {**tiny.BERT, "ffn_dim": 32, "word_embed_proj_dim": 16, "init_std": 0.3},
    "t5": {**T5, "relative_attention_max_distance": 20, "decoder_start_token_id": 1},
    "bart": tiny.BART,
}
UNGATED = {
    "bloom": {"hidden_size": 16, "n_layer": 2, "n_head": 2, **tiny.WIDE},
    "mamba": {"hidden_size": 16, "state_size": 4, "num_hidden_layers": 1, **tiny.WIDE},
}


@cache
def chat_tokenizer():
    """It starts every text with <s>, and so does its template."""
    tokenizer = copy.deepcopy(tiny.byte_level(False))
    tokenizer.add_special_tokens({"bos_token": "<s>", "extra_special_tokens": ["<|start|>"]})
    tokenizer.add_tokens(["<|end|>"])  # A marker that is not flagged as special.
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A", special_tokens=[("<s>", tokenizer.bos_token_id)]
    )
    tokenizer.chat_template = TEMPLATE
    return tokenizer


def build(family="llama", **changes):
    tokenizer = {"t5": lambda: tiny.sentencepiece("$A </s>"), "bart": tiny.byte_level}.get(
        family, chat_tokenizer
    )()
    settings = {"pad_token_id": 1, **tiny.SPECIAL_IDS, **(GATED | UNGATED)[family], **changes}
    config = AutoConfig.for_model(family, vocab_size=len(tokenizer), **settings)
    torch.manual_seed(0)
    kind = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
    model = kind.from_config(config).eval()
    with torch.no_grad():
        for weights in model.parameters():
            weights += torch.randn_like(weights) * 0.05
    return model, tokenizer


def explainer(model, tokenizer, prompt=PROMPT, labels=ANSWERS, **options):
    prompted = Prompted(model, prompt, labels, tokenizer=tokenizer)
    return Explainer(prompted, **{"generator": tiny.generator(), **options})


def plain_masses(model, tokenizer, ids, answers):
    """For each label, the summed probability of its answers, with one whole pass for each."""

    def probability(answer):
        own = tokenizer(answer, add_special_tokens=False)["input_ids"]
        if model.config.is_encoder_decoder:
            start = [
                model.config.decoder_start_token_id,
                *[0] * (model.config.model_type == "bart"),
            ]
            inputs = {"input_ids": [ids], "decoder_input_ids": [start + own]}
        else:
            inputs = {"input_ids": [ids + own]}
        with torch.no_grad():
            logits = model(**{key: torch.tensor(rows) for key, rows in inputs.items()}).logits
        steps = logits[0, -len(own) - 1 : -1].double().softmax(1)
        return steps[range(len(own)), own].prod().item()

    return np.array([sum(map(probability, group)) for group in answers.values()])


def plain(model, tokenizer, prompt, answers=ANSWERS):
    """The labels' probabilities after a whole prompt: its text, or its ids."""
    ids = tokenizer(prompt)["input_ids"] if isinstance(prompt, str) else prompt
    masses = plain_masses(model, tokenizer, ids, answers)
    return masses / masses.sum()


def chat_ids(tokenizer, messages, **options):
    options = options or {"add_generation_prompt": True}
    return tokenizer.apply_chat_template(messages, return_dict=True, **options)["input_ids"]
