"""Warnings have kinds, by which users filter them and results keep them."""

import pickle
import warnings

import pytest

from cfi_widgets import CFIWarning, ConvergenceWarning, Explainer, TruncationWarning, load
from tests import tiny

LONG = " ".join(tiny.WORDS[:20])


def cut_and_unconverged():
    explainer = Explainer(*tiny.build(), max_length=16)
    edited = " ".join(tiny.WORDS[20:40:2] + tiny.WORDS[10:20])
    return explainer.explain(LONG, edited, methods=["ig"], max_passes=2)


def test_a_filter_by_class_hides_that_kind_alone():
    with warnings.catch_warnings(record=True, action="always") as caught:
        warnings.filterwarnings("ignore", category=TruncationWarning)
        explanation = cut_and_unconverged()
    assert TruncationWarning in {caveat.category for caveat in explanation.warnings}
    assert TruncationWarning not in {w.category for w in caught}
    assert ConvergenceWarning in {w.category for w in caught}
    assert {w.filename for w in caught} == {__file__}


@pytest.mark.filterwarnings("ignore::cfi_widgets.CFIWarning")
def test_kinds_outlast_a_file_and_a_pickle(tmp_path):
    explanation = cut_and_unconverged()
    explanation.save(tmp_path / "saved.json")
    kinds = [caveat.kind for caveat in explanation.warnings]
    assert len(set(kinds)) > 1
    for copy in (load(tmp_path / "saved.json"), pickle.loads(pickle.dumps(explanation))):
        assert [caveat.kind for caveat in copy.warnings] == kinds


def test_a_corpus_warns_in_the_class_of_its_rows_warnings():
    explainer = Explainer(*tiny.build(), max_length=16)
    with pytest.warns(CFIWarning) as caught:
        explainer.explain_corpus([LONG], [f"{LONG} good"], methods=["shapley"], progress=False)
    assert [w.category for w in caught] == [TruncationWarning]
