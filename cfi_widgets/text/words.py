"""Split a text into words by character offsets."""

import re

import regex

Span = tuple[int, int]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_LETTER = rf"[[\p{{L}}\p{{N}}_]--[{_UNSPACED}]]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}]*"
# Whatever is no run of letters is one word a grapheme: punctuation, an emoji, a Chinese character.
_WORD = regex.compile(rf"({_RUN}(?:['’\u200c\u200d]{_RUN})*|(?![\s\x1c-\x1f])\X)", regex.V1)
# The same words in ASCII, which Python's own engine finds several times as fast.
_ASCII_WORD = re.compile(r"(\w+(?:'\w+)*|[^\s\x1c-\x1f])", re.ASCII)
_STARTS_WITH_LETTER = regex.compile(_LETTER, regex.V1)
_TAKES_NO_SPACE_BEFORE = regex.compile(rf"[\s.,;:!?%…،؛؟。，、！？\p{{Pe}}\p{{Pf}}{_UNSPACED}]")
_TAKES_NO_SPACE_AFTER = regex.compile(rf"[\s。，、！？\p{{Ps}}\p{{Pi}}{_UNSPACED}]")
_QUOTES = tuple("\"'`*")
# Marks that cling to a word, on whichever side the writer put them.
_CLINGING = (*_QUOTES, *"-‐‑–—/’$€£#@<>")
SEAM = 32
"""How many characters on each side decide whether two words fuse."""


def word_spans(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(text)]


def spaces_and_words(text: str) -> list[str]:
    """The two in turn. The first and the last are spaces, and any space may be empty."""
    return (_ASCII_WORD if text.isascii() else _WORD).split(text)


def split_words(text: str) -> list[str]:
    return _WORD.findall(text)


def is_spaced_word(word: str) -> bool:
    """Whether the word needs a space to stand apart from another like it."""
    return _STARTS_WITH_LETTER.match(word) is not None


def would_fuse(left: str, right: str) -> bool:
    """Whether joining the two would make one word of the words at the seam."""
    if not left or not right or left[-1].isspace() or right[0].isspace():
        return False
    tail = left[-SEAM:]
    return any(start < len(tail) < end for start, end in word_spans(tail + right[:SEAM]))


def space_between(left: str, right: str) -> str:
    """The space that a writer would put between the two, if any."""
    if not left or not right:
        return ""
    tight = _TAKES_NO_SPACE_AFTER.match(left[-1]) or _TAKES_NO_SPACE_BEFORE.match(right)
    return "" if tight else " "


def spaced_between(left: str, words: str, right: str) -> str:
    """The words with the spaces that they need. A quote or a hyphen keeps its hold on a word."""
    lead, trail = space_between(left, words), space_between(words, right)
    if left.endswith(_CLINGING) and right[:1].isalnum():
        lead = ""
    if right.startswith(_CLINGING) and space_between(left, "a"):
        trail = ""
    return lead + words + trail


def quote_opens(left: str) -> bool:
    """Whether the text ends in an opening straight quote."""
    return left.endswith(_QUOTES) and not space_between(left[:-1], "a")


def quote_closes(right: str) -> bool:
    """Whether the text starts with a closing straight quote."""
    return right.startswith(_QUOTES) and not space_between("a", right[1:])


def is_affix(text: str, *, after: bool) -> bool:
    """Whether the text is meant to touch a word: a lone quote, "-ish" after or "un-" before."""
    return text in _QUOTES or bool(regex.fullmatch(r"-\w+" if after else r"\w+-", text))


def split_spacing(text: str) -> tuple[str, str, str]:
    """The leading space, the words and the trailing space. Bare space counts as trailing."""
    core = text.strip()
    lead = text[: len(text) - len(text.lstrip())] if core else ""
    return lead, core, text[len(lead) + len(core) :]
