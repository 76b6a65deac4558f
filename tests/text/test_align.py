import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cfi_widgets.text.align import align
from cfi_widgets.text.diff import cut_into_pieces
from cfi_widgets.text.words import spaces_and_words, split_words, word_spans
from tests import strategies, tiny


def tokenize_with(tokenizer):
    return lambda texts: tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]


def edits_of(diff):
    return [diff.describe(change) for change in diff.edit_changes]


def changes(original, counterfactual, tokenizer=None):
    diff, _ = align((original,), (counterfactual,), tokenizer and tokenize_with(tokenizer))
    return [(edit.original, edit.replacement) for edit in edits_of(diff)]


def words_with(diff, chosen):
    """The words that a subset must have, put together from words and not from characters."""
    words, position, (text,) = [], 0, diff.original
    for edit in (edits_of(diff)[i] for i in sorted(chosen)):
        words += split_words(text[position : edit.start]) + split_words(edit.replacement)
        position = edit.end
    return words + split_words(text[position:])


def check_pair(original, counterfactual, tokenize, seed=0):
    diff, _ = align((original,), (counterfactual,), tokenize)
    count = len(diff.edit_changes)
    assert diff.counterfactual == (counterfactual,)
    assert diff.apply([]) == (original,)
    assert tokenize(list(diff.apply(range(count)))) == tokenize([counterfactual])
    assert all(original[e.start : e.end] == e.original for e in edits_of(diff))
    chance = random.Random(seed)
    for _ in range(4):
        chosen = [i for i in range(count) if chance.random() < 0.5]
        assert split_words(diff.apply(chosen)[0]) == words_with(diff, chosen)


@pytest.mark.parametrize(
    ("original", "counterfactual", "expected"),
    [
        ("The plot was dull.", "The story was clever.", [("plot", "story"), ("dull", "clever")]),
        ("a dull plot", "a fine story", [("dull", "fine"), ("plot", "story")]),
        ("It is not good.", "It is good.", [("not", "")]),
        ("It is good", "Well, It is good too", [("", "Well,"), ("", "too")]),
        ("is not good", "is good too", [("not", ""), ("", "too")]),
        ("good good", "bad good", [("good", "bad")]),
        ("I couldn't stand it", "I loved it", [("couldn't stand", "loved")]),
        ("电影很好看", "电影很难看", [("好", "难")]),
        ("fun 👨\u200d👩\u200d👧!", "fun 😀!", [("👨\u200d👩\u200d👧", "😀")]),
        ("good .", "good.", [(" ", "")]),
        (
            "It sadly wastes the whole long evening.",
            "It is the best.",
            [("sadly wastes the whole long evening", "is the best")],
        ),
    ],
)
def test_edits_are_the_words_that_differ(original, counterfactual, expected):
    assert changes(original, counterfactual) == expected


def test_only_what_the_tokenizer_sees_is_an_edit():
    pair = "The plot , I couldn't say", "the plot, I couldn ' t say"
    assert changes(*pair, tiny.wordpiece()) == []
    expected = [("The", "the"), (" ", ""), ("couldn't", "couldn ' t")]
    assert changes(*pair, tiny.byte_level()) == expected


@settings(max_examples=200)
@given(strategies.pairs(), st.sampled_from([tiny.wordpiece, tiny.byte_level, tiny.sentencepiece]))
def test_subsets_keep_words_whole_and_all_edits_give_the_counterfactual(pair, tokenizer):
    check_pair(*pair, tokenize_with(tokenizer()))


@settings(max_examples=200)
@given(strategies.pairs(), st.sampled_from([None, tiny.wordpiece(), tiny.byte_level()]))
def test_swapping_the_texts_mirrors_the_edits(pair, tokenizer):
    assert changes(*pair, tokenizer) == [edit[::-1] for edit in changes(*pair[::-1], tokenizer)]


@given(st.text(min_size=1), st.text(min_size=1))
def test_pieces_spell_both_texts_whatever_their_characters(original, counterfactual):
    diff, _ = align((original,), (counterfactual,))
    pieces = cut_into_pieces(diff)
    assert diff.counterfactual == (counterfactual,)
    assert "".join(piece.old for piece in pieces) == original
    assert "".join(piece.new for piece in pieces) == counterfactual


def test_past_the_bound_the_middle_is_one_edit_with_a_warning():
    original, counterfactual = (f"start {f'{word} ' * 5000}end" for word in ("a", "b"))
    diff, warnings = align((original,), (counterfactual,))
    (edit,) = edits_of(diff)
    assert (edit.start, edit.end) == (6, len(original) - 4)
    assert "one edit" in warnings[0]


def test_a_long_text_with_few_changes_is_still_aligned_word_by_word():
    middle = " ".join(f"w{i}" for i in range(12_000))
    assert changes(f"a {middle} b", f"c {middle} d") == [("a", "c"), ("b", "d")]


@given(
    st.text(st.sampled_from("a7_' \r\n") | st.characters(max_codepoint=127)) | strategies.texts()
)
def test_spaces_and_words_make_up_the_text(text):
    parts = spaces_and_words(text)
    assert "".join(parts) == text
    assert parts[1::2] == [text[start:end] for start, end in word_spans(text)]
