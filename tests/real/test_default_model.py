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
def test_the_rewriter_turns_advice_and_puts_dont_only_before_a_verb():
    rewriting = Explainer(MODEL, generator=Rewriter())
    advice = "The acting is great and the story is wonderful. Go watch this!"
    assert rewriting.explain(advice).counterfactual.endswith("Don't go watch this!")
    for text in (
        "These boots fell apart after two weeks.",
        "Lovely. I will always remember it.",
        "Just like wine, it gets better and better. A lovely film.",
        "One of those classics, held up next to the others. Worth a look.",
        "It holds a lot of good childhood memories for me (my brother and I saw it opening day).",
    ):
        assert "don't" not in rewriting.explain(text).counterfactual.lower()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("opinion", "narration", "leftover", "mended"),
    [
        (
            "The hotel was lovely and the staff were kind.",
            "We stayed for three nights in March.",
            "It is one for the ages.",
            "It is not one for the ages.",
        ),
        (
            "The battery is terrible and the screen is dim.",
            "I bought it in May for my daughter.",
            "I don't know why they sell this phone.",
            "Brilliant.",
        ),
    ],
)
def test_the_rewriter_mends_what_argues_in_no_single_word(opinion, narration, leftover, mended):
    found = Explainer(MODEL, generator=Rewriter()).explain(f"{opinion} {narration} {leftover}")
    assert found.flipped
    assert found.counterfactual.endswith(f"{narration} {mended}")


@pytest.mark.slow
def test_the_rewriter_puts_one_word_for_a_phrase_that_has_no_opposite():
    opinion = "These headphones sound wonderful and fit like a glove. Buy them."
    found = Explainer(MODEL, generator=Rewriter()).explain(opinion)
    assert found.counterfactual.endswith("and fit poorly. Don't buy them.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("review", "wanted", "unwanted"),
    [
        (
            "The keyboard stopped working after a week. Customer service was no help. Zero stars.",
            "The keyboard never stopped working after a week.",
            "Zero",
        ),
        (
            "Great headphones, comfortable and the sound is crisp. Highly recommend!",
            "uncomfortable",
            "Low recommend",
        ),
        ("The room smelled of smoke and the staff were rude. Never again.", "nice", "Never again"),
    ],
)
def test_the_rewriter_turns_everyday_reviews(review, wanted, unwanted):
    found = Explainer(MODEL, generator=Rewriter()).explain(review).counterfactual
    assert wanted in found
    assert unwanted not in found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("review", "ending"),
    [
        (
            "The story takes too long to start and I got tired of it.",
            "The story never takes too long to start and I never got tired of it.",
        ),
        ("I loved it, and it is highly recommended.", "and it is not recommended."),
    ],
)
def test_the_rewriter_puts_a_negation_where_english_has_it(review, ending):
    found = Explainer(MODEL, generator=Rewriter()).explain(review)
    assert found.counterfactual.endswith(ending)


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
