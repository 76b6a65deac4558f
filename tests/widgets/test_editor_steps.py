"""Methods, units and typed texts as steps that can be cancelled and undone."""

import io

import pandas as pd
import pytest

from tests.widgets.browserless import PAIR, on_word, reply_to, request, work


def names(widget):
    return [(edit.original, edit.replacement) for edit in widget.explanation.edits]


def test_adding_and_removing_a_method_are_steps_of_their_own(widget):
    widget.counterfactual = "The plot was good."
    request(widget, "method", method="lime")
    assert not widget._view["stale"]
    assert "good" in reply_to(widget, "diff", method="lime")["content"]
    work(widget)
    request(widget, "remove", method="shapley")
    assert list(widget.explanation.scores) == ["lime"]
    assert "last method" in request(widget, "remove", method="lime")
    widget.counterfactual = PAIR[1]
    assert list(widget.explanation.scores) == ["lime"]
    for _ in range(3):
        request(widget, "undo")
    assert (widget.counterfactual, list(widget.explanation.scores)) == (
        "The plot was good.",
        ["shapley"],
    )


def test_a_cancelled_method_leaves_no_trace(widget):
    view = widget._view
    request(widget, "method", method="lime")
    request(widget, "cancel")
    assert (widget._view, widget._activity["working"]) == (view, False)


@pytest.mark.parametrize("how", ["cancel", "advance"])
def test_scoring_stops_without_an_error_and_can_go_on(widget, read, how):
    on_word(widget, "clever", "replace", text="good")
    read.append("interrupt")
    assert not request(widget, how)
    live = widget._view["live"]
    assert (live["stopped"], live["failure"], widget._activity["working"]) == (True, "", False)
    read.clear()
    request(widget, "retry")
    work(widget)
    assert "good" in widget.explanation.counterfactual


def test_a_typed_text_keeps_an_untick_and_its_row(widget):
    on_word(widget, "story", "switch", on=False)
    request(widget, "rewrite", texts=["The story was great and fine."], base=[PAIR[1]])
    assert widget.counterfactual == "The plot was great and fine."
    assert [edit["on"] for edit in widget._view["edits"]] == [False, True, True]


def test_units_merge_and_split_and_explain_repeats_them(widget, lexicon):
    assert widget._view["live"]["canMerge"] == [True, True, False]
    on_word(widget, "clever", "merge")
    work(widget)
    merged = widget.explanation
    assert names(widget) == [("plot", "story"), ("dull and slow", "clever and fine")]
    again = lexicon.explain(merged.original, edits=merged.edits, target=merged.target)
    assert again.scores == merged.scores
    assert widget._view["live"]["canSplit"] == [False, True]
    on_word(widget, "clever and fine", "split")
    assert len(names(widget)) == 3
    request(widget, "unit", unit="sentence")
    widget.counterfactual = "A good film was it."
    assert (len(names(widget)), widget.explanation.settings["unit"]) == (1, "sentence")


def test_the_csv_has_the_order_and_numbers_of_the_screen(widget):
    on_word(widget, "story", "switch", on=False)
    work(widget)
    order = [edit["piece"] for edit in widget._view["edits"]][::-1]
    frame = pd.read_csv(io.StringIO(reply_to(widget, "ranking", order=order)["content"]))
    assert frame[["edit", "original"]].values.tolist() == [[3, "slow"], [2, "dull"]]
    assert list(frame["shapley"]) == pytest.approx(widget.explanation.scores["shapley"][::-1])


def test_what_a_callback_prints_shows_in_the_widget_unless_a_cell_shows_it(widget, capsys):
    widget.on_rescore(lambda explanation: print(explanation.counterfactual))
    on_word(widget, "clever", "replace", text="good")
    work(widget)
    assert widget._printed == "The story was good and fine.\n"
    widget.counterfactual = "Great."
    assert widget._printed == ""
    assert capsys.readouterr().out == "The story was good and fine.\nGreat.\n"
