import datasets
import numpy as np
import pandas as pd
import pytest

from cfi_widgets import DataWarning, Explainer, TruncationWarning
from cfi_widgets.runs import work
from tests import tiny

pytestmark = pytest.mark.filterwarnings("ignore:Of .* rows")
ORIGINALS = ["a dull plot", "the cast was very slow", "not good"]
EDITED = ["a good plot", "the cast was warm", "good"]


@pytest.mark.parametrize(
    ("kind", "expected_rows"),
    [
        (list, [0, 1, 2]),
        (tuple, [0, 1, 2]),
        (iter, [0, 1, 2]),
        (np.array, [0, 1, 2]),
        (lambda texts: pd.Series(texts, index=[30, 10, 20]), [30, 10, 20]),
        (lambda texts: pd.Series(texts, index=["x", "x", "y"]), [0, 1, 2]),
        (lambda texts: datasets.Dataset.from_dict({"text": texts})["text"], [0, 1, 2]),
    ],
)
def test_any_column_of_texts_gives_what_explain_gives(lexicon, kind, expected_rows):
    corpus = lexicon.explain_corpus(kind(ORIGINALS), kind(EDITED))
    assert [result.row for result in corpus] == expected_rows
    assert [e.scores for e in corpus] == [e.scores for e in map(lexicon.explain, ORIGINALS, EDITED)]


def test_columns_with_the_same_rows_are_matched_by_label(lexicon):
    frame = pd.DataFrame({"a": ORIGINALS, "b": EDITED, "to": [1, 0, None]}, index=list("xyz"))
    back = frame[::-1]
    corpus = lexicon.explain_corpus(frame["a"], back["b"], metadata=back[["b"]], target=back["to"])
    assert [e.counterfactual for e in corpus] == list(corpus.metadata["b"]) == EDITED
    assert [e.target for e in corpus] == ["positive", "negative", "negative"]


def test_without_counterfactuals_they_are_found_with_a_progress_bar(lexicon, capsys):
    corpus = lexicon.explain_corpus([*ORIGINALS, "?!"])
    assert [e.scores for e in corpus] == [lexicon.explain(text).scores for text in ORIGINALS]
    assert "no word to replace" in corpus.failures["reason"][0]
    assert "4/4" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("dull", "good"), {}, "list of texts"),
        ((ORIGINALS, "abc"), {}, "list of texts"),
        ((set(ORIGINALS), EDITED), {}, "no order"),
        ((ORIGINALS, EDITED[:2]), {}, "3 originals and 2 values in counterfactuals"),
        ((ORIGINALS, EDITED), {"metadata": pd.DataFrame({"a": [1]})}, "1 values in metadata"),
        ((ORIGINALS, EDITED), {"target": "nice"}, "Unknown target"),
        ((ORIGINALS, EDITED), {"executor": 4}, "Dask client"),
    ],
)
def test_a_bad_call_is_refused(lexicon, arguments, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lexicon.explain_corpus(*arguments, **options)


def test_bad_rows_fail_alone_and_long_ones_are_counted(bert):
    originals = ["dull", None, np.nan, " ", "a" * 100_001, "dull " + "a " * 70, "dull"]
    with (
        pytest.warns(DataWarning, match="5 failed"),
        pytest.warns(TruncationWarning, match="1 are"),
    ):
        corpus = bert.explain_corpus(originals, ["good"] * 5 + ["good " + "a " * 70, None])
    assert [(e.row, e.cut) for e in corpus] == [(0, False), (5, True)]
    words = ["None", "NaN", "empty", "limit", "counterfactual is missing"]
    assert list(corpus.failures["row"]) == [1, 2, 3, 4, 6]
    assert all(w in reason for w, reason in zip(words, corpus.failures["reason"], strict=True))


@pytest.mark.parametrize("together", [1, 8])
def test_a_text_that_breaks_the_model_fails_alone(monkeypatch, together):
    def fragile(texts):
        return 1 / 0 if any("slow" in text for text in texts) else tiny.lexicon(texts)

    monkeypatch.setitem(work.ROWS_TOGETHER, "cpu", together)
    corpus = Explainer(fragile).explain_corpus(ORIGINALS, EDITED)
    assert corpus.failures.values.tolist() == [[1, "ZeroDivisionError: division by zero"]]


def test_many_bad_rows_at_the_start_do_not_stop_the_run():
    explainer = Explainer(lambda texts: tiny.lexicon([t.encode("ascii").decode() for t in texts]))
    assert len(explainer.explain_corpus(["müde"] * 10 + ["dull"] * 30, ["good"] * 40)) == 30


def test_a_fault_of_the_whole_run_stops_it_at_once(tmp_path):
    def breaks_down(texts):
        calls.append(texts)
        if len(calls) > works_for:
            raise ConnectionError("the service is down")
        return tiny.lexicon(texts)

    for works_for in (0, 30):
        calls = []
        with pytest.raises(ConnectionError):
            Explainer(breaks_down).explain_corpus(ORIGINALS * 100, EDITED * 100)
        assert len(calls) <= works_for + 16
    with pytest.raises(ValueError, match="Could not load the masked model"):
        tiny.lexicon_explainer(masked_model=tmp_path / "none").explain_corpus(ORIGINALS)
    with pytest.raises(ValueError, match=r"Every row fails in the same way.*encoder"):
        tiny.lexicon_explainer(encoder=lambda _texts: [0]).explain_corpus(ORIGINALS * 100)


@pytest.mark.parametrize("family", [*tiny.FAMILIES, "fnet"])
def test_shared_batches_give_the_results_of_one_text_at_a_time(monkeypatch, family):
    def run():
        sizes.clear()
        return explainer.explain_corpus(originals, edited, methods=["ig"], max_passes=6), len(sizes)

    model, tokenizer = tiny.build(family)
    sizes = []
    model.register_forward_hook(lambda *_: sizes.append(1))
    explainer = Explainer(model, tokenizer)
    originals, edited = (
        [f"{text} and the plot" for text in side] * 4 for side in (ORIGINALS, EDITED)
    )
    alone, calls_alone = run()
    monkeypatch.setitem(work.ROWS_TOGETHER, "cpu", 12)
    shared, calls_shared = run()
    assert len(shared) == len(alone) == 12
    for a, b in zip(alone, shared, strict=True):
        assert b.scores["ig"] == pytest.approx(a.scores["ig"], abs=1e-4)
    # These run one path at a time, or only texts of equal length together.
    is_limited = family in ("bart", "fnet", "xlnet", "gpt2", "llama")
    assert calls_shared < calls_alone / (1 if is_limited else 2)


def test_searches_share_batches_too(monkeypatch, lexicon):
    alone = lexicon.explain_corpus(ORIGINALS)
    monkeypatch.setitem(work.ROWS_TOGETHER, "cpu", 8)
    assert lexicon.explain_corpus(ORIGINALS) == alone
