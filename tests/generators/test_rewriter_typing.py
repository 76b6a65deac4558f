"""How the Rewriter divides a text and types its changes, which takes no model."""

import pytest

from cfi_widgets.generators.protocol import Goal
from cfi_widgets.generators.rewriter.clauses import split_clauses
from cfi_widgets.generators.rewriter.draft import DraftText
from cfi_widgets.generators.rewriter.negation import affirmations


def draft_of(text, locked=()):
    return DraftText((text,), Goal((text,), 0, None, locked, None).replaceable())


def test_clauses_end_at_punctuation_markup_and_conjunctions():
    text = 'Rated 7.5 by me,but "Dead Calm" was well-made<br />See it'
    clauses = list(split_clauses(0, text))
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
    draft, (clause,) = draft_of(text), list(split_clauses(0, text))
    assert draft.text([draft.replace(clause, first, stop, new)]) == (expected,)


def test_a_change_that_needs_a_locked_article_is_not_made():
    draft, (clause,) = draft_of("a dull film", ["a"]), list(split_clauses(0, "a dull film"))
    assert draft.replace(clause, 1, 2, "exciting") is None
    assert draft.replace(clause, 1, 2, "great") is not None


@pytest.mark.parametrize(
    ("text", "index", "expected"),
    [
        ("I don't like it at all", 1, "I like it"),
        ("It isn’t even funny or clever", 1, "It is funny and clever"),
        ("Do not watch this", 1, "Watch this"),
        ("I don't miss him", 1, "I miss him"),
        ("No one had any fun", 0, "Everyone had some fun"),
        ("It still has not come", 3, "It has come"),
        ("I won't go either", 1, "I will go too"),
    ],
)
def test_words_that_need_a_negation_go_with_it(text, index, expected):
    draft, (clause,) = draft_of(text), list(split_clauses(0, text))
    way = next(affirmations(clause.words, index))
    assert draft.text([draft.replace(clause, *rewording) for rewording in way]) == (expected,)
