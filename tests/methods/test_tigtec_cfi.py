import numpy as np
import pytest

from tests import tiny


def cost(text, original, alpha=0.3):
    a, b = tiny.bag_of_words([text, original])
    return -(tiny.lexicon([text])[0, 1] + alpha * a @ b / np.linalg.norm(a) / np.linalg.norm(b))


def drops(texts):
    return -np.diff([cost(text, texts[0]) for text in texts])


def test_a_search_scores_each_edit_by_its_drop_in_cost(lexicon):
    result = lexicon.explain("the plot was awful and dull , i hated it and the bad slow cast")
    texts = [step.text for step in result.steps]
    assert len(texts) == len(result.edits) + 1 > 2
    assert (texts[0], texts[-1]) == (result.original, result.counterfactual)
    order = [step.edits[0] for step in result.steps[1:]]
    assert [result.scores["tigtec"][i] for i in order] == pytest.approx(drops(texts))
    assert [step.cost for step in result.steps] == pytest.approx([cost(t, texts[0]) for t in texts])
    assert result.residual["tigtec"] == pytest.approx(0)
    assert result.details["tigtec"]["order"] == "search"


def test_steps_of_any_editor_are_signed(lexicon):
    texts = ["a dull and fine plot", "a dull and slow plot", "a great and slow plot"]
    result = lexicon.explain_steps(texts)
    assert result.scores["tigtec"] == pytest.approx(drops(texts)[::-1])
    assert result.scores["tigtec"][1] < 0
    assert result.details["tigtec"]["order"] == "given"


def test_a_step_of_several_words_is_shared_and_a_word_changed_twice_gets_both(lexicon):
    texts = ["dull plot , slow cast", "fine plot , warm cast", "great plot , warm cast"]
    first, second = drops(texts)
    assert lexicon.explain_steps(texts).scores["tigtec"] == pytest.approx(
        [first / 2 + second, first / 2]
    )


def test_a_change_that_is_taken_back_goes_to_the_residual(lexicon):
    texts = ["a dull plot", "a dull plot too", "a good plot too", "a good plot"]
    result = lexicon.explain_steps(texts)
    steps = drops(texts)
    assert result.scores["tigtec"] == pytest.approx([steps[1]])
    assert result.residual["tigtec"] == pytest.approx(steps[0] + steps[2])


def test_a_given_pair_is_replayed_cheapest_first(lexicon):
    pair = "slow plot , awful cast , dull music", "fine plot , great cast , clever music"
    result = lexicon.explain(*pair, methods=["tigtec"])
    assert result.details["tigtec"]["order"] == "replayed"
    done = []
    for step in result.steps[1:]:
        rest = set(range(3)) - set(done)
        done.append(min(rest, key=lambda i: cost(result.apply([*done, i]), pair[0])))
        assert step.edits == (done[-1],)
    assert sum(result.scores["tigtec"]) == pytest.approx(drops(pair)[0])


def test_a_long_replay_keeps_to_its_budget(lexicon):
    pair = " , ".join(["dull"] * 12), " , ".join(["good"] * 12)
    with pytest.warns(UserWarning, match="budget ended the replay.*to 80"):
        result = lexicon.explain(*pair, methods=["tigtec"], max_passes=40)
    assert result.details["tigtec"]["passes"] <= 40
    assert not lexicon.explain(*pair, methods=["tigtec"], max_passes=80).warnings


def test_bad_steps_are_refused(lexicon):
    with pytest.raises(ValueError, match="at least two"):
        lexicon.explain_steps(["dull"])
    with pytest.raises(TypeError, match="list of texts"):
        lexicon.explain_steps("dull")
    with pytest.raises(ValueError, match="Text 1 is missing"):
        lexicon.explain_steps(["dull", None, "good"])
