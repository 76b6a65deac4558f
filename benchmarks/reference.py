"""Compute the reference scores again, with Captum and brute force and none of our code.

It prints how far they are from `tests/samples/reference_scores.json`, and `--write` replaces it.
Each pair swaps one token for one, so no alignment is needed.
"""

import json
import sys
from itertools import permutations, product
from pathlib import Path

import numpy as np
import torch
from captum.attr import LayerIntegratedGradients
from transformers import AutoModelForSequenceClassification, AutoTokenizer

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
FILE = Path(__file__).parents[1] / "tests/samples/reference_scores.json"
STEPS = 1_000


def recomputed(pair: dict, model, tokenizer) -> dict:
    texts = [pair["original"], pair["counterfactual"]]
    old, new = tokenizer(texts, return_tensors="pt")["input_ids"].split(1)
    places = (old != new).nonzero()[:, 1].tolist()
    assert len(places) == len(pair["edits"])

    def probability(ids):
        return model(ids).logits.softmax(1)[:, model.config.label2id[pair["target"]]]

    captum = LayerIntegratedGradients(probability, model.get_input_embeddings())
    ig = captum.attribute(new, old, n_steps=STEPS, internal_batch_size=100)[0].sum(1)[places]

    values = {}
    for switches in product((False, True), repeat=len(places)):
        on = [place for place, is_on in zip(places, switches, strict=True) if is_on]
        ids = old.clone()
        ids[0, on] = new[0, on]
        with torch.no_grad():
            values[frozenset(on)] = probability(ids).item()

    def gain(order, place):
        before = frozenset(order[: order.index(place)])
        return values[before | {place}] - values[before]

    shapley = [np.mean([gain(order, place) for order in permutations(places)]) for place in places]
    return pair | {
        "p_original": round(values[frozenset()], 6),
        "p_counterfactual": round(values[frozenset(places)], 6),
        "ig": [round(score, 5) for score in ig.tolist()],
        "shapley": [round(float(score), 5) for score in shapley],
        "fewest_edits": min(len(on) for on, value in values.items() if value > 0.5),
    }


def main() -> None:
    model = AutoModelForSequenceClassification.from_pretrained(MODEL).requires_grad_(False)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    kept = json.loads(FILE.read_text())
    fresh = [recomputed(pair, model, tokenizer) for pair in kept]
    for name in ("p_original", "p_counterfactual", "ig", "shapley", "fewest_edits"):
        gaps = (np.abs(np.subtract(a[name], b[name])) for a, b in zip(kept, fresh, strict=True))
        print(f"{name}: at most {max(gap.max() for gap in gaps):.2g} from the file")
    if "--write" in sys.argv:
        FILE.write_text("[\n" + ",\n".join(map(json.dumps, fresh)) + "\n]\n")


if __name__ == "__main__":
    main()
