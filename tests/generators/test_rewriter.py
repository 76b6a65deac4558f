import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from cfi_widgets import Explainer, Rewriter
from cfi_widgets.models.masked_model import Gap, MaskedModel
from cfi_widgets.runs import work
from cfi_widgets.text.words import split_words
from tests import tiny

REVIEW = "The plot was dull, the acting felt wooden and the music was awful."


def rewriter(**options):
    return Rewriter(
        **{"masked_model": tiny.masked_model(), "encoder": tiny.bag_of_words, **options}
    )


def lexicon(function=tiny.lexicon, **options):
    return Explainer(function, labels=["negative", "positive"], generator=rewriter(**options))


def test_every_argument_is_turned_and_the_rest_stays_as_typed():
    found = lexicon().explain("The  plot was DULL.<br /><br />Awful music, and  the cast was bad !")
    assert [edit.original for edit in found.edits] == ["DULL", "Awful", "bad"]
    new = [edit.replacement for edit in found.edits]
    assert all(tiny.VALENCE[word.lower()] > 0 for word in new)
    assert new[0].isupper()
    assert new[1].istitle()
    typed = "The  plot was {}.<br /><br />{} music, and  the cast was {} !"
    assert found.counterfactual == typed.format(*new)


def test_it_goes_on_after_the_flip_where_tigtec_stops():
    text = "The plot was bad. The music was dull. The cast was great."
    assert len(tiny.lexicon_explainer().explain(text).edits) == 1
    assert [edit.original for edit in lexicon().explain(text).edits] == ["bad", "dull"]


def test_a_negation_is_taken_out():
    def negatable(texts):
        good = np.array([0.99 if "good" in t and "not good" not in t else 0.01 for t in texts])
        return np.where(["good" in t for t in texts], good, 0.5)

    assert lexicon(negatable).explain("The cast was not good.").counterfactual == (
        "The cast was good."
    )


def test_a_negation_is_put_in_where_no_other_word_would_do():
    def negatable(texts):
        return np.array([0.01 if "was not" in t else 0.99 if "good" in t else 0.6 for t in texts])

    found = lexicon(negatable).explain("The cast was good.")
    assert found.counterfactual == "The cast was not good."
    assert [(edit.original, edit.replacement) for edit in found.edits] == [("", "not")]


def test_a_new_negation_takes_the_place_of_still():
    def negatable(texts):
        return np.array([0.01 if "was not" in t else 0.99 if "good" in t else 0.6 for t in texts])

    found = lexicon(negatable).explain("The cast was still good.")
    assert found.counterfactual == "The cast was not good."


def test_but_becomes_and_once_both_sides_agree():
    found = lexicon().explain("The cast was great, but the plot was awful. I hated it.")
    assert found.counterfactual.startswith("The cast was great, and the plot was ")


@pytest.mark.parametrize("subject", ["Dahmer", "Dahmer's film"])
def test_a_rare_name_is_spared_though_the_classifier_blames_it(subject):
    def biased(texts):
        return tiny.lexicon([text.lower().replace("dahmer", "awful") for text in texts])

    found = lexicon(biased).explain(f"{subject} was dull. I hated the plot, and Dahmer was bad.")
    assert found.flipped
    assert found.counterfactual.count("Dahmer") == 2


def test_a_negation_that_denies_nothing_stays():
    found = lexicon().explain("The plot was not only dull, the music was bad.")
    assert found.flipped
    assert "was not only" in found.counterfactual


def test_the_steps_of_tigtec_cfi_are_those_of_the_search():
    found = lexicon().explain(REVIEW)
    assert found.details["tigtec"]["order"] == "search"
    assert len(found.steps) == len(found.edits) + 1
    assert found.steps[-1].text == found.counterfactual


def test_locked_words_stay():
    found = lexicon().explain(REVIEW, locked=["was dull"])
    assert found.flipped
    assert " was dull," in found.counterfactual


@pytest.mark.parametrize("locked", [0, 1])
def test_a_locked_segment_stays_and_its_words_are_free_in_the_other(locked):
    pair = ("The plot was dull.", "A dull story and a slow ending.")
    found = lexicon().explain(pair, locked=[pair[locked]])
    assert found.flipped
    assert found.counterfactual[locked] == pair[locked]
    assert "dull" not in found.counterfactual[1 - locked]


def test_alternatives_share_no_new_word():
    found = lexicon().alternatives("The plot was dull.", n=3)
    assert all(one.flipped for one in found)
    new = [edit.replacement for one in found for edit in one.edits]
    assert len(set(new)) == len(new) >= 3


@pytest.mark.parametrize("budget", [1, 5, 30, 45])
def test_the_budget_is_kept_and_named(budget):
    with pytest.warns(UserWarning, match=f"within its budget of {budget} passes"):
        found = lexicon().explain(
            f"{REVIEW} I hated it.",
            max_passes=budget,
            methods=["tigtec"],
            locked=["hated", "awful"],
        )
    assert found.details["search"]["passes"] <= budget
    assert not found.details["search"]["converged"]


def test_a_classifier_that_never_flips_gets_a_warning():
    with pytest.warns(UserWarning, match="among all the words it may change"):
        found = lexicon(lambda texts: np.full(len(texts), 0.1)).explain("The plot was dull.")
    assert not found.flipped


@pytest.mark.filterwarnings("ignore:The search found no text")
def test_a_transformer_is_moved_the_same_way_by_a_pickled_copy():
    text, generator = "the plot was dull and the acting felt wooden .", rewriter()
    first, second = (
        Explainer(*tiny.build(), generator=g).explain(text, methods=["tigtec"])
        for g in (generator, pickle.loads(pickle.dumps(generator)))
    )
    before, after = (
        tiny.plain_probabilities(*tiny.build(), t) for t in (text, first.counterfactual)
    )
    assert after[before.argmin()] > before.min() + 0.1
    assert first.counterfactual == second.counterfactual


def test_a_corpus_gives_what_single_calls_give():
    explainer, texts = lexicon(), [REVIEW, "A great cast. I loved it!", "Slow, slow music."]
    corpus = explainer.explain_corpus(texts, progress=False)
    assert [one.counterfactual for one in corpus] == [
        explainer.explain(text).counterfactual for text in texts
    ]


def test_the_rows_of_a_corpus_share_the_batches_of_both_models(monkeypatch):
    def run(together):
        monkeypatch.setitem(work.ROWS_TOGETHER, "cpu", together)
        calls.clear()
        corpus = explainer.explain_corpus(texts, methods=["tigtec"], progress=False)
        return [one.counterfactual for one in corpus], Counter(calls)

    def classifier(texts):
        calls.append("classifier")
        return tiny.lexicon(texts)

    def weigh(self, gaps, plain=MaskedModel.weigh):
        calls.append("masked model")
        return plain(self, gaps)

    calls = []
    monkeypatch.setattr(MaskedModel, "weigh", weigh)
    explainer = lexicon(classifier)
    texts = [
        f"The {a} was {b}." for a in ("plot", "cast") for b in ("dull", "bad", "great", "good")
    ]
    (alone, calls_alone), (shared, calls_shared) = run(1), run(8)
    assert shared == alone
    for model in ("classifier", "masked model"):
        assert 0 < calls_shared[model] <= calls_alone[model] / 3


@pytest.mark.parametrize("target", ["sound", "people"])
def test_any_class_of_a_scikit_learn_model_can_be_the_target(target):
    lessons = {"writing": "plot story ending", "sound": "music", "people": "cast acting"}
    model = make_pipeline(CountVectorizer(), MultinomialNB(alpha=0.01))
    model.fit(list(lessons.values()), list(lessons))
    found = Explainer(model, generator=rewriter()).explain("The story has a plot.", target=target)
    assert model.predict([found.counterfactual]).tolist() == [target]


@pytest.mark.parametrize(("target", "word"), [("music", "music"), ("not plot", "cast")])
def test_a_label_of_a_multi_label_head_is_gained_or_lost(target, word):
    def topics(texts):
        return np.array([[0.05 + 0.9 * (w in t) for w in ("plot", "music")] for t in texts])

    explainer = Explainer(topics, labels=["plot", "music"], multi_label=True, generator=rewriter())
    found = explainer.explain("The cast and the plot.", target=target)
    assert found.flipped
    assert word in found.counterfactual


def test_nothing_loads_before_it_is_needed():
    Rewriter(masked_model="no/such-model", encoder="no/such-encoder")
    explainer = lexicon(encoder="no/such-encoder")
    assert explainer.explain(REVIEW, methods=["shapley"]).flipped
    assert explainer.explain_corpus([REVIEW], methods=["shapley"], progress=False)[0].flipped


@pytest.mark.parametrize("options", [{"confidence": 1}, {"topk": 0}])
def test_a_bad_setting_is_refused_by_name(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Rewriter(**options)


def test_the_masked_models_weights_are_those_of_a_plain_pass():
    model, tokenizer = tiny.masked_model()
    masked = MaskedModel((model, tokenizer), None)
    (weights,) = masked.weigh([Gap("the plot was ", " .")])
    plain = tiny.plain_logits(model, tokenizer, "the plot was [MASK] .")[4].log_softmax(0)
    for word in ("dull", "great"):
        expected = float(plain[tokenizer.convert_tokens_to_ids(word)])
        assert weights[masked.vocabulary.row(word.upper())] == pytest.approx(expected, abs=1e-4)


_PIECES = "not|Not|don't|no|too|far|a|an|dull|Awful|good|was|but|of|any|-|,|.|\"|<br />|2/10|好|é"
_PIECES += "|$5"


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=40)
@given(st.lists(st.sampled_from([*_PIECES.split("|"), *" " * 12]), min_size=1, max_size=30))
def test_on_any_text_the_edits_are_apart_and_leave_markup_facts_sentences_and_locks(pieces):
    text = f"{' '.join(pieces).replace('   ', '')} slow plot"
    found = lexicon().explain(text, locked=["plot"], methods=["tigtec"])
    for before, after in zip(found.edits, found.edits[1:], strict=False):
        assert before.end <= after.start
    for kept in ("<br />", "2/10", "$5", "."):
        assert found.counterfactual.count(kept) == text.count(kept)
    assert split_words(found.counterfactual)[-1] == "plot"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("The payment of $1,200 due on 1/10 failed. Do not retry card 4417.", "$1,200 1/10 4417"),
        ("The parcel came broken on Monday. Please refund $249.99.", "Monday $249.99"),
        ("She wore a beautiful dress. The party was lovely, 9/10.", "9/10"),
    ],
)
def test_with_real_models_it_flips_and_keeps_facts_and_sentences(text, facts):
    found = Explainer(generator=Rewriter()).explain(text, methods=["shapley"])
    assert found.flipped
    assert all(fact in found.counterfactual for fact in facts.split())
    assert found.counterfactual.count(".") == text.count(".")
