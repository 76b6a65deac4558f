import numpy as np
import pytest
from scipy import stats

from cfi_widgets import Explainer
from cfi_widgets.results.global_cfi import mean_intervals


def test_one_edit_a_text_gives_students_interval_and_one_text_gives_none():
    effects = {"a": 0.2, "b": 0.5, "c": 0.3, "d": 0.45}

    def classify(texts):
        return [0.4 + effects[t[-1]] if "good" in t or "fine" in t else 0.4 for t in texts]

    originals = [*(f"bad {key}" for key in effects), "slow , slow a"]
    edited = [*(f"good {key}" for key in effects), "fine , fine a"]
    corpus = Explainer(classify).explain_corpus(originals, edited, progress=False)
    lines = corpus.global_cfi(intervals=True).set_index("word_a")
    expected = stats.ttest_1samp(list(effects.values()), 0).confidence_interval()
    assert lines.loc["bad", ["low", "high"]].tolist() == pytest.approx(list(expected))
    assert lines.loc["slow", "count"] == 2
    assert lines.loc["slow", ["low", "high"]].isna().all()


@pytest.mark.parametrize("texts", [3, 10, 40])
def test_intervals_cover_the_mean_though_a_texts_edits_are_alike(texts):
    random, lines = np.random.default_rng(0), 2_000
    sizes = random.integers(1, 5, lines * texts)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    scores = random.normal(0.3, 0.2, len(sizes))[owner] + random.normal(0, 0.02, len(owner))
    low, high = mean_intervals(owner // texts, owner, scores, lines)
    assert 0.92 < np.mean((low < 0.3) & (high > 0.3)) < 0.97
