"""The paper's experiment at a toy size, on model-written texts."""

import random

import pandas as pd
import pytest

from benchmarks.paper import experiment, intervals
from benchmarks.paper.__main__ import run
from benchmarks.paper.tasks import Size
from tests import tiny
from tests.corpus import samples


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "_RESAMPLES", 20)


def test_the_correlations_are_the_corpuss_own():
    corpus = samples.corpus(methods=["shapley", "tigtec"])
    readings = intervals.correlations([(e.scores["shapley"], e.scores["tigtec"]) for e in corpus])
    for name, row in corpus.agreement("shapley", "tigtec").iterrows():
        value, low, high = readings[name][1]
        assert value == pytest.approx([row["spearman"], row["kendall"]])
        assert (low <= high).all()
    assert readings["pooled, two edits or more"][0] == sum(len(e.edits) > 1 for e in corpus)


def test_it_runs_every_stage_and_resumes_without_training(tmp_path, monkeypatch, capsys):
    chance = random.Random(0)
    texts = [" ".join(chance.sample(list(tiny.VALENCE), 4)) for _ in range(60)]
    labels = ["pos" if p > 0.5 else "neg" for p in tiny.lexicon(texts)[:, 1]]
    pd.DataFrame({"text": texts, "label": labels}).to_csv(tmp_path / "imdb_short.csv")
    monkeypatch.setenv("CFI_DATA", str(tmp_path))
    model, tokenizer = tiny.masked_model()
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "base")
    size = Size(
        "toy",
        counterfactuals=4,
        max_passes=12,
        variant_passes=200,
        variant_texts=2,
        planted_texts=7,
        base_model=str(tmp_path / "base"),
    )
    run(size, tmp_path, ["sentiment", "planted"])
    first = capsys.readouterr().out
    for words in ("| 48 | 12 |", "IG on the logit", "exhaustive=False", "| control |"):
        assert words in first
    assert (tmp_path / "toy/sentiment/flow.svg").exists()

    monkeypatch.setattr(experiment, "train_classifier", None)
    monkeypatch.setattr(experiment.TIGTEC, "fit", None)
    run(size, tmp_path, ["sentiment", "planted"])
    assert capsys.readouterr().out == first
