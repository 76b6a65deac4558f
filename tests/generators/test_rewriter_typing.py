"""How the Rewriter divides a text and types its changes, which takes no model."""

from unittest.mock import Mock

import pytest

from cfi_widgets.generators.rewriter.clauses import split_clauses
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.moves import Moves
from cfi_widgets.generators.rewriter.negation import affirmations
from cfi_widgets.generators.word_choice import replaceable_spans
from cfi_widgets.jobs.driver import finish


def draft_of(text, locked=()):
    return Draft((text,), [(0, *span) for span in replaceable_spans(text, locked)])


def where_all_fits(draft):
    def weigh(gaps):
        yield from ()
        return gaps

    return Moves(draft, Mock(weigh=weigh, fit=lambda *_: 0.0), (), 1)


def test_only_a_word_between_an_article_and_a_new_word_can_be_dropped():
    text = "One of the great classic comedies was great fun today."
    draft, (clause,) = draft_of(text), split_clauses((text,))
    draft.changes += [draft.replace(clause, 4, 5, "bad"), draft.replace(clause, 8, 9, "work")]
    moves = Moves(draft, None, (), 1)
    dropped = [move for index in range(len(clause.words)) for move in moves.dropped(clause, index)]
    assert [draft.text(move.changes)[0] for move in dropped] == [
        "One of the bad comedies was great work today."
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Light a candle", ["Don't light a candle"]),
        ("You need it", ["You don't need it"]),
        ("Light-hearted fun", []),
        ("I saw it", []),
        ("I watched it", []),
    ],
)
def test_dont_stands_only_before_a_verb_however_well_it_fits(text, expected):
    draft, (clause,) = draft_of(text), split_clauses((text,))
    moves = finish(where_all_fits(draft).denials.advise_against(clause))
    assert [draft.text(move.changes)[0] for move in moves] == expected


@pytest.mark.parametrize(
    ("text", "blamed", "expected"),
    [
        ("It takes too long", 2, "It never takes too long"),
        ("It takes too long", 3, "It never takes too long"),
        ("It takes far too long", 4, "It never takes far too long"),
        ("It is far too long", 4, "It is not too long"),
    ],
)
def test_an_excess_is_denied_whichever_of_its_words_is_blamed(text, blamed, expected):
    draft, (clause,) = draft_of(text), split_clauses((text,))
    moves = finish(where_all_fits(draft).reversals(clause, blamed))
    assert [draft.text(move.changes)[0] for move in moves] == [expected]


@pytest.mark.parametrize(
    ("text", "expected"), [("the joke", ["the fine joke"]), ("the only joke", [])]
)
def test_no_word_is_added_before_one_that_must_come_first(text, expected):
    def choices(*_, **__):
        yield from ()
        return {"fine": 1.0}

    draft, (clause,) = draft_of(text), split_clauses((text,))
    moves = finish(Moves(draft, Mock(choices=choices), (), 1).added(clause, 1, None))
    assert [draft.text(move.changes)[0] for move in moves] == expected


def test_clauses_end_at_punctuation_markup_and_conjunctions():
    text = 'Rated 7.5 by me,but "Dead Calm" was well-made<br />See it'
    clauses = split_clauses((text,))
    assert [text[c.words[0].start : c.words[-1].end] for c in clauses] == [
        "Rated 7.5 by me",
        'Dead Calm" was well-made',
        "See it",
    ]
    assert [w.text for c in clauses for w in c.words if w.is_name] == ["Dead", "Calm"]


@pytest.mark.parametrize(
    ("text", "first", "stop", "new", "expected"),
    [
        ("It is a dull film", 3, 4, "exciting", "It is an exciting film"),
        ("An awful film", 1, 2, "great", "A great film"),
        ("It is a very odd film", 3, 4, "", "It is an odd film"),
        ("Not worth it", 0, 1, "", "Worth it"),
        ("Worth it", 0, 0, "not", "Not worth it"),
        ("It is GOOD", 2, 2, "not", "It is NOT GOOD"),
        ("It is  far too long!", 2, 5, "fun", "It is  fun!"),
        ('It is "not good"', 2, 3, "", 'It is "good"'),
    ],
)
def test_a_change_is_typed_as_a_writer_would(text, first, stop, new, expected):
    draft, (clause,) = draft_of(text), split_clauses((text,))
    assert draft.text([draft.replace(clause, first, stop, new)]) == (expected,)


def test_a_change_that_needs_a_locked_article_is_not_made():
    draft, (clause,) = draft_of("a dull film", ["a"]), split_clauses(("a dull film",))
    assert draft.replace(clause, 1, 2, "exciting") is None
    assert draft.replace(clause, 1, 2, "great") is not None


@pytest.mark.parametrize(
    ("text", "index", "expected"),
    [
        ("I don't like it at all", 1, "I like it"),
        ("It isn’t even funny or clever", 1, "It is funny and clever"),
        ("Do not watch this", 1, "Watch this"),
        ("Don't miss it", 0, "Skip it"),
        ("Do not miss out on this film", 1, "Skip this film"),
        ("I don't miss him", 1, "I miss him"),
        ("No one had any fun", 0, "Everyone had some fun"),
        ("It still has not come", 3, "It has come"),
        ("I won't go either", 1, "I will go too"),
    ],
)
def test_words_that_need_a_negation_go_with_it(text, index, expected):
    draft, (clause,) = draft_of(text), split_clauses((text,))
    way = next(affirmations(clause.words, index))
    assert draft.text([draft.replace(clause, *rewording) for rewording in way]) == (expected,)
