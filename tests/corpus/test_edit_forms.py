import pytest

from tests.corpus.samples import flips


def lines(corpus, **options):
    frame = corpus.global_cfi(**options)
    return {(*key, n) for *key, n in frame.filter(regex="word|count").to_numpy().tolist()}


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        (True, "is", "was"),
        (True, "do", "dont"),
        (True, "do", "don't"),
        (True, "good", "better"),
        ("fr", "infirmier", "infirmière"),
        (True, "good", "GOOD"),
        (False, "good", "GOOD"),
    ],
)
@pytest.mark.parametrize("by", ["pair", "word"])
def test_the_two_sides_of_an_edit_never_merge(language, old, new, by):
    expected = {(old, new, 1)} if by == "pair" else {(old, 1), (new, 1)}
    assert lines(flips((old, new)), lemmatize=language, by=by) == expected


def test_lemmas_keep_a_negation_and_only_the_words_that_would_merge():
    assert lines(flips(("isn’t", "shines")), lemmatize=True) == {("isn't", "shine", 1)}
    corpus = flips(("was", "is loving"))
    assert lines(corpus, lemmatize=True) == {("was", "is love", 1)}


@pytest.mark.parametrize("lemmatize", [False, True])
@pytest.mark.parametrize(
    "forms",
    [
        ("g\u00e9nial", "GE\u0301NIAL"),
        ("fine", "\ufb01ne"),
        ("ok", "\uff4f\uff4b"),
        ("it's", "it\u2019s"),
    ],
)
def test_the_forms_of_one_word_are_one_line(forms, lemmatize):
    corpus = flips(*(("bad", form) for form in forms))
    assert corpus.global_cfi(lemmatize=lemmatize)["count"].tolist() == [2]


def test_by_word_an_edit_counts_once():
    words = flips(("bad", "very very good")).global_cfi(by="word").set_index("word")
    assert words["count"].tolist() == [1, 1, 1]
    assert words.loc["very", "sum"] == pytest.approx(0.8 * 2 / 3)
