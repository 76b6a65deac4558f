"""Which replacements read as a writer would have typed them."""

from collections.abc import Iterable, Iterator

import regex

from cfi_widgets.text.words import is_spaced_word, split_words

_SENTENCE_START = regex.compile(r"(?:^|[.!?>\n])\W*$")
_ONE_LETTER_WORDS = "aeiouy"
_NEAR = 40
# English words that hold a sentence together. Negations, adverbs and "but" are left out, since
# they turn a sentence's meaning and leave its grammar whole.
_GRAMMAR = """
    a an the this that these those my your his her its our their i you he she it we they me him
    us them who whom whose which what am is are was were be been being has have had do does did
    will would shall should can could may might must of to in on at by for with from into onto
    about as than and or if because while when where although though despite unless whereas
    it's that's there's he's she's i'm i've i'd i'll you're you'll they're we're there
"""
_GRAMMAR_WORDS = frozenset(_GRAMMAR.split())
# Only an adverb can take the place of "not".
_ADVERB = regex.compile(r"\w{3,}ly|not|never|always|also|still|very|quite|just|so|too|often|ever")


def is_grammar_word(word: str) -> bool:
    return word.casefold().replace("’", "'") in _GRAMMAR_WORDS


def starts_sentence(left: str) -> bool:
    return _SENTENCE_START.search(left[-_NEAR:]) is not None


def fitting_words(proposals: Iterable[str], left: str, old: str, right: str) -> Iterator[str]:
    """The proposals that can stand in place of `old`, each once and in its capitalisation."""
    before = "".join(split_words(left[-_NEAR:])[-1:]).casefold()
    after = "".join(split_words(right[:_NEAR])[:1]).casefold()
    taken = {old.casefold()}
    if is_spaced_word(old):
        taken |= {before, after}
    for word in proposals:
        folded = word.casefold()
        if folded in taken or not is_same_kind(old, word):
            continue
        taken.add(folded)
        # Only where "a" or "an" agreed with the old word, since other languages have them too.
        if before == article_for(old.casefold()) != article_for(folded):
            continue
        if folded in ("a", "an") and after[:1].isalpha() and article_for(after) != folded:
            continue
        yield in_case_of(old, word, left)


def is_same_kind(old: str, new: str) -> bool:
    if len(new) == 1 and new.isascii() and new.isalpha() and new.lower() not in _ONE_LETTER_WORDS:
        return False
    if is_grammar_word(new) and not is_grammar_word(old):
        return False
    if old.casefold() in ("not", "never") and not _ADVERB.fullmatch(new.casefold()):
        return False
    return is_spaced_word(old) == is_spaced_word(new) and old[0].isdigit() == new[0].isdigit()


def article_for(word: str) -> str:
    silent_h = word.startswith(("hour", "honest", "honor", "honour", "heir"))
    sounds_like_y = word.startswith(("uniq", "unit", "univ", "unif", "use", "usu", "eu", "one"))
    return "an" if silent_h or (word[0] in "aeiou" and not sounds_like_y) else "a"


def in_case_of(old: str, new: str, left: str) -> str:
    if old.isupper() and len(old) > 1:
        return new.upper()
    # "I" is a capital wherever it stands, which says nothing about the word that replaces it.
    is_pronoun = old[0] == "I" and old[1:2] in ("", "'", "’")
    if old[0].isupper() and (not is_pronoun or starts_sentence(left)):
        return new[0].upper() + new[1:]
    return "I" if new.lower() == "i" and left != left.lower() else new.lower()
