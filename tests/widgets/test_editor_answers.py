"""The findings, the judge's word and the search, as the editor keeps them current."""

import re

import numpy as np
import pytest

from cfi_widgets import TIGTEC, Explainer, Rewriter
from cfi_widgets.generators import offered_beside
from tests import tiny
from tests.widgets.browserless import PAIR, on_word, request, work

LABELS = ["negative", "positive"]
MANY = " . ".join(["bad"] * 12), " . ".join(["good"] * 12)


def deaf_to_clever(texts):
    return tiny.lexicon([text.replace("clever", "dull") for text in texts])


@pytest.fixture
def judged():
    judge = Explainer(deaf_to_clever, labels=LABELS)
    return Explainer(tiny.lexicon, labels=LABELS, generator=tiny.generator(), judge=judge)


def test_it_verifies_by_itself_and_changes_nothing_else(lexicon):
    widget, heard = lexicon.show(*PAIR, methods=["tigtec"]), []
    before = widget.explanation
    widget.on_rescore(heard.append)
    work(widget)
    after = widget.explanation
    assert (heard, after.scores, after.warnings) == ([], before.scores, before.warnings)
    assert after.findings.sufficient == ((1,),)
    p = tiny.lexicon(["dull slow", "clever slow", "dull fine", "clever fine"])[:, 1]
    edit = widget._view["edits"][1]
    assert (edit["alone"], edit["without"]) == pytest.approx((p[1] - p[0], p[3] - p[2]))
    assert after.findings.claims[0].text in re.sub("<.*?>", "", after.to_html())


def test_a_sentence_applies_just_its_edits_even_after_an_untick(widget):
    on_word(widget, "story", "switch", on=False)
    work(widget)
    view = widget._view
    request(
        widget, "only", pieces=view["findings"]["claims"][0]["pieces"], revision=view["revision"]
    )
    assert widget.counterfactual == "The plot was clever and slow."
    assert [edit["on"] for edit in widget._view["edits"]] == [False, True, False]


def test_verifying_has_a_budget_gives_way_to_an_edit_and_can_go_further(widget, read):
    widget = tiny.lexicon_explainer(lambda texts: read.extend(texts) or tiny.lexicon(texts)).show(
        *MANY, methods=["tigtec"]
    )
    read.clear()
    work(widget)
    assert 0 < len(read) <= 128
    assert not widget._view["findings"]["complete"]
    request(widget, "verify")
    widget._session.work.task.step()
    read.clear()
    on_word(widget, "good", "replace", text="great")
    assert (read, widget._view["findings"]) == ([widget.counterfactual], None)
    work(widget)
    read.clear()
    request(widget, "verify")
    work(widget)
    assert len(read) > 128
    assert list(widget.explanation.scores) == ["tigtec"]


def test_a_cancelled_verify_stays_cancelled(lexicon):
    widget = lexicon.show(*PAIR)
    request(widget, "cancel")
    assert (widget._activity["working"], widget.explanation.findings) == (False, None)
    request(widget, "verify")
    work(widget)
    assert widget.explanation.findings.complete


def test_the_judges_word_follows_the_edits_and_a_persons_overrides_it(judged, lexicon):
    widget = judged.show(lexicon.explain(*PAIR))
    assert widget._view["meaning"].startswith("The judge does not agree")
    on_word(widget, "clever", "replace", text="great")
    assert widget._view["meaning"] == ""
    request(widget, "verdict", verdict=False)
    work(widget)
    assert (widget.explanation.verdict, widget.explanation.confirmed) == (False, False)
    assert "overrides the judge" in widget.explanation.to_html()
    request(widget, "undo")
    assert widget.explanation.verdict is None
    request(widget, "redo")
    request(widget, "unit", unit="sentence")
    work(widget)
    assert widget.explanation.verdict is False
    request(widget, "verdict", verdict=None)
    assert widget._view["meaning"].startswith("The judge agrees")


def test_only_a_found_flip_without_a_judge_is_called_an_opinion(widget, judged):
    assert widget._view["meaning"] == ""
    request(widget, "find")
    work(widget)
    assert "the model's opinion" in widget._view["meaning"]
    request(widget, "unit", unit="sentence")
    request(widget, "output", output="logit")
    assert "the model's opinion" in widget._view["meaning"]
    assert "opinion" not in judged.explain(PAIR[0]).to_html()


def test_the_search_offers_every_generator(widget):
    assert widget._view["live"]["generators"] == ["TIGTEC", "Rewriter"]
    request(widget, "find", generator=0)
    work(widget)
    request(widget, "find", generator=1)
    assert work(widget) == []
    assert "confidence" in widget.explanation.settings["generator"]
    assert (widget.explanation.flipped, widget._view["live"]["found"]) == (True, 2)


def test_a_search_never_changes_the_target(widget):
    request(widget, "target", target="negative")
    request(widget, "find")
    assert "Choose another target" in work(widget)[0]
    assert (widget.explanation.target, widget.counterfactual) == ("negative", PAIR[1])


@pytest.mark.filterwarnings("ignore::cfi_widgets.CFIWarning")
def test_shapley_leads_only_for_the_text_that_ig_cannot_account_for():
    def columns():
        work(widget)
        return [method["name"] for method in widget._view["methods"]]

    rest = "the plot was fine and the ending awful bad slow hated it"
    moved, in_place = f"a very very very good story {rest}", f"good story {rest}"
    widget = Explainer(*tiny.build(), max_length=12).show(f"dull film {rest}", moved)
    assert columns() == ["shapley", "ig"]
    request(widget, "rewrite", texts=[in_place])
    assert columns() == ["ig"]
    request(widget, "rewrite", texts=[moved])
    assert columns() == list(widget.explanation.scores) == ["shapley", "ig"]
    request(widget, "remove", method="ig")
    assert (columns(), widget.explanation.stand_ins) == (["shapley"], {})


def test_the_users_function_is_offered_first_and_needs_no_encoder():
    def ask_an_llm(text, target):
        return ["A great film."]

    widget = Explainer(tiny.lexicon, labels=LABELS, generator=ask_an_llm).show(*PAIR)
    assert widget._view["live"]["generators"] == ["ask_an_llm", "TIGTEC", "Rewriter"]
    request(widget, "find")
    assert work(widget) == []
    assert (widget.counterfactual, list(widget.explanation.scores)) == (
        "A great film.",
        ["shapley"],
    )


def test_chosen_language_models_are_shared_and_defaults_are_not():
    chosen = tiny.generator()
    assert [other.models for other in offered_beside(chosen)] == [chosen.models]
    (other,) = offered_beside(TIGTEC())
    assert other.describe() == Rewriter().describe()


def test_a_third_label_is_not_called_unflipped():
    def classifier(texts):
        return np.array([[0.8, 0.1, 0.1] if "a" in text else [0.1, 0.7, 0.2] for text in texts])

    result = Explainer(classifier, labels=["x", "y", "z"]).explain("a", "b", target="z")
    assert "Changed, but not to the target, z" in result.to_html()
    assert "Not flipped" not in result.to_html()


def test_small_changes_are_readable_and_the_logit_is_offered(lexicon):
    widget = lexicon.show("awful awful bad", "awful awful slow")
    assert widget._view["probabilities"] == "1.7e−5 → 0.00012"
    assert "+0.00011" in widget.explanation.to_html()
    request(widget, "output", output="logit")
    assert [edit["scores"] for edit in widget._view["edits"]] == [{}]
    work(widget)
    assert widget._view["logits"] == "−11.00 → −9.00"
    assert widget.explanation.scores["shapley"] == pytest.approx([2])
    widget.counterfactual = "awful awful good"
    assert widget.explanation.scores["shapley"] == pytest.approx([5])


def test_a_reranker_shows_its_raw_score_before_and_after():
    model, tokenizer = tiny.build(labels=["LABEL_0"])
    pairs = ("a film", "the plot was dull"), ("a film", "the plot was clever")
    explainer = Explainer(model, tokenizer, labels=["low", "high"])
    widget = explainer.show(*pairs, target="high", output="logit")
    shown = widget._view["logits"].replace("−", "-").split(" → ")
    raw = [float(tiny.plain_logits(model, tokenizer, pair)) for pair in pairs]
    assert list(map(float, shown)) == pytest.approx(raw, abs=0.0051)
