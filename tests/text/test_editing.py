import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfi_widgets.text.align import align
from cfi_widgets.text.diff import cut_into_pieces
from cfi_widgets.text.editing import around_piece, insert_beside, replace_piece
from tests import strategies

PAIR = "The plot (sadly) was not dull, I think.", "The story (sadly) was dull, I really think."


def piece_named(diff, word):
    return next(p for p in cut_into_pieces(diff) if word in (p.old, p.new))


@pytest.mark.parametrize(
    ("word", "text", "expected"),
    [
        ("dull", "very good", "The story (sadly) was very good, I really think."),
        ("story", "film", "The film (sadly) was dull, I really think."),
        ("not", "never", "The story (sadly) was never dull, I really think."),
        ("really", "do", "The story (sadly) was dull, I do think."),
        ("The", "", "story (sadly) was dull, I really think."),
        ("story", "", "The (sadly) was dull, I really think."),
        ("dull", "", "The story (sadly) was, I really think."),
        (",", "", "The story (sadly) was dull I really think."),
        ("really", "", "The story (sadly) was dull, I think."),
    ],
)
def test_replacing_and_deleting_keep_the_spacing(word, text, expected):
    diff, _ = align(*zip(PAIR))
    assert replace_piece(diff, piece_named(diff, word), text).counterfactual == (expected,)


@pytest.mark.parametrize(
    ("word", "text", "after", "expected"),
    [
        ("The", "Oh", False, "Oh The story (sadly) was dull, I really think."),
        ("story", "long", False, "The long story (sadly) was dull, I really think."),
        ("story", "line", True, "The story line (sadly) was dull, I really think."),
        ("sadly", "so", False, "The story (so sadly) was dull, I really think."),
        (",", "too", False, "The story (sadly) was dull too, I really think."),
        ("was", ",", True, "The story (sadly) was, dull, I really think."),
        (".", "Yes", True, "The story (sadly) was dull, I really think. Yes"),
    ],
)
def test_inserting_adds_the_spaces_a_writer_would(word, text, after, expected):
    diff, _ = align(*zip(PAIR))
    edited = insert_beside(diff, piece_named(diff, word), text, after=after)
    assert edited.counterfactual == (expected,)


@pytest.mark.parametrize(
    ("original", "word", "text", "after", "expected"),
    [
        ('It is "dull" now', "dull", "very", False, 'It is "very dull" now'),
        ('It is "dull" now', "dull", "stuff", True, 'It is "dull stuff" now'),
        ("It is 'dull'", "dull", "stuff", True, "It is 'dull stuff'"),
        ('It is "dull" now', '"', "so", False, 'It is so "dull" now'),
        ('It is ("dull")', '"', "so", False, 'It is (so "dull")'),
        ('It is "dull."', ".", "Yes", True, 'It is "dull. Yes"'),
        ("It is “dull”", "dull", "stuff", True, "It is “dull stuff”"),
        ("a well-known cast", "known", "un", False, "a well-un known cast"),
        ("a well-known cast", "well", "enough", True, "a well enough-known cast"),
        ("a well - known cast", "known", "un", False, "a well - un known cast"),
        ("a known cast", "known", "well-", False, "a well-known cast"),
        ("a dull cast", "dull", '"', False, 'a "dull cast'),
    ],
)
def test_quotes_and_hyphens_stay_on_their_words(original, word, text, after, expected):
    diff, _ = align((original,), (original,))
    edited = insert_beside(diff, piece_named(diff, word), text, after=after)
    assert edited.counterfactual == (expected,)


@pytest.mark.parametrize(
    ("original", "edited", "word", "expected"),
    [
        ("Fine.\nVery dull", None, "Very", "Fine.\ndull"),
        ("Fine.\r\n\r\n  Very dull", None, "Very", "Fine.\r\n\r\n  dull"),
        ("Fine.\nWell, no", None, "Well", "Fine.\n, no"),
        ("Very dull\nFine.", None, "dull", "Very\nFine."),
        ("Dull\nFine.", None, "Dull", "\nFine."),
        ("Fine.\nVery dull", "Fine.\nSo dull", "So", "Fine.\ndull"),
        ("Fine. Very dull", "Fine.\nSo dull", "So", "Fine.\ndull"),
        ('a "very dull" film', None, "very", 'a "dull" film'),
        ('a "very dull" film', None, "dull", 'a "very" film'),
        ('a very "dull" film', None, "very", 'a "dull" film'),
    ],
)
def test_deleting_keeps_line_breaks_and_quotes(original, edited, word, expected):
    diff, _ = align((original,), (edited or original,))
    assert replace_piece(diff, piece_named(diff, word), "").counterfactual == (expected,)


def test_typing_the_original_word_takes_the_edit_back():
    diff, _ = align(("a dull plot",), ("a fine plot",))
    assert replace_piece(diff, piece_named(diff, "fine"), "dull").changes == ()


def test_chinese_gets_no_spaces():
    diff, _ = align(("电影好看",), ("电影好看",))
    edited = insert_beside(diff, piece_named(diff, "好"), "不", after=False)
    assert edited.counterfactual == ("电影不好看",)


@given(strategies.pairs(), st.data())
def test_any_run_of_edits_changes_only_the_chosen_pieces(pair, data):
    diff, _ = align(*zip(pair))
    for _ in range(4):
        pieces = cut_into_pieces(diff)
        at = data.draw(st.sampled_from([i for i, p in enumerate(pieces) if p.kind != "space"]))
        expected = [piece.new for piece in pieces]
        left, right = around_piece(diff, pieces[at])
        assert "".join(left.split()) == "".join("".join(expected[:at]).split())
        assert "".join(right.split()) == "".join("".join(expected[at + 1 :]).split())
        text, after = data.draw(st.sampled_from(["new", "", ","])), data.draw(st.booleans())
        if text and data.draw(st.booleans()):
            diff = insert_beside(diff, pieces[at], text, after=after)
            expected.insert(at + after, text)
        else:
            diff = replace_piece(diff, pieces[at], text)
            expected[at] = text
        assert "".join(diff.counterfactual[0].split()) == "".join("".join(expected).split())
        assert "".join(piece.old for piece in cut_into_pieces(diff)) == pair[0]
