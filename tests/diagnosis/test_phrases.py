import pytest

from cfi_widgets.text.phrases import PhraseIndex, phrase_of, with_phrase, without


def places(text, words):
    return PhraseIndex({0: (text,)}).places([phrase_of(words)], [0]).get(0, ())


@pytest.mark.parametrize(
    ("text", "words", "left"),
    [
        ("Honestly, it broke.", "honestly", "it broke."),
        ("It broke. honestly, Again.", "honestly", "It broke. Again."),
        ("It broke, honestly.", "honestly", "It broke."),
        ("It honestly broke, honestly broke.", "honestly", "It broke, broke."),
        ("A dishonestly  made\nclaim", "honestly", "A dishonestly  made\nclaim"),
        ("Help!!!!Now", "!!!", "Help Now"),
        ("See https://a.example/x.", "https://a.example/x", "See."),
        ("I’M  being honest now", "i'm being honest", "now"),
        ("其实我的卡丢了", "其实", "我的卡丢了"),
    ],
)
def test_a_deletion_leaves_the_rest_as_it_was(text, words, left):
    assert without((text,), places(text, words)) == (left,)


@pytest.mark.parametrize(
    ("example", "result"),
    [
        ("Kindly, look.", "Kindly, It broke. We wait."),
        ("Look now. Kindly, do it now.", "It broke. Kindly, We wait."),
        ("Look at it kindly", "It broke. We wait. kindly"),
        ("We kindly ask for more", "It kindly broke. We wait."),
    ],
)
def test_a_phrase_is_put_where_the_example_has_it(example, result):
    (place,) = places(example, "kindly")
    assert with_phrase(("It broke. We wait.",), (example,), place) == (result,)
