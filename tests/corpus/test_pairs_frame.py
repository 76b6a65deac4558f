import pandas as pd
import pytest

from tests.corpus import samples

pytestmark = pytest.mark.filterwarnings("ignore:Of .* rows")


def test_a_line_for_each_explained_row():
    pairs = samples.judged().pairs().set_index("row")
    assert list(pairs.index) == list("abcdeg")
    assert pairs.loc["c"].drop(["p_original", "p_counterfactual"]).to_dict() == {
        **{"original": "bad plot , slow cast", "counterfactual": "good story , fine cast"},
        **{"source": "negative", "predicted": "positive", "target": "positive", "flipped": True},
        **{"confirmed": True, "verdict": None, "edited": False, "metadata_source": "print"},
        **{"top_original": "bad", "top_replacement": "good", "top_score": pytest.approx(5)},
    }
    assert list(pairs.query("flipped and confirmed == False").index) == ["d"]


def test_segments_no_edits_and_no_rows(lexicon):
    corpus = lexicon.explain_corpus([("a", "bad"), ("a", "bad")], [("a", "good"), ("a", "bad")])
    pairs = corpus.pairs()
    assert pairs["counterfactual"].tolist() == [("a", "good"), ("a", "bad")]
    assert pairs["top_score"].isna().tolist() == [False, True]
    assert list(corpus[:0].pairs()) == list(pairs)


@pytest.mark.parametrize("frame", ["to_frame", "pairs"])
def test_no_metadata_column_is_lost_to_ours(frame):
    metadata = pd.DataFrame({"confirmed": ["mine"], "metadata_confirmed": ["too"]})
    corpus = samples.flips(("bad", "good"), metadata=metadata).with_verdict(0, True)
    assert getattr(corpus, frame)().filter(like="confirmed").iloc[0].to_dict() == {
        "confirmed": True,
        "metadata_metadata_confirmed": "mine",
        "metadata_confirmed": "too",
    }
