import json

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
    with pytest.raises(ValueError, match="predicts otherwise"):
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
