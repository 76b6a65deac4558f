"""What the Rewriter does with a second opinion, which a table stands in for here."""

from zlib import crc32

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cfi_widgets.generators.rewriter import revision, second_opinion
from cfi_widgets.generators.rewriter.replacements import Replacements
from tests.generators.test_rewriter import lexicon

TURNED = "The plot of this film was dull from start to finish, and the music was awful too."
NARRATION = "We saw it on a Monday."


def upward(*_):
    yield from ()
    return 1


def convinced(_, reviews):
    """Leaves nothing to do for the whole, so that a test sees what is done for a passage."""
    yield from ()
    return [5.0] * len(reviews)


@pytest.fixture
def rewrite(monkeypatch):
    """Turns a complaint. The classifier sees nothing in the passages that the table has."""

    def run(text, opinions, whole=0.0, **options):
        def praise(_, passages):
            yield from ()
            minded = {p: -5 for p in passages if "dull" in p or "awful" in p} | opinions
            return [minded.get(p, whole if "Monday." in p else 0.0) for p in passages]

        monkeypatch.setattr(second_opinion, "praise", praise)
        found = lexicon().explain(text, methods=["tigtec"], **options)
        assert found.flipped
        return found.counterfactual

    monkeypatch.setattr(revision, "liking", upward)
    monkeypatch.setattr(second_opinion.SecondOpinion, "convictions", convinced)
    return run


def test_a_sentence_that_only_the_second_opinion_minds_is_cut(rewrite):
    text = f"{TURNED} Read a book. {NARRATION}"
    assert "Read a book." in rewrite(text, {})
    assert rewrite(text, {"Read a book": -5}).endswith(f" too. {NARRATION}")


@pytest.mark.parametrize(("side", "expected"), [(1, "9/10, 5 out of 5"), (0, "2/10, 1 out of 5")])
def test_low_ratings_are_turned_only_if_the_target_is_about_liking(side, expected, monkeypatch):
    def liking(*_):
        yield from ()
        return side

    monkeypatch.setattr(revision, "liking", liking)
    found = lexicon().explain(f"{TURNED} 2/10, 1 out of 5, 8/10 on 1/10/2020", methods=["tigtec"])
    assert found.counterfactual.endswith(f"{expected}, 8/10 on 1/10/2020")


def test_a_locked_sentence_stays_whatever_the_second_opinion(rewrite):
    text = f"{TURNED} Read a book. {NARRATION}"
    assert "Read a book." in rewrite(text, {"Read a book": -5}, locked=["book"])


@pytest.mark.parametrize(("whole", "is_kept"), [(0, False), (5, True)])
def test_a_mild_contradiction_stays_if_the_whole_is_convincing(rewrite, whole, is_kept):
    new = rewrite(f"{TURNED} Read a book. {NARRATION}", {"Read a book": -2.8}, whole)
    assert ("Read a book." in new) == is_kept


def test_a_negation_is_taken_out_rather_than_its_sentence(rewrite):
    opinions = {"I would not go again": -4, "I would go again": 3}
    new = rewrite(f"{TURNED} I would not go again. {NARRATION}", opinions)
    assert new.endswith(f"I would go again. {NARRATION}")


@pytest.mark.parametrize(("denied", "is_withdrawn"), [(-4, True), (0, False)])
def test_advice_is_withdrawn_if_its_denial_is_a_complaint(denied, is_withdrawn, monkeypatch):
    def praise(_, passages):
        yield from ()
        return [denied * passage.startswith("Don't") for passage in passages]

    def downward(*_):
        yield from ()
        return -1

    monkeypatch.setattr(revision, "liking", downward)
    monkeypatch.setattr(second_opinion, "praise", praise)
    # The tiny masked model knows no verbs.
    monkeypatch.setattr(Replacements, "fit", lambda *_: -2.0)
    found = lexicon().explain("The plot was great. Rent it today.", methods=["tigtec"])
    assert found.counterfactual.endswith("Don't rent it today.") == is_withdrawn


def test_the_last_sentence_gives_way_to_a_verdict_that_both_models_hold(rewrite):
    text, opinions = f"{TURNED} {NARRATION} Read a book.", {"Read a book": -5}
    assert rewrite(text, opinions).endswith(NARRATION)
    assert rewrite(text, {**opinions, "great": 5}).endswith(f"{NARRATION} Great.")


_PIECES = "it is|was|not|I|go|a|an|dull|Awful|good|and|but|the|The|,|.|.|!|...|:)|(|)|<br />|2/10"


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=40)
@given(st.lists(st.sampled_from([*_PIECES.split("|"), "plot"]), min_size=1, max_size=40))
def test_whatever_the_second_opinion_edits_are_apart_and_leave_markup_and_locked_words(pieces):
    def praise(_, passages):
        yield from ()
        return [crc32(passage.encode()) % 13 - 7 for passage in passages]

    text = f"{' '.join(pieces)} slow plot. The music was bad. {' '.join(pieces[:4])}"
    text = text.replace(" .", ".")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(revision, "liking", upward)
        patch.setattr(second_opinion, "praise", praise)
        patch.setattr(second_opinion, "summed_up", praise)
        found = lexicon().explain(text, locked=["plot"], methods=["tigtec"])
    for before, after in zip(found.edits, found.edits[1:], strict=False):
        assert before.end <= after.start
    for kept in ("<br />", "plot"):
        assert found.counterfactual.count(kept) >= text.count(kept)
