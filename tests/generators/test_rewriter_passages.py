"""Which passages the Rewriter may cut or put one word for, and how it turns ratings."""

from dataclasses import replace

import pytest

from cfi_widgets.generators.rewriter import passages
from cfi_widgets.generators.rewriter.clauses import join_sentences, split_clauses
from cfi_widgets.generators.rewriter.ratings import turned_ratings
from tests.generators.test_rewriter_typing import draft_of

FILLER = "We saw it at home on a rainy day, all five of us, then went to bed by ten that evening."


def sentences_of(text):
    return join_sentences(split_clauses((text,)), text)


@pytest.mark.parametrize(
    ("text", "index", "expected"),
    [
        ("Skip it! The story goes on for hours.", 0, "The story goes on for hours."),
        ("The story goes on for hours. Skip it.", 1, "The story goes on for hours."),
        ("The story goes on for hours. See it!! :)", 1, "The story goes on for hours."),
        ("The story goes on for hours, and bores.", 1, "The story goes on for hours."),
        (f"{FILLER} His plots and his style cast a spell.", -1, None),
        (f"{FILLER} It is like Black Hawk Down and Saving Private Ryan.", -1, None),
        ("Skip it.", 0, None),
    ],
)
def test_a_short_clause_is_cut_with_its_punctuation(text, index, expected):
    draft = draft_of(text)
    cut = passages.cut(draft, split_clauses((text,))[index])
    assert (cut and draft.text([cut])[0]) == expected


@pytest.mark.parametrize(
    ("middle", "is_cut"),
    [
        ("It goes on, and (of course) on.", True),
        ('It goes "on and on" for hours.', True),
        ("It goes on (and on. And on).", False),
        ("It stars Mr. Hyde.", True),
        ("Well... it goes on.", False),
        ("It goes on (funny, no?) for hours (or more. Or less).", False),
    ],
)
def test_a_sentence_is_cut_whole_or_not_at_all(middle, is_cut):
    first, last = "We saw it at home on a rainy day.", "We were all in bed by ten that evening."
    text = f"{first} {middle} {last}"
    draft = draft_of(text)
    cuts = [passages.cut(draft, sentence) for sentence in sentences_of(text)[1:-1]]
    assert [draft.text([cut])[0] for cut in cuts if cut] == [f"{first} {last}"] * is_cut


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The views stun you, and the price is fair.", "The price is fair."),
        ("the views stun you but I was cold.", "I was cold."),
        ("The views and the price were fine.", None),
        ("The views stun you and last for hours.", None),
    ],
)
def test_an_opening_clause_is_cut_only_if_the_rest_stands_alone(sentence, expected):
    text = f"{sentence} {FILLER}"
    draft = draft_of(text)
    cut = passages.head(draft, *split_clauses((text,))[:2])
    assert (cut and draft.text([cut])[0].removesuffix(f" {FILLER}")) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("It is long, don't bother.", "It is long."),
        ("You will see - enjoy!", "You will see!"),
        ("It is long, so do stay at home.", None),
        ("It is set in Paris, Texas.", None),
        ("It is long and dull.", None),
    ],
)
def test_an_afterthought_is_cut_with_its_comma_or_dash(sentence, expected):
    text = f"{FILLER} {sentence}"
    draft = draft_of(text)
    cut = passages.afterthought(draft, split_clauses((text,))[-1])
    assert (cut and draft.text([cut])[0].removeprefix(f"{FILLER} ")) == expected


def test_a_verdict_takes_the_place_of_a_sentence_and_of_its_changes():
    text = f"{FILLER} It was bad for days!"
    draft, (_, last) = draft_of(text), sentences_of(text)
    draft.changes.append(draft.replace(last, 2, 3, "good"))
    draft.supersede(passages.cut(draft, last, "great"))
    assert draft.text() == (f"{FILLER} Great.",)
    assert len(draft.changes) == 1


def test_a_sentence_with_a_locked_word_stays():
    text = f"{FILLER} Skip it."
    assert passages.cut(draft_of(text, ["skip"]), sentences_of(text)[1]) is None


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_two_cuts_never_take_the_same_space(order):
    text = f"{FILLER} Skip it. Run away."
    draft, sentences = draft_of(text), sentences_of(text)[1:]
    for index in order:
        if cut := passages.cut(draft, sentences[index]):
            draft.supersede(cut)
    assert draft.text()[0] == f"{FILLER} {('Run away.', 'Skip it.')[order[0]]}"


def test_cuts_stop_at_their_share_of_the_text():
    text = "Skip it now. " * 10
    draft = draft_of(text.strip())
    for sentence in sentences_of(text.strip()):
        if cut := passages.cut(draft, sentence, most_lost=0.35):
            draft.supersede(cut)
    assert draft.text()[0].count("Skip") == 7


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The plot is a slap in the face.", "The plot is fine."),
        ("It's long and far from funny, as ever.", "It's fine, as ever."),
        ("The plot is thin and the cast knows it.", "The plot is fine and the cast knows it."),
        ("There is no plot.", None),
        ("The plot is a joke?", None),
        ("The plot limps along.", None),
    ],
)
def test_one_word_can_stand_for_what_follows_is(sentence, expected):
    text = f"{sentence} {FILLER}"
    draft = draft_of(text)
    gap = passages.predicate(draft, [c for c in split_clauses((text,)) if c.end <= len(sentence)])
    new = gap and draft.text([replace(gap, text="fine")])[0].removesuffix(f" {FILLER}")
    assert new == expected


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("2/10", "9/10"),
        ("1 out of 5 stars", "5 out of 5 stars"),
        ("ONE/ten", "TEN/ten"),
        ("I gave it a 3.", "I gave it an 8."),
        ("An odd film. A three out of ten.", "An odd film. An eight out of ten."),
        ("A film. 1 star.", "A film. 5 stars."),
        ("ONE STAR out of five", "FIVE STARS out of five"),
        ("I give it a 1 star.", "I give it a 5 star."),
        ("I give this film 2 stars!", "I give this film 4 stars!"),
        ("A 3 (of 10) for effort.", "An 8 (of 10) for effort."),
        ("2 (out of 5)", "4 (out of 5)"),
        ("Rating-1 Classic Waters!", "Rating-10 Classic Waters!"),
        ("It earns a 1 rating.", "It earns a 10 rating."),
        ("I gave it a 1-star rating.", "I gave it a 5-star rating."),
        ('It rates a "3" with me.', 'It rates an "8" with me.'),
        ("I gave this film a rating of 1.", "I gave this film a rating of 10."),
        ("Two Thumbs Down!", "Two Thumbs Up!"),
        ("(*)", "(****)"),
        ("* from ****", "**** from ****"),
        ("Grade: F", "Grade: A"),
        ("my vote: 2", "my vote: 9"),
        ("On a scale of one to ten...2", "On a scale of one to ten...9"),
        ("A film. (F)", "A film. (A)"),
        ("A film. 2 stars.", "A film. 4 stars."),
        ("I give the show a 1.", "I give the show a 10."),
    ],
)
def test_a_rating_is_turned_either_way_and_only_once(low, high):
    for old, new, upward in [(low, high, True), (high, low, False), (high, high, True)]:
        draft = draft_of(old)
        assert draft.text(turned_ratings(draft, 0, upward=upward)) == (new,)


@pytest.mark.parametrize(
    "text",
    [
        "On 1/10/2020.",
        "It is 3/4 of the way.",
        "Give it 2 hours.",
        "I gave this one.",
        "A film. Two stars quit.",
        "See part (C)",
        "See part 3 (of 10).",
        "He thumbs down the page.",
        "It has a rating of 2.",
        "It deserves a 2 hour cut.",
    ],
)
def test_other_numbers_are_no_ratings(text):
    assert turned_ratings(draft_of(text), 0, upward=True) == []


@pytest.mark.parametrize("mark", ["7.5", "7,5"])
def test_a_mark_with_a_fraction_is_turned_whole(mark):
    draft = draft_of(f"A film! {mark}/10")
    assert draft.text(turned_ratings(draft, 0, upward=False)) == ("A film! 3/10",)


def test_a_rating_is_turned_beside_a_locked_word():
    draft = draft_of("A film. 1 star.", ["star"])
    assert draft.text(turned_ratings(draft, 0, upward=True)) == ("A film. 5 star.",)


def test_a_locked_rating_stays():
    assert turned_ratings(draft_of("Just 2/10.", ["2"]), 0, upward=True) == []
