"""How exact IG-CFI is on real reviews, with the default model."""

import json
import warnings
from pathlib import Path

import numpy as np
from transformers import pipeline

from benchmarks.data import MODEL, human_pairs
from cfi_widgets import Explainer

REFERENCE = Path(__file__).parents[1] / "tests/samples/reference_scores.json"


def reference_pairs() -> list[dict]:
    return json.loads(REFERENCE.read_text())


def reference_errors(explainer, method: str) -> list[np.ndarray]:
    errors = []
    for pair in reference_pairs():
        result = explainer.explain(pair["original"], pair["counterfactual"], methods=[method])
        assert [[e.original, e.replacement] for e in result.edits] == pair["edits"]
        assert result.target == pair["target"]
        errors.append(np.abs(np.subtract(result.scores[method], pair[method])))
    return errors


def explain_short_pairs(explainer, plain, count: int) -> list:
    def tokens(pair):
        return max(len(plain.tokenizer(text, verbose=False)["input_ids"]) for text in pair)

    pairs = [pair for pair in human_pairs("dev") if tokens(pair) <= 130]
    return [explainer.explain(*pair) for pair in pairs[:count]]


def probability_error(result, plain) -> float:
    texts = {"original": result.original, "counterfactual": result.counterfactual}
    return max(
        abs(entry["score"] - result.probabilities[side][entry["label"]])
        for side, text in texts.items()
        for entry in plain(text, top_k=None)
    )


def error_against_fixed_grid(explainer, result) -> float:
    fine = explainer.explain(result.original, result.counterfactual, ig_steps=256)
    return float(np.abs(np.subtract(result.scores["ig"], fine.scores["ig"])).max())


def main() -> None:
    warnings.simplefilter("ignore")
    explainer, plain = Explainer(MODEL), pipeline("text-classification", MODEL)
    print("reference, IG, worst sum:", max(e.sum() for e in reference_errors(explainer, "ig")))
    print(
        "reference, Shapley, worst:", max(e.max() for e in reference_errors(explainer, "shapley"))
    )
    results = explain_short_pairs(explainer, plain, 30)
    passes = [r.details["ig"]["passes"] for r in results]
    lengths = [
        map(len, plain.tokenizer([r.original, r.counterfactual])["input_ids"]) for r in results
    ]
    print(f"{len(results)} pairs, {sum(a != b for a, b in lengths)} of unequal length")
    print("converged:", sum(r.details["ig"]["converged"] for r in results))
    print("passes, median and most:", np.median(passes), max(passes))
    print("worst probability error:", max(probability_error(r, plain) for r in results))
    print("worst residual:", max(abs(r.residual["ig"]) for r in results), flush=True)
    errors = [error_against_fixed_grid(explainer, result) for result in results[:10]]
    print("worst score against 256 steps, by pair:", np.round(errors, 4))


if __name__ == "__main__":
    main()
