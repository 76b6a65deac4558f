"""Speed on real texts, each job taking turns with its peer.

Both sides multiply with torch's default kernels. What oneDNN adds is given apart.
"""

from functools import cache
from itertools import islice, product
from statistics import median

import numpy as np
import pandas as pd
import torch
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

from benchmarks import data, peers
from benchmarks.counting import at_least, counting, models_of
from benchmarks.timing import run_parts, timed
from cfi_widgets import TIGTEC, Explainer, Prompted
from cfi_widgets.classifiers.gates.layout import lay_out
from cfi_widgets.models import onednn
from cfi_widgets.models.batching import choose_device, tokens_in_a_batch
from cfi_widgets.text.align import align

GRIDS = (25, 50, 75, 100, 150, 200, 300)
LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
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


@cache
def loaded():
    model = AutoModelForSequenceClassification.from_pretrained(data.MODEL).to(choose_device(None))
    tokenizer = AutoTokenizer.from_pretrained(data.MODEL)
    explainer = Explainer(model, tokenizer)
    warm = explainer.explain("The plot was dull.", "The story was very clever.")
    peers.captum(model, peers.aligned(explainer, warm))
    return explainer, model, tokenizer


def mid_length(tokenizer):
    for pair in data.human_pairs("dev"):
        lengths = [len(ids) for ids in tokenizer(list(pair), verbose=False)["input_ids"]]
        if min(lengths) >= 50 and max(lengths) <= 110:
            yield pair


@torch.no_grad()
def forward_seconds(model, tokenizer, text: str) -> float:
    inputs = tokenizer(text, truncation=True, return_tensors="pt").to(model.device)
    return median(timed(model, **inputs)[0] for _ in range(3))


def captum(is_tiny):
    """IG-CFI on pairs of 50 to 110 tokens, beside Captum at its default 50 steps."""
    (explainer, model, tokenizer), rows, with_onednn = loaded(), [], []
    for pair in islice(mid_length(tokenizer), 1 if is_tiny else 12):
        if onednn.helps():
            with_onednn.append(timed(explainer.explain, *pair)[0])
        with peers.plain_kernels(), counting(model) as calls:
            ours, result = timed(explainer.explain, *pair)
        aligned = peers.aligned(explainer, result)
        theirs, scores = timed(peers.captum, model, aligned, 4 if is_tiny else peers.CAPTUM_STEPS)
        missed = abs(scores.sum() - result.p_counterfactual + result.p_original)
        rows.append(
            (ours, theirs, peers.bare_seconds(calls), result.details["ig"]["passes"], missed)
        )
    ours, theirs, bare, passes, missed = np.array(rows).T
    print(
        f"{len(rows)} pairs, {passes.mean():.1f} passes: {ours.mean():.2f} s beside "
        f"{theirs.mean():.2f} s, {theirs.sum() / ours.sum():.1f}x (the worst pair "
        f"{min(theirs / ours):.1f}x). The bare model: {bare.mean():.2f} s. Captum's sum misses by "
        f"a median {np.median(missed):.2f}."
    )
    if with_onednn:
        print(f"As shipped, with oneDNN on this processor, ours take {np.mean(with_onednn):.2f} s.")


def same_length_versions(explainer, pairs):
    """Only where each edit keeps its token count do both integrate the same function.

    Hardly any real pair is like that, so the other edits are left out.
    """
    classifier = explainer._classifier
    for pair in pairs:
        diff, _ = align(*zip(pair), classifier.tokenize)
        _, _, gates, _, in_old, in_new = lay_out(diff, classifier.tokens).columns
        uneven = set(gates[in_old != in_new])
        even = set(range(len(diff.edit_changes))) - uneven
        if len(even) > 1:
            yield pair[0], diff.apply(even)[0]


@peers.plain_kernels()
def accurate(is_tiny):
    """IG-CFI beside Captum at the first grid that is as accurate on each pair."""
    (explainer, model, tokenizer), rows = loaded(), []
    # With no flip there is little to integrate, and any grid is accurate.
    pairs = same_length_versions(explainer, mid_length(tokenizer))
    for pair in islice((p for p in pairs if explainer.explain(*p).flipped), 1 if is_tiny else 4):
        ours, result = timed(explainer.explain, *pair)
        with at_least(12 if is_tiny else 64):
            truth = np.array(explainer.explain(*pair).scores["ig"])
        error = np.abs(result.scores["ig"] - truth).sum()
        for steps in (4,) if is_tiny else GRIDS:
            theirs, scores = timed(peers.captum, model, peers.aligned(explainer, result), steps)
            if np.abs(scores - truth).sum() <= error:
                break
        rows.append((ours, theirs, result.details["ig"]["passes"], error, steps))
    ours, theirs, passes, errors, grids = np.array(rows).T
    print(
        f"{len(rows)} pairs, {passes.mean():.1f} passes, a summed error of {errors.mean():.3f}: "
        f"{ours.mean():.2f} s beside {theirs.mean():.1f} s at {grids.astype(int).tolist()} steps, "
        f"{theirs.sum() / ours.sum():.1f}x"
    )


@peers.plain_kernels()
def search(is_tiny):
    """TIGTEC beside its published, exhaustive search."""
    (default, model, tokenizer), rows, bare = loaded(), [], []
    exhaustive = Explainer(model, tokenizer, generator=TIGTEC(exhaustive=True))
    options = {"methods": ["tigtec"], "max_passes": 20 if is_tiny else 2_000}
    for explainer in (default, exhaustive):
        explainer.explain("The plot was dull.", **options)  # Loads the models.
    for text in data.reviews("test", 1 if is_tiny else 6):
        for name, explainer in (("default", default), ("exhaustive", exhaustive)):
            with counting(*models_of(explainer)) as calls:
                seconds, result = timed(explainer.explain, text, **options)
            rows.append((name, seconds, result.flipped, len(result.edits)))
            bare += [peers.bare_seconds(calls)] if explainer is default else []
    means = pd.DataFrame(rows, columns=["", "seconds", "flipped", "edits"]).groupby("").mean()
    ratio = means.seconds["exhaustive"] / means.seconds["default"]
    print(f"{means.round(2)}\n{ratio:.1f}x. The bare models: {np.mean(bare):.2f} s")


@peers.plain_kernels()
def long(is_tiny):
    """IG-CFI on reviews of 150 to 260 words, in seconds and in plain passes of the same text."""
    (explainer, model, tokenizer), rows = loaded(), []
    for pair in data.long_pairs()[: 1 if is_tiny else None]:
        forward = forward_seconds(model, tokenizer, pair[1])
        seconds, result = timed(explainer.explain, *pair, max_passes=4 if is_tiny else None)
        details = result.details["ig"]
        rows.append((seconds, seconds / forward, details["passes"], details["converged"]))
    frame = pd.DataFrame(rows, columns=["seconds", "plain passes", "steps", "converged"])
    print(frame.astype(float).agg(["mean", "median", "max"]).round(1))


def whole_prompts(model, tokenizer, prompts):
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


@peers.plain_kernels()
def prompt(is_tiny):
    """Subsets of edits after a long prompt, beside plain batched passes over the whole prompt."""
    model = AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL, dtype=torch.float32)
    model.to(choose_device(None))
    tokenizer = AutoTokenizer.from_pretrained(LANGUAGE_MODEL)
    room = (40 if is_tiny else PROMPT_TOKENS) - len(tokenizer.encode(f"Review:{QUESTION}"))
    examples = tokenizer.decode(tokenizer.encode(EXAMPLES * 20)[-room:])
    template = f"{examples}Review: {{text}}{QUESTION}"
    choices = [swap[:1] if is_tiny and i else swap for i, swap in enumerate(SWAPS)]
    texts = [TEXT.format(*words) for words in product(*choices)]
    prompts = [template.format(text=text) for text in texts]

    explainer = Explainer(Prompted(model, template, ANSWERS, tokenizer=tokenizer))
    whole_prompts(model, tokenizer, prompts[:1])  # Warms up, as loading has for ours.
    ours, result = timed(explainer.explain, texts[0], texts[-1], methods=["shapley"])
    plain, expected = timed(whole_prompts, model, tokenizer, prompts)
    assert result.details["shapley"]["passes"] + 2 == len(texts), result.details
    gap = np.abs(explainer.predict(texts).to_numpy() - expected).max()
    length = len(tokenizer.encode(texts[0]))
    print(
        f"{len(texts)} subsets of a text of {length} tokens, in a prompt of "
        f"{len(tokenizer.encode(prompts[0])) - length}: {ours:.1f} s beside {plain:.1f} s, "
        f"{plain / ours:.1f}x. Probabilities differ by at most {gap:.1g}."
    )


if __name__ == "__main__":
    run_parts(__doc__, [captum, accurate, search, long, prompt])
