import json

import pandas as pd
import pytest

from cfi_widgets import CorpusWidget, load
from tests.corpus import samples
from tests.widgets.browserless import on_word, request, work

pytestmark = pytest.mark.filterwarnings("ignore:Of .* rows")


def query(widget, **changes):
    assert request(widget, "query", changes=changes) is None
    json.dumps(widget.get_state(), allow_nan=False)
    return [line.get("word_a", line.get("word")) for line in widget._corpus["lines"]]


def test_sorting_searching_and_filtering(lexicon):
    widget = lexicon.show(samples.corpus(lexicon))
    assert query(widget, sort="word_b", descending=False) == ["not", "slow", "bad", "plot", "dull"]
    assert query(widget, search=" CLEV") == ["dull"]
    assert query(widget, search="", min_count=2) == ["bad"]
    assert query(widget, min_count=1, measure="mean")[0] == "dull"
    assert query(widget, metadata={"source": "web"}) == ["bad"]
    assert query(widget, flipped_only=False) == ["bad", "awful"]
    query(widget, symmetric=False)
    assert query(widget, labels=["positive", "negative"]) == ["good"]
    assert sorted(query(widget, by="word")) == ["bad", "good"]


def test_the_kernel_sends_one_page(lexicon):
    texts = [
        [f"{word} x{side}{i:03}" for i in range(100)] for side, word in enumerate(["bad", "good"])
    ]
    widget = CorpusWidget(lexicon.explain_corpus(*texts))
    assert (widget._corpus["total"], len(widget._corpus["top"])) == (101, 35)
    query(widget, selected=widget._corpus["lines"][0]["id"], sort="word_a", descending=False)
    assert query(widget, page=1) == [f"x0{i:03}" for i in range(14, 29)]
    assert len(query(widget, page=99, text_page=12)) == 11
    assert (len(widget._corpus["texts"]), len(widget.selection.rows)) == (4, 100)


def test_a_re_score_is_a_draft_until_it_is_kept(lexicon, tmp_path):
    corpus = samples.corpus(lexicon, checkpoint=tmp_path / "run.jsonl")
    widget, saved = lexicon.show(corpus), (tmp_path / "run.jsonl").read_bytes()
    query(widget, selected=widget._corpus["lines"][0]["id"])
    assert (widget.selection.pair["word_b"], set(widget.selection.rows)) == ("good", set("abc"))
    request(widget, "open", index=0)
    on_word(widget, "good", "replace", text="great")
    work(widget)
    request(widget, "open", index=1)
    request(widget, "open", index=0)
    assert widget.selection.explanation.counterfactual == "a great film"
    assert (widget.corpus, widget._opened["draft"]) == (corpus, True)

    assert request(widget, "keep") is None
    assert samples.sums(widget.corpus.global_cfi())["negative", "bad", "positive", "great"] == (
        7,
        1,
    )
    assert (widget.selection.pair["count"], widget._opened["draft"]) == (2, False)
    assert widget.corpus.to_frame().query("edited")["row"].tolist() == ["a"]
    assert (corpus[0].counterfactual, (tmp_path / "run.jsonl").read_bytes()) == (
        "a good film",
        saved,
    )

    widget.corpus.save(tmp_path / "edited.jsonl")
    later = lexicon.show(load(tmp_path / "edited.jsonl"))
    request(later, "open", index=0)
    request(later, "revert")
    assert later.corpus == corpus


def test_keeping_the_first_text_again_is_no_edit(lexicon):
    corpus = samples.corpus(lexicon)
    widget = lexicon.show(corpus)
    request(widget, "open", index=0)
    request(widget, "method", method="lime")
    request(widget, "rewrite", texts=["a bad film"])
    assert "no counterfactual" in request(widget, "keep")
    request(widget, "rewrite", texts=["a slow film"])
    request(widget, "keep")
    assert widget._corpus["editedRows"] == [(0, "a")]
    request(widget, "reset")
    request(widget, "keep")
    assert widget.corpus == corpus


def test_an_audit_keeps_its_target(lexicon):
    widget = lexicon.show(samples.corpus(lexicon, target="positive"))
    request(widget, "open", index=0)
    request(widget, "target", target="negative")
    assert "has the target positive" in request(widget, "keep")


def test_without_a_model_nothing_can_be_edited(bert):
    corpus = samples.corpus()
    widget = CorpusWidget(corpus)
    request(widget, "open", index=0)
    assert "no model" in request(widget, "rewrite", texts=["good"])
    with pytest.raises(ValueError, match="was made with"):
        bert.show(corpus)


def test_a_bad_request_is_refused_and_changes_nothing():
    widget = CorpusWidget(samples.corpus())
    shown = widget._corpus
    assert "$.measure" in request(widget, "query", changes={"measure": "median"})
    assert "unknown field `colour`" in request(widget, "query", changes={"colour": "red"})
    assert "No text is open" in request(widget, "keep")
    assert "No text is open" in request(widget, "undo")
    assert request(widget, "advance") is None
    assert widget._corpus == shown


def test_counts_and_sums_follow_the_judge():
    widget = CorpusWidget(samples.judged())
    assert widget._corpus["tally"]["meanings"] == {"changed": 4, "same": 1, "unknown": 0}
    assert query(widget, meaning="same") == ["not"]
    assert widget._corpus["tally"]["counts"] == "2 of 6 explained · 1 flipped"
    assert "not" not in query(widget, meaning="changed")
    query(widget, meaning=None, metadata={"source": "web"})
    assert widget._corpus["tally"] == {
        "counts": "3 of 6 explained · 2 flipped · 1 failed",
        "meanings": {"changed": 2, "same": 0, "unknown": 0},
    }


def test_a_review_keeps_its_texts_and_a_verdict_is_no_edit(tmp_path):
    widget = CorpusWidget(samples.judged())
    query(widget, meaning="changed")
    request(widget, "review", on=True)
    rows = []
    for verdict in (False, True, False):
        rows.append(widget._work["review"]["row"])
        request(widget, "mark", index=widget._work["review"]["index"], verdict=verdict)
    assert rows == ["a", "b", "c"]
    request(widget, "review", on=False)
    assert query(widget) == ["dull", "bad"]
    widget.corpus.save(tmp_path / "marked.jsonl")
    pairs = load(tmp_path / "marked.jsonl").pairs()
    assert pairs["verdict"].tolist() == [False, True, False, None, None, None]
    assert pairs["confirmed"].tolist() == [False, True, False, False, False, True]
    assert not pairs["edited"].any()
    request(widget, "review", on=True)
    assert widget._work["review"]["row"] == "g"


def test_a_verdict_stays_with_its_text_through_edits(lexicon):
    widget = lexicon.show(samples.corpus(lexicon))
    request(widget, "open", index=0)
    request(widget, "rewrite", texts=["a great film"])
    request(widget, "mark", index=0, verdict=False)
    work(widget)
    assert widget.selection.explanation.verdict is None
    request(widget, "undo")
    assert (widget.selection.explanation.verdict, widget.corpus[0].verdict) == (False, False)
    request(widget, "redo")
    request(widget, "keep")
    assert widget.corpus[0].verdict is None
    request(widget, "revert")
    assert widget.corpus[0].verdict is False


def test_revert_takes_one_step_back_and_can_be_undone(lexicon):
    widget = lexicon.show(samples.corpus(lexicon))
    request(widget, "open", index=0)
    request(widget, "rewrite", texts=["a great film"])
    request(widget, "keep")
    request(widget, "rewrite", texts=["a warm film"])
    request(widget, "revert")
    assert (widget.corpus[0].counterfactual, widget._opened["draft"]) == ("a great film", False)
    request(widget, "revert")
    assert widget.corpus[0].counterfactual == "a good film"
    request(widget, "undo")
    assert widget.selection.explanation.counterfactual == "a great film"


def test_filter_values_are_in_natural_order():
    values = {"n": [10, -2, 9.5, None], "week": ["w10", "W2", "w1", "100"]}
    corpus = samples.flips(*zip("abcd", "wxyz", strict=True), metadata=pd.DataFrame(values))
    assert CorpusWidget(corpus)._corpus["filters"] == {
        "n": ["-2.0", "9.5", "10.0", "(missing)"],
        "week": ["100", "w1", "W2", "w10"],
    }


def test_a_verdict_in_the_editor_counts_and_a_kept_edit_has_the_corpus_output(lexicon):
    widget = lexicon.show(samples.corpus(lexicon))
    request(widget, "open", index=0)
    assert request(widget, "verdict", verdict=False) is None
    assert (widget.corpus[0].confirmed, widget.corpus.unedited) == (False, {})
    assert request(widget, "output", output="probability") is None
    request(widget, "rewrite", texts=["a great film"])
    request(widget, "keep")
    assert widget.corpus[0].scores["shapley"] == pytest.approx([7])
