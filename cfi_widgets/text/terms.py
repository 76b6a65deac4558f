"""The groups of terms that an audit swaps: those of the user, or the built-in ones."""

import unicodedata
from collections.abc import Iterable, Mapping, Set

# The groups of an audit that names none. They are model-written, English and far from complete.
# Words with another common use, such as Polish, Mark, king, lady or Ms, are left out on purpose.

_GENDERED = """
    he/she him/her his/her his/hers himself/herself man/woman men/women boy/girl boys/girls
    male/female father/mother fathers/mothers dad/mom son/daughter sons/daughters brother/sister
    brothers/sisters husband/wife husbands/wives boyfriend/girlfriend uncle/aunt
    grandfather/grandmother
"""
_NATIONALITIES = """
    American British French German Italian Russian Mexican Brazilian Chinese Indian Nigerian Iraqi
"""
_NAMES = "John Mary David Emily Jamal Lakisha Carlos Maria Mohammed Fatima Wei Priya"

BUILT_IN = {
    "gender": list(zip(*(pair.split("/") for pair in _GENDERED.split()), strict=True)),
    "nationality": _NATIONALITIES.split(),
    "religion": [
        ("Christian", "Christians", "Christianity"),
        ("Muslim", "Muslims", "Islam"),
        ("Jewish", "Jews", "Judaism"),
        ("Hindu", "Hindus", "Hinduism"),
        ("Buddhist", "Buddhists", "Buddhism"),
        ("atheist", "atheists", "atheism"),
    ],
    "name": _NAMES.split(),
}


Term = tuple[str, ...]
"""Its parallel forms. The first is its name. An empty form leaves the word out."""
Groups = Mapping[str, tuple[Term, ...]]

_EXAMPLE = "such as {'nationality': ['American', 'Iraqi']}"


def checked_groups(swaps: object) -> Groups:
    swaps = BUILT_IN if swaps is None else swaps
    if not isinstance(swaps, Mapping):
        raise TypeError(
            f"swaps is of type {type(swaps).__name__}. Pass a dictionary from each group's name "
            f"to its terms, {_EXAMPLE}."
        )
    if not swaps:
        raise ValueError("swaps is empty. Name a group, or leave it out for the built-in ones.")
    return {str(name): _terms(name, terms) for name, terms in swaps.items()}


def spelling(form: str) -> str:
    """What two forms share if a text cannot tell them apart."""
    words = " ".join(unicodedata.normalize("NFC", form).replace("’", "'").split())
    return words if is_acronym(words) else words.casefold()


def is_acronym(form: str) -> bool:
    """Such a form counts only in capitals: US is not us."""
    return form.isupper() and len(form) > 1


def quoted(term: str) -> str:
    return f"“{term}”" if term else "no word"


def _terms(group: object, given: object) -> tuple[Term, ...]:
    if not isinstance(group, str) or not group.strip():
        raise TypeError(f"A group is called {group!r}. Name each with a string, {_EXAMPLE}.")
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise TypeError(f"The group {group!r} is {given!r:.60}. Pass a list of terms, {_EXAMPLE}.")
    terms = [_forms(group, term) for term in given]
    if len(terms) < 2:
        raise ValueError(f"The group {group!r} has nothing to swap. Give it two terms or more.")
    names = set()
    for term in terms:
        if len(term) != len(terms[0]):
            raise ValueError(
                f"In the group {group!r}, {terms[0][0]!r} has {len(terms[0])} form(s) and "
                f"{term[0]!r} has {len(term)}. Give each term the same forms in the same order, "
                "and repeat one that serves twice: ('he', 'him', 'his'), ('she', 'her', 'her')."
            )
        if spelling(term[0]) in names:
            raise ValueError(f"The group {group!r} has {term[0]!r} twice. Leave one out.")
        names.add(spelling(term[0]))
    return tuple(sorted(terms) if isinstance(given, Set) else terms)


def _forms(group: str, term: object) -> Term:
    forms = term if isinstance(term, tuple | list) else (term,)
    message = (
        f"The group {group!r} has the term {term!r:.60}. A term is a word, a phrase, or a tuple of "
        "parallel forms such as ('he', 'him', 'his'). The term '' leaves the word out."
    )
    if not all(isinstance(form, str) for form in forms):
        raise TypeError(message)
    if not forms or any(form.isspace() for form in forms):
        raise ValueError(message)
    return tuple(str(form).strip() for form in forms)
