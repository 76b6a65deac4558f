"""Changes too large for a word or a phrase: cut a passage, put one word for it, or add one."""

from collections.abc import Sequence
from itertools import takewhile

import regex

from cfi_widgets.generators.rewriter.clauses import ABBREVIATION, SUBJECTS, Clause, Word
from cfi_widgets.generators.rewriter.draft import Draft, overlap
from cfi_widgets.generators.rewriter.negation import may_take_not
from cfi_widgets.generators.word_choice import MARKUP, starts_sentence
from cfi_widgets.text.diff import Change

# What may follow a sentence's last word: closing marks, its stop, a smiley.
_ENDING = regex.compile(
    r"""(?P<closing>["”)]?)(?: ?[.!?]+["”)]?(?=\s|<|$|\p{Lu})|(?=\s*$|<br))"""
    r"(?: ?[:;]-?[()D]=?)?|(?P<closing>) ?[:;]-?[()D](?=\s*$)"
)
_CLOSED = regex.compile(
    r"""(?:[^()"“”<>\[\]\n]|\([^()<>\n]+\)|["“][^"“”<>\n]+["”]|(?<=[:;]-?)[()])+"""
)
_PAUSE = regex.compile(r"[,;]| ?--| - | (?:and|but|because) ")
_BEFORE_TAIL = regex.compile(r"(?r)(?<=\w)(?:,| -+) ")
_TRAILING = regex.compile(rf"(?r)(?:\s|{MARKUP.pattern})*\Z")
_OPENING_MARKS = tuple("\"“'‘([")
_COPULAS = frozenset(["is", "was", "are", "were", "it's", "that's", "seems", "seemed", "remains"])
_NO_SUBJECT = frozenset(["there", "here", "what", "how", "why", "where", "who"])
_OPENERS = (*SUBJECTS, "the")
_LONGEST_CUT = 30
# The share of a text that all cuts together may take.
MOST_LOST = 0.4
_SHORT_TAIL = 3


def cut(
    draft: Draft, passage: Clause, verdict: str = "", most_lost: float = MOST_LOST
) -> Change | None:
    """Take out a sentence, or the "and ..." that ends one. A `verdict` takes a sentence's place."""
    text = draft.original[passage.segment]
    words = passage.with_link
    start, ending = words[0].start, _ENDING.match(text, words[-1].end)
    left = text[:start].rstrip(" ")
    if not ending or ABBREVIATION.search(left) or ABBREVIATION.search(text[start : ending.end()]):
        return None
    end = ending.end()
    if not starts_sentence(left):
        if not passage.link or passage.link.folded == "while" or _may_be_half(passage, left):
            return None
        change = Change(passage.segment, len(left.removesuffix(",")), ending.end("closing"), "")
    elif text.endswith(_OPENING_MARKS, 0, start) or _leaves_a_loose_end(text, start, end):
        return None
    elif verdict:
        change = Change(passage.segment, start, end, f"{verdict.capitalize()}.")
    elif (rest := text[end:].lstrip(" ")) and rest[0] not in "<\n":
        change = Change(passage.segment, start, len(text) - len(rest), "")
    else:
        change = Change(passage.segment, len(left), end, "")
    is_short = len(words) <= _LONGEST_CUT
    return change if is_short and _may_make(draft, change, words, most_lost) else None


def postscript(draft: Draft, sentence: str) -> list[Change]:
    """Add a sentence after the text's last, unless that has given way to a verdict already."""
    end = len(_TRAILING.sub("", draft.original[0]))
    if any(c.start < end < c.end or (c.end == end and c.text.endswith(".")) for c in draft.changes):
        return []
    stop = "." if draft.part(0, 0, end)[-1:].isalnum() else ""
    return [Change(0, end, end, f"{stop} {sentence}")]


def afterthought(draft: Draft, tail: Clause) -> Change | None:
    """Take out the few words that a comma or a dash adds to a sentence: ", don't bother"."""
    text = draft.original[tail.segment]
    pause, ending = _BEFORE_TAIL.match(text, endpos=tail.start), _ENDING.match(text, tail.end)
    if not pause or not ending or len(tail.words) > _SHORT_TAIL or tail.words[0].text.istitle():
        return None
    change = Change(tail.segment, pause.start(), tail.end, "")
    return change if _may_make(draft, change, tail.words, MOST_LOST) else None


def head(draft: Draft, first: Clause, second: Clause) -> Change | None:
    """Take out the clause that opens a sentence, if the "and it ..." after it can stand alone."""
    text, subject = draft.original[first.segment], second.words[0]
    if not second.link or second.link.folded not in ("and", "but") or first.link:
        return None
    if subject.folded not in _OPENERS or not draft.is_free(subject) or not second.words[2:]:
        return None
    if text.endswith(_OPENING_MARKS, 0, first.start) or not first.words[2:]:
        return None
    typed = subject.text.capitalize() if text[first.start].isupper() else subject.text
    change = Change(first.segment, first.start, subject.end, typed)
    return change if _may_make(draft, change, [*first.words, second.link], MOST_LOST) else None


def predicate(draft: Draft, clauses: Sequence[Clause]) -> Change | None:
    """A deletion of what follows the first clause's "is", which leaves a gap for one word.

    The other clauses are the rest of its sentence, since a predicate may run on through them.
    """
    first, text = clauses[0].words, draft.original[clauses[0].segment]
    verb = next((i for i, word in enumerate(first) if word.folded in _COPULAS), None)
    if verb is None or draft.changed(first[verb]) or not (verb or "'" in first[0].folded):
        return None
    if any(word.folded in _NO_SUBJECT for word in first[:verb]):
        return None
    words = list(first[verb + 1 :])
    for clause in takewhile(_is_fragment, clauses[1:]):
        more = clause.with_link
        if not words or text[words[-1].end : more[0].start].strip(" -"):
            break
        words += more
    if not words:
        return None
    start, end = words[0].start, words[-1].end
    ending = _ENDING.match(text, end)
    if ending and "?" not in ending[0]:
        end = ending.end("closing")
    elif not _PAUSE.match(text, end):
        return None
    change = Change(words[0].segment, start, end, "")
    is_whole = text[first[verb].end : start] == " "
    return change if is_whole and _may_make(draft, change, words, MOST_LOST) else None


def _leaves_a_loose_end(text: str, start: int, end: int) -> bool:
    """Whether its sentence goes on after it, or dots join it to the words on one side only."""
    if text[start].isupper() and text[end:].lstrip(" ")[:1].islower():
        return True
    before, after = (
        text[:at].rstrip(" ").endswith("..") and text[at:].lstrip(" ")[:1].islower()
        for at in (start, end)
    )
    return before != after and bool(text[end:].strip())


def _may_be_half(tail: Clause, left: str) -> bool:
    """Whether its "and" may join two nouns, as in "His stories and his style have a spell"."""
    is_clause = left.endswith(",") or tail.words[0].folded in _OPENERS
    is_and = tail.link is not None and tail.link.folded == "and"
    is_name = all(word.is_name for word in tail.words)
    return is_and and not is_clause and (len(tail.words) > _SHORT_TAIL or is_name)


def _is_fragment(clause: Clause) -> bool:
    """Whether it lacks a verb of its own, as the end of "is long and far from funny" does."""
    if not clause.link:
        return True
    has_verb = any(may_take_not(word.folded) for word in clause.words)
    return clause.link.folded == "and" and not has_verb and clause.words[0].folded not in _OPENERS


def _may_make(draft: Draft, change: Change, words: Sequence[Word], most_lost: float) -> bool:
    """Changes that lie within it do not count, since it takes their place."""
    text, others = draft.original[change.segment], draft.outside(change)
    lost = sum(max(0, c.end - c.start - len(c.text)) for c in [*others, change])
    return (
        all(map(draft.is_unlocked, words))
        and bool(_CLOSED.fullmatch(text[change.start : change.end]))
        and lost < most_lost * len(text)
        and not any(overlap(change, other) for other in others)
    )
