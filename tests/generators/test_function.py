from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest

from cfi_widgets import TIGTEC, Explainer
from tests import tiny

TEXT = "the plot was dull and slow"
FAR, NEAR, SURER = (
    "a great and warm story",
    "the plot was good and slow",
    "the plot was great and slow",
)
SAME = "the plot was bad and slow"


def explainer_of(function):
    return Explainer(tiny.lexicon, labels=["negative", "positive"], generator=function)


def test_the_closest_candidate_that_flips_wins_and_the_surer_of_two():
    calls = []
    result = explainer_of(lambda *a: calls.append(a) or [FAR, SAME, "", NEAR, SURER]).explain(TEXT)
    assert calls == [(TEXT, "positive")]
    assert (result.counterfactual, list(result.scores)) == (SURER, ["shapley"])
    assert result.details["search"] == {"passes": 4, "converged": True, "candidates": 4, "flips": 3}


@pytest.mark.parametrize(
    "wrap", [str, lambda t: (t,), lambda t: iter([t]), lambda t: np.array([t])]
)
def test_candidates_come_in_any_collection_or_alone(wrap):
    assert explainer_of(lambda *_: wrap(NEAR)).explain(TEXT).counterfactual == NEAR


@pytest.mark.parametrize("output", [("a", NEAR), [("a", NEAR)], [["a", NEAR], ["b", FAR]]])
def test_pairs_of_segments(output):
    assert explainer_of(lambda *_: output).explain(("a", TEXT)).counterfactual == ("a", NEAR)


def test_alternatives_use_up_one_call_before_the_next():
    calls = []
    explainer = explainer_of(lambda *a: calls.append(a) or [FAR, NEAR, SAME])
    assert [e.counterfactual for e in explainer.alternatives(TEXT, n=2)] == [NEAR, FAR]
    assert len(calls) == 1
    with pytest.warns(UserWarning, match="Only 2 of the 3"):
        explainer.alternatives(TEXT)


def test_locked_words_and_the_budget_hold():
    explainer = explainer_of(lambda *_: ["the plots was good and slow", "Plot: great"])
    assert explainer.explain(TEXT, locked=["plot"]).counterfactual == "Plot: great"
    endless = explainer_of(lambda *_: (f"good {i}" for i in count()))
    assert endless.explain(TEXT, max_passes=9).details["search"]["candidates"] == 9


def test_with_no_flip_the_best_attempt_comes_with_a_warning():
    with pytest.warns(UserWarning, match="no text that is positive among the 2 candidates"):
        result = explainer_of(lambda *_: [SAME, "the plot was slow"]).explain(TEXT)
    assert (result.counterfactual, result.flipped) == ("the plot was slow", False)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (list, "returned no candidate"),
        (lambda: [TEXT], "no candidate that differs"),
        (lambda: None, "returned None.*list of candidate texts"),
        (lambda: {"text": NEAR}, "of type dict"),
        (lambda: [7], "A candidate of the generator 'mine' is of type int"),
        (lambda: 1 / 0, "'mine' raised ZeroDivisionError"),
    ],
)
def test_a_failure_is_named_and_costs_one_row(answer, message):
    def mine(text, _target):
        return answer() if text == TEXT else [NEAR]

    with pytest.raises((ValueError, TypeError), match=message):
        explainer_of(mine).explain(TEXT)
    with ThreadPoolExecutor(2) as pool, pytest.warns(UserWarning, match="1 failed"):
        corpus = explainer_of(mine).explain_corpus([SAME, TEXT, SAME], executor=pool)
    assert list(corpus.failures["row"]) == [1]
    assert corpus.failures["reason"].str.contains(message).all()


@pytest.mark.parametrize("generator", [TIGTEC, "rewriter"])
def test_what_is_no_generator_is_refused(generator):
    with pytest.raises(TypeError, match="Pass TIGTEC"):
        explainer_of(generator)


def test_a_list_of_candidates_in_a_row_is_not_taken_for_segments(lexicon):
    originals = [TEXT, ("a", TEXT), ["a", TEXT]]
    edited = [[NEAR, FAR], [("a", NEAR), ("a", FAR)], ["a", NEAR]]
    with pytest.warns(UserWarning, match="2 failed"):
        corpus = lexicon.explain_corpus(originals, edited)
    assert corpus.failures["reason"].str.contains("list of 2 candidates").all()
    assert corpus[0].counterfactual == ("a", NEAR)


def test_alternatives_keep_what_was_found_before_the_function_fails():
    answers = iter([[NEAR, FAR]])
    explainer = explainer_of(lambda *_: next(answers, None) or 1 / 0)
    with pytest.warns(UserWarning, match="Only 2 of the 3.*raised ZeroDivisionError"):
        assert [e.counterfactual for e in explainer.alternatives(TEXT)] == [NEAR, FAR]
    with pytest.raises(ValueError, match="raised ZeroDivisionError"):
        explainer.alternatives(TEXT)


def test_a_pair_with_a_blank_segment_is_skipped():
    explainer = explainer_of(lambda *_: [("a", " "), ["", NEAR], ("a", None), ("a", FAR)])
    assert explainer.explain(("a", TEXT)).counterfactual == ("a", FAR)


def test_a_locked_segment_stays_exactly_as_it_is():
    explainer = explainer_of(lambda *_: [("a film too", NEAR), ("A film", NEAR), ("a film", FAR)])
    assert explainer.explain(("a film", TEXT), locked=["a film"]).counterfactual == ("a film", FAR)
