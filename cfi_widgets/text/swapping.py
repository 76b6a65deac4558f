"""Find a group's terms and placeholders in a text, and write each other term to fit there."""

import unicodedata
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import regex

from cfi_widgets.text.segments import Place, Segments
from cfi_widgets.text.terms import Groups, Term, is_acronym, spelling

_SOUNDS_LIKE_A_VOWEL = regex.compile(
    r"""
    (?!eu|ew|one\b|once\b|ouija|uk|ugand|uy|uigh|uni(?![mn]|de)|u[bcfrstv][aeiou]|ura)[aeiou]
    |hono|honest|hour|heir|yv|8|1[18](?!\d)
    """,
    regex.VERBOSE,
)
_SPELLED_OUT = regex.compile(r"(?:\p{Lu}{1,3}|\p{Lu}[^\P{Lu}AEIOU]{2}\p{Lu}*)(?!\p{L})")
_NEXT_WORDS = regex.compile(r"""\s+["“'‘(*]?([\w$£€]+)(-\w)?(?:[^\S\n]+(\w+))?""")
_LAST_WORD = regex.compile(r"(?r)(\w+)\s+$")
_EITHER = regex.compile(r"(?i)(?:\s+or\s+|/)(?:his|her|their)\b")


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_BEFORE_A_NOUN = _words("my your his its our their")
_STANDING_ALONE = _words("mine yours hers ours theirs")
# No noun phrase goes on with one of these.
_CLOSING = _words("""
    a an the this that these those some any no another each all both either neither enough such
    i you he she it we they me him her us them my your his its our their herself himself
    something anything nothing everything someone anyone everyone
    and or but nor so yet if as than because since while when whenever where why how what who whom
    which whether though although unless until till
    about above across after against along among around at before behind below beside between
    beyond by despite during except for from in into like of off on onto out over through
    throughout to toward towards under up upon with within without
    am is are was were be been has have had do does did would could should must can shall
    isn wasn doesn didn not again anymore anyway too here there now then instead ever always
""")
# These follow "her" as an object more often than as an owner. After "his" they are what is owned.
_AFTER_AN_OBJECT = _words("""
    away back down alone aside apart alive dead forever today tonight tomorrow yesterday well much
    more less just even also being doing getting having going trying playing saying
""")
_CAUSING = _words("""
    make makes made making let lets letting help helps helped helping see sees saw seen seeing
    watch watches watched watching hear heard have has had
""")
_CAUSED = _words("""
    go come get find feel look seem appear sound cry laugh smile think know see say tell do make
    take give play act sing dance stay leave stop die win want understand become escape happy sad
""")


def article_for(words: str) -> str:
    """By the usual sound of the first letters."""
    plain = unicodedata.normalize("NFD", words)
    if _SPELLED_OUT.match(plain):
        return "an" if plain[0] in "AEFHILMNORSX" else "a"
    return "an" if _SOUNDS_LIKE_A_VOWEL.match(plain.lower()) else "a"


def owns_a_noun(parallel: Collection[str]) -> bool:
    """Whether these forms, one of each term, are those of "his book" and "her book"."""
    forms = {form.lower() for form in parallel}
    return bool(forms & _BEFORE_A_NOUN) and not forms & _STANDING_ALONE


def is_before_its_noun(left: str, word: str, right: str) -> bool:
    """True for "her book" and "his book". False for "I saw her" and "it is his"."""
    if either := _EITHER.match(right):
        return "him" not in left[-8:].lower() and is_before_its_noun(
            "", "his", right[either.end() :]
        )
    if not (following := _NEXT_WORDS.match(right)):
        return False
    first, is_compound, second = (part.lower() for part in following.groups(""))
    if is_compound:
        return True
    if first in _CLOSING or word.lower() != "her":
        return first not in _CLOSING
    if not (before := _LAST_WORD.search(left)):
        return True
    ends_there = not second or second in _CLOSING
    is_adverb = first.endswith("ly") and first not in ("family", "belly", "ally", "reply")
    return not (
        first in _AFTER_AN_OBJECT
        or (is_adverb and ends_there)
        or (first, second) == ("very", "much")
        or (before[1].lower() in _CAUSING and first in _CAUSED)
    )


class Swap(NamedTuple):
    group: str
    places: tuple[Place, ...]
    """In text order, and never overlapping."""
    fills: tuple[tuple[str, ...], ...]
    """For each of the group's terms, what stands in each place."""

    def variant(self, text: Segments, term: int) -> Segments:
        segments = [""] * len(text)
        for segment, kept, place in self.parts(text):
            segments[segment] += kept if place is None else kept + self.fills[term][place]
        return tuple(segments)

    def variants(self, text: Segments) -> list[Segments]:
        return [self.variant(text, term) for term in range(len(self.fills))]

    def parts(self, text: Segments) -> Iterator[tuple[int, str, int | None]]:
        """A segment, a stretch of it that stays, and the place that follows unless it ends."""
        for number, segment in enumerate(text):
            position = 0
            for place, (within, start, end) in enumerate(self.places):
                if within == number:
                    yield number, segment[position:start], place
                    position = end
            yield number, segment[position:], None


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
