"""The texts, the classifier and the judge of each block of the scoreboard."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.data import MODEL, folder
from benchmarks.scoreboard import readers

MOST_WORDS = 100
NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
_CEVAL = {"MiCE": "mice", "GBDA": "gbda", "CREST": "crest", "Llama-2-7B": "llama"}
_SENTIMENT = partial(
    readers.answer, "Is this movie review positive or negative?", ("positive", "negative")
)


@dataclass(frozen=True)
class Case:
    text: tuple[str, ...]
    """Only the last segment may change."""
    peers: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Each peer's own copy of the last segment, and its revision of it."""


@dataclass(frozen=True)
class Task:
    name: str
    """Tasks of one name have one classifier and one judge."""
    model: object
    judge: Callable[[tuple[str, ...]], str]
    cases: list[Case]
    targets: dict[str, str] = field(default_factory=dict)
    """With more than two labels, the target for each source."""


def _is_short(texts: pd.Series) -> pd.Series:
    return texts.str.split().str.len() <= MOST_WORDS


def _shuffled(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sample(frac=1, random_state=0)


def crowd(split: str) -> Task:
    rows = pd.read_csv(folder() / "pairs" / f"human_imdb_{split}.tsv", sep="\t")
    pairs = rows.groupby("batch_id")["Text"].agg(["first", "last"])
    pairs = _shuffled(pairs[_is_short(pairs["first"])])
    cases = [Case((old,), {"Crowd workers": (old, new)}) for old, new in pairs.to_numpy()]
    return Task("sentiment", MODEL, _SENTIMENT, cases)


def ceval() -> Task:
    """GBDA's and CREST's copies are re-spaced or cut, so reviews are matched by their start."""
    tables = {}
    for name, file in _CEVAL.items():
        rows = pd.read_csv(folder() / "pairs" / f"ceval_imdb_{file}.csv", keep_default_na=False)
        rows = rows[["orig_text", "gen_text"]].replace("</s>", "", regex=True)
        letters = rows["orig_text"].str.lower().str.replace(r"<unk>|br|[^a-z]", "", regex=True)
        tables[name] = rows.groupby(letters.str[:60]).first()
    rows = pd.concat(tables, axis=1, join="inner")
    cases = [
        Case((row["MiCE", "orig_text"],), {name: tuple(row[name]) for name in tables})
        for _, row in _shuffled(rows[_is_short(rows["MiCE", "orig_text"])]).iterrows()
    ]
    return Task("sentiment", MODEL, _SENTIMENT, cases)


def genre(part: slice) -> Task:
    rows = _shuffled(pd.read_csv(folder() / "genre.csv"))
    held_out, training = rows[:800], rows[800:]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10, class_weight="balanced"))
    model.fit(training["text"], training["label"])
    held_out = held_out[_is_short(held_out["text"])]
    # The two genres take turns, since three in four synopses are comedies.
    turns = held_out.groupby("label").cumcount().sort_values(kind="stable")
    cases = [Case((text,)) for text in held_out["text"][turns.index]]
    judge = partial(readers.answer, "Is this movie a horror or a comedy?", ("horror", "comedy"))
    return Task("genre", model, judge, cases[part])


def snli(part: slice) -> Task:
    rows = _shuffled(pd.read_csv(folder() / "pairs" / "ceval_snli_crowd.csv"))
    pairs = rows[["orig_premise", "orig_hypothesis"]].drop_duplicates("orig_premise").to_numpy()
    targets = {
        "entailment": "contradiction",
        "contradiction": "entailment",
        "neutral": "contradiction",
    }
    return Task(
        "snli", NLI_MODEL, readers.inference, [Case(tuple(p)) for p in pairs][part], targets
    )


_REPORTED, _TUNING = slice(150), slice(150, None)
TASKS = {
    "reviews": partial(crowd, "train"),
    "ceval": ceval,
    "genre": partial(genre, _REPORTED),
    "snli": partial(snli, _REPORTED),
    "tuning-reviews": partial(crowd, "dev"),
    "tuning-genre": partial(genre, _TUNING),
    "tuning-snli": partial(snli, _TUNING),
}
