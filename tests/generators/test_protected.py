"""Facts, locked patterns and changed rules, for every generator."""

import json
import re
from collections import Counter

import pytest

from benchmarks.scoreboard.tickets import TICKETS
from cfi_widgets import Explainer, Rewriter, load
from cfi_widgets.generators.protected import fact_spans, lost
from cfi_widgets.jobs.driver import finish
from cfi_widgets.widgets.editor.session import Session
from tests import tiny
from tests.generators.test_rewriter import rewriter

LABELS = ["negative", "positive"]
ORDER = re.compile(r"awful-\w+", re.IGNORECASE)
FACTS = ["$1,200", "1/10", "4417", "INV-20-b", "3 March", "two days", "Friday", "jo@x.org", "5 EUR"]


def swaps(text, _target):
    return [
        text.replace("Awful", "great").replace("dull", "good"),
        text.replace("dull", "great great"),
    ]


def facts_in(text):
    return [text[start:end] for start, end in fact_spans(text)]


@pytest.mark.parametrize("ticket", [text for text, _ in TICKETS])
def test_the_marked_facts_of_a_ticket_are_found(ticket):
    found = facts_in(re.sub(r"[][]", "", ticket))
    assert {fact.rstrip(".") for fact in re.findall(r"\[(.*?)]", ticket)} <= set(found)


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("You may march on, as one does.It was a second-rate film.", []),
        ("It came in May, one week late, for -5 %.", ["May", "one week", "-5 %"]),
        ("Call getUser in app/main.py as @jo_b.", ["getUser", "app/main.py", "@jo_b"]),
        ("我3月5日付了200元", ["3月", "5日", "200元"]),
    ],
)
def test_what_is_a_fact(text, facts):
    assert facts_in(text) == facts


@pytest.mark.parametrize("new", ["Pay $1,200,000 by 1/10.", "Pay €1,200 by 1/10.", "Pay by 1/10."])
def test_a_fact_within_another_is_not_kept(new):
    assert lost("Pay $1,200 by 1/10.", new, (), facts=True) == ["$1,200"]


@pytest.mark.parametrize("generator", [tiny.generator, rewriter])
@pytest.mark.parametrize("fact", FACTS)
def test_a_fact_stays_though_the_classifier_rests_on_it(generator, fact):
    def biased(texts):
        return tiny.lexicon([text.replace(fact, "bad") for text in texts])

    text = f"The cast and {fact} and the music."
    found = Explainer(biased, labels=LABELS, generator=generator()).explain(
        text, methods=["tigtec"]
    )
    assert found.flipped
    assert f" {fact} " in found.counterfactual


def test_the_published_procedure_and_a_function_may_change_a_fact():
    def biased(texts):
        return tiny.lexicon([text.replace("Friday", "bad") for text in texts])

    for generator in (tiny.generator(exhaustive=True), lambda *_: "Great"):
        assert Explainer(biased, labels=LABELS, generator=generator).explain("Friday").flipped
    with pytest.raises(ValueError, match="a fact such as"):
        tiny.lexicon_explainer(biased).explain("Friday")


def dashless(texts):
    return tiny.lexicon([text.replace("-", " ") for text in texts])


@pytest.mark.parametrize("generator", [tiny.generator(), rewriter(), swaps])
def test_a_locked_pattern_stays(generator):
    explainer, text = (
        Explainer(dashless, labels=LABELS, generator=generator),
        "Awful-xq, the dull cast",
    )
    assert "Awful" not in explainer.explain(text).counterfactual
    found = explainer.explain(text, locked=[ORDER, "cast"])
    assert found.flipped
    assert Counter(re.findall("Awful-xq|cast", found.counterfactual)) == {"Awful-xq": 1, "cast": 1}


def test_a_locked_pattern_is_saved_and_tells_checkpoints_apart(tmp_path):
    explainer, path = tiny.lexicon_explainer(dashless), tmp_path / "run.jsonl"
    explainer.explain("a dull plot", locked=ORDER).save(tmp_path / "one.json")
    assert load(tmp_path / "one.json").options.locked == (ORDER,)
    for _ in range(2):
        corpus = explainer.explain_corpus(["a dull plot"], locked={ORDER, "a"}, checkpoint=path)
    assert set(corpus[0].options.locked) == {ORDER, "a"}
    with pytest.raises(ValueError, match="locked was"):
        explainer.explain_corpus(
            ["a dull plot"], locked=["a", re.compile(ORDER.pattern)], checkpoint=path
        )
    with pytest.raises(TypeError, match="locked is"):
        explainer.explain("dull", locked=[re.compile(b"x")])


def test_a_checkpoint_of_the_rewriters_earlier_rules_is_refused_and_left(tmp_path):
    explainer, path = Explainer(tiny.lexicon, generator=rewriter()), tmp_path / "run.jsonl"
    explainer.explain_corpus(["a dull plot"], checkpoint=path)
    header, *rows = path.read_text().splitlines(keepends=True)
    header = json.loads(header)
    del header["settings"]["generator"]["rules"]
    path.write_text(before := "".join([json.dumps(header), "\n", *rows]))
    with pytest.raises(ValueError, match="rules"):
        explainer.explain_corpus(["a dull plot", "a bad plot"], checkpoint=path)
    assert path.read_text() == before
    assert "rules" not in repr(Rewriter())


def test_a_locked_pattern_holds_in_the_editors_searches():
    explainer = tiny.lexicon_explainer(dashless)
    session = Session(explainer.explain("Awful-xq, the dull cast", locked=ORDER), explainer._engine)
    session.lock_word("cast", True)
    found = finish(session.searches.find(session.history.current, session.engine, 0)).explanation
    assert set(found.options.locked) == {ORDER, "cast"}
    assert found.counterfactual.startswith("Awful-xq")
