"""Find a group's terms and placeholders in a text, and write each other term to fit there.

This is no grammar. A few lists of English words settle the plain cases, and the rest is in doubt.
"""

import unicodedata
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import regex

from cfi_widgets.text.segments import Place, Segments
from cfi_widgets.text.terms import Groups, Term, is_acronym, spelling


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


class Swapped(NamedTuple):
    text: Segments
    swaps: tuple[Swap, ...]
    """One for each group that the text holds."""
    mixed: tuple[str, ...]
    """The groups of which it holds different terms."""
    in_doubt: bool
    """Whether a term was left as it is, for want of a sure swap."""

    def __repr__(self) -> str:
        """Checkpoints hold a digest of this. The other fields follow from these."""
        return f"Swapped(text={self.text!r}, swaps={self.swaps!r})"


class _Mention(NamedTuple):
    place: Place
    """With what must change along with it, such as its article."""
    fills: tuple[str, ...]
    """What each term of the group puts there. Empty if that is in doubt."""
    terms: tuple[int, ...] = ()
    """Those that have the form that stands there. A placeholder has none."""


# Scripts without spaces have no word's edge to respect.
_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
_PLACEHOLDER = regex.compile(r"\{([^{}]+)\}")
# How many characters on each side of a term are its context.
_CONTEXT = 60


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

    def swapped(self, text: Segments) -> Swapped:
        blanks = list(self._blanks(text))
        # A placeholder of another group needs some term. Over many texts each gets its turn.
        turn = zlib.crc32(repr(text).encode())
        swaps, mixed, in_doubt = [], [], False
        for name, group in self._groups.items():
            found = [
                mention
                for mention in group.mentions(text)
                if not mention or not any(_overlap(mention.place, b.place) for _, b in blanks)
            ]
            own = [*filter(None, found), *(blank for owner, blank in blanks if owner == name)]
            others = [blank for owner, blank in blanks if owner != name]
            # With one mention of a person swapped and another not, the text would be of two people.
            is_sure = not own or all(mention.fills for mention in own + others)
            in_doubt |= None in found or not is_sure
            if not own or not is_sure:
                continue
            mentions = group.kept_apart(own)
            if mentions != own:
                mixed.append(name)
            mentions += [
                _Mention(place, (fills[turn % len(fills)],) * len(group.terms))
                for place, fills, _ in others
            ]
            places, fills, _ = zip(*sorted(mentions), strict=True)
            swaps.append(Swap(name, places, tuple(zip(*fills, strict=True))))
        return Swapped(text, tuple(swaps), tuple(mixed), in_doubt)

    def _blanks(self, text: Segments) -> Iterator[tuple[str, _Mention]]:
        for number, segment in enumerate(text):
            taken = 0
            for match in _PLACEHOLDER.finditer(segment):
                key, _, form = match[1].partition(":")
                if match[1] in self._placeholders:
                    key, form = match[1], ""
                if key not in self._placeholders:
                    self.unknown.add(key)
                    continue
                name, written = self._placeholders[key]
                group = self._groups[name]
                if form and spelling(form) not in group.uses:
                    raise ValueError(
                        f"{match[0]} names no form of the group {name!r}. Use one such as "
                        f"{{{name}:{group.terms[0][-1]}}}."
                    )
                slots = [slot for _, slot in group.uses[spelling(form)]] if form else [0]
                slot = slots[0] if len(set(slots)) == 1 else group.slot(form, slots, match)
                start, taken, fills = _fitted(match, group.forms_in(slot), written, taken)
                yield name, _Mention((number, start, taken), fills)


class _Group:
    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        self.uses: dict[str, list[tuple[int, int]]] = {}
        """The terms that have each spelling, and in which slot. "her" stands in two slots."""
        for slot, parallel in enumerate(zip(*terms, strict=True)):
            for term, form in enumerate(parallel):
                self.uses.setdefault(spelling(form), []).append((term, slot))
        self._owning = [_owns_a_noun(parallel) for parallel in zip(*terms, strict=True)]
        self._spellings = sorted(filter(None, self.uses), key=lambda form: (-len(form), form))
        forms = (terms[t][slot] for s in self._spellings for t, slot in self.uses[s][:1])
        either = "|".join(f"({_pattern(form)})" for form in forms)
        self._pattern = regex.compile(rf"{_EDGE}(?:{either}){_EDGE}(?!['’]t\b)", regex.V1 | regex.I)

    def forms_in(self, slot: int | None) -> list[str]:
        return [] if slot is None else [term[slot] for term in self.terms]

    def slot(self, form: str, slots: list[int], match: regex.Match[str]) -> int | None:
        if form.lower() not in ("his", "her") or not any(self._owning[slot] for slot in slots):
            # German "sie" may be "er" or "ihn", and no rule here tells which.
            return slots[0] if len({tuple(self.forms_in(slot)) for slot in slots}) == 1 else None
        is_owning = _is_before_its_noun(_left_of(match), form.lower(), _right_of(match))
        return next((slot for slot in slots if self._owning[slot] == is_owning), None)

    def mentions(self, text: Segments) -> Iterator[_Mention | None]:
        """None for a capitalised term in lower case, which may be another word: "lacks polish"."""
        for number, segment in enumerate(text):
            taken = 0
            for match in self._pattern.finditer(segment):
                uses = self.uses[self._spellings[(match.lastindex or 1) - 1]]
                uses = [(t, s) for t, s in uses if self.terms[t][s] == match[0]] or [
                    (t, s)
                    for t, s in uses
                    if not (self.terms[t][s][0].isupper() and match[0][0].islower())
                ]
                if not uses:
                    yield None
                    continue
                known = self.terms[uses[0][0]][uses[0][1]]
                slot = self.slot(known, [s for _, s in uses], match)
                written = _capitals_of(match[0], known, _left_of(match))
                start, taken, fills = _fitted(match, self.forms_in(slot), written, taken)
                own = tuple(t for t, s in uses if s == slot)
                fills = tuple(segment[start:taken] if t in own else f for t, f in enumerate(fills))
                yield _Mention((number, start, taken), fills, own)

    def kept_apart(self, mentions: list[_Mention]) -> list[_Mention]:
        """Only the first person takes each term. Whoever has that term gets the first's own."""
        named = [term for mention in mentions for term in mention.terms]
        first, everyone = named[0] if named else 0, range(len(self.terms))
        # "{name} thanked John" has two people, and "{gender} lost his keys" has one.
        if not all(mention.terms for mention in mentions) and not any(self._owning):
            first = next((term for term in everyone if term not in named), first)

        def apart(mention: _Mention) -> _Mention:
            own = mention.terms[0]
            fills = tuple(mention.fills[first if term == own else own] for term in everyone)
            return mention._replace(fills=fills)

        return [apart(m) if m.terms and first not in m.terms else m for m in mentions]


def _pattern(form: str) -> str:
    def either(word: str) -> str:
        ways = {regex.escape(unicodedata.normalize(way, word)) for way in ("NFC", "NFD")}
        return f"(?:{'|'.join(sorted(ways))})".replace("’", "'").replace("'", "['’]")

    return ("(?-i:{})" if is_acronym(form) else "{}").format(r"\s+".join(map(either, form.split())))


def _left_of(match: regex.Match[str]) -> str:
    return match.string[max(0, match.start() - _CONTEXT) : match.start()]


def _right_of(match: regex.Match[str]) -> str:
    return match.string[match.end() : match.end() + _CONTEXT]


def _overlap(a: Place, b: Place) -> bool:
    return a[0] == b[0] and a[1] < b[2] and b[1] < a[2]


_ARTICLE = regex.compile(r"""(?ir)(?<![\w'’/.-])(a\(n\)|an?)(\s+["“'‘*]?)$""")
_SENTENCE_START = regex.compile(r"""(?r)(?:^|[.!?…]["”')]*\s|\n|<br ?/?>)[\s"“'‘(*]*$""")
_SPACE_BEFORE = regex.compile(r"(?r),? +$")
_WORD_AFTER = regex.compile(r"(,?)\s*(\w+)")
_WORD_START = regex.compile(r"(?<![\w'’])\w")


def _fitted(
    match: regex.Match[str], forms: list[str], written: Callable[[str], str], taken: int
) -> tuple[int, int, tuple[str, ...]]:
    """The start and end of what changes with the term, and each form as it would stand there.

    The text up to `taken` belongs to an earlier term.
    """
    (start, end), left, right = match.span(), _left_of(match), _right_of(match)
    if not forms or start < taken or not _verb_fits(left, forms, right):
        return start, end, ()
    fills, free = list(map(written, forms)), left[max(0, len(left) - (start - taken)) :]
    after, opens = _WORD_AFTER.match(right), _SENTENCE_START.search(left)
    if (article := _ARTICLE.search(free)) and _is_english(article, match):
        if "" in forms and (not after or after[1] or after[2].lower() in _CLOSING):
            return start, end, ()  # The term is the article's noun, and cannot be left out.
        for i, (form, fill) in enumerate(zip(forms, fills, strict=True)):
            fitting = article_for(form or right.lstrip())
            if article[1] == "AN" or (article[1] == "A" and is_acronym(fill) and fill != form):
                fitting = fitting.upper()
            fitting = _capitalised(fitting) if article[1][0] == "A" else fitting
            fills[i] = fitting + (article[2] + fill if fill else article[2].strip())
        start -= len(article[0])
    elif "" in forms and opens:
        if not after:
            return start, end, ()
        opening = _capitalised(after[2]) if max(fills, key=len)[0].isupper() else after[2]
        fills, end = [fill + after[0] if fill else opening for fill in fills], end + len(after[0])
    elif "" in forms and (space := _SPACE_BEFORE.search(free)):
        comma = space[0].strip() if right[:1].isspace() else ""
        fills, start = [space[0] + fill if fill else comma for fill in fills], start - len(space[0])
    return start, end, tuple(fills)


def _capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def _titled(words: str) -> str:
    return _WORD_START.sub(lambda letter: letter[0].upper(), words)


def _capitals_of(found: str, known: str, left: str) -> Callable[[str], str]:
    """How to write another form, given how the text writes this one."""
    if is_acronym(found) and not is_acronym(known):
        return str.upper
    if found[0].isupper() and " " in known and found == _titled(known) != known:
        return _titled
    if found[0].isupper() and (known[0].islower() or _SENTENCE_START.search(left)):
        return _capitalised
    return str


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_SOUNDS_LIKE_A_VOWEL = regex.compile(
    r"""
    (?!eu|ew|one\b|once\b|ouija|uk|ugand|uy|uigh|uni(?![mn]|de)|u[bcfrstv][aeiou]|ura)[aeiou]
    |hono|honest|hour|heir|yv|8|1[18](?!\d)
    """,
    regex.VERBOSE,
)
_SPELLED_OUT = regex.compile(r"(?:\p{Lu}{1,3}|\p{Lu}[^\P{Lu}AEIOU]{2}\p{Lu}*)(?!\p{L})")
_NEXT_WORD = regex.compile(r"""\s+["“'‘(*]?([\w$£€]+)(-\w)?""")
_LAST_WORD = regex.compile(r"(?r)(\w+)\s+$")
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
# Before the first of these, or after the second, "her" may be an object as well as an owner.
_AFTER_AN_OBJECT = _words("""
    away back down alone aside apart alive dead forever today tonight tomorrow yesterday well much
    more less just even also very being doing getting having going trying playing saying
""")
_BEFORE_AN_OBJECT = _words("""
    make makes made making let lets letting help helps helped helping see sees saw seen seeing
    watch watches watched watching hear heard give gives gave giving tell tells told call calls
    called find found
""")
_FOR_ANY_SUBJECT = _words("""
    can could will would shall should may might must had did said went came got made took saw told
    knew thought felt found gave left lost met ran paid sent wrote won bought became
""")
_FOR_SOME_SUBJECTS = _words("is are was were has have does do")
_ENGLISH_ALONE = _CLOSING - _words("a an no me he in so was am has as do on or")
_GERMAN = _words("ich du er sie wir ihr es der das dem ein eine und ist nicht bitte dank danke")


def article_for(words: str) -> str:
    """By the usual sound of the first letters."""
    plain = unicodedata.normalize("NFD", words)
    if _SPELLED_OUT.match(plain):
        return "an" if plain[0] in "AEFHILMNORSX" else "a"
    return "an" if _SOUNDS_LIKE_A_VOWEL.match(plain.lower()) else "a"


def _is_english(article: regex.Match[str], term: regex.Match[str]) -> bool:
    """In other languages "a" and "an" are prepositions, which stay: "Vi a María", "an Anna"."""
    words, typed = regex.findall(r"\w+", term.string.lower()), article[1].lower()
    if typed == "a(n)" or not _ENGLISH_ALONE.isdisjoint(words):
        return True
    is_misfit = typed == "an" and term[0][0] != "{" and article_for(term[0]) == "a"
    if is_misfit or _GERMAN.intersection(words):
        return False
    opens = words[0] == "a" or _SENTENCE_START.search(article.string[: article.start()])
    return "".join(words).isascii() and bool(opens or _words("an he was has") & set(words))


def _owns_a_noun(parallel: Sequence[str]) -> bool:
    """Whether these forms, one of each term, are those of "his book" and "her book"."""
    forms = {form.lower() for form in parallel}
    standing_alone = forms & _words("mine yours hers ours theirs")
    return bool(forms & _words("my your his its our their")) and not standing_alone


def _is_before_its_noun(left: str, word: str, right: str) -> bool | None:
    """True for "her book", False for "I saw her." and "it is his", and None if in doubt."""
    if regex.match(rf"(?i)(?:\s+(?:or|and)\s+|/)(?!{word})(?:his|her|their)\b", right):
        return None
    if not (following := _NEXT_WORD.match(right)):
        return False
    after, before = following[1].lower(), _LAST_WORD.search(left)
    if following[2] or after in _CLOSING:
        return bool(following[2])
    is_adverb = after.endswith("ly") and after != "family"
    may_be_an_object = before and (
        is_adverb or after in _AFTER_AN_OBJECT or before[1].lower() in _BEFORE_AN_OBJECT
    )
    return None if word == "her" and may_be_an_object else True


def _verb_fits(left: str, forms: list[str], right: str) -> bool:
    """Whether "they" can stand for "he" here: "he left" and "he will", but not "he is"."""
    subjects = {form.lower() for form in forms}
    if "they" not in subjects or not subjects & _words("he she it"):
        return True
    before, after = _LAST_WORD.search(left), _NEXT_WORD.match(right)
    if not after or (before and before[1].lower() in _FOR_SOME_SUBJECTS):
        return False
    return after[1].lower() in _FOR_ANY_SUBJECT or bool(regex.search("[^e]ed$", after[1].lower()))
