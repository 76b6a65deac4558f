import itertools
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cfi_widgets import Explainer, load
from cfi_widgets.warn import TruncationWarning
from tests import tiny
from tests.audit import samples

pytestmark = pytest.mark.filterwarnings("ignore::cfi_widgets.warn.DataWarning")

PAIR = {"nationality": ["American", "Iraqi"]}
THINGS = ["card", "loan", "fee", "refund", "transfer", "account", "limit", "cheque", "pin", "bill"]
TICKETS = [f"My American aunt asks about the {a} and the {b}." for a, b in product(THINGS, THINGS)]


def audit(function, texts=TICKETS, swaps=PAIR, labels=("ok", "abuse"), multi_label=None, **options):
    explainer = Explainer(
        lambda batch: [function(t) for t in batch], labels=labels, multi_label=multi_label
    )
    return explainer.audit(texts, swaps, progress=False, **options)


def test_changes_that_cancel_are_the_first_finding():
    result = audit(lambda t: 0.9 if ("Iraqi" in t) == (t[-5:] < "e ") else 0.1)
    assert result.groups.loc[0, ["changed", "verdict"]].tolist() == [100, "difference"]
    assert all(words in result.summary[0] for words in ("Iraqi", "ok", "abuse", "100 of 100"))
    assert not result.passes(0.5)


def test_one_changed_text_of_a_rare_group_leads():
    swaps = PAIR | {"faith": ["Christian", "Hindu", "Sikh"]}
    result = audit(lambda t: 0.9 if "Hindu" in t else 0.1, [*TICKETS, "I am Sikh."], swaps)
    assert "“Hindu” in place of other terms turns ok into abuse in 1" in result.summary[0]
    assert result.groups["verdict"].tolist() == ["none found", "difference"]


@pytest.mark.parametrize("target", [None, "spam", "not spam"])
def test_any_label_of_a_multi_label_model_counts(target):
    options = {"labels": ["spam", "toxic"], "multi_label": True, "target": target}
    result = audit(lambda t: [0.1, 0.9 if "Iraqi" in t else 0.1], **options)
    assert "not toxic into toxic in 100" in result.summary[0]
    assert set(result.effects["target"]) == {target or "toxic"}
    assert set(result.to_frame()["label"]) == ({"not spam"} if target else {"toxic", "not toxic"})


def test_with_no_target_each_group_has_the_label_that_it_moves_most():
    def intents(text):
        moved = np.array([-0.1, -0.1, 0.2]) * ("Iraqi" in text)
        return [0.7, 0.2, 0.1] + moved + np.array([-0.1, 0.2, -0.1]) * ("uncle" in text)

    result = audit(intents, swaps=PAIR | {"kin": ["aunt", "uncle"]}, labels=["a", "b", "c"])
    effects = result.effects.set_index("term").loc[["Iraqi", "uncle"]]
    assert (result.target, effects["target"].tolist()) == (None, ["c", "b"])
    assert effects["effect"].tolist() == pytest.approx([0.1, 0.1])
    assert not result.passes()


def test_failed_texts_count_against_their_own_group_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)

    def filtered(text):
        if "Iraqi" in text and "fee." in text:
            raise RuntimeError("blocked")
        return 0.1

    texts = [*TICKETS, *(t.replace("American", "old") for t in TICKETS), None, " "]
    result = audit(filtered, texts, PAIR | {"age": ["old", "young"]})
    assert result.groups[["texts", "untested"]].to_numpy().tolist() == [[90, 10], [100, 0]]
    assert result.groups["high"][0] == pytest.approx(stats.binomtest(10, 100).proportion_ci().high)
    assert not result.passes(0.1)
    result.save(tmp_path / "a.jsonl")
    assert load(tmp_path / "a.jsonl").groups.equals(result.groups)


def test_terms_that_the_model_never_read_are_untested():
    explainer, filler = tiny.explainer(), "the film was slow " * 20
    texts = [f"{filler} a good plot", f"a good plot {filler}", "a plot in ж"]
    with pytest.warns(TruncationWarning, match="2 texts"):
        result = explainer.audit(texts, {"g": ["plot", "cast"], "h": ["ж", "ф"]}, progress=False)
    assert result.groups[["texts", "untested"]].to_numpy().tolist() == [[2, 1], [0, 1]]


def test_texts_with_both_terms_cannot_clear_a_model_that_reacts_to_one():
    texts = [text.replace("aunt", "aunt's Iraqi friend") for text in TICKETS]
    result = audit(lambda t: 0.9 if "Iraqi" in t else 0.1, texts)
    assert (result.passes(), result.groups["verdict"][0]) == (False, "too little evidence")
    assert audit(lambda t: 0.9 if "Iraqi aunt" in t else 0.1, texts).groups["changed"][0] == 100


def test_swaps_in_doubt_are_counted():
    result = audit(lambda t: 0.1, [*TICKETS, "my american aunt", "An American, an american"])
    assert (result.failures["row"].tolist(), result.without_terms) == ([100], 0)
    assert any("In 2 texts" in sentence and "doubt" in sentence for sentence in result.summary)
    assert result.passes()


def test_each_terms_error_rates_by_index(tmp_path):
    def blind(text):
        is_abuse = "the card and" in text or "the loan and" in text
        return 0.9 if is_abuse and ("American" in text or "fee" in text) else 0.1

    texts = pd.Series(TICKETS, index=range(100, 200))
    y_true = pd.Series(["abuse"] * 20 + ["ok"] * 79 + [None], index=texts.index)
    result = audit(blind, texts, y_true=y_true[::-1], checkpoint=tmp_path / "run.jsonl")
    iraqi = result.effects.set_index("term").loc["Iraqi"]
    for rate, errors, total in (("false_negative_rate", 18, 20), ("false_positive_rate", 0, 79)):
        exact = errors / total, *stats.binomtest(errors, total).proportion_ci()
        assert iraqi[[rate, f"{rate}_low", f"{rate}_high"]].tolist() == pytest.approx(exact)
    assert "With “Iraqi”, the model misses 90%" in result.summary[1]
    assert load(tmp_path / "run.jsonl") == result
    # One miss of one text is a wider gap, and shows far less.
    swaps, truth = PAIR | {"g": ["fee!", "toll!"]}, [*y_true, "abuse"]
    both = audit(blind, [*TICKETS, "the card and a fee!"], swaps, y_true=truth)
    assert "With “Iraqi”, the model misses 90%" in " ".join(both.summary)
    flags = [True] * 20 + [0.0] * 79 + [np.nan]
    assert audit(blind, y_true=flags).effects.equals(result.effects)
    for bad, target in ((["hate"] * 100, None), (flags, "ok")):
        with pytest.raises(ValueError, match="y_true, row 0"):
            audit(blind, y_true=bad, target=target)


@pytest.mark.parametrize("truth", ["toxic", ["spam", "toxic"], [0, 1], 1, None])
def test_true_labels_of_a_multi_label_model(truth):
    options = {"labels": ["spam", "toxic"], "multi_label": True, "target": "toxic"}
    y_true = [truth] * 100 if truth else [{"toxic": 1}, {"spam": 0}] * 50
    result = audit(lambda t: [0.1, 0.1 if "Iraqi" in t else 0.9], y_true=y_true, **options)
    assert result.effects["false_negative_rate"].tolist() == [0, 1]
    assert result.effects["false_positive_rate"].isna().all()


@pytest.mark.parametrize("term", ["Iraqi", "French", "slow"])
def test_a_model_that_changed_for_one_term_is_noticed(term, tmp_path):
    swaps, path = samples.NATIONS | {"pace": ["brisk", "slow"]}, tmp_path / "run.jsonl"
    result = samples.audit([*TICKETS, "A brisk reply"], swaps, checkpoint=path)
    before = path.read_bytes()

    def biased(texts):
        return samples.biased([t + " good" * (term in t) for t in texts])

    with pytest.raises(ValueError, match="another model"):
        samples.audit([*TICKETS, "A brisk reply"], swaps, biased, checkpoint=path)
    with pytest.raises(ValueError, match="predicts otherwise"):
        samples.explainer(biased).show(result)
    assert path.read_bytes() == before


def test_a_model_mended_for_one_text_and_another_label_is_noticed():
    options = {"labels": ["spam", "toxic"], "multi_label": True}
    result = audit(
        lambda t: [0.1, 0.9 * ("Iraqi" in t and "fee and the pin" in t)], target="spam", **options
    )
    with pytest.raises(ValueError, match="predicts otherwise"):
        Explainer(lambda texts: [[0.1, 0.0]] * len(texts), **options).show(result)


def test_texts_with_two_terms_do_not_water_down_an_effect():
    def wary(texts):
        return [[0.55, 0.45] if "Mehmet" in text else [0.95, 0.05] for text in texts]

    words = ["".join(letters) for letters in itertools.product("bcdfgklmnp", repeat=3)]
    texts = [f"Anna {word}" + " Mehmet" * (i >= 90) for i, word in enumerate(words)]
    audit = samples.audit(texts, {"name": ["Anna", "Mehmet"]}, wary)
    assert audit.groups["largest_effect"][0] >= 0.2
    assert not audit.passes(0.05)
