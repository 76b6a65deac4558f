"""A corpus in which IG-CFI cannot account for one text, so that Shapley values stand in."""

import pytest

from cfi_widgets import load
from tests.corpus import samples

pytestmark = pytest.mark.filterwarnings("ignore::cfi_widgets.CFIWarning")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("stand_ins") / "corpus.jsonl"
    samples.with_a_stand_in().save(path)
    return load(path)


def test_sums_and_tables_hold_the_scores_that_add_up_and_say_whose_they_are(corpus):
    right = [*corpus[0].scores["shapley"], *corpus[1].scores["ig"]]
    assert corpus[0].scores["ig"] != pytest.approx(corpus[0].scores["shapley"], abs=1e-3)
    for by in ("pair", "theme"):
        lines = samples.themed(corpus).global_cfi(by=by, flipped_only=False, symmetric=False)
        assert lines["sum"].sum() == pytest.approx(sum(right))
    edits, pairs = corpus.to_frame(), corpus.pairs()
    assert edits["ig"].tolist() == right
    assert edits.groupby("row")["ig_method"].first().tolist() == ["shapley", "ig"]
    assert pairs["top_score"][0] == max(corpus[0].scores["shapley"])
    assert pairs["top_method"].tolist() == ["shapley", "ig"]
    assert "ig_method" not in corpus[1:].to_frame()


def test_views_say_for_how_many_texts(corpus, tmp_path):
    for name in ("page.html", "flow.svg"):
        corpus.export(tmp_path / name, flipped_only=False)
        assert "Shapley stands in for 1 of the 2 texts" in (tmp_path / name).read_text()
    corpus[1:].export(tmp_path / "flow.svg", flipped_only=False)
    assert "Shapley" not in (tmp_path / "flow.svg").read_text()


def test_agreement_leaves_out_the_texts_without_a_methods_own_scores(corpus):
    assert corpus.agreement("ig", "ig")["count"].tolist() == [len(corpus[1].edits), 1]
