"""IG-CFI's first estimates are drawn while it works, and go nowhere else."""

import pytest

from cfi_widgets.widgets.editor import work as editor_work
from tests.widgets.browserless import PAIR, on_word, request, work


@pytest.fixture
def widget(bert, monkeypatch):
    monkeypatch.setattr(editor_work, "_SLICE_SECONDS", 1e-9)
    widget = bert.show(*PAIR)
    work(widget)
    on_word(widget, "clever", "replace", text="very good")
    return widget


def drawn(widget):
    return [edit["scores"]["ig"][0] for edit in widget._view["edits"]]


def is_provisional(widget):
    return widget._view["methods"][0]["provisional"]


def test_they_come_after_two_passes_sharpen_and_reach_no_program(widget, bert):
    earlier, heard, estimates = widget.explanation, [], []
    widget.on_rescore(heard.append)
    assert not is_provisional(widget)
    request(widget, "advance")
    assert widget._activity["task"]["passes"] == 2
    while is_provisional(widget):
        assert (widget.explanation, heard, widget._view["stale"]) == (earlier, [], True)
        estimates.append(drawn(widget))
        request(widget, "advance")

    (final,) = heard
    direct = bert.explain(PAIR[0], widget.counterfactual, target=final.target)
    assert final.scores["ig"] == pytest.approx(direct.scores["ig"], abs=1e-5)
    assert drawn(widget) == list(final.scores["ig"])
    assert estimates[0] != estimates[-1]
    assert sum(estimates[0]) == pytest.approx(final.p_counterfactual - final.p_original)


@pytest.mark.parametrize("op", ["cancel", "undo"])
def test_they_are_dropped_with_the_work(widget, op):
    earlier = widget.explanation
    while not is_provisional(widget):
        request(widget, "advance")
    request(widget, op)
    assert not is_provisional(widget)
    assert widget.explanation.scores == earlier.scores
    assert widget._view["edits"][0]["scores"]["ig"][0] == earlier.scores["ig"][0]
