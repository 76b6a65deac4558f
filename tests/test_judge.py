from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from cfi_widgets import Explainer, ModelWarning, load
from tests import tiny

LABELS = ["negative", "positive"]


def reader(texts):
    """It knows two words, and has a third label. Its classes are in another order."""
    return np.array([np.eye(3)[0 if "good" in t else 2 if "dull" in t else 1] for t in texts])


@pytest.fixture
def explainer():
    judge = Explainer(reader, labels=["POSITIVE", "neutral", "NEGATIVE"])
    return Explainer(tiny.lexicon, labels=LABELS, judge=judge, generator=tiny.generator())


@pytest.mark.parametrize(
    ("original", "counterfactual", "confirmed"),
    [
        ("dull", "good", True),
        ("good", "dull", True),
        ("dull", "dull great", False),
        ("dull", "great", None),
        ("bad", "good", None),
    ],
)
def test_confirmed_is_the_judges_reading(explainer, tmp_path, original, counterfactual, confirmed):
    result = explainer.explain(original, counterfactual)
    assert (result.flipped, result.confirmed) == (True, confirmed)
    assert list(result.to_frame()["confirmed"]) == [confirmed]
    result.save(tmp_path / "result.json")
    assert load(tmp_path / "result.json") == result


def test_every_way_to_an_explanation_asks_the_judge(explainer):
    pair = explainer.explain("dull and wooden", "great loved and good")
    results = [
        explainer.sparsify(pair),
        explainer.explain("a dull plot"),
        explainer.explain_steps(["dull", "good"]),
        *explainer.alternatives("a dull plot", n=2),
    ]
    with ProcessPoolExecutor(1) as pool:
        results += explainer.explain_corpus(["dull"], ["good"], executor=pool)
    for result in results:
        label = ("positive", "neutral", "negative")[reader([result.counterfactual]).argmax()]
        assert result.judgement.counterfactual == label
    assert (pair.confirmed, results[0].confirmed) == (True, None)


def test_a_persons_verdict_overrides_the_judge_and_is_saved_as_such(explainer, tmp_path):
    replace(explainer.explain("dull", "good"), verdict=False).save(tmp_path / "result.json")
    result = load(tmp_path / "result.json")
    assert (result.confirmed, replace(result, verdict=None).confirmed) == (False, True)


def test_a_judge_that_never_read_the_edit_does_not_deny_it():
    model, tokenizer = tiny.build(labels=LABELS)
    model.classifier.bias.data[0] += 50
    judge = Explainer(model, tokenizer, max_length=6)
    explainer = Explainer(tiny.lexicon, labels=LABELS, judge=judge)
    assert explainer.explain("dull a a a a a", "good a a a a a").confirmed is False
    with pytest.warns(UserWarning, match="never read 1 of the edits"):
        assert explainer.explain("a a a a a dull", "a a a a a good").confirmed is None


@pytest.mark.parametrize(
    ("judge", "message"),
    [
        (Explainer(tiny.lexicon, labels=["bad", "good"]), "no match for 'negative'"),
        (Explainer(tiny.lexicon), "the judge has none"),
        (tiny.lexicon, "Pass another Explainer"),
    ],
)
def test_a_judge_that_cannot_be_matched_is_refused_at_the_start(judge, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Explainer(tiny.lexicon, labels=LABELS, judge=judge)


def test_a_checkpoint_knows_its_judge(tmp_path):
    def run(judge):
        judge = judge and Explainer(judge, labels=LABELS)
        explainer = Explainer(tiny.lexicon, labels=LABELS, judge=judge)
        return explainer.explain_corpus(["dull"], ["good"], checkpoint=tmp_path / "run.jsonl")

    assert run(lambda texts: tiny.lexicon(texts)) == run(lambda texts: tiny.lexicon(texts))
    with pytest.raises(ValueError, match="judge was '<lambda>', and is now None"):
        run(None)
    with pytest.raises(ValueError, match="another model"):
        run(lambda texts: 1 - tiny.lexicon(texts))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": LABELS[::-1]}, "judge's labels was"),
        ({"threshold": 0.9}, "judge's threshold was 0.5, and is now 0.9"),
        ({"max_length": 20}, "judge's max_length was 64, and is now 20"),
    ],
)
def test_a_checkpoint_knows_how_its_judge_is_read(tmp_path, change, message):
    def run(**settings):
        judge = Explainer(*tiny.build(labels=["0", "1"]), **{"labels": LABELS, **settings})
        explainer = Explainer(tiny.lexicon, labels=LABELS, judge=judge)
        return explainer.explain_corpus(["dull"], ["good"], checkpoint=tmp_path / "run.jsonl")

    assert run() == run()
    with pytest.raises(ValueError, match=message):
        run(**change)


def judged_by(function, **settings):
    judge = Explainer(function, **{"labels": LABELS, **settings})
    return Explainer(tiny.lexicon, labels=LABELS, judge=judge)


STORIES = [[f"{word} story {i}" for i in range(20)] for word in ("dull", "good")]


def test_a_judge_that_breaks_down_stops_the_run():
    down = []

    def judge(texts):
        if down or "dull story 5" in texts:
            down.append(True)
            raise ConnectionError("refused")
        return tiny.lexicon(texts)

    explainer = judged_by(judge)
    with (
        pytest.warns(UserWarning, match="stopped after 5 of 20"),
        pytest.raises(ValueError, match="The judge: ConnectionError: refused"),
    ):
        explainer.explain_corpus(*STORIES)
    assert len(explainer.partial) == 5
    with pytest.raises(ValueError, match="The judge: ConnectionError: refused"):
        explainer.explain_corpus(*STORIES)


def test_a_text_that_the_judge_cannot_read_costs_its_row_and_names_the_judge():
    # Row 0 is also the one on which the model's health is tried.
    explainer = judged_by(lambda texts: {}["x"] if "dull story 0" in texts else tiny.lexicon(texts))
    with pytest.warns(UserWarning, match="1 failed"):
        corpus = explainer.explain_corpus(*STORIES)
    assert corpus.failures.to_numpy().tolist() == [[0, "The judge: KeyError: 'x'"]]


def test_a_multi_label_judge_serves_a_single_label_model_only_for_one_label():
    with pytest.raises(ValueError, match="The judge is multi-label"):
        judged_by(tiny.lexicon, multi_label=True)
    judge = Explainer(tiny.lexicon, labels=LABELS, multi_label=True)
    explainer = Explainer(tiny.lexicon, labels=["not positive", "positive"], judge=judge)
    assert explainer.explain("dull", "good").confirmed is True


def test_labels_that_are_only_numbers_are_not_matched_by_number():
    model, judge = (tiny.build(labels=["LABEL_0", "LABEL_1"]) for _ in range(2))
    with pytest.raises(ValueError, match="labels="):
        Explainer(*model, judge=Explainer(*judge))
    named = Explainer(*model, labels=["no", "yes"], judge=Explainer(*judge, labels=["yes", "no"]))
    result = named.explain("dull", "good", methods=["shapley"])
    assert result.judgement.original != result.source  # The same weights, in the other order.


def test_a_failing_judge_costs_one_explanation_only_its_judgement():
    with pytest.warns(ModelWarning, match="KeyError: 'x'"):
        result = judged_by(lambda texts: {}["x"]).explain("dull", "good")
    assert (result.judge_failed, result.confirmed) == (True, None)
    assert result.scores == tiny.lexicon_explainer().explain("dull", "good").scores
