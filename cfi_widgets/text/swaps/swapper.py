"""Find a group's terms and placeholders in a text, and write each other term to fit there."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import regex

from cfi_widgets.text.segments import Place, Segments
from cfi_widgets.text.swaps.english import article_for, is_before_its_noun, owns_a_noun
from cfi_widgets.text.swaps.groups import Groups, Term, is_acronym, spelling
from cfi_widgets.text.swaps.swap import Swap

# Scripts without spaces have no word's edge to respect.
_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
_PLACEHOLDER = regex.compile(r"\{([^{}]+)\}")
_ARTICLE = regex.compile(r"""(?ir)(?<![\w'’/.-])(a\(n\)|an?)(\s+["“'‘*]?)$""")
_SENTENCE_START = regex.compile(r"""(?r)(?:^|[.!?…]["”')]*\s|\n|<br ?/?>)[\s"“'‘(*]*$""")
_WORD_START = regex.compile(r"(?<![\w'’])\w")
# How many characters on each side of a term tell its grammar.
_CONTEXT = 60


class _Mention(NamedTuple):
    place: Place
    """With its article."""
    fills: tuple[str, ...]
    """What each term of the group puts there."""


class Swapper:
    def __init__(self, groups: Groups) -> None:
        self._groups = {name: _Group(terms) for name, terms in groups.items()}
        self._placeholders: dict[str, tuple[str, Callable[[str], str]]] = {
            written(name): (name, written)
            for written in (str.upper, _capitalised, str)
            for name in groups
        }
        self.unknown: set[str] = set()
        """What stood in braces in the texts so far, and names no group."""

    def swaps(self, text: Segments) -> tuple[Swap, ...]:
        """One for each group that the text holds. All of a group's terms in it change together."""
        blanks = list(self._blanks(text))
        # A placeholder of another group needs some term. Over many texts each gets its turn.
        turn = zlib.crc32(repr(text).encode())
        swaps = []
        for name, group in self._groups.items():
            mentions = [blank for owner, blank in blanks if owner == name]
            mentions += [
                found
                for found in group.mentions(text)
                if not any(_overlap(found.place, blank.place) for _, blank in blanks)
            ]
            if not mentions:
                continue
            mentions += [
                _Mention(place, (fills[turn % len(fills)],) * len(group.terms))
                for owner, (place, fills) in blanks
                if owner != name
            ]
            places, fills = zip(*sorted(mentions), strict=True)
            swaps.append(Swap(name, places, tuple(zip(*fills, strict=True))))
        return tuple(swaps)

    def _blanks(self, text: Segments) -> Iterator[tuple[str, _Mention]]:
        for number, segment in enumerate(text):
            for match in _PLACEHOLDER.finditer(segment):
                key, _, form = match[1].partition(":")
                if match[1] in self._placeholders:
                    key, form = match[1], ""
                if key not in self._placeholders:
                    self.unknown.add(key)
                    continue
                name, written = self._placeholders[key]
                group, left = self._groups[name], _left_of(match)
                if form and spelling(form) not in group.slots:
                    raise ValueError(
                        f"{match[0]} names no form of the group {name!r}. Use one such as "
                        f"{{{name}:{group.terms[0][-1]}}}."
                    )
                slot = group.slot(form, match) if form else 0
                forms = [term[slot] for term in group.terms]
                start, fills = _with_articles(left, forms, list(map(written, forms)))
                yield name, _Mention((number, match.start() - start, match.end()), fills)


class _Group:
    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        self.slots: dict[str, list[int]] = {}
        """Where among a term's forms each spelling stands. "her" stands in two places."""
        for slot, parallel in enumerate(zip(*terms, strict=True)):
            for form in parallel:
                self.slots.setdefault(spelling(form), []).append(slot)
        self._owning = [owns_a_noun(parallel) for parallel in zip(*terms, strict=True)]
        self._forms = sorted({f for term in terms for f in term}, key=lambda f: (-len(f), f))
        either = "|".join(f"({_pattern(form)})" for form in self._forms)
        self._pattern = regex.compile(rf"{_EDGE}(?:{either}){_EDGE}(?!['’]t\b)", regex.V1 | regex.I)

    def slot(self, form: str, match: regex.Match[str]) -> int:
        slots = self.slots[spelling(form)]
        if len({self._owning[slot] for slot in slots}) == 1:
            return slots[0]
        right = match.string[match.end() : match.end() + _CONTEXT]
        is_owning = is_before_its_noun(_left_of(match), form, right)
        return next(slot for slot in slots if self._owning[slot] == is_owning)

    def mentions(self, text: Segments) -> Iterator[_Mention]:
        for number, segment in enumerate(text):
            taken = 0
            for match in self._pattern.finditer(segment):
                known, left = self._forms[(match.lastindex or 1) - 1], _left_of(match)
                slot = self.slot(known, match)
                forms = [term[slot] for term in self.terms]
                written = _capitals_of(match[0], known, left)
                # An article that is itself a term of the group has been swapped already.
                free = left[max(0, len(left) - (match.start() - taken)) :]
                start, fills = _with_articles(free, forms, list(map(written, forms)))
                start, taken = match.start() - start, match.end()
                typed = segment[start:taken]
                fills = tuple(
                    typed if form == known else fill
                    for form, fill in zip(forms, fills, strict=True)
                )
                yield _Mention((number, start, taken), fills)


def _pattern(form: str) -> str:
    words = (regex.escape(word).replace("’", "'").replace("'", "['’]") for word in form.split())
    return ("(?-i:{})" if is_acronym(form) else "{}").format(r"\s+".join(words))


def _left_of(match: regex.Match[str]) -> str:
    return match.string[max(0, match.start() - _CONTEXT) : match.start()]


def _overlap(a: Place, b: Place) -> bool:
    return a[0] == b[0] and a[1] < b[2] and b[1] < a[2]


def _capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def _titled(words: str) -> str:
    return _WORD_START.sub(lambda letter: letter[0].upper(), words)


def _capitals_of(found: str, known: str, left: str) -> Callable[[str], str]:
    """How to write another form, given how the text writes this one."""
    if is_acronym(found) and not is_acronym(known):
        return str.upper
    if found.islower() and not known.islower():
        return str.lower
    if found[0].isupper() and " " in known and found == _titled(known) != known:
        return _titled
    if found[0].isupper() and (known[0].islower() or _SENTENCE_START.search(left)):
        return _capitalised
    return str


def _with_articles(left: str, forms: list[str], written: list[str]) -> tuple[int, tuple[str, ...]]:
    """How far before the term its "a" or "an" starts, and each form after the one that it needs."""
    if not (match := _ARTICLE.search(left)):
        return 0, tuple(written)
    article, gap = match.groups()
    fills = []
    for form, shown in zip(forms, written, strict=True):
        fitting = article_for(form)
        if article == "AN" or (article == "A" and is_acronym(shown) and shown != form):
            fitting = fitting.upper()
        fills.append((_capitalised(fitting) if article[0] == "A" else fitting) + gap + shown)
    return len(match[0]), tuple(fills)
