"""The little English grammar that a swap needs: a or an, and the two meanings of "her"."""

import unicodedata
from collections.abc import Collection

import regex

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
