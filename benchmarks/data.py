"""The public data sets that benchmarks and some tests read, from the folder in CFI_DATA."""

import os
from pathlib import Path

import pandas as pd

from cfi_widgets import read_pairs

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def folder() -> Path:
    if not os.environ.get("CFI_DATA"):
        raise SystemExit("Set CFI_DATA to the data folder that docs/measurements.md describes.")
    return Path(os.environ["CFI_DATA"])


def pairs(name: str) -> list[tuple[str, str]]:
    rows = read_pairs(folder() / "pairs" / name)
    return list(zip(rows["original"], rows["counterfactual"], strict=True))


def human_pairs(split: str) -> list[tuple[str, str]]:
    return pairs(f"human_imdb_{split}.tsv")


def long_pairs() -> list[tuple[str, str]]:
    """The first twenty of typical length. The integration was tuned on the training split."""
    return [pair for pair in human_pairs("dev") if 150 <= len(pair[0].split()) <= 260][:20]


def reviews(split: str, count: int) -> list[str]:
    rows = pd.read_csv(folder() / "imdb_short.csv")
    return rows[rows["split"] == split].sample(frac=1, random_state=0)["text"].head(count).tolist()
