import pytest
from transformers import AutoTokenizer, pipeline

from benchmarks import accuracy
from benchmarks.data import MODEL, human_pairs
from cfi_widgets import Explainer, Rewriter
from tests.text.test_align import check_pair, tokenize_with


@pytest.fixture(scope="module")
def plain():
    return pipeline("text-classification", MODEL)


def test_ig_matches_captum_at_a_thousand_steps(sst2):
    assert max(errors.sum() for errors in accuracy.reference_errors(sst2, "ig")) <= 0.01


def test_shapley_matches_every_subset(sst2):
    assert max(errors.max() for errors in accuracy.reference_errors(sst2, "shapley")) <= 0.001


def test_sparsify_matches_every_subset(sst2, plain):
    for pair in accuracy.reference_pairs():
        result = sst2.sparsify(sst2.explain(pair["original"], pair["counterfactual"]))
        assert len(result.edits) == pair["fewest_edits"]
        assert plain(result.counterfactual)[0]["label"] == pair["target"]


def test_a_counterfactual_is_found_for_a_bare_text(sst2, plain):
    result = sst2.explain("The plot was dull.")
    assert plain(result.counterfactual)[0]["label"] == "POSITIVE"
    assert [edit.original for edit in result.edits] == ["dull"]
    assert list(result.scores) == ["ig", "tigtec"]


@pytest.mark.slow
def test_the_rewriter_finds_a_word_that_needs_the_other_article():
    found = Explainer(MODEL, generator=Rewriter()).explain("She wore a beautiful dress.")
    assert found.counterfactual == "She wore an ugly dress."


def test_typed_special_tokens_are_read_as_the_pipeline_reads_them(sst2, plain):
    result = sst2.explain("A dull [SEP] film [MASK].", "A fine [MASK] film [PAD] [CLS].")
    assert accuracy.probability_error(result, plain) <= 1e-4
    assert abs(result.residual["ig"]) <= 1e-4


@pytest.mark.usefixtures("data")
def test_real_pairs_match_the_pipeline_and_add_up(sst2, plain):
    results = accuracy.explain_short_pairs(sst2, plain, 30)
    assert len(results) == 30
    for result in results:
        assert accuracy.probability_error(result, plain) <= 1e-4
        before, after = (
            next(r["score"] for r in plain(text, top_k=None) if r["label"] == result.target)
            for text in (result.original, result.counterfactual)
        )
        assert sum(result.scores["ig"]) == pytest.approx(after - before, abs=0.005)


@pytest.mark.slow
@pytest.mark.usefixtures("data")
def test_real_pairs_match_a_fine_fixed_grid(sst2, plain):
    for result in accuracy.explain_short_pairs(sst2, plain, 10):
        assert accuracy.error_against_fixed_grid(sst2, result) <= 0.02


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize("name", [MODEL, "distilbert/distilroberta-base"])
def test_every_real_pair_aligns(name):
    tokenize, pairs = tokenize_with(AutoTokenizer.from_pretrained(name)), human_pairs("dev")
    assert len(pairs) == 245
    for seed, pair in enumerate(pairs):
        check_pair(*pair, tokenize, seed)
