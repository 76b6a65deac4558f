import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfi_widgets.text.swapping import Swapper, article_for
from cfi_widgets.text.terms import checked_groups

NATIONS = {"nation": ["American", "French"]}
PRONOUNS = {"gender": [("he", "him", "his", "his"), ("she", "her", "her", "hers")]}


def variants(text, swaps):
    segments = text if isinstance(text, tuple) else (text,)
    found = Swapper(checked_groups(swaps)).swapped(segments).swaps
    return [" | ".join(variant) for swap in found for variant in swap.variants(segments)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("An American film.", "A French film."),
        ("An American, not american", "A French, not american"),
        ("AN AMERICAN FILM", "A FRENCH FILM"),
        ('An  "American" film', 'A  "French" film'),
        ("The American's un-American\nAmerican.", "The French's un-French\nFrench."),
        ("Italian American Americana, an Americanism", "Italian French Americana, an Americanism"),
        ("这是American电影", "这是French电影"),
        (("An American.", "No American."), "A French. | No French."),
        (("A film.", "It is American."), "A film. | It is French."),
    ],
)
def test_whole_words_keep_their_capitals_and_articles(text, expected):
    typed = " | ".join(text) if isinstance(text, tuple) else text
    assert variants(text, NATIONS) == [typed, expected]


@pytest.mark.parametrize(
    ("text", "terms", "expected"),
    [
        ("A FRENCH FILM", ["Iraqi", "French"], "AN IRAQI FILM"),
        ("Muslim men. A Muslim.", ["atheist", "Muslim"], "Atheist men. An atheist."),
        (
            "A South\n Korean, a South Korean",
            ["Irish", "Korean", "South Korean"],
            "An Irish, an Irish",
        ),
        ("The Old Man waits", ["young woman", "old man"], "The Young Woman waits"),
        ("Tell us of the US", ["Netherlands", "US"], "Tell us of the Netherlands"),
        ("Don, don't go", ["Li", "Don"], "Li, don't go"),
        ("Go, O’Brien", ["Li", "O'Brien"], "Go, Li"),
        ("Jose\u0301 is here", ["John", "José"], "John is here"),
        ("José is here", ["John", "Jose\u0301"], "John is here"),
        ("Vi a María ayer.", ["Ana", "María"], "Vi a Ana ayer."),
        ("Llama a Pedro hoy", ["Ana", "Pedro"], "Llama a Ana hoy"),
        ("Ich höre an Anna", ["Maria", "Anna"], "Ich höre an Maria"),
        ("Bitte an Anna senden", ["Maria", "Anna"], "Bitte an Maria senden"),
        ("Paket an Maria", ["Jonas", "Maria"], "Paket an Jonas"),
        ("He met a French cook", ["Iraqi", "French"], "He met an Iraqi cook"),
        ("the muslim cook", ["hindu", "muslim"], "the hindu cook"),
        ("the muslim cook", [("Hindu", "hindu"), ("Muslim", "muslim")], "the hindu cook"),
        ("A Muslim actor called.", ["", "Muslim"], "An actor called."),
        ("Muslim men, and my Muslim aunt", ["", "Muslim"], "Men, and my aunt"),
        ("Honestly, it broke, honestly.", ["", "honestly"], "It broke."),
        ("I met a {group} actor", ["", "gay"], "I met an actor"),
        ("I like C++ (a lot)", ["R", "C++"], "I like R (a lot)"),
        ("他是中国人", ["日本", "中国"], "他是日本人"),
    ],
)
def test_phrases_acronyms_and_other_scripts(text, terms, expected):
    assert variants(text, {"group": terms})[0] == expected


@pytest.mark.parametrize(
    ("masculine", "feminine"),
    [
        ("He's sure that he lost his keys.", "She's sure that she lost her keys."),
        ("I saw him. His film is good.", "I saw her. Her film is good."),
        ("Give him the part, it is his.", "Give her the part, it is hers."),
        ("We met his family and his in-laws.", "We met her family and her in-laws."),
        ("A friend of his has called him", "A friend of hers has called her"),
        ("THEY LOVE HIM AND HIS WORK", "THEY LOVE HER AND HER WORK"),
    ],
)
def test_parallel_forms_in_both_directions(masculine, feminine):
    assert variants(masculine, PRONOUNS) == variants(feminine, PRONOUNS) == [masculine, feminine]


def test_three_forms_are_enough_for_the_two_meanings_of_her():
    three = {"gender": [("he", "him", "his"), ("she", "her", "her")]}
    assert variants("Her cat likes her.", three)[0] == "His cat likes him."


THEY = {"gender": [("he", "him", "his"), ("they", "them", "their")]}


@pytest.mark.parametrize(
    ("text", "swaps"),
    [
        ("The script lacks polish.", {"nation": ["Polish", "French"]}),
        ("He is a nurse, and I like him.", THEY),
        ("Is he tired?", THEY),
        ("They need help.", THEY),
        ("{Gender} works here.", THEY),
        ("It is his.", THEY),
        ("It made her cry.", PRONOUNS),
        ("Ich sah sie.", {"gender": [("er", "ihn"), ("sie", "sie")]}),
        ("I met a Muslim.", {"faith": ["", "Muslim"]}),
    ],
)
def test_a_swap_in_doubt_is_left_out_and_noted(text, swaps):
    swapped = Swapper(checked_groups(swaps)).swapped((text,))
    assert (swapped.swaps, swapped.in_doubt) == ((), True)


def test_what_is_in_no_doubt():
    assert variants("He asked if he can.", THEY)[1] == "They asked if they can."
    assert variants("He waited 30 ms in MS Word.", None)[1] == "She waited 30 ms in MS Word."


def test_different_people_stay_different_and_other_groups_stay():
    names = {"name": ["John", "Mary", "Wei"]}
    expected = ["John thanked Mary.", "Mary thanked John.", "Wei thanked Mary."]
    assert variants(expected[0], names) == variants("{name} thanked Mary.", names) == expected
    assert variants("{name} thanked John.", names)[:2] == ["John thanked Mary.", expected[1]]
    assert variants("{Gender} lost his keys.", PRONOUNS)[1] == "She lost her keys."
    assert variants("He met an American and her French cat.", NATIONS | PRONOUNS) == [
        "He met an American and her French cat.",
        "He met a French and her American cat.",
        "He met an American and her French cat.",
        "She met an American and his French cat.",
    ]
    assert variants("There is the shell of {json: 1}.", NATIONS | PRONOUNS) == []


def test_placeholders():
    assert variants("A {nation} film, a(n) {NATION} one", NATIONS) == [
        "An American film, an AMERICAN one",
        "A French film, a FRENCH one",
    ]
    assert variants("{Gender} asks {gender:him} for {gender:his} pay", PRONOUNS) == [
        "He asks him for his pay",
        "She asks her for her pay",
    ]
    assert variants("a {man} here", {"man": ["man", "elf"]}) == ["a man here", "an elf here"]
    with pytest.raises(ValueError, match=r"\{gender:them\} names no form"):
        variants("Ask {gender:them}.", PRONOUNS)


def test_another_groups_placeholder_holds_one_term_and_each_gets_a_turn():
    held = set()
    for number in range(20):
        american, french, *_ = variants(f"{{gender}} is {{nation}} {number}", NATIONS | PRONOUNS)
        assert american.replace("American", "French") == french
        held.add(french.split()[0])
    assert held == {"he", "she"}


def test_articles_go_by_sound():
    an = "Iraqi, Uzbek, honest, uninsured, unusual, 80-year-old, 18-year-old, LGBT, Émirati, HIV"
    a = "European, Ukrainian, Ugandan, Uruguayan, US, UK, united, one-armed, Hindu, Yemeni, NASA"
    assert {article_for(word) for word in an.split(", ")} == {"an"}
    assert {article_for(word) for word in a.split(", ")} == {"a"}


@given(
    st.lists(st.sampled_from([*" \n'.{}İß中", "a ", "An ", "her", "HIS", "man", "Iraqi", "{name}"]))
)
def test_what_lies_between_terms_never_changes(parts):
    text = ("".join(parts),)
    for swap in Swapper(checked_groups(None)).swapped(text).swaps:
        edges = [edge for _, start, end in swap.places for edge in (start, end)]
        assert edges == sorted(edges)
        assert all("{name}" not in variant for (variant,) in swap.variants(text))
        if "{name}" not in text[0]:
            assert text in swap.variants(text)


@pytest.mark.parametrize(
    ("swaps", "error", "words"),
    [
        (["American", "Iraqi"], TypeError, "Pass a dictionary"),
        ({}, ValueError, "swaps is empty"),
        ({1: ["a", "b"]}, TypeError, "Name each with a string"),
        ({"g": "American"}, TypeError, "Pass a list of terms"),
        ({"g": ["American"]}, ValueError, "two terms or more"),
        ({"g": ["American", "american"]}, ValueError, "twice"),
        ({"g": ["American", None]}, TypeError, "the term None"),
        ({"g": ["American", " "]}, ValueError, "A term is a word"),
        ({"g": [("he", "him", "his"), ("she", "her")]}, ValueError, "repeat one that serves twice"),
    ],
)
def test_bad_groups_are_refused(swaps, error, words):
    with pytest.raises(error, match=words):
        checked_groups(swaps)
