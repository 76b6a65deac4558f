"""Find the words, phrases and marks that many texts share, and take them out or put them in."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from random import Random
from typing import NamedTuple

import regex

from cfi_widgets.text.segments import Place, Segments, with_segment
from cfi_widgets.text.words import space_between, word_spans, would_fuse

Deletion = tuple[Place, ...]
"""Places of one text, in order and apart."""
Phrase = tuple[str, ...]
"""Its tokens, in lower case."""

_URL = r"(?:https?://|www\.)[^\s<>]*[\w/]"
_ADDRESS = r"(?<![\w.+-])[\w.+-]*@\w+(?:[.-]\w+)*"
# What the word splitter would cut up: the above, a face, and a run of one mark.
_WHOLE = re.compile(rf"{_URL}|{_ADDRESS}|[:;]-?[()DP](?!\w)|([!-/:-@\[-^`{{-~])\1+")
_SHAPES = {
    "URLs": regex.compile(_URL),
    "addresses": regex.compile(_ADDRESS),
    "numbers": regex.compile(r"\d"),
    "emoji": regex.compile(r"\p{Extended_Pictographic}"),
    "names": regex.compile(r"\p{Lu}\p{L}"),
}
SEPARATORS = frozenset(".,;:。，")
_CLAUSE_ENDS = SEPARATORS | {"", "!", "?"}
_LONGEST_STOCK, _FEWEST_FOR_STOCK = 6, 3
_BOUNDARY = re.compile(r"^\s*|(?<=[.!?])\s+|(?<=[。！？])|\Z")
_LONGEST_SEED, _LONG = 3, 12
_NEARLY_ALL = 0.9


def tokens_of(text: Segments) -> Iterator[tuple[str, Place]]:
    for number, segment in enumerate(text):
        whole = [match.span() for match in _WHOLE.finditer(segment)]
        rest = _WHOLE.sub(lambda match: " " * len(match[0]), segment) if whole else segment
        for start, end in sorted(whole + word_spans(rest)):
            token = segment[start:end].casefold().replace("’", "'")
            is_run = not token[0].isalnum() and not token.strip(token[0])
            yield token[:3] if is_run else token, (number, start, end)


def phrase_of(words: str) -> Phrase:
    return tuple(token for token, _ in tokens_of((words,)))


def written(text: Segments, place: Place) -> str:
    return text[place[0]][place[1] : place[2]]


def joined(text: Segments, places: Iterable[Place]) -> Deletion:
    """Places that overlap, or have only space between them, become one."""
    result: list[Place] = []
    for segment, start, end in sorted(places):
        if result and result[-1][0] == segment and not text[segment][result[-1][2] : start].strip():
            _, start, earlier_end = result.pop()
            end = max(end, earlier_end)
        result.append((segment, start, end))
    return tuple(result)


def without(text: Segments, deletion: Deletion) -> Segments:
    for place in reversed(deletion):
        segment, start, end = _with_its_comma(text, place)
        left, right = text[segment][:start], text[segment][end:]
        if left.rstrip().endswith(",") and text[segment][place[2] :][:1] in ("", *".!?"):
            left, right = left.rstrip()[:-1], text[segment][place[2] :]
        elif not left.strip() or (left[-1] == " " and right[:1] == " "):
            right = right.lstrip(" ")
        elif not right or right[0] in ".,;:!?":
            left = left.rstrip(" ")
        text = with_segment(text, segment, left + " " * would_fuse(left, right) + right)
    return text


def _with_its_comma(text: Segments, place: Place) -> Place:
    """A phrase that is a whole clause takes along the mark that would be left hanging."""
    segment, start, end = place
    opens = text[segment][:start].rstrip()[-1:] in ("", *".,;:!?")
    return segment, start, end + bool(opens and re.match(r"[.,;:](\s|\Z)", text[segment][end:]))


def with_phrase(text: Segments, example: Segments, place: Place) -> Segments:
    """The text with the phrase that the example has at that place, in a like position."""
    source, (segment, start, end) = example[place[0]], _with_its_comma(example, place)
    words, segment = source[start:end], min(segment, len(text) - 1)
    own = text[segment]
    opens_sentence = any(match.end() == start for match in _BOUNDARY.finditer(source))
    gaps = (_BOUNDARY if opens_sentence else re.compile(r"^|\s+|\Z")).finditer(own)
    wanted = len(own) * start / max(1, len(source) - len(words))
    at = min((gap.end() for gap in gaps), key=lambda gap: abs(gap - wanted))
    left, right = own[:at], own[at:]
    edited = left + space_between(left, words) + words + space_between(words, right) + right
    return with_segment(text, segment, edited)


class _Token(NamedTuple):
    row: int
    place: Place


class PhraseIndex:
    """All texts as one list of tokens. An empty token ends each segment."""

    def __init__(self, texts: Mapping[int, Segments]) -> None:
        self.texts = texts
        self._tokens, self._at = [""], [_Token(-1, (0, 0, 0))]
        for row, text in texts.items():
            for token, place in tokens_of(text):
                if (row, place[0]) != (self._at[-1].row, self._at[-1].place[0]):
                    self._tokens.append("")
                    self._at.append(self._at[-1])
                self._tokens.append(token)
                self._at.append(_Token(row, place))
        self._tokens.append("")
        self._starts: dict[Phrase, list[int]] = defaultdict(list)
        for start, token in enumerate(self._tokens):
            self._starts[token,].append(start)
        del self._starts["",]
        self._grown: dict[int, int] = {}
        """For a token within a long phrase that was found, where that phrase first starts."""
        self.rows_of = {word: self._rows(starts) for (word,), starts in self._starts.items()}

    def _rows(self, starts: Iterable[int]) -> set[int]:
        return {self._at[start].row for start in starts}

    def _find(self, phrase: Phrase) -> list[int]:
        if phrase not in self._starts:
            offset, rarest = min(
                enumerate(self._starts.get((token,), []) for token in phrase),
                key=lambda pair: len(pair[1]),
            )
            starts, tokens = (start - offset for start in rarest), list(phrase)
            self._starts[phrase] = [
                s for s in starts if self._tokens[s : s + len(phrase)] == tokens
            ]
        return self._starts[phrase]

    def holders(self, *phrases: Phrase) -> set[int]:
        return self._rows(start for phrase in phrases for start in self._find(phrase))

    def stock_clauses(self, phrase: Phrase, rows: Container[int]) -> set[Phrase]:
        """The longer clauses that hold it in these texts, if they are short and stand in others."""
        found = set()
        for start in (start for start in self._find(phrase) if self._at[start].row in rows):
            end = start + len(phrase)
            while self._tokens[start - 1][:1] not in _CLAUSE_ENDS:
                start -= 1
            while self._tokens[end][:1] not in _CLAUSE_ENDS:
                end += 1
            if len(phrase) < end - start <= _LONGEST_STOCK:
                found.add(tuple(self._tokens[start:end]))
        return {clause for clause in found if len(self.holders(clause)) >= _FEWEST_FOR_STOCK}

    def places(self, phrases: Iterable[Phrase], rows: Container[int]) -> dict[int, Deletion]:
        """Where they stand, in each of these texts that has any of them."""
        found = defaultdict(list)
        for phrase in phrases:
            for start in self._find(phrase):
                row, first = self._at[start]
                if row in rows:
                    found[row].append((*first[:2], self._at[start + len(phrase) - 1].place[2]))
        return {row: joined(self.texts[row], found[row]) for row in sorted(found)}

    def spelling(self, phrase: Phrase) -> str:
        """As it is most often written."""
        spans = ((self._at[s], self._at[s + len(phrase) - 1]) for s in self._find(phrase))
        forms = (written(self.texts[a.row], (*a.place[:2], b.place[2])) for a, b in spans)
        return " ".join(Counter(forms).most_common(1)[0][0].split())

    def seeds(self, least: int) -> Iterator[tuple[Phrase, set[int]]]:
        """Each run of up to three tokens that stands in so many texts, and those texts."""
        level: dict[Phrase, list[int]] = {(word,): self._starts[word,] for word in self.rows_of}
        for size in range(1, _LONGEST_SEED + 1):
            longer: dict[Phrase, list[int]] = defaultdict(list)
            for phrase, starts in level.items():
                if len(starts) < least or len(rows := self._rows(starts)) < least:
                    continue
                if size == 1 or not {phrase[0], phrase[-1]} & SEPARATORS:
                    self._starts[phrase] = starts
                    yield phrase, rows
                for start in starts if size < _LONGEST_SEED else ():
                    if following := self._tokens[start + size]:
                        longer[(*phrase, following)].append(start)
            level = longer

    def wholes(self, seed: Phrase) -> set[Phrase]:
        """The seed with all that nearly always stands beside it, and each clause of that."""
        starts, phrase = self._find(seed), seed
        enough, others = _NEARLY_ALL * len(starts), self.texts.keys() - self._rows(starts)
        # Each seed of a long footer would grow into all of it again.
        if any(k and n >= enough for k, n in Counter(map(self._grown.get, starts)).items()):
            return set()
        for grows_left in (True, False):
            while True:
                beside = [self._tokens[s - 1 if grows_left else s + len(phrase)] for s in starts]
                token, count = Counter(beside).most_common(1)[0]
                if not token or count < enough:
                    break
                starts = [s - grows_left for s, t in zip(starts, beside, strict=True) if t == token]
                phrase = (token, *phrase) if grows_left else (*phrase, token)
        if len(phrase) > _LONG:
            inside = range(len(phrase) - _LONGEST_SEED)
            self._grown |= {start + i: starts[0] for start in starts for i in inside}

        def is_frame(token: str) -> bool:
            """What the other texts have too belongs to their template, and not to the phrase."""
            is_everywhere = len(self.rows_of[token] & others) > _NEARLY_ALL * len(others) > 4
            return is_everywhere or token in SEPARATORS

        kept = [i for i, token in enumerate(phrase) if not is_frame(token)]
        phrase = phrase[kept[0] : kept[-1] + 1] if kept else seed
        clauses = groupby(phrase, SEPARATORS.__contains__)
        return {phrase, *(tuple(clause) for is_mark, clause in clauses if not is_mark)}

    def shapes(self, most: int) -> dict[str, set[str]]:
        """The tokens that stand in no more texts than this, by their look."""
        found = defaultdict(set)
        for word in (word for word, rows in self.rows_of.items() if len(rows) <= most):
            starts = self._starts[word,]
            forms = [written(self.texts[self._at[s].row], self._at[s].place) for s in starts]
            shape = next((n for n, look in _SHAPES.items() if all(map(look.match, forms))), None)
            # A capital says nothing at the start of a sentence.
            before = {self._tokens[start - 1] for start in starts}
            if shape and (shape != "names" or any(token[-1:] not in ".!?" for token in before)):
                found[shape].add(word)
        return found


def balanced(
    texts: Mapping[int, Segments],
    groups: Collection[Sequence[int]],
    examples: Mapping[Phrase, Sequence[tuple[Segments, Place]]],
) -> dict[int, Segments]:
    """Copies of the texts with which each phrase is as common in one group as in another.

    A copy loses the phrases that its text has, and gains as few others as the balance allows.
    """
    index, random = PhraseIndex(texts), Random(0)
    places = index.places(examples, texts)
    copies = {row: without(text, places.get(row, ())) for row, text in texts.items()}
    load = Counter(dict.fromkeys(places, 1))
    owed = [0.0] * len(groups)
    for phrase in examples:
        holders = index.holders(phrase)
        shares = [len(holders.intersection(group)) / len(group) for group in groups]
        share = max([1 / len(examples), *shares])
        for number, group in enumerate(groups):
            # What rounding takes from one phrase goes to the next, so small groups get theirs.
            owed[number] += (share - shares[number]) * len(group)
            free = [row for row in group if row not in holders]
            chosen = sorted(random.sample(free, len(free)), key=load.__getitem__)
            for row in chosen[: max(0, round(owed[number]))]:
                copies[row] = with_phrase(copies[row], *random.choice(examples[phrase]))
                load[row] += 1
                owed[number] -= 1
    return {r: text for r, text in copies.items() if text != texts[r] and all(map(str.strip, text))}
