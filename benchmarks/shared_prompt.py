"""Subsets of edits after a long prompt, beside plain batched passes over the whole prompt."""

import argparse
from itertools import product

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.timing import start, timed
from cfi_widgets import Explainer, Prompted
from cfi_widgets.models.batching import choose_device, tokens_in_a_batch

PROMPT_TOKENS = 300
EXAMPLES = (
    "Review: A warm film that earns every laugh.\nSentiment: positive\n\n"
    "Review: Two hours of noise, and not one idea.\nSentiment: negative\n\n"
)
QUESTION = "\nSentiment:"
ANSWERS = {"negative": " negative", "positive": " positive"}
TEXT = (
    "The plot was {} and the acting felt {}, so I {} it. The music is {}, the "
    "ending {}, and my friends {} it."
)
SWAPS = [
    ("dull", "clever"),
    ("wooden", "natural"),
    ("hated", "loved"),
    ("loud", "lovely"),
    ("weak", "strong"),
    ("missed", "enjoyed"),
]


def plain_passes(model, tokenizer, prompts):
    """As a careful user would: in batches, with the output layer at the last token alone."""
    answers = [tokenizer.encode(text, add_special_tokens=False)[0] for text in ANSWERS.values()]
    size = max(1, tokens_in_a_batch(model.device) // len(tokenizer.encode(prompts[0])))
    rows = []
    for i in range(0, len(prompts), size):
        inputs = tokenizer(
            prompts[i : i + size], padding=True, padding_side="left", return_tensors="pt"
        ).to(model.device)
        with torch.no_grad():
            logits = model(**inputs, logits_to_keep=1, use_cache=False).logits
        rows += logits[:, -1, answers].softmax(1).tolist()
    return np.array(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--edits", type=int, default=6, choices=range(1, len(SWAPS) + 1))
    options = parser.parse_args()
    start("Subsets after a long prompt")
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    model.to(choose_device(None))
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    room = PROMPT_TOKENS - len(tokenizer.encode(f"Review:{QUESTION}"))
    examples = tokenizer.decode(tokenizer.encode(EXAMPLES * 20)[-room:])
    prompt = f"{examples}Review: {{text}}{QUESTION}"
    choices = [swap if i < options.edits else swap[:1] for i, swap in enumerate(SWAPS)]
    texts = [TEXT.format(*words) for words in product(*choices)]
    prompts = [prompt.format(text=text) for text in texts]

    explainer = Explainer(Prompted(model, prompt, ANSWERS, tokenizer=tokenizer))
    plain_passes(model, tokenizer, prompts[:1])  # Warms up, as loading has for ours.
    ours, result = timed(explainer.explain, texts[0], texts[-1], methods=["shapley"])
    plain, expected = timed(plain_passes, model, tokenizer, prompts)
    assert result.details["shapley"]["passes"] + 2 == len(texts), result.details
    gap = np.abs(explainer.predict(texts).to_numpy() - expected).max()
    length = len(tokenizer.encode(texts[0]))
    print(
        f"{len(texts)} subsets of a text of {length} tokens, in a prompt of "
        f"{len(tokenizer.encode(prompts[0])) - length}: {ours:.1f} s beside {plain:.1f} s, "
        f"{plain / ours:.1f}x. Probabilities differ by at most {gap:.1g}."
    )


if __name__ == "__main__":
    main()
