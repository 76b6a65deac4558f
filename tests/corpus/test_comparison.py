import html
import math
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cfi_widgets import Explainer, compare, load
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


def test_corpora_of_other_texts_are_each_summed_over_their_own(lexicon):
    other = lexicon.explain_corpus(["bad soup", "fine"], ["good soup", "fine"], output="logit")
    summary, table = comparison = compare({"ours": samples.corpus(), "other": other})
    assert summary.loc["other"].tolist()[:6] == [2, 0, 1, 0.5, 0.5, 0.25]
    assert summary.loc["ours"].tolist()[:5] == pytest.approx([7, 1, 0, 5 / 7, 9 / 6])
    table = table[["ours", "other", "difference"]]
    assert table.loc[(N, "bad", P, "good")].tolist() == pytest.approx([15 / 6, 2.5, 0])
    assert table.loc[(N, "not", P, "")].tolist() == pytest.approx([1.5 / 6, 0, -1.5 / 6])
    assert "share no text" in comparison.to_html()


def explained(originals, edited, model=tiny.lexicon, labels=(N, P), **options):
    explainer = Explainer(model, labels=labels)
    return explainer.explain_corpus(originals, edited, output="logit", progress=False, **options)


def findings(comparison):
    return tiny.lexicon_explainer().show(comparison)._comparison["findings"]


def test_failed_rows_are_named_in_the_headline_and_make_no_difference():
    originals, edited = list(two_models.PAIRS), list(two_models.PAIRS.values())
    flaky = explained([None, *originals[1:3], None], edited)
    comparison = compare({"a": explained(originals, edited), "b": flaky})
    assert comparison.global_cfi.loc[(N, "bad", P, "good"), ["a", "b"]].tolist() == pytest.approx(
        [2.5, 2.5]
    )
    assert not comparison.global_cfi["difference"].any()
    headline, flips = findings(comparison)
    assert headline.endswith("agree on 2 shared texts. “b” failed on 2 texts (rows 0 and 3).")
    assert flips.count("100.0%") == 2
    assert "absent" not in comparison.to_html()


def test_texts_and_their_edits_match_whatever_their_spacing():
    a = explained(["Oh, a dull and slow plot."], ["Oh, a clever and slow plot."])
    b = two_models.explainer("new").explain_corpus(
        [" Oh ,  a\ndull and slow plot ."],
        [" Oh ,  a\nclever and slow plot ."],
        output="logit",
        target=P,
    )
    comparison = compare({"a": a, "b": b})
    (row,) = comparison.changed.itertuples()
    assert (row.score_a, row.score_b) == pytest.approx((6, 0.5))
    assert "counterfactuals" not in " ".join(findings(comparison))


@pytest.mark.parametrize("target", [None, "POSITIVE"])
def test_labels_match_in_any_letter_case(target):
    texts = list(two_models.PAIRS)[:2], list(two_models.PAIRS.values())[:2]
    upper = {"labels": ["NEGATIVE", "POSITIVE"], "target": target}
    same = compare({"a": explained(*texts), "b": explained(*texts, **upper)})
    assert same.changed.empty
    assert same.global_cfi["a"].tolist() == same.global_cfi["b"].tolist() != []
    opposite = explained(*texts, lambda t: tiny.lexicon(t)[:, ::-1], **upper)
    changed = compare({"a": explained(*texts), "b": opposite}).changed
    assert "absent" not in compare({"a": explained(*texts), "b": opposite}).to_html()
    assert changed[["predicted_a", "predicted_b"]].values.tolist() == [[P, N]] * 2


def test_generators_that_both_flip_are_compared_by_their_counterfactuals():
    originals = ["a bad film", "dull plot", "awful"]
    a = explained(originals, ["a good film", "clever plot", "great"])
    b = explained(originals, ["a great film", "clever  plot", "slow"])
    comparison = compare({"a": a, "b": b})
    assert comparison.changed["counterfactual_b"].tolist() == ["slow", "a great film"]
    assert findings(comparison)[:2] == [
        "“a” and “b” have different counterfactuals for 2 of 3 shared texts.",
        "The predictions differ on 1 of the 3 shared texts.",
    ]
    assert "a: bad → good · b: bad → great" in comparison.to_html()


def test_it_is_saved_with_its_corpora_names_and_options(tmp_path):
    upper = explained(["dull", None], ["clever", "x"], labels=["NEGATIVE", "POSITIVE"])
    corpora = {"old": samples.corpus(), 2: upper, "ñ": two_models.corpus("new")}
    comparison, path = compare(corpora, by="word", flipped_only=False), tmp_path / "c.jsonl"
    comparison.save(path)
    loaded = load(path)
    assert loaded.corpora.as_given == corpora
    assert loaded.global_cfi.equals(comparison.global_cfi)
    lines = path.read_text().splitlines()
    for damaged, message in [
        (lines[:-5], "2 of its 3 corpora"),
        (lines[:-1], "3 of its 4 rows"),
        ([*lines[:-1], "{"], f"at line {len(lines)}:"),
    ]:
        path.write_text("\n".join(damaged))
        with pytest.raises(ValueError, match=message):
            load(path)


def test_a_file_of_version_3_opens():
    loaded = load(Path(__file__).parents[1] / "samples/comparison_v3.jsonl")
    assert loaded.changed["difference"].tolist() == pytest.approx([-5.5, -3.5])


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
    assert "The sums leave out 1 text" in comparison.to_html()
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
    assert "agree on 6 shared texts" in same.to_html()
    with pytest.raises(ValueError, match="no label in common"):
        compare({"a": corpus, "b": samples.corpus(Explainer(tiny.lexicon))})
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
