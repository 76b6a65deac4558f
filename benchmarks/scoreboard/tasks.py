"""The texts, the classifier and the judge of each block of the scoreboard."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.data import MODEL, folder
from benchmarks.scoreboard import readers, tickets

NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
_CEVAL = {"MiCE": "mice", "GBDA": "gbda", "CREST": "crest", "Llama-2-7B": "llama"}
_SENTIMENT = partial(
    readers.answer, "Is this movie review positive or negative?", ("positive", "negative")
)
_OPINIONS = {
    "POSITIVE": "a review that praises the film",
    "NEGATIVE": "a review that criticises the film",
}
_EXAMPLES = 3


@dataclass(frozen=True)
class Case:
    text: tuple[str, ...]
    """Only the last segment may change."""
    peers: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Each peer's own copy of the last segment, and its revision of it."""
    target: str | None = None
    facts: tuple[str, ...] = ()
    """If none are marked, they are the words that hold a digit."""


@dataclass(frozen=True)
class Task:
    name: str
    """Tasks of one name have one classifier and one judge."""
    model: object
    judge: Callable[[tuple[str, ...]], str]
    cases: list[Case]
    targets: dict[str, str] = field(default_factory=dict)
    """The target for each source. Without it, that is the second likeliest label."""
    meanings: dict[str, dict] = field(default_factory=dict)
    """What an LLMRewriter is told of the labels."""


def _shuffled(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sample(frac=1, random_state=0)


def crowd() -> Task:
    rows = pd.read_csv(folder() / "pairs" / "human_imdb_train.tsv", sep="\t")
    pairs = rows.groupby("batch_id")["Text"].agg(["first", "last"])
    pairs = _shuffled(pairs[pairs["first"].str.split().str.len() <= 100])
    cases = [Case((old,), {"Crowd workers": (old, new)}) for old, new in pairs.to_numpy()]
    return Task("sentiment", MODEL, _SENTIMENT, cases, meanings={"descriptions": _OPINIONS})


def other_reviews() -> Task:
    """Those that no crowd worker revised, told by their start."""
    task, rows = crowd(), _shuffled(pd.read_csv(folder() / "imdb_short.csv"))
    reported = {case.text[0][:40] for case in task.cases}
    return replace(task, cases=[Case((t,)) for t in rows["text"] if t[:40] not in reported])


def ceval() -> Task:
    """GBDA's and CREST's copies are re-spaced or cut, so reviews are matched by their start."""
    tables = {}
    for name, file in _CEVAL.items():
        rows = pd.read_csv(folder() / "pairs" / f"ceval_imdb_{file}.csv", keep_default_na=False)
        rows = rows[["orig_text", "gen_text"]].replace("</s>", "", regex=True)
        letters = rows["orig_text"].str.lower().str.replace(r"<unk>|br|[^a-z]", "", regex=True)
        tables[name] = rows.groupby(letters.str[:60]).first()
    cases = [
        Case((row["MiCE", "orig_text"],), {name: tuple(row[name]) for name in tables})
        for _, row in _shuffled(pd.concat(tables, axis=1, join="inner")).iterrows()
    ]
    return Task("sentiment", MODEL, _SENTIMENT, cases, meanings={"descriptions": _OPINIONS})


def genre(part: slice) -> Task:
    rows = _shuffled(pd.read_csv(folder() / "genre.csv"))
    held_out, training = rows[:800], rows[800:]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10, class_weight="balanced"))
    model.fit(training["text"], training["label"])
    # The two genres take turns, since three in four synopses are comedies.
    turns = held_out.groupby("label").cumcount().sort_values(kind="stable")
    cases = [Case((text,)) for text in held_out["text"][turns.index]]
    judge = partial(readers.answer, "Is this movie a horror or a comedy?", ("horror", "comedy"))
    plots = {"horror": "the plot of a frightening film", "comedy": "the plot of a funny film"}
    return Task("genre", model, judge, cases[part], meanings={"descriptions": plots})


def banking77(part: slice) -> Task:
    rows = _shuffled(pd.read_csv(folder() / "banking77.csv"))
    rows["label"] = rows["label"].str.lower()
    by_label = rows[rows["split"] == "train"].groupby("label")
    training, others = by_label.head(50), by_label.tail(20)
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=30))
    model.fit(training["text"], training["label"])
    judge = readers.linear_head(readers.MINILM, others["text"], others["label"])
    cases = [Case((text,)) for text in rows[rows["split"] == "test"]["text"].str.strip()]
    examples = {label: group["text"].head(_EXAMPLES).tolist() for label, group in by_label}
    return Task(
        "banking77",
        model,
        lambda text: judge.predict(text)[0],
        cases[part],
        meanings={"examples": examples},
    )


def support(texts: list[tuple[str, str]]) -> Task:
    rows = pd.Series(tickets.TRAINING).explode()
    model = readers.linear_head(readers.MULTILINGUAL, rows, rows.index)
    question = "Is this support ticket about billing, delivery, login or a software bug?"
    cases = [
        Case((re.sub(r"[][]", "", text),), {}, target, tuple(re.findall(r"\[(.*?)]", text)))
        for text, target in texts
    ]
    meanings = {
        "descriptions": tickets.DESCRIPTIONS,
        "examples": {label: texts[:_EXAMPLES] for label, texts in tickets.TRAINING.items()},
    }
    words = ("billing", "delivery", "login", "bug", "software")

    def judge(text: tuple[str]) -> str:
        return readers.answer(question, words, text).replace("software", "bug")

    return Task("tickets", model, judge, cases, meanings=meanings)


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


_REPORTED, _TUNING = slice(250), slice(250, None)
TASKS = {
    "reviews": crowd,
    "genre": partial(genre, _REPORTED),
    "banking77": partial(banking77, _REPORTED),
    "tickets": partial(support, tickets.TICKETS),
    "ceval": ceval,
    "snli": partial(snli, _REPORTED),
    "tuning-reviews": other_reviews,
    "tuning-genre": partial(genre, _TUNING),
    "tuning-banking77": partial(banking77, _TUNING),
    "tuning-tickets": partial(support, tickets.TUNING),
    "tuning-snli": partial(snli, _TUNING),
}
