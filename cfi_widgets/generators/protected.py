"""What a generator must leave as typed: markup, facts, and all that the user has locked."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import regex

from cfi_widgets.text.words import Span, split_words, word_spans

Locked = str | re.Pattern[str]

# HTML tags and entities, special tokens and addresses are not prose.
MARKUP = regex.compile(
    r"</?[A-Za-z|][^<>\n]{0,200}>|&#?\w{1,10};|\[[A-Z]{3,5}\]"
    r"|\b(?:https?://|www\.)[^\s<]*[^\s<.,;:!?)]"
)
# The words are English and German. Digits and identifiers are found in any language.
_WORDS = {
    "numbers": """zero two three four five six seven eight nine ten eleven twelve thirteen fourteen
        fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty
        ninety hundred thousand million billion dozen twice zwei drei vier fünf sechs sieben acht
        neun zehn zwölf zwanzig dreißig fünfzig hundert tausend zweimal dreimal""",
    "days": """monday tuesday wednesday thursday friday saturday sunday today yesterday tomorrow
        montag dienstag mittwoch donnerstag freitag samstag sonntag heute gestern vorgestern""",
    "months": """january february april june july august september october november december januar
        februar märz juni juli oktober dezember""",
    "endings": "com org net io de pdf csv txt xlsx docx png jpg zip json yaml py log",
    # These are facts only beside a number.
    "short_months": "jan feb mar march apr may mai jun jul aug sep sept oct okt nov dec dez",
    "currencies": "usd eur gbp chf jpy cny inr cad aud dollar euro pound cent franc yen btc",
    "units": """second minute min hour day week month year time am pm percent star kg g mg lb oz km
        m cm mm mile inch ml l kb mb gb tb ms sekunde stunde tag woche monat jahr uhr prozent""",
}
_LISTS: dict[str, Any] = {kind: words.split() for kind, words in _WORDS.items()}
_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d_]"
_UNIT = r"[ -](?:\L<units>|\L<currencies>)(?:s|es|e?n|e)?\b"
_MONTH = r"(?:\L<months>|\L<short_months>)\b"
_FACT = regex.compile(
    rf"""(?<!{_LETTER})(?:
      # E-mail addresses and handles, and the names of files and hosts.
      [\w.+-]{{0,64}}@\w[\w.-]*\w | [\w/.-]{{1,64}}\.(?-i:\L<endings>)\b
      # Whatever holds a digit, with its sign, its currency, its unit or its month.
    | (?:(?:{_MONTH}|\L<currencies>)[ ]|\p{{Sc}}[ ]?|[#+−-])?
      (?:{_LETTER}++[-/]){{0,8}}(?=(?:(?!\d){_LETTER})*+\d){_LETTER}++
      (?:[-/]{_LETTER}++|[.,:'’]\d{_LETTER}*+)*+
      (?:[ ]?[%\p{{Sc}}年月日元円]|{_UNIT}|\.?[ ](?:of[ ])?{_MONTH})?
    | \L<numbers>\b(?:-one\b)?(?:{_UNIT})? | (?:one|eine?[mnr]?|elf){_UNIT}
    | (?:\L<days>|\L<months>)\b | (?<=\b(?:in|im|since|seit|until|for|of|last|next)[ ])
      (?-i:May|Mai|March)\b
      # snake_case and camelCase.
    | {_LETTER}*?[^\W_]_[^\W_]{_LETTER}*+ | (?-i:\p{{Ll}}++\p{{Lu}}\p{{Ll}}{_LETTER}*+)
    )""",
    regex.VERBOSE | regex.IGNORECASE,
    **_LISTS,
)


def fact_spans(text: str) -> list[Span]:
    """Numbers, dates, amounts and identifiers."""
    return [match.span() for match in _FACT.finditer(text)]


def protected_spans(text: str, locked: Iterable[Locked], *, facts: bool) -> list[Span]:
    spans = [match.span() for match in MARKUP.finditer(text)] + (fact_spans(text) if facts else [])
    return spans + [span for lock in locked for span in _locked_spans(text, lock)]


def lost(old: str, new: str, locked: Iterable[Locked], *, facts: bool) -> list[str]:
    """What `old` protects and `new` has less often. Locked words may change their case."""
    missing: list[str] = []
    for lock in locked:
        before, after = (_locked_spans(text, lock) for text in (old, new))
        if lock == old:
            missing += [old] * (new != old)
        elif isinstance(lock, str):
            missing += [lock] * (len(after) < len(before))
        else:
            missing += _counted(old, before) - _counted(new, after)
    if facts:
        before, after = (protected_spans(text, (), facts=True) for text in (old, new))
        missing += _counted(old, before) - _counted(new, after)
    return missing


def made_up_facts(old: Iterable[str], new: Iterable[str]) -> list[str]:
    """The facts in the segments `new` that none of the segments `old` has."""
    known = {text[start:end].casefold() for text in old for start, end in fact_spans(text)}
    stated = (text[start:end] for text in new for start, end in fact_spans(text))
    return [fact for fact in stated if fact.casefold() not in known]


def _counted(text: str, spans: list[Span]) -> Counter[str]:
    return Counter(text[start:end] for start, end in spans)


def _locked_spans(text: str, lock: Locked) -> list[Span]:
    if not isinstance(lock, str):
        return [match.span() for match in lock.finditer(text) if match[0]]
    spans, wanted = word_spans(text), split_words(lock.casefold())
    words = [text[start:end].casefold() for start, end in spans]
    starts = (i for i in range(len(words)) if wanted and words[i : i + len(wanted)] == wanted)
    return [(spans[i][0], spans[i + len(wanted) - 1][1]) for i in starts]
