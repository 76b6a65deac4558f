"""Texts that are put together from known words read as the library reads them."""

import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import AddedToken, normalizers

from cfi_widgets.models import known_words
from cfi_widgets.models.tokens import Tokens
from tests import tiny

LIMIT = 12
PARTS = [
    *("the", "Plot", "dull", "don't", "...", "[SEP]", "[mask]", "covid", "x" * 101, "电影", "İ"),
    *(" ", " ", " ", "\t", "\n", "\xa0", "\u3000", "\x00", "\x1c", "\u200b", "\u0301", "é", "😀"),
]
TEXTS = st.lists(st.sampled_from(PARTS) | st.text(max_size=2), max_size=20).map("".join)


def with_token(token):
    tokenizer = copy.deepcopy(tiny.wordpiece())
    tokenizer.add_tokens([token])
    return tokenizer


TOKENIZER = with_token(AddedToken("covid", single_word=True))
TOKENS = Tokens(TOKENIZER, LIMIT)


@given(st.lists(TEXTS, min_size=1, max_size=3), st.booleans())
def test_ids_offsets_and_segments_are_the_librarys(texts, cut):
    assert TOKENS._words
    assert TOKENS.bare_ids(texts) == TOKENIZER(texts, add_special_tokens=False)["input_ids"]
    for text, reading in zip(texts, TOKENS.read([(t,) for t in texts], cut=cut), strict=True):
        expected = TOKENIZER([text], truncation=cut, max_length=LIMIT if cut else None)
        assert reading.inputs == {key: rows[0] for key, rows in expected.items()}
        assert [*map(tuple, reading.offsets.tolist())] == expected.encodings[0].offsets
        assert reading.segments == expected.sequence_ids(0)


def joining_words():
    tokenizer = copy.deepcopy(tiny.wordpiece())
    tokenizer.backend_tokenizer.normalizer = normalizers.Replace("was ", "")
    return tokenizer


def with_its_own_call():
    class Shortening(type(tiny.wordpiece())):
        def __call__(self, *texts, **options):
            return super().__call__(*texts, **options | {"truncation": True, "max_length": 2})

    tokenizer = copy.deepcopy(tiny.wordpiece())
    tokenizer.__class__ = Shortening
    return tokenizer


@pytest.mark.parametrize(
    "build", [tiny.byte_level, joining_words, with_its_own_call, lambda: with_token("was dull")]
)
def test_a_tokenizer_that_may_look_across_a_space_reads_whole_texts(build):
    tokenizer, text = build(), "the plot was dull"
    assert Tokens(tokenizer, None).encode([(text,)]) == [dict(tokenizer(text))]


def test_the_words_that_are_kept_are_bounded(monkeypatch):
    monkeypatch.setattr(known_words, "_BYTES_REMEMBERED", 2_000)
    tokens = Tokens(TOKENIZER, None)
    for number in range(100):
        texts = [f"the {number}"]
        assert tokens.bare_ids(texts) == TOKENIZER(texts, add_special_tokens=False)["input_ids"]
        assert len(tokens._words._known) < 16
