import gc
import json
import weakref
from dataclasses import replace

import pytest
from IPython.core.formatters import DisplayFormatter

from cfi_widgets import ExplanationWidget
from tests import tiny
from tests.widgets.browserless import PAIR, on_word, request, work


def test_an_edit_takes_one_pass_and_the_scores_follow(widget, read, lexicon):
    heard, first = [], widget.explanation
    widget.on_rescore(heard.append)
    assert on_word(widget, "clever", "replace", text="awful") is None
    assert read == ["The story was awful and fine."]
    assert (widget._view["stale"], widget._view["flipped"]) == (True, False)
    assert [bool(edit["scores"]) for edit in widget._view["edits"]] == [True, False, True]
    assert (widget.explanation, heard) == (first, [])
    work(widget)
    assert heard == [replace(widget.explanation, findings=None)]
    assert widget.explanation.scores == lexicon.explain(PAIR[0], read[0], target=1).scores
    assert not widget._view["stale"]
    json.dumps(widget._view, allow_nan=False)


def test_an_overtaken_edit_is_never_announced(widget):
    heard = []
    widget.on_rescore(heard.append)
    on_word(widget, "clever", "replace", text="good")
    on_word(widget, "good", "replace", text="great")
    work(widget)
    assert [result.counterfactual for result in heard] == ["The story was great and fine."]


def test_undo_redo_reset_and_a_known_text_take_no_pass(widget, read):
    first = widget.explanation
    widget.counterfactual = "A good film."
    work(widget)
    second = widget.explanation
    read.clear()
    for op, expected in (("undo", first), ("redo", second), ("reset", first), ("undo", second)):
        request(widget, op)
        work(widget)
        assert widget.explanation is expected
    widget.counterfactual = PAIR[1]
    assert (widget.explanation, read) == (first, [])


def test_setting_the_text_returns_scored_and_keeps_the_target(widget):
    heard = []
    widget.on_rescore(heard.append)
    widget.counterfactual = "The plot was awful."
    widget.counterfactual = "The plot was awful."
    assert [(e.counterfactual, e.target) for e in heard] == [("The plot was awful.", "positive")]
    with pytest.raises(ValueError, match="empty"):
        widget.counterfactual = ""
    assert widget.counterfactual == "The plot was awful."


def test_switches_sent_from_one_view_all_apply(widget):
    view = widget._view
    on_word(widget, "story", "switch", view, on=False)
    on_word(widget, "fine", "switch", view, on=False)
    work(widget)
    assert widget.explanation.counterfactual == "The plot was clever and slow."
    assert [edit["on"] for edit in widget._view["edits"]] == [False, True, False]
    on_word(widget, "clever", "replace", view, text="good")
    assert "changed before" in on_word(widget, "was", "replace", view, text="is")


def test_errors_are_replies_and_change_nothing(widget):
    view = widget._view
    assert "is empty" in request(widget, "rewrite", texts=[" "])
    assert "limit is 100,000" in request(widget, "rewrite", texts=["a" * 100_001])
    assert "the model broke" in request(widget, "rewrite", texts=["boom"])
    assert "['negative', 'positive']" in request(widget, "target", target="x")
    assert "nothing to insert" in on_word(widget, "was", "insert", text="", after=True)
    assert "Unknown request" in request(widget, "dance")
    assert "Expected `array`, got `str` - at `$.texts`" in request(widget, "rewrite", texts="good")
    assert "missing required field `revision`" in request(widget, "replace", piece=0, text="a")
    assert widget._view == view


def test_failed_scoring_stops_and_can_be_tried_again(widget, read):
    on_word(widget, "clever", "replace", text="good")
    read.append("fail")
    assert work(widget) == ["RuntimeError: the model broke"]
    assert widget._view["stale"]
    read.clear()
    request(widget, "retry")
    assert work(widget) == []
    assert "good" in widget.explanation.counterfactual


def test_a_method_that_cannot_run_is_dropped(tmp_path):
    widget = tiny.lexicon_explainer(encoder=tmp_path / "missing").show(*PAIR)
    request(widget, "method", method="tigtec")
    assert "Could not load the sentence encoder" in work(widget)[0]
    assert not widget._view["stale"]
    widget.counterfactual = "good"
    assert list(widget.explanation.scores) == ["shapley"]


def test_a_lock_set_during_a_search_counts(widget):
    request(widget, "find")
    widget._session.work.task.step()
    request(widget, "lock", word="dull", locked=True)
    work(widget)
    assert "dull" in widget.counterfactual


def test_a_failing_callback_is_reported_and_the_others_still_run(widget):
    heard = []
    widget.on_rescore(lambda _: 1 / 0)
    widget.on_rescore(heard.append)
    request(widget, "target", target="negative")
    assert "ZeroDivisionError" in work(widget)[0]
    assert heard[0].target == "negative"


def test_suggestions_carry_the_probability_that_they_would_give(widget):
    on_word(widget, "clever", "suggest")
    work(widget)
    words, shown = zip(*widget._view["live"]["suggestions"]["words"], strict=True)
    assert len(words) == 12
    assert shown == pytest.approx(
        tiny.lexicon([f"The story was {w} and fine." for w in words])[:, 1]
    )


def test_a_search_honours_locks_and_can_be_cancelled(widget, read):
    request(widget, "find")
    request(widget, "cancel")
    assert (work(widget), read, widget.counterfactual) == ([], [], PAIR[1])
    request(widget, "lock", word="dull", locked=True)
    request(widget, "find")
    work(widget)
    first = widget.explanation
    assert (first.flipped, first.details["tigtec"]["order"]) == (True, "search")
    assert "dull" in first.counterfactual
    request(widget, "find")
    work(widget)
    assert widget.counterfactual != first.counterfactual
    request(widget, "alternative", index=0)
    assert widget.explanation is first


def test_a_hand_edit_of_a_found_text_is_replayed(lexicon):
    widget = lexicon.show(PAIR[0])
    on_word(widget, "The", "replace", text="A")
    work(widget)
    assert widget.explanation.details["tigtec"]["order"] == "replayed"


def test_another_method_and_the_fewest_edits_on_request(widget):
    request(widget, "method", method="lime")
    request(widget, "curves", wanted=True)
    work(widget)
    assert list(widget.explanation.scores) == ["shapley", "lime"]
    tops = ["dull and slow", "clever and slow", "clever and fine", "clever and fine"]
    assert [p for p, _ in widget._view["curves"]["shapley"]] == pytest.approx(
        tiny.lexicon(tops)[:, 1]
    )
    request(widget, "sparsify")
    work(widget)
    assert widget.explanation.counterfactual == "The plot was clever and slow."
    assert [edit["on"] for edit in widget._view["edits"]] == [False, True, False]


def test_an_unseen_difference_stays_as_typed_through_edits(bert):
    widget = bert.show("The plot was dull .", "THE plot was good.")
    on_word(widget, "plot", "replace", text="film")
    work(widget)
    assert widget.explanation.counterfactual == "THE film was good."
    assert len(widget.explanation.edits) == 2


def test_without_a_model_it_is_read_only(widget):
    alone = ExplanationWidget(widget.explanation)
    assert (alone._view["live"], alone._activity["working"]) == (None, False)
    with pytest.raises(ValueError, match="no model"):
        alone.counterfactual = "good"


def test_it_displays_as_a_widget_and_as_static_html(widget):
    data, _ = DisplayFormatter().format(widget)
    assert data["application/vnd.jupyter.widget-view+json"]["model_id"] == widget.model_id
    assert data["text/html"] == widget.explanation.to_html()


def test_a_closed_widget_lets_go_of_the_model():
    explainer = tiny.explainer()
    widget, classifier = explainer.show(*PAIR), weakref.ref(explainer._classifier)
    del explainer
    widget.close()
    gc.collect()
    assert classifier() is None
    assert widget.explanation.counterfactual == PAIR[1]
