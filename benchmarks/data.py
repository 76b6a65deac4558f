"""The public data sets that benchmarks and some tests read, from the folder in CFI_DATA."""

import os
from pathlib import Path

import pandas as pd

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def folder() -> Path:
    if not os.environ.get("CFI_DATA"):
        raise SystemExit("Set CFI_DATA to the data folder that docs/measurements.md describes.")
    return Path(os.environ["CFI_DATA"])


def human_pairs(split: str) -> list[tuple[str, str]]:
    rows = pd.read_csv(folder() / "pairs" / f"human_imdb_{split}.tsv", sep="\t")
    return [tuple(group["Text"]) for _, group in rows.groupby("batch_id", sort=False)]


def reviews(split: str, count: int) -> list[str]:
    rows = pd.read_csv(folder() / "imdb_short.csv")
    return rows[rows["split"] == split].sample(frac=1, random_state=0)["text"].head(count).tolist()
