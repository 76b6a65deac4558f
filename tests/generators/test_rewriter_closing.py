"""What the Rewriter does when a review does not convince as a whole, by a stand-in's opinion."""

import numpy as np
import pytest

from cfi_widgets.generators.rewriter import revision, second_opinion
from cfi_widgets.generators.rewriter.moves import Moves
from tests.generators.test_rewriter import lexicon
from tests.generators.test_rewriter_proofreading import NARRATION, TURNED, upward

ASIDE = "Read a book."
CLOSING = "Overall, it was great."


@pytest.fixture
def explainer(monkeypatch):
    """`whole` gives the nats for a whole review. No passage is a plain contradiction by itself."""

    def make(whole, aside=-1.0):
        def praise(_, passages):
            yield from ()
            minded = {"Read a book": aside, "great": 5, "warm": 4}
            return [minded.get(p, -5 if "dull" in p or "awful" in p else 0.0) for p in passages]

        def summed_up(_, reviews):
            yield from ()
            return [whole(review) for review in reviews]

        def verdicts(moves, *_):
            yield from ()
            return {word: 9.0 for word in ("great", "warm") if not moves.is_barred(word)}

        monkeypatch.setattr(Moves, "verdicts", verdicts)
        monkeypatch.setattr(revision, "liking", upward)
        monkeypatch.setattr(second_opinion, "praise", praise)
        monkeypatch.setattr(second_opinion, "summed_up", summed_up)
        return lexicon()

    return make


def ending(explainer, text, **options):
    found = explainer.explain(f"{TURNED} {text}", methods=["tigtec"], **options)
    assert found.flipped
    return found.counterfactual.partition(" too. ")[2]


@pytest.mark.parametrize(
    ("with_aside", "without", "expected"),
    [
        pytest.param(2.5, 5.0, f"{ASIDE} {NARRATION}", id="convinces as it is"),
        pytest.param(0.0, 3.0, NARRATION, id="convinces without the aside"),
        pytest.param(0.0, 0.3, f"{ASIDE} {NARRATION} {CLOSING}", id="gives no opinion"),
        pytest.param(-2.0, 0.0, f"{NARRATION} {CLOSING}", id="needs both"),
    ],
)
def test_what_outweighs_the_rest_is_cut_and_a_missing_verdict_added(
    explainer, with_aside, without, expected
):
    made = explainer(lambda review: with_aside if ASIDE in review else without)
    assert ending(made, f"{ASIDE} {NARRATION}") == expected


@pytest.mark.parametrize(("aside", "locked"), [(4.0, []), (-1.0, ["book"])])
def test_a_sentence_that_is_locked_or_for_the_target_is_not_cut(explainer, aside, locked):
    made = explainer(lambda review: 0.0 if ASIDE in review else 3.0, aside)
    assert ending(made, f"{ASIDE} {NARRATION}", locked=locked).startswith(ASIDE)


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ("We saw it on a Monday", f"{NARRATION} {CLOSING}"),
        (f"{NARRATION}<br /><br />\n", f"{NARRATION} {CLOSING}<br /><br />\n"),
        (f"{NARRATION} www.example.org", f"{NARRATION} {CLOSING} www.example.org"),
    ],
)
def test_the_verdict_follows_a_full_stop_and_comes_before_markup(explainer, last, expected):
    assert ending(explainer(lambda _: 0.0), last) == expected


def test_a_text_gets_no_second_verdict(explainer):
    made = explainer(lambda _: 0.0, aside=-5.0)
    assert ending(made, f"{NARRATION} {ASIDE}") == f"{NARRATION} Great."


def test_alternatives_share_no_word_of_the_verdict(explainer):
    first, second = explainer(lambda _: 0.0).alternatives(f"{TURNED} {NARRATION}", n=2)
    assert first.counterfactual.endswith(CLOSING)
    assert second.counterfactual.endswith(f"{NARRATION} Warm.")


def test_a_review_is_summed_up_by_the_stars_that_would_follow_it():
    class Masked:
        def weigh(self, gaps):
            yield from ()
            assert [gap.left for gap in gaps] == ["Fine. Go. Overall, I give it "]
            return [{"1": 0.1, "2": 0.1, "3": 0.2, "4": 0.4, "5": 0.2}]

        def fit(self, weights, word):
            return np.log(weights[word])

    with pytest.raises(StopIteration) as done:
        next(second_opinion.summed_up(Masked(), ["Fine.<br /><br />Go."]))
    assert done.value.value == pytest.approx([np.log(3)])
