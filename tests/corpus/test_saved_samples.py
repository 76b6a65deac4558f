"""Files that earlier releases wrote open whole, and their checkpoints resume or say why not."""

import json
import shutil
from pathlib import Path

import pytest

from cfi_widgets import ConvergenceWarning, DataWarning, ModelWarning, TruncationWarning, load
from tests import tiny
from tests.corpus import samples

SAMPLES = Path(__file__).parents[1] / "samples"
NOUNS = ("plot", "film", "cast", "music")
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


def search(checkpoint):
    texts = [f"the {noun} was dull and slow" for noun in NOUNS]
    return tiny.lexicon_explainer().explain_corpus(texts, checkpoint=checkpoint, progress=False)


def gradients(checkpoint, family="bert"):
    sides = ([f"the {noun} was {how}" for noun in NOUNS] for how in ("not dull", "very clever"))
    return tiny.explainer(family).explain_corpus(*sides, checkpoint=checkpoint, progress=False)


def inexact(checkpoint):
    return gradients(checkpoint, "mpnet")


@pytest.mark.filterwarnings("ignore::cfi_widgets.CFIWarning")
@pytest.mark.parametrize("run", [search, gradients, inexact])
def test_a_half_finished_checkpoint_of_version_2_resumes(run, tmp_path):
    path = tmp_path / "run.jsonl"
    # A mark in the finished rows shows that they are kept, and not computed again.
    sample = (SAMPLES / f"checkpoint_v2_{run.__name__}.jsonl").read_text()
    path.write_text(sample.replace('"cut":false', '"cut":true'))
    resumed, fresh = run(path), run(None)
    assert [e.cut for e in resumed] == [True, True, False, False]
    assert load(path) == resumed
    for old, new in zip(resumed, fresh, strict=True):
        assert old.counterfactual == new.counterfactual
        assert list(old.scores) == list(resumed[0].scores)
        for method, scores in new.scores.items():
            assert old.scores[method] == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize("run", [search, gradients])
def test_a_checkpoint_of_version_1_opens_and_is_left_untouched(run, tmp_path):
    sample = SAMPLES / f"checkpoint_v1_{run.__name__}.jsonl"
    path = Path(shutil.copy(sample, tmp_path))
    with pytest.raises(ValueError, match="version 1"):
        run(path)
    assert path.read_bytes() == sample.read_bytes()
    with pytest.warns(DataWarning, match="2 of 4"):
        saved = load(path)
    assert [e.original.split()[1] for e in saved] == ["plot", "film"]


def test_numbered_labels_of_version_1_are_read_as_they_were_saved():
    with pytest.warns(DataWarning):
        (explanation,) = load(SAMPLES / "checkpoint_v1_tables.jsonl")
    assert (explanation.source, explanation.target) == ("LABEL_0", "LABEL_1")


def test_warnings_of_version_2_get_their_kinds(tmp_path):
    file = json.loads((SAMPLES / "explanation_v2.json").read_text())
    file["explanation"]["warnings"] = wordings = [
        "The model reads 8 tokens, and the longer text has 9, so the rest is cut.",
        "The budget ended Shapley with standard errors of up to 0.2.",
        "IG-CFI cannot follow this model exactly: an end of its path is 0.3 in logit from a pass.",
    ]
    (tmp_path / "old.json").write_text(json.dumps(file))
    warnings = load(tmp_path / "old.json").warnings
    assert list(warnings) == wordings
    assert [(w.category, w.topic) for w in warnings] == [
        (TruncationWarning, "model"),
        (ConvergenceWarning, "shapley"),
        (ModelWarning, "ig"),
    ]
