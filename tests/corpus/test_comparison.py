import html
import math
import pickle

import numpy as np
import pandas as pd
import pytest

from cfi_widgets import Explainer, compare
from tests import tiny
from tests.corpus import samples, two_models
from tests.views.exported_files import elements, exported
from tests.widgets.browserless import request

pytestmark = pytest.mark.filterwarnings("ignore:Of .* rows")

N, P = "negative", "positive"


@pytest.fixture(scope="module")
def comparison():
    return two_models.comparison()


def test_it_is_still_a_pair_of_tables(comparison):
    summary, table = comparison
    assert (comparison[0] is summary, comparison[-1] is table, len(comparison)) == (True, True, 2)
    assert list(comparison._asdict()) == ["summary", "global_cfi"]
    for other in (pickle.loads(pickle.dumps(comparison)), comparison._replace(summary=summary)):
        assert other.changed.equals(comparison.changed)


def test_sums_are_divided_by_all_input_rows(lexicon):
    other = lexicon.explain_corpus(["bad cast", "fine"], ["good cast", "fine"], output="logit")
    summary, table = compare({"ours": samples.corpus(), "other": other})
    assert summary.loc["other"].tolist()[:6] == [2, 0, 1, 0.5, 0.5, 0.25]
    assert summary.loc["ours"].tolist()[:5] == pytest.approx([7, 1, 0, 5 / 7, 9 / 6])
    table = table[["ours", "other", "difference"]]
    assert table.loc[(N, "bad", P, "good")].tolist() == pytest.approx([15 / 7, 2.5, 2.5 - 15 / 7])
    assert table.loc[(N, "not", P, "")].tolist() == pytest.approx([1.5 / 7, 0, -1.5 / 7])


def test_changed_has_the_rows_whose_predictions_differ_and_the_edit_that_moved_most(comparison):
    changed = comparison.changed
    columns = ["row", "edit_original", "edit_replacement", "predicted_old", "predicted_new"]
    assert changed[columns].to_numpy().tolist() == [
        [2, "dull", "clever", P, N],
        [1, "bad", "good", P, P],
    ]
    scores = changed[["score_old", "score_new", "difference"]].to_numpy()
    assert scores == pytest.approx(np.array([[6, 0.5, -5.5], [5, 1.5, -3.5]]))


def test_opposite_targets_are_aligned_and_named(comparison):
    assert [corpus[1].target for corpus in comparison.corpora.given] == [P, N]
    row = comparison.changed.iloc[1]
    assert (row["toward"], row["source_old"], row["source_new"]) == (P, N, P)
    assert row["p_original_new"] == pytest.approx(1 / (1 + math.exp(-0.5)))
    assert "positive for old, negative for new" in row["note"]


def test_an_effect_that_did_not_flip_is_no_silent_zero(comparison):
    line = comparison.global_cfi.loc[(N, "bad", P, "good")]
    assert line[["old", "new", "new (not flipped)"]].tolist() == pytest.approx([5 / 4, 0, 1.5 / 4])
    assert "no flip<br>" in comparison.to_html()
    assert "yet 1 edit scored +1.50" in comparison.to_html()
    everything = two_models.comparison(flipped_only=False).global_cfi
    assert everything.loc[(N, "bad", P, "good")].tolist() == pytest.approx([1.25, 0.375, -0.875])


@pytest.mark.parametrize("targets", [(P, P), (P, N), (None, P)])
def test_a_runs_target_changes_no_line(targets):
    corpora = {
        n: two_models.corpus(n, target=t) for n, t in zip(("old", "new"), targets, strict=True)
    }
    line = compare(corpora).global_cfi.loc[(N, "bad", P, "good")]
    assert line[["old", "new", "new (not flipped)"]].tolist() == pytest.approx([5 / 4, 0, 1.5 / 4])
    assert compare(corpora, flipped_only=False).global_cfi[
        "difference"
    ].abs().max() == pytest.approx(5.5 / 4)


def test_targets_among_three_classes_are_named_and_not_subtracted():
    def corpus(goes_to):
        def model(texts):
            return [np.eye(3)[goes_to * ("good" in text)] * 0.7 + 0.1 for text in texts]

        return Explainer(model, labels=list("xyz")).explain_corpus(
            ["bad"], ["good"], progress=False
        )

    comparison = compare({"a": corpus(1), "b": corpus(2)})
    (row,) = comparison.changed.itertuples()
    assert (row.target_a, row.target_b, row.score_a) == ("y", "z", pytest.approx(0.7))
    assert np.isnan([row.score_b, row.difference]).all()
    assert "only scores toward y are compared" in row.note
    assert "the targets differ and the scores cannot be compared" in comparison.to_html()


def test_two_generators_are_matched_by_text_in_any_order_with_the_judges_verdicts():
    judge = two_models.explainer("new")
    explainer = Explainer(tiny.lexicon, labels=[N, P], judge=judge)
    options = {"output": "logit", "progress": False}
    a = explainer.explain_corpus(["dull plot", "awful"], ["clever plot", "great"], **options)
    b = explainer.explain_corpus(
        ["awful", "slow", "dull plot"], ["slow", "warm", "dull cast"], **options
    )
    comparison = compare({"a": a, "b": b})
    assert comparison.summary["confirmed"].tolist() == [1, 1]
    assert comparison.summary["confirmed_flip_rate"].tolist() == pytest.approx([1 / 2, 1 / 3])
    columns = ["original", "counterfactual_b", "edit_replacement", "confirmed_a", "confirmed_b"]
    assert comparison.changed[columns].to_numpy().tolist() == [
        ["awful", "slow", "great", True, False],
        ["dull plot", "dull cast", "clever", False, False],
    ]
    assert "One corpus alone explains 1 text" in comparison.to_html()
    assert two_models.comparison().summary["confirmed"].isna().all()


def test_corpus_names_never_collide_with_columns(tmp_path):
    old, new = two_models.corpus("old"), two_models.corpus("new")
    comparison = compare({"difference": old, "word_a": old, "difference (not flipped)": new})
    table = comparison.global_cfi
    assert table.columns.is_unique
    assert comparison.changed.columns.is_unique
    line = table.loc[(N, "dull", P, "clever")]
    assert line[["difference", "difference_"]].tolist() == pytest.approx([1.5, -1.5])
    assert "dull" in exported(comparison, tmp_path / "lines.csv")


def test_labels_line_up_in_any_order_and_other_labels_or_units_are_told():
    corpus = samples.corpus()
    mirrored = samples.corpus(Explainer(lambda t: tiny.lexicon(t)[:, ::-1], labels=[P, N]))
    same = compare({"a": corpus, "b": mirrored})
    assert same.global_cfi["difference"].abs().max() < 1e-9
    assert same.changed.empty
    assert "agree throughout" in same.to_html()
    with pytest.warns(UserWarning, match="no label in common"):
        unnamed = compare({"a": corpus, "b": samples.corpus(Explainer(tiny.lexicon))})
    assert unnamed.changed.empty
    assert "cannot be compared text by text" in unnamed.to_html()
    with pytest.raises(ValueError, match="one output"):
        compare({"a": corpus, "b": samples.corpus(output="probability")})


@pytest.mark.parametrize("by", ["pair", "word"])
def test_corpora_with_nothing_to_sum_have_views(by, lexicon, tmp_path):
    for texts in ([], ["dull"]):
        empty = lexicon.explain_corpus(texts, texts, output="logit", progress=False)
        for other in (empty, samples.corpus()):
            comparison = compare({"a": empty, "b": other}, by=by)
            assert comparison.changed.empty
            for suffix in ("html", "svg"):
                assert "“a” and “b”" in exported(comparison, tmp_path / f"c.{suffix}")


def test_every_view_says_the_same_and_text_stays_text(lexicon, tmp_path):
    corpora = {f"<i>{name}": two_models.corpus(name, tail=" <script>") for name in ("old", "new")}
    comparison = compare(corpora)
    findings = lexicon.show(comparison)._comparison["findings"]
    assert findings[0] == "The predictions of “<i>old” and “<i>new” differ on 2 of 4 shared texts."
    static = comparison._repr_html_()
    assert ("<script>" in static, "<i>" in static) == (False, False)
    figure = elements(exported(comparison, tmp_path / "c.svg"), "text")
    page = exported(comparison, tmp_path / "c.html")
    texts = [*map(html.unescape, (static, page)), "".join(element.text for element in figure)]
    assert [words for words in findings for text in texts if words not in text] == []
    comparison.export(tmp_path / "c.csv", table="changed")
    assert pd.read_csv(tmp_path / "c.csv")["edit_original"].tolist() == ["dull", "bad"]
    with pytest.raises(ValueError, match="table is 'rows'"):
        comparison.export(tmp_path / "c.csv", table="rows")


def test_a_line_lists_its_texts_and_a_text_opens_side_by_side(comparison, lexicon):
    widget = lexicon.show(comparison)
    line = widget._comparison["lines"][0]
    assert (line["name"], line["difference"]) == ("dull ↔ clever", "−1.500")
    assert request(widget, "comparison_drill", line=line["id"], row=None) is None
    (row,) = widget._drilled["line"]["rows"]
    assert (row["row"], row["moved"]) == ("2", "Score of these words: old +6.00, new +0.50")
    assert request(widget, "comparison_drill", line=line["id"], row=row["id"]) is None
    opened = widget._drilled["row"]
    assert [side["prediction"] for side in opened["sides"]] == [f"{N} → {P}", f"stays {N}"]
    assert list(opened["edits"][0]) == ["dull → clever", ["+6.000", "+0.500", "−5.500"]]
    assert "no text 99" in request(widget, "comparison_drill", line=None, row=99)
