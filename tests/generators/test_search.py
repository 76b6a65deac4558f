import numpy as np
import pytest
import torch
from transformers import pipeline

from cfi_widgets import TIGTEC, Explainer
from cfi_widgets.generators.protocol import Goal
from cfi_widgets.generators.word_choice import fitting_words
from cfi_widgets.models.masked_model import Gap, MaskedModel
from tests import tiny
from tests.methods.test_tigtec_cfi import cost

TEXT = "The  plot was DULL,<br />and the acting felt Wooden ."


@pytest.mark.parametrize("exhaustive", [False, True])
@pytest.mark.parametrize("strategy", ["evolutive", "static"])
def test_it_flips_by_whole_words_and_leaves_the_rest_as_typed(exhaustive, strategy):
    explainer = tiny.lexicon_explainer(exhaustive=exhaustive, strategy=strategy, margin=0.49)
    result = explainer.explain(TEXT)
    assert tiny.lexicon([result.counterfactual])[0, 1] >= 0.99
    rebuilt = TEXT
    for edit in reversed(result.edits):
        assert edit.original != "br"
        assert edit.replacement.isalpha()
        for case in (str.isupper, str.istitle):
            assert case(edit.replacement) == case(edit.original)
        rebuilt = rebuilt[: edit.start] + edit.replacement + rebuilt[edit.end :]
    assert rebuilt == result.counterfactual
    assert explainer.explain(TEXT) == result


def test_exhaustive_takes_the_cheapest_of_every_proposal():
    text = "the plot was dull"
    result = tiny.lexicon_explainer(exhaustive=True, beam_width=1).explain(text)
    cheapest = min(cost(f"the plot was {word}", text) for word in tiny.WORDS)
    assert result.steps[-1].cost == pytest.approx(cheapest)


def test_screening_reads_far_fewer_words_than_the_exhaustive_search():
    def words_read(exhaustive):
        read = []
        explainer = tiny.lexicon_explainer(
            lambda texts: read.extend(texts) or tiny.lexicon(texts),
            exhaustive=exhaustive,
        )
        assert explainer.explain("the film has music and " * 5 + "dull", methods=["tigtec"]).flipped
        return sum(len(text.split()) for text in read)

    assert words_read(False) < words_read(True) / 2


def test_locked_words_and_phrases_are_never_touched(lexicon):
    result = lexicon.explain("Dull plot, slow cast, dull music", locked=["dull", "slow cast"])
    assert result.flipped
    assert {edit.original for edit in result.edits} == {"plot", "music"}


def test_any_class_can_be_the_target():
    def topics(texts):
        counts = np.array([[t.count(w) for w in ("plot", "music", "cast")] for t in texts])
        return torch.tensor(3.0 * counts).softmax(1)

    explainer = Explainer(topics, labels=["plot", "music", "cast"], generator=tiny.generator())
    for target in ("music", "cast"):
        assert explainer.explain("the plot was fine", target=target).predicted == target
    with pytest.raises(ValueError, match="already plot"):
        explainer.explain("the plot was fine", target="plot")


def test_either_segment_of_a_pair_can_change(lexicon):
    assert lexicon.explain(("the plot", "was dull")).edits[0].segment == 1
    assert lexicon.explain(("was dull", "the plot")).edits[0].segment == 0


def test_alternatives_share_no_replacement(lexicon):
    found = lexicon.alternatives("the slow plot was fine but not warm", n=3)
    words = [edit.replacement for result in found for edit in result.edits]
    assert [result.flipped for result in found] == [True] * 3
    assert len(set(words)) == len(words)
    assert len({result.edits[0].start for result in found}) > 1
    with pytest.warns(UserWarning, match="Only 5 of the 9"):
        assert len(lexicon.alternatives("dull", n=9)) == 5


@pytest.mark.parametrize("exhaustive", [False, True])
@pytest.mark.parametrize("budget", [1, 30, 400])
def test_the_budget_ends_a_hopeless_search_with_its_best_attempt(exhaustive, budget):
    def stubborn(texts):
        read.extend(texts)
        return tiny.lexicon(texts)[:, 1] * 0.4

    read = []
    explainer = tiny.lexicon_explainer(stubborn, exhaustive=exhaustive)
    with pytest.warns(UserWarning, match="budget.*best attempt.*Raise max_passes"):
        result = explainer.explain(TEXT, max_passes=budget, methods=["tigtec"])
    assert not result.flipped
    assert len(read) <= budget + 1
    whole = [text for text in read if len(text.split()) == len(TEXT.split())]
    assert result.p_counterfactual == pytest.approx(tiny.lexicon(whole)[:, 1].max() * 0.4)


@pytest.mark.parametrize(
    ("best", "told"),
    [
        ([0.47, 0.43, 0.05, 0.05], r"text that is b among .* attempt is a, and gives b 0\.43"),
        ([0.3, 0.3996, 0.2, 0.1004], r"probability of 0\.4 .* is b with only 0\.399"),
    ],
)
def test_a_shortfall_names_the_condition_that_failed(best, told):
    def capped(texts):
        return np.array([[0.7, 0.1, 0.1, 0.1] if "dull" in text else best for text in texts])

    with pytest.warns(UserWarning, match=told):
        Explainer(capped, labels=list("abcd"), generator=tiny.generator()).explain(
            "dull", target="b"
        )


def test_an_interrupted_search_leaves_the_explainer_usable():
    def impatient(texts):
        if next(patience, True):
            return tiny.lexicon(texts)
        raise KeyboardInterrupt

    patience = iter([True, True, False])
    explainer = tiny.lexicon_explainer(impatient)
    with pytest.raises(KeyboardInterrupt):
        explainer.explain(TEXT)
    assert explainer.explain(TEXT).scores == tiny.lexicon_explainer().explain(TEXT).scores


def test_long_work_shows_progress(lexicon, monkeypatch, capsys):
    monkeypatch.setattr("cfi_widgets.jobs.driver._QUIET_SECONDS", 0)
    lexicon.explain(TEXT)
    assert "passes" in capsys.readouterr().err


def test_attention_is_the_last_layers_row_for_the_classification_token(bert):
    model, tokenizer = tiny.build()
    model.set_attn_implementation("eager")
    inputs = tokenizer("the xyz plot", return_tensors="pt")
    row = model(**inputs, output_attentions=True).attentions[-1][0, :, 0].mean(0).tolist()
    places = [(0, 0, 3), (0, 4, 7), (0, 8, 12)]
    (weights,) = bert._classifier.attention.to_words([(("the xyz plot",), places)])
    assert weights == pytest.approx([row[1], sum(row[2:5]), row[5]], abs=1e-6)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_every_family_can_be_searched(family):
    result = tiny.explainer(family).explain("the plot was dull", methods=["tigtec"], max_passes=200)
    expected = "agnostic" if family == "bart" else "attention"
    assert result.details["search"]["importance"] == expected
    assert result.p_counterfactual > result.p_original


def test_a_text_past_the_masked_models_length_with_a_typed_mask(lexicon):
    result = lexicon.explain("[MASK] the plot " * 40 + "[MASK] dull " + "the cast " * 40)
    assert [edit.original for edit in result.edits] == ["dull"]


def test_proposals_are_the_masked_models_own():
    model, tokenizer = tiny.masked_model()
    plain = pipeline("fill-mask", model, tokenizer=tokenizer, device="cpu")
    expected = [e["token_str"] for e in plain("the [MASK] was dull", top_k=12)]
    words, _ = MaskedModel(plain, None).fill([Gap("the ", " was dull", 9), Gap("a " * 20, "", 9)])
    expected = [word for word in expected if word.isalpha()]
    assert words[: len(expected)] == expected


@pytest.mark.parametrize(
    ("left", "old", "right", "proposals", "expected"),
    [
        ("a ", "dull", " plot", ["awful", "unique", "Dull", "plot", "the", "s", "7"], ["unique"]),
        ("an ", "awful", " plot", ["good", "honest", "odd"], ["honest", "odd"]),
        ("", "The", " plot", ["an", "a", "no"], ["A", "No"]),
        ("and ", "I", " left", ["we"], ["we"]),
        ("is ", "not", " good", ["fine", "really"], ["really"]),
        ("", "3", "/10", ["great", "9"], ["9"]),
        ("很", "好", "看", ["难", "bad"], ["难"]),
    ],
)
def test_replacements_fit_their_sentence(left, old, right, proposals, expected):
    assert list(fitting_words(proposals, left, old, right)) == expected


def test_markup_is_not_prose():
    text = "a <br /> &amp; [SEP] https://x.org/y b!"
    places = Goal((text,), 0, None, (), None).replaceable()
    assert [text[start:end] for _, start, end in places] == ["a", "b"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": -1}, "alpha is -1"),
        ({"topk": 0}, "topk is 0"),
        ({"margin": 1.5}, "below 1"),
        ({"strategy": "greedy"}, "'evolutive', 'static'"),
        ({"importance": "x"}, "'attention', 'agnostic'"),
        ({"masked_model": tiny.build()}, "not a masked language model"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        TIGTEC(**settings)


def test_nothing_to_replace_and_no_masked_head(lexicon, tmp_path):
    with pytest.raises(ValueError, match="no word to replace"):
        lexicon.explain("dull !?", locked="dull")
    for part in tiny.build():
        part.save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="no trained masked-language head"):
        tiny.lexicon_explainer(masked_model=tmp_path).explain("dull")


def test_fit_learns_the_corpus_in_a_copy_that_can_be_saved(tmp_path, capsys):
    def likeliest(generator):
        return generator.models.masked_model(None).fill([Gap("the plot was ", "", 5)])[0][0]

    base = tiny.generator(alpha=0.2)
    before = likeliest(base)
    fitted = base.fit(["the plot was warm"] * 120, epochs=15, learning_rate=0.005)
    assert "Fine-tuning" in capsys.readouterr().err
    assert likeliest(base) == before != "warm"
    assert likeliest(fitted) == "warm"
    assert "alpha=0.2" in repr(fitted)
    fitted.save(tmp_path / "fitted")
    assert likeliest(TIGTEC(masked_model=tmp_path / "fitted")) == "warm"
    with pytest.raises(ValueError, match="no texts"):
        base.fit([])
