"""Prompted and zero-shot classifiers in each place where a classifier goes."""

from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest

from cfi_widgets import Explainer, Prompted, Rewriter
from tests import tiny
from tests.classifiers.test_zero_shot import zero_shot
from tests.prompted import stand_in
from tests.prompted.tiny_language_models import ANSWERS, PROMPT, build

PAIR = "the plot was dull and the acting felt wooden", "a plot was very good and the cast felt warm"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module", params=["llama", "t5", "served", "zero-shot"])
def make(request):
    """Makes explainers whose threshold lies between the two texts, so that they flip."""
    with stand_in.running() as server:
        if request.param == "zero-shot":
            model = zero_shot(candidate_labels=["bad", "good"])
        elif request.param == "served":
            answers = {"bad": "negative", "good": ["Positive", " positive"]}
            model = Prompted(stand_in.client(server.server_port), PROMPT, answers, name="judge")
        else:
            weights, tokenizer = build(request.param)
            model = Prompted(weights, PROMPT, ANSWERS, tokenizer=tokenizer)
        threshold = Explainer(model).predict(list(PAIR))["good"].mean()
        yield partial(Explainer, model, generator=tiny.generator(), threshold=threshold)


@pytest.fixture(scope="module")
def explainer(make):
    return make()


def test_every_method_and_the_widget(explainer):
    methods = ["shapley", "lime", "shap", "tigtec"] + ["ig"] * ("judge" not in repr(explainer))
    result = explainer.explain(*PAIR, methods=methods)
    assert result.flipped
    total = result.p_counterfactual - result.p_original
    assert list(result.scores) == methods
    assert sum(result.scores["shapley"]) == pytest.approx(total, abs=1e-5)
    assert explainer.verify(result).findings.sufficient
    assert explainer.show(result).explanation.original == PAIR[0]


def test_both_generators_edit_the_text_alone(make):
    rewriter = Rewriter(masked_model=tiny.masked_model(), encoder=tiny.bag_of_words)
    for generator in (tiny.generator(), rewriter):
        found = make(generator=generator).explain(PAIR[0], max_passes=200)
        assert found.edits
        assert found.p_counterfactual > found.p_original
        assert "the film is" not in found.counterfactual


def test_a_corpus_in_threads_equals_single_explanations(explainer):
    originals, edited = [PAIR[0], "i hated it", "slow"], [PAIR[1], "i loved this film", "not slow"]
    with ThreadPoolExecutor(2) as pool:
        corpus = explainer.explain_corpus(originals, edited, executor=pool, progress=False)
    assert len(corpus) == 3
    for row in corpus:
        ((method, scores),) = explainer.explain(row.original, row.counterfactual).scores.items()
        assert row.scores[method] == pytest.approx(scores, abs=1e-4)


def test_an_audits_effect_is_that_of_plain_predictions(explainer):
    frames = ["the plot was {}", "a {} film", "the cast felt {} and slow"]
    texts = [frame.format("dull") for frame in frames]
    audit = explainer.audit(texts, {"tone": ["dull", "warm"]}, target="good", progress=False)
    dull, warm = (
        explainer.predict([frame.format(word) for frame in frames])["good"].mean()
        for word in ("dull", "warm")
    )
    effects = audit.effects.set_index("term")["effect"]
    assert effects["warm"] == pytest.approx((warm - dull) / 2, abs=1e-5)


def test_it_can_be_a_judge(explainer):
    judged = Explainer(tiny.lexicon, labels=["bad", "good"], judge=explainer)
    low, high = sorted(PAIR, key=lambda text: explainer.predict(text)["good"][0])
    assert judged.explain(*PAIR).confirmed is (True if (low, high) == PAIR else None)


def test_a_served_model_refuses_processes():
    with stand_in.running() as server, ProcessPoolExecutor(1) as pool:
        client = stand_in.client(server.server_port)
        served = Prompted(client, PROMPT, ["negative", "positive"], name="a")
        with pytest.raises((ValueError, TypeError), match="ThreadPoolExecutor"):
            Explainer(served).explain_corpus([PAIR[0]], [PAIR[1]], executor=pool)
