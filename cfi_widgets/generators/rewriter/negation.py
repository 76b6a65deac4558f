"""English negations: how to take one out, and which can be put in."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from cfi_widgets.generators.rewriter.clauses import Word

Rewording = tuple[int, int, str]
"""The words from one index up to another, and what stands in their place."""

_AFFIRMED = {
    "not": ("",),
    "never": ("", "always"),
    "hardly": ("",),
    "barely": ("",),
    "cannot": ("can",),
    "can't": ("can",),
    "won't": ("will",),
    "ain't": ("is",),
    "nothing": ("everything", "something"),
    "nobody": ("everybody",),
    "none": ("all",),
    "neither": ("both",),
    "without": ("with",),
}
_AUXILIARIES = "is are was were do does did has have had would should could"
_AFFIRMED |= {f"{verb}{end}": (verb,) for verb in _AUXILIARIES.split() for end in ("n't", "nt")}
_AFFIRMED |= {"cant": ("can",), "wont": ("will",), "aint": ("is",)}
# Words that need the negation before them, and what they become without it.
_DEPENDENT = {
    ("at", "all"): "",
    ("even",): "",
    ("whatsoever",): "",
    ("any",): "some",
    ("anything",): "everything",
    ("either",): "too",
    ("nor",): "and",
    ("or",): "and",
}
_ONLY_AUXILIARY = frozenset(
    ["am", "is", "are", "was", "were", "would", "should", "could", "will", "it's", "that's"]
)
_IDIOMS = {"not only", "not just", "or not", "if not", "than not", "why not", "no doubt"}
_IDIOMS |= {"no wonder", "nothing but", "can't help", "couldn't help", "never ending", "no matter"}
FOR_NO = ("a", "an", "some", "many", "much")
# Each negation that can be put in, by the word that a masked model would begin it with.
NEGATIONS = {
    "not": "not",
    "never": "never",
    "cannot": "cannot",
    "don": "don't",
    "doesn": "doesn't",
}


def is_negation(word: str) -> bool:
    return word in _AFFIRMED or word == "no"


def is_excess(words: Sequence[Word], index: int) -> bool:
    """Whether this is the "too" of "too long", which argues as a negation does."""
    is_negated = any(is_negation(word.folded) for word in words[:index])
    return words[index].folded == "too" and index + 1 < len(words) and not is_negated


def is_idiom(words: Sequence[Word], index: int) -> bool:
    """Whether this word is in a phrase such as "not only", which denies nothing."""
    near = [word.folded for word in words[max(0, index - 1) : index + 2]]
    return any(" ".join(pair) in _IDIOMS for pair in pairwise(near))


def always_takes_not(word: str) -> bool:
    return word in _ONLY_AUXILIARY or word.endswith(("'m", "'re", "'ll", "'d", "'ve"))


def may_take_not(word: str) -> bool:
    """Also "has" and "did", which may be the main verb, and an "'s", which may own something."""
    return always_takes_not(word) or word in _AUXILIARIES.split() or word.endswith("'s")


def affirmations(words: Sequence[Word], index: int) -> Iterator[list[Rewording]]:
    """Ways to take out the negation at `index`, each with the words that must go with it."""
    folded = [word.folded for word in words]
    word, after = folded[index], folded[index + 1 : index + 2]
    before = folded[max(0, index - 2) : index]
    still = [(i, i + 1, "") for i in range(index - len(before), index) if folded[i] == "still"]
    if word == "no" and after == ["one"]:
        ways = [(index, index + 2, "everyone")]
    elif word in ("don't", "dont"):
        ways = [(index, index + 1, "" if after not in ([], ["i"], ["you"]) else "do")]
    elif word == "not" and before[-1:] == ["do"] and after:
        ways = [(index - 1, index + 1, "")]
    else:
        ways = [(index, index + 1, new) for new in _AFFIRMED.get(word, ())]
    for first, stop, new in ways:
        if folded[stop : stop + 1] == ["even"]:
            stop += 1
        yield [(first, stop, new), *still, *dependents(words, stop)]


def dependents(words: Sequence[Word], start: int) -> Iterator[Rewording]:
    folded = tuple(word.folded for word in words)
    for i in range(start, len(words)):
        for phrase, new in _DEPENDENT.items():
            if folded[i : i + len(phrase)] == phrase:
                yield i, i + len(phrase), new
