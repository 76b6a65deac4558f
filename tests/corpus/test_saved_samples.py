"""Files of format version 2, as it was first written, open whole."""

import shutil
from pathlib import Path

import pytest

from cfi_widgets import load
from tests.corpus import samples

SAMPLES = Path(__file__).parents[1] / "samples"
pytestmark = pytest.mark.filterwarnings("ignore:Of .* rows")


def test_a_corpus_with_themes_a_judge_a_verdict_and_an_edit():
    corpus = load(SAMPLES / "corpus_v2.jsonl")
    pairs = corpus.pairs().set_index("row")
    assert pairs["confirmed"].tolist() == [None, True, True, True, False, True]
    assert (corpus[3].judgement.counterfactual, corpus[3].verdict) == ("negative", True)
    assert pairs.query("edited")["counterfactual"].to_dict() == {"a": "a great film"}
    assert corpus.unedited["a"].counterfactual == "a good film"
    assert ("bad", "good") in corpus.themes[0].pairs
    assert corpus.failures["row"].tolist() == ["f"]


def test_a_checkpoint_with_a_judge_opens_and_resumes(tmp_path):
    path = shutil.copy(SAMPLES / "checkpoint_v2.jsonl", tmp_path)
    saved = load(path)
    assert [e.confirmed for e in saved] == [True, True, True, False, False, True]
    assert samples.judged(checkpoint=path) == saved
