import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfi_widgets.text.align import align
from cfi_widgets.text.editing import around_piece, insert_beside, replace_piece
from cfi_widgets.text.pieces import cut_into_pieces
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
