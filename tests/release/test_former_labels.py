import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest

from cfi_widgets import Explainer
from tests import tiny

ORIGINALS, EDITED = ["dull", "slow", "bad"], ["good", "warm", "great"]


def table_of(texts):
    return pd.DataFrame(tiny.lexicon(texts), columns=["neg", "pos"])


class LikeSetFit:
    labels = ("neg", "pos")

    def predict_proba(self, texts):
        return tiny.lexicon(texts)


def test_a_scorers_former_label_still_names_its_column_and_its_target():
    model, tokenizer = tiny.build(labels=["LABEL_0"])
    explainer = Explainer(model, tokenizer)
    table, (low, high) = (
        explainer.predict("good"),
        tiny.plain_probabilities(model, tokenizer, "good"),
    )
    assert list(table) == ["low", "high"]
    assert [table["not LABEL_0"][0], table["LABEL_0"][0]] == pytest.approx([low, high], abs=1e-5)
    assert explainer.explain("dull", "good", target="LABEL_0").target == "high"


@pytest.mark.parametrize("model", [table_of, LikeSetFit()])
def test_numbered_labels_still_read_the_probabilities(model):
    explainer, (neg, pos) = Explainer(model), tiny.lexicon(["good"])[0]
    table = pickle.loads(pickle.dumps(explainer.predict("good")))
    assert list(table) == ["neg", "pos"]
    assert [table["LABEL_1"][0], table.LABEL_1[0]] == pytest.approx([pos, pos])
    assert table[["LABEL_1", "LABEL_0"]].to_numpy()[0] == pytest.approx([pos, neg])
    result = pickle.loads(pickle.dumps(explainer.explain("dull", "good", target="LABEL_1")))
    after = result.probabilities["counterfactual"]
    assert list(after) == ["neg", "pos"]
    assert [after["LABEL_0"], after.get("LABEL_1")] == pytest.approx([neg, pos])
    with pytest.raises(KeyError):
        after["LABEL_2"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", [table_of, LikeSetFit()])
def test_numbered_labels_can_be_asked_for(model):
    assert (
        Explainer(model, labels=["LABEL_0", "LABEL_1"]).explain("dull", "good").target == "LABEL_1"
    )


def test_labels_that_always_had_names_answer_to_no_number(lexicon):
    assert type(lexicon.predict("good")) is pd.DataFrame
    with pytest.raises(ValueError, match="Unknown target"):
        lexicon.explain("dull", "good", target="LABEL_1")


@pytest.mark.filterwarnings("error")
def test_the_releases_checkpoint_of_a_function_that_returns_tables_resumes(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "samples/checkpoint_v1_tables.jsonl", tmp_path)
    named = Explainer(table_of, labels=["neg", "pos"])
    with pytest.raises(ValueError, match="labels was"):
        named.explain_corpus(ORIGINALS, EDITED, checkpoint=path)
    corpus = Explainer(table_of).explain_corpus(ORIGINALS, EDITED, checkpoint=path)
    assert [e.target for e in corpus] == ["LABEL_1"] * 3
