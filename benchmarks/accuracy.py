"""How exact and how faithful the scores are, with the default model."""

import json
from itertools import combinations, islice, permutations, product
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
import torch
from captum.attr import LayerIntegratedGradients
from sentence_transformers import SentenceTransformer
from torch.overrides import TorchFunctionMode
from transformers import pipeline

from benchmarks import data
from benchmarks.counting import at_least, counting, in_wide_calls
from benchmarks.timing import run_parts
from cfi_widgets import Explainer
from cfi_widgets.classifiers.protocol import PassCache
from cfi_widgets.jobs.driver import finish
from cfi_widgets.results.options import Options
from cfi_widgets.results.ranking import best_first
from cfi_widgets.text.align import align

REFERENCE = Path(__file__).parents[1] / "tests/samples/reference_scores.json"
# Where words move so many positions or more, the gradients ripple.
LEAST_SHIFT, MOST_TOKENS = 14, 220
FILES = ["human_imdb_train.tsv", "ceval_imdb_mice.csv", "textattack_sst2.csv"]
METHODS = ["ig", "tigtec", "shapley", "lime", "shap"]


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

    pairs = [pair for pair in data.human_pairs("dev") if tokens(pair) <= 130]
    return [explainer.explain(*pair) for pair in pairs[:count]]


def probability_error(result, plain) -> float:
    texts = {"original": result.original, "counterfactual": result.counterfactual}
    return max(
        abs(entry["score"] - result.probabilities[side][entry["label"]])
        for side, text in texts.items()
        for entry in plain(text, top_k=None)
    )


def error_against_fixed_grid(explainer, result, steps: int = 256) -> float:
    fine = explainer.explain(result.original, result.counterfactual, ig_steps=steps)
    return float(np.abs(np.subtract(result.scores["ig"], fine.scores["ig"])).max())


def recomputed(pair: dict, model, tokenizer, steps: int) -> dict:
    """With none of our code. Each pair swaps one token for one, so no alignment is needed."""
    texts = [pair["original"], pair["counterfactual"]]
    old, new = tokenizer(texts, return_tensors="pt")["input_ids"].split(1)
    places = (old != new).nonzero()[:, 1].tolist()
    assert len(places) == len(pair["edits"])

    def probability(ids):
        return model(ids).logits.softmax(1)[:, model.config.label2id[pair["target"]]]

    captum = LayerIntegratedGradients(probability, model.get_input_embeddings())
    ig = captum.attribute(new, old, n_steps=steps, internal_batch_size=100)[0].sum(1)[places]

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


def reference(is_tiny):
    """The tests' reference scores, beside Captum at 1,000 steps, brute force, and ours."""
    plain, kept = pipeline("text-classification", data.MODEL, device="cpu"), reference_pairs()
    model, steps = plain.model.requires_grad_(False), 10 if is_tiny else 1_000
    fresh = [
        recomputed(pair, model, plain.tokenizer, steps) for pair in kept[: 1 if is_tiny else None]
    ]
    for name in ("p_original", "p_counterfactual", "ig", "shapley", "fewest_edits"):
        gaps = (np.abs(np.subtract(a[name], b[name])) for a, b in zip(kept, fresh, strict=False))
        print(f"{name}, computed again: at most {max(gap.max() for gap in gaps):.2g} from the file")
    explainer = Explainer(data.MODEL)
    print(f"Our ig, summed over a pair: {max(map(sum, reference_errors(explainer, 'ig'))):.2g}")
    print(f"Our shapley: {max(map(max, reference_errors(explainer, 'shapley'))):.2g}")


def short(is_tiny):
    """IG-CFI on short reviews, beside `pipeline` and a fine grid."""
    explainer, plain = Explainer(data.MODEL), pipeline("text-classification", data.MODEL)
    results = explain_short_pairs(explainer, plain, 1 if is_tiny else 30)
    passes = [r.details["ig"]["passes"] for r in results]
    converged = sum(r.details["ig"]["converged"] for r in results)
    errors = [error_against_fixed_grid(explainer, r, 8 if is_tiny else 256) for r in results[:10]]
    print(
        f"{converged} of {len(results)} converged, in a median of {np.median(passes)} passes and "
        f"at most {max(passes)}. The worst probability is off by "
        f"{max(probability_error(r, plain) for r in results):.1g}, the worst residual is "
        f"{max(abs(r.residual['ig']) for r in results):.1g}, and the worst score of "
        f"{len(errors)} pairs is {max(errors):.1g} from a fine grid's."
    )


def hard(is_tiny):
    """IG-CFI where long insertions and deletions move words, beside a run of 64 more passes."""
    explainer, rows = Explainer(data.MODEL), []
    classifier = explainer._classifier

    def is_hard(pair):
        path = classifier.gradients.path(align(*zip(pair), classifier.tokenize)[0], 0)
        return path.shift >= LEAST_SHIFT and path.tokens <= (100 if is_tiny else MOST_TOKENS)

    # From the end of the split, since the rule for stopping was chosen on its start.
    for pair in islice(filter(is_hard, reversed(data.human_pairs("train"))), 1 if is_tiny else 40):
        result = explainer.explain(*pair)
        passes, estimate = (result.details["ig"][key] for key in ("passes", "error"))
        with at_least(passes + (1 if is_tiny else 64)):
            longer = explainer.explain(*pair, max_passes=512)
        errors = np.abs(np.subtract(result.scores["ig"], longer.scores["ig"]))
        rows.append((passes, estimate, errors.sum(), errors.max()))
    columns = ["passes", "estimated error", "summed error", "worst score's"]
    print(pd.DataFrame(rows, columns=columns).agg(["median", "max"]).round(3))


class HalfProducts(TorchFunctionMode):
    """Multiplies half precision as a GPU does, summing in float32. Most CPUs' own way is slow."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        if getattr(func, "__name__", "") in ("linear", "matmul") and args[0].itemsize == 2:
            return func(*(a if a is None else a.float() for a in args)).to(args[0].dtype)
        return func(*args, **(kwargs or {}))


def as_on_a_gpu(is_tiny):
    """IG-CFI in a GPU's wide rounds, and in half precision, beside its usual steps in float32."""
    exact, plain = Explainer(data.MODEL), pipeline("text-classification", data.MODEL)
    expected = explain_short_pairs(exact, plain, 1 if is_tiny else 8)

    def report(name, explainer):
        with counting(explainer._classifier.model) as calls:
            found = [explainer.explain(e.original, e.counterfactual) for e in expected]
        pairs = zip(found, expected, strict=True)
        worst = max(np.abs(np.subtract(a.scores["ig"], b.scores["ig"])).max() for a, b in pairs)
        passes = np.mean([result.details["ig"]["passes"] for result in found])
        print(
            f"{name}, {len(found)} pairs: the worst score moves by {worst:.2g}. A pair takes "
            f"{passes:.1f} passes in {len(calls) / len(found):.1f} calls.",
            flush=True,
        )

    with in_wide_calls():
        report("Wide rounds", exact)
    for dtype in ("float16", "bfloat16"):
        with HalfProducts():
            report(dtype, Explainer(data.MODEL, dtype=dtype))


class CountedPasses(PassCache):
    """Shares passes between methods, and notes which texts each would need by itself."""

    def log_odds(self, texts, stage):
        self.asked.update(texts)
        return super().log_odds(texts, stage)


def edits_to_flip(explainer, diff) -> dict | None:
    passes = CountedPasses(explainer._classifier)
    passes.asked = set()
    engine = explainer._engine.anew()
    engine.passes = passes
    unscored = finish(engine.predict(diff, None, Options()))
    if not unscored.flipped:
        return None
    edits = range(len(unscored.edits))
    subsets = [s for size in edits for s in combinations(edits, size + 1)]
    case = finish(engine.case(diff, unscored.target, Options()))
    rows = finish(case.log_odds(subsets, "Every subset"))
    flipping = {s for s, row in zip(subsets, rows, strict=True) if row.argmax() == case.target}

    def needed(order):
        return next(k + 1 for k in edits if tuple(sorted(order[: k + 1])) in flipping)

    fewest = min(map(len, flipping))
    line = {
        "edits": len(edits),
        "fewest": fewest,
        "random": fmean(map(needed, permutations(edits))),
    }
    for method in METHODS:
        passes.asked = set()
        result = finish(engine.score(unscored, [method]))
        line[method] = needed(best_first(result.scores[method]))
        line[f"{method} is minimal"] = line[method] == fewest
        spent = result.details["ig"]["passes"] if method == "ig" else len(passes.asked) - 2
        line[f"{method} passes"] = spent
    return line


def faithfulness(is_tiny):
    """How many of each method's top edits it takes to flip the label, beside the fewest."""
    explainer, columns = Explainer(data.MODEL), {}
    for name in FILES[-1:] if is_tiny else FILES:
        shortest = sorted(data.pairs(name), key=lambda pair: max(map(len, pair)))
        diffs = (align(*zip(pair), explainer._classifier.tokenize)[0] for pair in shortest)
        measured = (edits_to_flip(explainer, d) for d in diffs if 3 <= len(d.edit_changes) <= 6)
        lines = list(islice(filter(None, measured), 1 if is_tiny else 60))
        columns[name] = {"pairs": len(lines), **pd.DataFrame(lines).mean()}
    print(pd.DataFrame(columns).round(2).to_string())


def search(is_tiny):
    """How often, how closely and how sparsely TIGTEC flips test reviews."""
    explainer, plain = Explainer(data.MODEL), pipeline("text-classification", data.MODEL)
    encoder, rows = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2"), []
    for text in data.reviews("test", 1 if is_tiny else 100):
        result = explainer.explain(text, methods=["tigtec"], max_passes=20 if is_tiny else None)
        before, after = plain([text, result.counterfactual])
        old, new = encoder.encode([text, result.counterfactual], normalize_embeddings=True)
        edits, passes = len(result.edits), result.details["search"]["passes"]
        flipped = before["label"] != after["label"]
        rows.append((flipped, old @ new, edits / len(text.split()), edits, passes))
    frame = pd.DataFrame(
        rows, columns=["flipped", "similarity", "words changed", "edits", "passes"]
    )
    print(frame.astype(float).agg(["mean", "max"]).round(3))


if __name__ == "__main__":
    run_parts(__doc__, [reference, short, hard, as_on_a_gpu, faithfulness, search])
