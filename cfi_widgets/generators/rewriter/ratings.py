"""Ratings such as "2/10", which a reader weighs heavily and most classifiers overlook."""

from collections.abc import Iterator
from statistics import mean

import regex

from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.replacements import Replacements
from cfi_widgets.generators.word_choice import article_for, in_case_of
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.masked_model import Gap
from cfi_widgets.text.diff import Change

_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_MARK = r"(?<![\w/*]|\d[.,])(?P<mark>\d\d?(?:[.,]\d)?|\L<numbers>|\*+(?: ?1/2)?)"
_TOP = r"(?P<top>4|5|10|four|five|ten|\*{4,5})"
_OUT_OF = r"(?:/(?!4)|out(?: of)?|of(?= 10\W*$)|(?:of|from)(?= \*))"
_GIVEN = r"(?<=\b(?:g[ai]ve|giving|rated?) (?:it|this|the)(?: \w+)? (?:an? |(?=\S+ stars?\b)))"
_EARNED = r'(?<=\b(?:(?:rates|deserves) an? "?|g[ai]ve (?:it|this)(?: \w+)? a rating of ))'
_LABELLED = (
    r"(?<=\b(?:(?:my (?:rat(?:e|ing)|vote|score)(?: is)?|rating)|(?:one|1) to (?:ten|10))[:., -]+)"
)
_RATING = regex.compile(
    # "2/10", "one out of five stars"
    rf"(?i){_MARK}(?: stars?)? ?{_OUT_OF} ?{_TOP}(?![\w/*]| [a-z])"
    rf"|{_MARK}(?: stars?)? ?(?:/(?!4)|out of) ?{_TOP}(?![\w/*])(?<=[\d*]| stars?)"
    # "a 3 (of 10)"
    rf"|(?:{_MARK} \(out of|(?<=\ban? ){_MARK} \(of) {_TOP}\)"
    # "I give it a 3.", "Rating: 3 Dull stuff"
    rf"|(?:{_GIVEN}|{_LABELLED}){_MARK}(?P<stars> stars?)?(?=\s*$|[.!,](?!\d))"
    rf"|{_LABELLED}{_MARK}(?= (?-i:\p{{Lu}}\p{{Ll}}))(?! stars?| out)"
    # "a 2 star rating", "It deserves a 3."
    rf"|(?<=\ban? ){_MARK}(?P<stars>[ -]star)?(?= rating\b)"
    rf"|{_EARNED}{_MARK}(?=\"|\s*$|[.!,](?!\d)| \()"
    # Stars on their own: "2 stars.", "(*)", "****"
    rf"|(?<=[.!>] ?){_MARK}(?P<stars> stars?)(?=[.!]*\s*$)"
    r"|(?<=\()(?P<mark>\*{1,4}(?: ?1/2)?)(?=\))"
    r"|(?<=[.!>] ?)(?P<mark>\*{4,5})(?=\s*$)",
    numbers=_NUMBERS,
)
_GRADE = regex.compile(
    r"(?<=(?i:\bgrade|\brating): ?)[A-DF][+-]?(?!\w)|(?<=[.!] \()[A-DF][+-]?(?=\)\s*$)"
)
_THUMBS = regex.compile(r"(?i)(?<=\bthumbs?(?: way)?[ -])(?:up|down)\b(?! (?:his|her|the)\b)")
_ARTICLE = regex.compile(r'(?ir)\b(an?) "?')
_STARS = regex.compile(r"(?i) (stars?)\b")
# Shares of the top mark. A reader takes 6/10 for neither side.
_PRAISE, _BLAME = 0.7, 0.4
# What follows each end of the scale.
HIGH = Gap("Rating: 10/10, five stars. It was ", ".")
LOW = Gap("Rating: 0/10, one star. It was ", ".")


def liking(replacements: Replacements, segment: int, scale: float) -> Job[int]:
    """1 if the target goes with high ratings, -1 with low ones, 0 if it is not about liking."""
    # The masked model says which words go with each end, and the classifier where those lean.
    high = yield from replacements.leans(segment, (yield from replacements.favoured(HIGH, LOW)))
    low = yield from replacements.leans(segment, (yield from replacements.favoured(LOW, HIGH)))
    upward = mean(high) - mean(low)
    return (upward > scale) - (upward < -scale)


def turned_ratings(draft: Draft, segment: int, *, upward: bool) -> list[Change]:
    """A change for each rating that is not yet on the target's side."""
    text = draft.original[segment]
    marks = [Change(segment, *span, new) for span, new in _new_marks(text, upward)]
    agreeing = [(mark, _with_neighbours(text, mark)) for mark in marks if draft.is_open(mark)]
    return [wider if draft.is_open(wider) else mark for mark, wider in agreeing]


def _with_neighbours(text: str, mark: Change) -> Change:
    """Take in the word that must follow suit: "a 3" but "an 8", and "5 stars" but "1 star"."""
    start, end, new = mark.start, mark.end, mark.text
    article, stars = _ARTICLE.match(text, endpos=start), _STARS.match(text, end)
    spoken = _NUMBERS[int(new)] if new.isdigit() else new.lower()
    wanted = article_for(spoken)
    if article and article[1].lower() != wanted:
        between = text[article.end(1) : start]
        start, new = article.start(), in_case_of(article[1], wanted, "") + between + new
    elif stars and not article:
        wanted = "star" if spoken in ("one", "*") else "stars"
        if stars[1].lower() != wanted:
            end, new = stars.end(), f"{new} {in_case_of(stars[1], wanted, '')}"
    return Change(mark.segment, start, end, new)


def _new_marks(text: str, upward: bool) -> Iterator[tuple[tuple[int, int], str]]:
    for grade in _GRADE.finditer(text):
        if grade[0][0] not in ("AB" if upward else "DF"):
            yield grade.span(), "A" if upward else "F"
    way = "up" if upward else "down"
    for thumbs in _THUMBS.finditer(text):
        if thumbs[0].lower() != way:
            yield thumbs.span(), in_case_of(thumbs[0], way, "")
    for rating in _RATING.finditer(text):
        old = rating["mark"]
        mark = _value(old)
        top = _value(rating["top"]) if rating["top"] else _usual_top(old, bool(rating["stars"]))
        if mark > top or (mark >= _PRAISE * top if upward else mark <= _BLAME * top):
            continue
        mirrored = top + 1 - mark
        new = min(top, max(mirrored, 0.8 * top)) if upward else min(mirrored, 0.3 * top)
        yield rating.span("mark"), _written_like(old, round(new + 0.01))


def _usual_top(mark: str, has_stars: bool) -> float:
    if "*" in mark:
        return max(4, mark.count("*"))
    return 5 if has_stars and _value(mark) <= 5 else 10


def _value(mark: str) -> float:
    if "*" in mark:
        return mark.count("*") + mark.endswith("1/2") / 2
    return float(mark.replace(",", ".")) if mark[0].isdigit() else _NUMBERS.index(mark.lower())


def _written_like(old: str, mark: int) -> str:
    if "*" in old:
        return "*" * mark
    return str(mark) if old[0].isdigit() else in_case_of(old, _NUMBERS[mark], "")
