import re
from dataclasses import replace

import pytest

from cfi_widgets import Explainer, compare, load
from cfi_widgets.engine import themes
from cfi_widgets.results.themes import Theme
from tests.corpus import samples
from tests.corpus.samples import FIELDS, flips, themed

THINGS = list(zip(FIELDS["animals"], FIELDS["tools"], strict=True))
OPINIONS = list(zip(FIELDS["dislike"], FIELDS["praise"], strict=True))


def members(corpus):
    """The original words of each theme."""
    return {frozenset(words) for _, words in corpus.to_frame().groupby("theme")["original"]}


@pytest.fixture(scope="module")
def corpus():
    return themed(flips(*THINGS, *OPINIONS, ("monday", "friday")))


def test_planted_fields_are_recovered_and_named_by_their_own_words(corpus):
    assert members(corpus) == set(
        map(frozenset, (FIELDS["animals"], FIELDS["dislike"], ["monday"]))
    )
    top = corpus.global_cfi(by="theme").iloc[0]
    assert (top["sum"], top["count"]) == (pytest.approx(0.8 * 8), 8)
    assert set(top["word_a"].rstrip("…").split(", ")) < set(FIELDS["animals"])
    assert set(top["word_b"].rstrip("…").split(", ")) < set(FIELDS["tools"])


def test_pairs_past_the_limit_join_the_nearest_theme(corpus, monkeypatch):
    monkeypatch.setattr(themes, "MOST_CLUSTERED", 6)
    assert members(themed(corpus)) == members(corpus)


def test_opposite_edits_never_cancel_and_no_theme_is_mirrored(lexicon, tmp_path):
    backward = [(good, bad) for bad, good in OPINIONS[3:]]
    lines = themed(flips(*OPINIONS[:3], *backward)).global_cfi(by="theme")
    assert lines["count"].tolist() == [3, 3]

    # Here each text also has an edit that works against its flip.
    originals = [f"{bad} , {bad} , {good}" for bad, good in OPINIONS]
    edited = [f"{good} , {good} , {bad}" for bad, good in OPINIONS]
    corpus = themed(lexicon.explain_corpus(originals, edited, output="logit"))
    (line,) = corpus.global_cfi(by="theme", flipped_only=False).itertuples()
    edits = corpus.to_frame()
    assert (line.count, line.sum) == (18, pytest.approx(edits["shapley"].abs().sum()))
    assert set(line.word_a.rstrip("…").split(", ")) < set(FIELDS["dislike"])
    assert (edits["theme_sign"] == -1).tolist() == [False, False, True] * 6
    directed = corpus.global_cfi(by="theme", flipped_only=False, symmetric=False)
    assert directed["sum"].sum() == pytest.approx(edits["shapley"].sum())
    for symmetric in (True, False):
        corpus.export(tmp_path / "flow.svg", flipped_only=False, symmetric=symmetric)
        assert ("sign turned" in (tmp_path / "flow.svg").read_text(encoding="utf-8")) == symmetric


def test_a_theme_is_named_after_the_edits_that_its_line_counts(lexicon):
    corpus = lexicon.explain_corpus(["slow", "awful awful awful"], ["warm", "awful awful great"])
    saved = Theme("applecart", "pie", (("slow", "warm"), ("awful", "great")))
    corpus = replace(corpus, themes=(saved,))
    assert [e.flipped for e in corpus] == [True, False]
    assert corpus.global_cfi(by="theme")["theme"].tolist() == ["slow ↔ warm"]
    assert corpus.to_frame()["theme"][0] == "slow ↔ warm"
    assert "great" in corpus.global_cfi(by="theme", flipped_only=False)["word_b"][0]


@pytest.mark.parametrize(
    ("phrases", "name"),
    [
        (["well.", "(well)", ",", "so!"], "well, so"),
        (["<br /><br />if", "/>if", "<i>then</i> &amp;"], "if, then"),
        (["isn't", "x-ray", "$1.50", "$$$"], "$1.50, isn't, x-ray…"),
        (["avoid", "to avoid", "👍"], "avoid, 👍…"),
        (["!", "!!", "and"], "(punctuation), and"),
        (["<br />"], "(markup)"),
    ],
)
def test_a_name_has_words_and_no_punctuation_or_markup(phrases, name):
    theme = Theme("", "", tuple((phrase, "z") for phrase in phrases))
    corpus = replace(flips(*theme.pairs), themes=(theme,))
    assert corpus.global_cfi(by="theme")["word_a"][0].rstrip("…") == name.rstrip("…")


def test_both_directions_of_a_flip_are_one_theme(lexicon):
    pairs = [*OPINIONS[:3], *(pair[::-1] for pair in OPINIONS[3:])]
    corpus = themed(lexicon.explain_corpus(*zip(*pairs, strict=True)))
    assert corpus.global_cfi(by="theme")["count"].tolist() == [6]
    assert corpus.global_cfi(by="theme", symmetric=False)["count"].tolist() == [3, 3]


def test_themes_are_saved_and_a_part_keeps_them_but_no_other_phrases(corpus, tmp_path):
    corpus.save(tmp_path / "all.jsonl")
    assert load(tmp_path / "all.jsonl") == corpus
    part = corpus[2:4]
    assert part.global_cfi(by="theme")["word_a"].tolist() == ["horse, tiger"]
    part.save(tmp_path / "part.jsonl")
    others = {word for pair in (*THINGS[:2], *THINGS[4:], ("monday", "friday")) for word in pair}
    assert not others & set(re.findall(r"\w+", (tmp_path / "part.jsonl").read_text()))


def test_saved_parts_that_share_no_word_line_up_by_theme(corpus, tmp_path):
    parts = {"first": corpus[2:4], "second": corpus[4:10]}
    for name, part in parts.items():
        part.save(tmp_path / name)
    lines = compare({name: load(tmp_path / name) for name in parts}, by="theme").global_cfi
    assert lines["first"].tolist() == pytest.approx([0.8, 0])
    assert lines["second"].tolist() == pytest.approx([0.8 * 4 / 6, 0.8 * 2 / 6])
    name = lines.index.get_level_values("word_a")[0]
    assert set(name.rstrip("…").split(", ")) <= set(FIELDS["animals"][2:])

    lines = compare({"part": parts["first"], "all": corpus}, by="theme").global_cfi
    assert lines[["part", "all"]].to_numpy().tolist() == [pytest.approx([0.8, 0.8])]


def test_a_kept_edit_joins_the_theme_of_its_words_or_stands_alone(corpus):
    known, new = flips(("dog", "wrench"), ("cat", "spoon"))
    assert corpus.with_explanation(0, known).global_cfi(by="theme")["count"][0] == 8
    edited = corpus.with_explanation(0, new)
    assert samples.sums(edited.global_cfi(by="theme"))["n", "cat", "p", "spoon"] == (0.8, 1)
    assert edited[:2].with_explanation(0, corpus[0]) == corpus[:2]


def test_no_themes_and_nothing_to_group():
    with pytest.raises(ValueError, match=r"explainer\.themes"):
        flips(("bad", "good")).global_cfi(by="theme")
    assert themed(flips(("bad", "bad"))).global_cfi(by="theme", intervals=True).empty
    assert themed(flips(("not bad", "bad"))).global_cfi(by="theme")["theme"][0] == "not ↔ ∅"


@pytest.mark.slow
def test_the_real_encoder_recovers_fields_and_keeps_opposites_apart():
    fields = {
        " ".join(FIELDS["animals"]): " ".join(FIELDS["tools"]),
        "piano guitar flute trumpet cello drums": "carrot onion potato cabbage spinach celery",
        "sad miserable unhappy gloomy": "happy joyful cheerful glad",
        "delighted pleased merry elated": "depressed sorrowful dejected melancholy",
    }
    pairs = [pair for a, b in fields.items() for pair in zip(a.split(), b.split(), strict=True)]
    corpus = Explainer(lambda texts: [0.5] * len(texts)).themes(flips(*pairs))
    assert members(corpus) == {frozenset(words.split()) for words in fields}
