import pickle
import random
from dataclasses import asdict, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Change, Diff, Edit
from cfi_widgets.text.units import (
    UNITS,
    can_merge,
    can_split,
    diff_of_edits,
    merge,
    regroup,
    split,
)
from cfi_widgets.text.words import split_words
from tests import strategies, tiny
from tests.text.test_align import tokenize_with, words_with

UNCASED = tokenize_with(tiny.wordpiece())
SENTENCES = strategies.texts([*tiny.WORDS[:6], "The", ".", ".", "!", ",", "。", "<br />"], most=14)
PAIRS = strategies.pairs() | st.tuples(SENTENCES, SENTENCES)


def aligned(original, counterfactual, unit="word", tokenize=None):
    return align((original,), (counterfactual,), tokenize, unit)[0]


def sides(diff):
    return [(edit.original, edit.replacement) for edit in diff.edits()]


def switched_off(diff, *indices):
    changes = (replace(c, on=i not in indices) for i, c in enumerate(diff.changes))
    return Diff(diff.original, tuple(changes))


def assert_in_order(diff):
    bounds = [bound for change in diff.changes for bound in (change.start, change.end)]
    assert bounds == sorted(bounds)


@pytest.mark.parametrize(
    ("original", "counterfactual", "expected"),
    [
        ("a dull plot", "a fine story", [("dull plot", "fine story")]),
        ("It is dull, slow too.", "It is fine, quick too.", [("dull", "fine"), ("slow", "quick")]),
        (
            "The film wastes all of a fine cast, and I left early.",
            "The film makes the most of its cast, and I stayed.",
            [("wastes all of a fine", "makes the most of its"), ("left early", "stayed")],
        ),
        (
            "It is a well-made film with a cast...",
            "It is a badly-made film with a cast.",
            [("well-made", "badly-made"), ("...", ".")],
        ),
        (
            "How it was made is odd.",
            "I love how it was made.",
            [("How", "I love how"), ("is odd", "")],
        ),
        ("Bad. Dull acting here.", "Good. Fine acting here.", [("Bad", "Good"), ("Dull", "Fine")]),
    ],
)
def test_a_phrase_holds_the_changes_that_belong_together(original, counterfactual, expected):
    assert sides(aligned(original, counterfactual, "phrase")) == expected


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. J. Smith is dull.", "So is the U.S. cut, at 2.5 hours!"],
        ['He asks "why?" and is dull...', "Then... nothing is."],
        ["It is dull.<br /><br />", "It is slow"],
        ["it is dull .", "so is he ."],
        ["电影is很难看。", "我is不喜欢！"],
    ],
)
def test_a_sentence_is_one_edit(sentences):
    original = " ".join(sentences)
    diff = aligned(original, original.replace("is", "was"), "sentence")
    assert [edit.original for edit in diff.edits()] == sentences


def test_sentences_are_paired_by_their_words_and_spaced_in_every_subset():
    diff = aligned(
        "The acting is wooden. Avoid it. The music drags, and the ending disappoints.",
        "What a treat! The acting is natural. The music soars. And the ending delights.",
        "sentence",
    )
    assert sides(diff) == [
        ("", "What a treat!"),
        ("The acting is wooden.", "The acting is natural."),
        ("Avoid it.", ""),
        (
            "The music drags, and the ending disappoints.",
            "The music soars. And the ending delights.",
        ),
    ]
    for mask in range(16):
        chosen = [new if mask >> i & 1 else old for i, (old, new) in enumerate(sides(diff))]
        text = " ".join(filter(None, chosen))
        assert diff.apply(i for i in range(4) if mask >> i & 1) == (text,)


def test_many_changed_sentences_are_paired_one_to_one():
    original = " ".join(f"Scene number{i} is dull." for i in range(300))
    diff = aligned(original, original.replace("dull", "fine"), "sentence")
    assert [old.replace("dull", "fine") == new for old, new in sides(diff)] == [True] * 300


@settings(max_examples=100)
@given(PAIRS, st.sampled_from(UNITS[1:]), st.sampled_from([None, UNCASED]))
def test_every_unit_keeps_the_texts_and_whole_words(pair, unit, tokenize):
    diff = aligned(*pair, unit, tokenize)
    assert_in_order(diff)
    assert diff.counterfactual == (pair[1],)
    assert sides(aligned(*pair[::-1], unit, tokenize)) == [side[::-1] for side in sides(diff)]
    chosen = range(0, len(diff.edit_changes), 2)
    assert split_words(diff.apply(chosen)[0]) == words_with(diff, chosen)
    assert regroup(diff, "word", tokenize) == aligned(*pair, "word", tokenize)


@settings(max_examples=100)
@given(PAIRS, st.integers(0, 1000))
def test_regrouping_merging_and_splitting_keep_the_text_and_what_is_off(pair, seed):
    chance = random.Random(seed)
    diff = aligned(*pair, chance.choice(UNITS))
    diff = switched_off(diff, *(i for i in range(len(diff.changes)) if chance.random() < 0.3))
    regrouped = regroup(diff, chance.choice(UNITS), None)
    assert [c for c in regrouped.changes if not c.on] == [c for c in diff.changes if not c.on]
    places = range(len(diff.changes))
    merged = [merge(diff, i) for i in places if can_merge(diff, i)]
    cut = [split(diff, i, None, chance.choice(UNITS)) for i in places if can_split(diff, i)]
    for other in [regrouped, *merged, *cut]:
        assert_in_order(other)
        assert other.counterfactual == diff.counterfactual


def test_split_takes_a_merge_back():
    diff = aligned("The plot was dull and slow.", "the story Was dull and calm!", "word", UNCASED)
    first = diff.changes.index(diff.edit_changes[0])
    merged = merge(diff, first)
    assert sides(merged)[0] == ("plot was dull and slow", "story Was dull and calm")
    assert split(merged, first, UNCASED) == diff


@pytest.mark.parametrize(
    ("original", "counterfactual", "alone"),
    [
        ("It is not dull.", "It is fine.", ["It is dull.", "It is not fine."]),
        ("It is dull.", "It is not very dull.", ["It is not dull.", "It is very dull."]),
        ("Not very dull.", "dull.", ["very dull.", "Not dull."]),
        ("Dull.", "Very fine.", ["Very Dull.", "fine."]),
    ],
)
def test_a_phrase_that_shares_no_word_is_split_all_the_same(original, counterfactual, alone):
    diff = split(aligned(original, counterfactual), 0, None)
    assert [diff.apply([i])[0] for i in range(len(diff.edit_changes))] == alone


def test_what_cannot_be_merged_or_split_says_so():
    diff, _ = align(("a b c", "d"), ("x b y", "z"))
    assert [can_merge(diff, i) for i in range(3)] == [True, False, False]
    with pytest.raises(ValueError, match="both switched on"):
        merge(switched_off(diff, 1), 0)
    with pytest.raises(ValueError, match="single word"):
        split(diff, 0, None)


@given(PAIRS, st.sampled_from(UNITS), st.sampled_from([None, UNCASED]), st.integers(0, 1000))
def test_edits_in_any_order_give_their_diff_and_some_give_its_subset(pair, unit, tokenize, seed):
    diff = aligned(*pair, unit, tokenize)
    edits = pickle.loads(pickle.dumps(diff.edits()))
    order = random.Random(seed).sample(range(len(edits)), len(edits))
    if edits:
        assert diff_of_edits(diff.original, [edits[i] for i in order], tokenize) == diff
    some = diff_of_edits(diff.original, [edits[i] for i in order[1:]], tokenize)
    assert some == diff.subset(order[1:])


def test_insertions_at_one_place_keep_their_order():
    changes = [Change(0, 2, 2, text) for text in (" very", " very", " truly")]
    diff = Diff(("is good",), tuple(changes))
    assert diff_of_edits(diff.original, diff.edits()[::-1], None) == diff


def test_what_one_tokenizer_missed_is_an_edit_for_another():
    diff = aligned("The plot was dull", "the plot was good", tokenize=UNCASED)
    assert sides(diff_of_edits(diff.original, diff.edits(), None)) == [
        ("The", "the"),
        ("dull", "good"),
    ]


def test_edits_built_or_altered_by_hand_are_spaced_as_a_writer_would():
    text = "Sadly it is not very good."
    (swap,) = aligned(text, text.replace("good", "bad")).edits()
    edits = [
        Edit("Sadly", "", 0, 0, 5),
        Edit("", "really", 0, 8, 8),
        Edit("not", "", 0, 12, 15),
        Edit("very", "", 0, 16, 20),
        replace(swap, replacement="fine"),
    ]
    diff = diff_of_edits((text,), edits, None)
    assert (diff.counterfactual, diff.edits()) == (("it really is fine.",), tuple(edits))
    assert Edit(**asdict(swap)) == swap


def test_edits_that_do_not_fit_are_refused():
    text = "a dull plot"
    words, phrase = (aligned(text, "a fine story too", unit) for unit in UNITS[:2])
    (insertion,) = aligned(text, f"{text} too").edits()
    for original, edits, message in [
        ("a calm plot", [insertion], "another text"),
        (text, [Edit("slow", "fast", 0, 2, 6)], "another text"),
        (text, [Edit("dull", "fast", 1, 2, 6)], "another text"),
        (text, [*words.edits(), *phrase.edits()], "overlap"),
        (text, [insertion, insertion], "overlap"),
        (text, [Edit("dull", "dull", 0, 2, 6)], "changes nothing"),
    ]:
        with pytest.raises(ValueError, match=message):
            diff_of_edits((original,), edits, None)
    for edits in (insertion, [("dull", "fine")]):
        with pytest.raises(TypeError, match="an explanation's edits"):
            diff_of_edits((text,), edits, None)
