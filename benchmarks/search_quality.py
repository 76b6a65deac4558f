"""How often, how closely and how sparsely the search flips test reviews."""

import argparse
import time
import warnings

import pandas as pd
from sentence_transformers import SentenceTransformer
from transformers import pipeline

from benchmarks.data import MODEL, reviews
from cfi_widgets import TIGTEC, Explainer


def in_context(explanation) -> str:
    text = explanation.original
    return " | ".join(
        f"{text[max(0, e.start - 30) : e.start]}[{e.original} → {e.replacement}]"
        f"{text[e.end : e.end + 20]}"
        for e in explanation.edits
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=100)
    parser.add_argument("--split", default="test")
    parser.add_argument("--exhaustive", action="store_true")
    parser.add_argument("--show", type=int, default=0, help="print this many results")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    explainer = Explainer(MODEL, generator=TIGTEC(exhaustive=arguments.exhaustive))
    explainer.explain("The plot was dull.", methods=["tigtec"])  # Loads the models.
    plain = pipeline("text-classification", MODEL)
    encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    rows = []
    for text in reviews(arguments.split, arguments.texts):
        start = time.perf_counter()
        result = explainer.explain(text, methods=["tigtec"])
        seconds = time.perf_counter() - start
        pair = [text, result.counterfactual]
        before, after = plain(pair)
        vectors = encoder.encode(pair, normalize_embeddings=True)
        rows.append(
            {
                "flipped": before["label"] != after["label"],
                "similarity": float(vectors[0] @ vectors[1]),
                "share of words changed": len(result.edits) / len(text.split()),
                "edits": len(result.edits),
                "passes": result.details["search"]["passes"],
                "seconds": seconds,
            }
        )
        if len(rows) <= arguments.show:
            print(in_context(result), flush=True)
    print(pd.DataFrame(rows).astype(float).agg(["mean", "median", "max"]).T.round(4))


if __name__ == "__main__":
    main()
