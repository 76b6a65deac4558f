import csv
import random

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

from cfi_widgets import CorpusWidget, Explainer, compare
from tests import tiny
from tests.corpus import samples
from tests.corpus.samples import sums

pytestmark = pytest.mark.filterwarnings("ignore:Of .* rows")
N, P = "negative", "positive"


@pytest.fixture(scope="module")
def corpus():
    return samples.corpus()


def test_pairs_are_symmetric_case_folded_and_flipped_only(corpus):
    frame = corpus.global_cfi()
    assert list(frame) == ["label_a", "word_a", "label_b", "word_b", "sum", "mean", "count"]
    assert sums(frame) == {
        (N, "bad", P, "good"): (15, 3),
        (N, "dull", P, "very clever"): (6, 1),
        (N, "not", P, ""): (1.5, 1),
        (N, "slow", P, "fine"): (1.5, 1),
        (N, "plot", P, "story"): (0, 1),
    }
    assert frame["sum"].is_monotonic_decreasing
    assert frame["mean"][0] == pytest.approx(5)


def test_directions_and_unflipped_rows_on_request(corpus):
    directed = sums(corpus.global_cfi(symmetric=False))
    assert (directed[N, "bad", P, "good"], directed[P, "good", N, "bad"]) == ((10, 2), (5, 1))
    assert sums(corpus.global_cfi(flipped_only=False))[N, "awful", P, "slow"] == (3, 1)


def test_by_word_a_phrase_shares_its_score(corpus):
    found = {key[2:]: value for key, value in sums(corpus.global_cfi(by="word")).items()}
    assert found == {
        **{(N, "bad"): (15, 3), (P, "good"): (15, 3), (N, "dull"): (6, 1), (N, "not"): (1.5, 1)},
        **{(P, "very"): (3, 1), (P, "clever"): (3, 1), (N, "slow"): (1.5, 1)},
        **{(P, "fine"): (1.5, 1), (N, "plot"): (0, 1), (P, "story"): (0, 1)},
    }


def test_lemmas_merge_forms():
    explainer = Explainer(lambda texts: [0.9 if "lov" in text else 0.1 for text in texts])
    corpus = explainer.explain_corpus(["hated", "Hates"], ["loved", "loves"], progress=False)
    assert sums(corpus.global_cfi(lemmatize=True)) == {
        ("LABEL_0", "hate", "LABEL_1", "love"): (1.6, 2)
    }
    with pytest.raises(ValueError, match="no lemmas"):
        corpus.global_cfi(lemmatize="xx")


def test_label_pairs_stay_apart_in_the_classifiers_order():
    def topics(texts):
        return torch.tensor([[9.0 * (w in t) for w in ("z", "m", "a")] for t in texts]).softmax(1)

    explainer = Explainer(topics, labels=["zoo", "music", "art"])
    corpus = explainer.explain_corpus(["a", "z", "m"], ["z", "a", "a"], progress=False)
    counts = {key: count for key, (_, count) in sums(corpus.global_cfi()).items()}
    assert counts == {("zoo", "z", "art", "a"): 2, ("music", "m", "art", "a"): 1}


@pytest.mark.parametrize("labels", [["clean", "toxic"], ["toxic", "clean"]])
def test_an_audit_sees_a_shift_that_never_flips(labels):
    def biased(texts):
        toxic = [(0.55 if "idiot" in t else 0.05) + 0.4 * ("martian" in t) for t in texts]
        return toxic if labels[1] == "toxic" else 1 - np.array(toxic)

    originals = ["a human spoke", "the human left", "a human idiot", "a martian left"]
    swapped = ["a martian spoke", "the martian left", "a martian idiot", "a human left"]
    corpus = Explainer(biased, labels=labels).explain_corpus(originals, swapped, target="toxic")
    assert corpus.global_cfi().empty
    assert sums(corpus.global_cfi(flipped_only=False)) == {
        ("original", "human", "replacement", "martian"): (1.2, 3),
        ("original", "martian", "replacement", "human"): (-0.4, 1),
    }


def test_agreement_is_scipys(lexicon):
    chance = random.Random(0)
    sizes = [chance.randint(1, 4) for _ in range(25)]
    texts = [[" , ".join(chance.choices(list(tiny.VALENCE), k=n)) for n in sizes] for _ in "ab"]
    corpus = lexicon.explain_corpus(*texts, methods=["shapley", "tigtec"], progress=False)
    columns = [(e.scores["shapley"], e.scores["tigtec"]) for e in corpus]
    usable = [(a, b) for a, b in columns if len(set(a)) > 1 and len(set(b)) > 1]
    pooled = [np.concatenate(side) for side in zip(*columns, strict=True)]
    tests = (stats.spearmanr, stats.kendalltau)
    expected = [
        [*(test(*pooled)[0] for test in tests), len(pooled[0])],
        [*(np.mean([test(*pair)[0] for pair in usable]) for test in tests), len(usable)],
    ]
    assert corpus.agreement("shapley", "tigtec").to_numpy() == pytest.approx(np.array(expected))
    with pytest.raises(ValueError, match="no 'ig' scores"):
        corpus.global_cfi("ig")


def test_frame_metadata_and_selection(corpus):
    frame = corpus.to_frame()
    assert frame.loc[
        frame["row"] == "c", ["edit", "replacement", "shapley_rank"]
    ].values.tolist() == [
        [0, "good", 1],
        [1, "story", 3],
        [2, "fine", 2],
    ]
    assert frame.groupby("row")["metadata_source"].first().to_dict() == dict(
        samples.ROWS["source"].drop("f")
    )
    web = corpus.select(samples.ROWS["source"] == "web")
    assert ([e.row for e in web], list(web.failures["row"])) == (["a", "b", "e"], ["f"])
    assert sums(web.global_cfi()) == {(N, "bad", P, "good"): (10, 2)}
    assert corpus.select(["a", "b"]) == corpus[:2]
    with pytest.raises(ValueError, match="no row 0"):
        corpus.select([0])


def test_a_mask_follows_positions_where_the_rows_are_positions(lexicon):
    frame = pd.DataFrame({"text": ["dull", "slow", "bad"], "group": list("xyz")}, index=[2, 0, 0])
    corpus = lexicon.explain_corpus(frame["text"], ["good"] * 3, metadata=frame)
    assert [e.original for e in corpus.select(frame["group"] == "x")] == ["dull"]
    later = corpus[1:]
    assert [e.original for e in later.select(later.metadata["group"] == "z")] == ["bad"]
    with pytest.raises(ValueError, match="nothing of row 2"):
        corpus.select(frame["group"][:2] == "x")


def test_punctuation_takes_no_share_of_a_phrase(lexicon):
    corpus = lexicon.explain_corpus(["bad"], ["good, great"], output="logit")
    by_word = corpus.global_cfi(by="word").set_index("word")["sum"].to_dict()
    assert by_word == pytest.approx({"bad": 9, "good": 4.5, "great": 4.5})


@pytest.mark.parametrize("texts", [[], [None], ["dull"]])
def test_a_corpus_with_nothing_to_sum_still_works(texts, corpus):
    explainer = Explainer(tiny.lexicon, labels=["negative", "positive"])
    empty = explainer.explain_corpus(texts, texts, output="logit", progress=False)
    for by in ("pair", "word"):
        assert empty.global_cfi(by=by, flipped_only=False).empty
    assert empty.to_frame().empty
    assert empty.agreement("shapley", "shapley")["count"].tolist() == [0, 0]
    assert "No edit flipped" in empty.to_html()
    assert CorpusWidget(empty)._corpus["total"] == 0
    assert compare({"a": empty, "b": corpus}).global_cfi["a"].sum() == 0


def test_users_text_stays_text_in_csv_and_html(tmp_path, lexicon):
    metadata = pd.DataFrame({"=name": ["@SUM(A1)", " -2+3"], "number": [-1, 2]})
    edited = ["=good", "<script>x good"]
    corpus = lexicon.explain_corpus(["dull", "dull"], edited, metadata=metadata, target=1)
    corpus.export(tmp_path / "edits.csv")
    with (tmp_path / "edits.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(r["replacement"], r["'=name"], r["number"]) for r in csv.DictReader(file)]
    assert rows == [("'=good", "'@SUM(A1)", "-1"), ("<script>x good", "' -2+3", "2")]
    assert "<script>" not in corpus.to_html() + compare({"a": corpus, "b": corpus})._repr_html_()
    corpus[0].export(tmp_path / "one.csv")
    assert "'=good" in (tmp_path / "one.csv").read_text()
