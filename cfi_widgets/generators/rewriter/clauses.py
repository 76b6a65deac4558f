"""Cut a text into clauses, each short enough to make one claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil

import regex

from cfi_widgets.generators.protected import MARKUP
from cfi_widgets.generators.word_choice import starts_sentence
from cfi_widgets.text.words import word_spans

_BREAK = regex.compile(r"[!?;()\[\]\n<…—–。，、！？；،؛؟]|[.,:]|--|\s-|-\s")
LINKS = frozenset(["and", "but", "yet", "although", "though", "while", "because", "whereas"])
_LONGEST = 18
_QUOTES = ('"', "“", "'", "‘")


@dataclass(frozen=True)
class Word:
    segment: int
    start: int
    end: int
    text: str
    is_name: bool = False

    @property
    def folded(self) -> str:
        return self.text.casefold().replace("’", "'")

    @property
    def stem(self) -> str:
        """As typed, less the "'s" of "Lynch's"."""
        return self.text.removesuffix("'s").removesuffix("’s")


@dataclass(frozen=True)
class Clause:
    words: tuple[Word, ...]
    link: Word | None = None
    """The conjunction before it."""

    @property
    def segment(self) -> int:
        return self.words[0].segment

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        return self.words[-1].end


def follows_hyphen(words: Sequence[Word], index: int, text: str) -> bool:
    return 0 < index < len(words) and text[words[index - 1].end : words[index].start] == "-"


def split_clauses(segment: int, text: str) -> Iterator[Clause]:
    prose = MARKUP.sub(lambda markup: "<" * len(markup[0]), text)
    runs: list[tuple[Word | None, list[Word]]] = [(None, [])]
    position = 0
    for start, end in word_spans(prose):
        if not prose[start].isalnum():
            continue
        word, between = Word(segment, start, end, text[start:end]), prose[position:start]
        is_decimal = between in ".,:" and word.text.isdigit() and prose[position - 1].isdigit()
        position = end
        if word.folded in LINKS:
            runs.append((word, []))
        elif _BREAK.search(between) and not is_decimal:
            runs.append((None, [word]))
        else:
            runs[-1][1].append(word)
    for link, run in runs:
        words = _with_names(run, text)
        parts = ceil(len(words) / _LONGEST)
        for i in range(parts):
            part = words[i * len(words) // parts : (i + 1) * len(words) // parts]
            yield Clause(tuple(part), None if i else link)


def _with_names(words: list[Word], text: str) -> list[Word]:
    """A capital marks a name or a title when it follows a quote or stands beside another."""
    if not words:
        return []
    lefts = [text[max(0, word.start - 40) : word.start] for word in words]
    capitals = [
        word.text[0].isupper() and not word.text.isupper() and not word.folded.startswith("i'")
        for word in words
    ]
    if all(capitals) and starts_sentence(lefts[0]) and not lefts[0].endswith(_QUOTES):
        return words  # A heading, such as "Highly Recommended".
    inside = [c and not starts_sentence(left) for c, left in zip(capitals, lefts, strict=True)]
    beside = [False, *inside, False]
    return [
        replace(
            word, is_name=capitals[i] and (left.endswith(_QUOTES) or beside[i] or beside[i + 2])
        )
        for i, (word, left) in enumerate(zip(words, lefts, strict=True))
    ]
