"""How the Rewriter rewords a review's clauses. Tables stand in for the masked model's answers."""

import pytest

from cfi_widgets.generators.rewriter import revision, second_opinion
from cfi_widgets.generators.rewriter.replacements import Replacements
from cfi_widgets.generators.rewriter.second_opinion import SecondOpinion
from tests.generators.test_rewriter import lexicon
from tests.generators.test_rewriter_proofreading import convinced

COMPLAINT = "The plot of this film was dull from start to finish."
PRAISE = "The plot of this film was great from start to finish."


@pytest.fixture
def rewrite(monkeypatch):
    """The last sentence's new wording. `fills` has the words for a gap, by what follows it."""

    def run(first, last, stars, fills=None, **options):
        def liking(*_):
            yield from ()
            return 1 if first == COMPLAINT else -1

        def praise(_, passages):
            yield from ()
            return [stars(passage) for passage in passages]

        def likeliest(_, gaps, *__):
            yield from ()
            return [(fills or {}).get((gap.left.split()[-1], gap.right), {}) for gap in gaps]

        monkeypatch.setattr(revision, "liking", liking)
        monkeypatch.setattr(second_opinion, "praise", praise)
        monkeypatch.setattr(Replacements, "likeliest", likeliest)
        monkeypatch.setattr(SecondOpinion, "convictions", convinced)
        found = lexicon(confidence=0.5).explain(f"{first} {last}", methods=["tigtec"], **options)
        assert found.flipped
        return found.counterfactual.partition("finish. ")[2]

    return run


def by_words(**stars):
    """It has the same view of the first sentence as the classifier."""
    stars = {"dull": -5, "great": 5, "loved": 4, "clever": 4, **stars}
    return lambda passage: sum(stars.get(word, 0) for word in passage.split())


TROUBLE = by_words(trouble=-4, good=1)
LIKING = "I have trouble liking the cast."


def test_one_word_takes_the_place_of_a_phrase(rewrite):
    fills = {("I", " the cast."): {"loved": -1.0}}
    assert rewrite(COMPLAINT, LIKING, TROUBLE, fills) == "I loved the cast."


@pytest.mark.parametrize(
    "fills",
    [
        pytest.param({("I", " the cast."): {"loved": -9.0}}, id="does not fit"),
        pytest.param({("I", " the cast."): {"good": -1.0}}, id="says too little"),
        pytest.param({("I", " cast."): {"loved": -1.0}}, id="takes the article"),
        pytest.param({("finish.", " liking the cast."): {"loved": -1.0}}, id="takes the subject"),
    ],
)
def test_a_word_is_not_taken_if_it(rewrite, fills):
    assert "cast" not in rewrite(COMPLAINT, LIKING, TROUBLE, fills)


def test_a_phrase_with_a_locked_word_stays(rewrite):
    fills = {("I", " the cast."): {"loved": -1.0}}
    assert rewrite(COMPLAINT, LIKING, TROUBLE, fills, locked=["liking"]) == LIKING


@pytest.mark.parametrize(
    ("stars", "is_kept"),
    [
        pytest.param(by_words(), True, id="only the classifier minds it"),
        pytest.param(by_words(bad=-2), False, id="both mind it"),
        pytest.param(lambda _: 0, False, id="the second opinion sees nothing at all"),
    ],
)
def test_a_word_comes_back_if_only_the_classifier_minded_it(rewrite, stars, is_kept):
    last = "We took a bad road there."
    assert (rewrite(COMPLAINT, last, stars, locked=["road"]) == last) == is_kept


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ("I will buy it.", "I will not buy it."),
        ("I'd certainly buy these again.", "I'd not buy these again."),
        ("Would buy again.", "Would not buy again."),
        ("We will certainly be back.", "We will not be back."),
        ("Would you buy it?", "Would you buy it?"),
        ("I would say it runs long.", "I would say it runs long."),
        ("I will go home.", "I will go home."),
    ],
)
def test_a_promise_about_the_thing_is_broken(rewrite, last, expected):
    assert rewrite(PRAISE, last, by_words(**{"not": -4})) == expected


def test_a_contradiction_is_cut_from_its_but_to_the_end_of_the_sentence(rewrite):
    last = "We all saw the cast on a Monday in the town hall, but do stay home and read a book."
    stars = {"do stay home": -5, "do stay home and read a book": -5}
    new = rewrite(COMPLAINT, last, lambda passage: stars.get(passage, by_words()(passage)))
    assert new == "We all saw the cast on a Monday in the town hall."


def test_a_promise_that_sounds_keen_is_broken_whatever_it_names(rewrite):
    stars = by_words(copy=1, **{"not": -4})
    assert rewrite(PRAISE, "I will buy a copy.", stars) == "I will not buy a copy."


@pytest.mark.parametrize(
    ("last", "is_kept"), [("Once only.", False), ("We saw the cast once only.", True)]
)
def test_a_bare_last_sentence_goes_for_a_lesser_doubt(rewrite, last, is_kept):
    assert (rewrite(COMPLAINT, last, by_words(only=-2)) == last) == is_kept


def test_a_contradicting_afterthought_is_cut(rewrite):
    last = "We saw the cast on a Monday, stay home."
    new = rewrite(COMPLAINT, last, lambda text: -5 if text == "stay home" else by_words()(text))
    assert new == "We saw the cast on a Monday."
