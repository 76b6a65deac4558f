"""Units and given edits, through the public calls."""

import json
from pathlib import Path

import pytest

from cfi_widgets import load
from cfi_widgets.jobs.driver import finish
from cfi_widgets.text.diff import cut_into_pieces
from cfi_widgets.text.editing import insert_beside, replace_piece
from cfi_widgets.text.units import merge
from cfi_widgets.text.visibility import mark_seen
from tests import tiny

SAMPLE = Path(__file__).parents[1] / "samples/explanation_v2.json"
PAIR = "The plot was awful dull. The cast is wooden.", "The plot was good fine. The cast is warm."


@pytest.mark.parametrize(
    ("unit", "expected"), [("word", [6, 3.5, 3]), ("phrase", [9.5, 3]), ("sentence", [9.5, 3])]
)
def test_a_unit_scores_what_its_words_score_together(lexicon, unit, expected):
    result = lexicon.explain(*PAIR, unit=unit, output="logit")
    assert result.scores["shapley"] == pytest.approx(expected)
    corpus = lexicon.explain_corpus(*zip(PAIR), unit=unit, output="logit", progress=False)
    assert corpus[0].edits == result.edits


@pytest.mark.parametrize("unit", ["phrase", "sentence"])
def test_a_search_gives_each_unit_the_drops_of_its_steps(lexicon, unit):
    text = "The plot was awful dull bad. The cast is here. It is slow."
    words, whole = (lexicon.explain(text, unit=size) for size in ("word", unit))
    assert whole.counterfactual == words.counterfactual
    assert len(whole.edits) < len(words.edits)
    for edit, score in zip(whole.edits, whole.scores["tigtec"], strict=True):
        inside = zip(words.edits, words.scores["tigtec"], strict=True)
        assert score == pytest.approx(sum(s for e, s in inside if edit.start <= e.start < edit.end))


def test_the_edits_of_a_hand_edited_explanation_give_it_again(bert, tmp_path):
    first = bert.explain("The plot  was not good , but slow", "the plot was not good, but fine")
    diff = first.diff
    for word, act in [
        ("not", lambda diff, piece: replace_piece(diff, piece, "")),
        ("good", lambda diff, piece: replace_piece(diff, piece, "dull")),
        ("but", lambda diff, piece: insert_beside(diff, piece, "warm", after=True)),
    ]:
        diff = act(diff, next(piece for piece in cut_into_pieces(diff) if piece.old == word))
    engine = bert._engine.resume(first)
    diff = mark_seen(diff, engine.tokenize)
    diff = merge(diff, diff.changes.index(diff.edit_changes[-2]))
    finish(engine.explain_diff(diff, first.target, ["ig", "shapley"], first.options)).save(
        tmp_path / "edited.json"
    )

    edited = load(tmp_path / "edited.json")
    assert bert.explain(edited.original, edited.counterfactual).edits != edited.edits
    options = {"target": edited.target, "methods": ["ig", "shapley"]}
    again = bert.explain(edited.original, edits=edited.edits[::-1], **options)
    assert (again.counterfactual, again.edits) == (edited.counterfactual, edited.edits)
    for method, scores in edited.scores.items():
        assert again.scores[method] == pytest.approx(scores, abs=1e-6)
    assert bert.explain(edited.original, edits=edited.edits[:2]).counterfactual == edited.apply(
        [0, 1]
    )


def test_a_saved_file_with_findings_a_judgement_and_a_verdict_opens_whole(tmp_path):
    saved = load(SAMPLE)
    assert (saved.judgement.counterfactual, saved.verdict) == ("positive", False)
    explainer = tiny.lexicon_explainer()
    fresh = explainer.verify(explainer.explain(saved.original, edits=saved.edits))
    assert saved.findings.sufficient == fresh.findings.sufficient != ()
    assert saved.findings.alone == pytest.approx(fresh.findings.alone)
    assert dict(saved.findings.interactions) == pytest.approx(dict(fresh.findings.interactions))
    saved.save(tmp_path / "again.json")
    expected = json.loads(SAMPLE.read_text()) | {"version": 3}
    for claim in expected["explanation"]["findings"]["claims"]:
        claim["mentions"] = []
    assert json.loads((tmp_path / "again.json").read_text()) == expected
