"""A run that meets trouble keeps what it has, and says what happened."""

import numpy as np
import pandas as pd
import pytest

from cfi_widgets import Explainer
from cfi_widgets.warn import by_kind
from tests import tiny

ORIGINALS = pd.Series([f"a dull and slow tale {i}" for i in range(600)], index=range(1000, 1600))
EDITED = ORIGINALS.str.replace("dull and slow", "good and warm")


@pytest.mark.parametrize("error", [KeyboardInterrupt, ConnectionError])
def test_finished_rows_outlive_a_stop_until_the_run_is_repeated(error):
    def classifier(texts):
        state["down"] |= state["armed"] and texts[0].endswith(" 13")
        if state["down"]:
            raise error
        return tiny.lexicon(texts)

    def run():
        metadata = ORIGINALS[:30].to_frame("text")
        return explainer.explain_corpus(ORIGINALS[:30], EDITED[:30], metadata=metadata)

    state, explainer = {"armed": True, "down": False}, Explainer(classifier)
    assert explainer.partial is None
    with pytest.warns(UserWarning, match="13 of 30 rows.*explainer.partial"), pytest.raises(error):
        run()
    partial = explainer.partial
    with pytest.raises(error):
        run()
    assert explainer.partial is partial
    state.update(armed=False, down=False)
    assert run()[:13] == partial
    assert explainer.partial is None


def test_a_classifier_that_fails_one_call_in_twenty_finishes_every_row():
    def flaky(texts):
        if random.random() < 0.05:
            raise TimeoutError
        return tiny.lexicon(texts)

    random = np.random.default_rng(0)
    corpus = Explainer(flaky).explain_corpus(ORIGINALS, EDITED, progress=False)
    steady = Explainer(tiny.lexicon).explain(ORIGINALS[1000], EDITED[1000])
    assert [e.scores for e in corpus] == [steady.scores] * 600


def test_each_kind_of_warning_is_told_once_with_its_count(recwarn):
    def weaker(text, _target):
        return [text.replace("dull", "good" if text.endswith("0") else "slow")]

    Explainer(tiny.lexicon, generator=weaker).explain_corpus(ORIGINALS[:5], progress=False)
    (warning,) = recwarn
    assert "Of 5 rows, 4 got a warning like that of row 1001: " in str(warning.message)
    assert warning.filename == __file__


def test_messages_that_differ_in_their_particulars_are_one_kind():
    rows = [
        ["It's 1,200 from 'a', -0.5"],
        ["It isn't", "It isn't"],
        ["It's 3 from \"it's\", 1e-05"],
    ]
    assert [(kind.example, kind.rows) for kind in by_kind(rows)] == [
        (rows[0][0], [0, 2]),
        ("It isn't", [1]),
    ]


def test_tqdm_disable_silences_every_bar(lexicon, monkeypatch, capsys):
    monkeypatch.setattr("cfi_widgets.jobs.driver._QUIET_SECONDS", 0)
    monkeypatch.setenv("TQDM_DISABLE", "1")
    lexicon.explain_corpus(ORIGINALS[:2], EDITED[:2])
    lexicon.explain(ORIGINALS[1000])
    assert capsys.readouterr().err == ""
