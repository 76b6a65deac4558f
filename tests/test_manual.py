"""The manual and the docstrings, held against the code."""

import doctest
import inspect
import re
import warnings
from functools import cache
from pathlib import Path

import pytest

import cfi_widgets
from cfi_widgets import Explainer, compare, read_pairs
from cfi_widgets.results.comparison import Comparison
from tests import tiny
from tests.audit import samples as audits
from tests.corpus import samples as corpora
from tests.diagnosis import samples as diagnoses

ROOT = Path(__file__).parents[1]
PAGES = [
    *(ROOT / f"{n}.md" for n in ("README", "CHANGELOG", "CONTRIBUTING")),
    *sorted((ROOT / "docs").glob("*.md")),
]
IMPORTED = {name: getattr(cfi_widgets, name) for name in cfi_widgets.__all__}
CLASSES = IMPORTED | {"Comparison": Comparison}
RESULTS = {"Explanation", "Corpus", "Audit", "Diagnosis", "Comparison"}
"""Users get these from a call, and never pass their arguments."""


def listed(page):
    """Under each heading, what the first cells of its table have in backquotes."""
    sections = re.split(r"^## (.*)\n", (ROOT / "docs" / page).read_text(), flags=re.MULTILINE)
    return {
        heading.strip("`"): re.findall(r"`(.*?)`", " ".join(re.findall(r"(?m)^\| (.*?) \|", text)))
        for heading, text in zip(sections[1::2], sections[2::2], strict=True)
    }


def name_of(entry):
    return re.match(r"\w+", entry)[0]


INTERFACE = listed("interface.md")
ENTRIES = {name_of(entry): entry for entry in INTERFACE["What you import"]} | {
    f"{owner}.{name_of(entry)}": entry for owner in CLASSES for entry in INTERFACE.get(owner, ())
}


def find(name):
    owner, _, member = name.partition(".")
    return inspect.getattr_static(CLASSES[owner], member, None) if member else CLASSES[owner]


CALLABLES = [*CLASSES, *(n for n in ENTRIES if "." in n and inspect.isfunction(find(n)))]


def arguments(name):
    if isinstance(find(name), type) and issubclass(find(name), Warning):
        return []
    parameters = inspect.signature(find(name)).parameters
    return [word for word in parameters if word != "self" and not word.startswith("_")]


def described(docstring, heading):
    section = re.search(rf"^{heading}:\n((?: .*\n?)+)", docstring, re.MULTILINE)
    names = re.findall(r"^    ([\w*, ]*\w): \S", section[1], re.MULTILINE) if section else []
    return [word for line in names if line[0] != " " for word in re.findall(r"\w+", line)]


def example(name):
    return "".join(e.source for e in doctest.DocTestParser().get_examples(find(name).__doc__))


def test_the_interface_lists_all_that_can_be_imported():
    assert {name for name in ENTRIES if "." not in name} == set(IMPORTED)


@pytest.mark.parametrize("name", [name for name, entry in ENTRIES.items() if "(" in entry])
def test_the_interface_gives_the_real_arguments(name):
    written = re.findall(r"\w+", ENTRIES[name])[1:]
    real = arguments(name)
    assert written == ([a for a in real if a in written] if "..." in ENTRIES[name] else real)


@pytest.mark.parametrize("name", CALLABLES)
def test_a_docstring_has_arguments_returns_and_an_example(name):
    docstring = inspect.getdoc(find(name))
    if name not in RESULTS:
        assert sorted(described(docstring, "Args")) == sorted(arguments(name))
    if name not in CLASSES or inspect.isfunction(find(name)):
        returns = inspect.signature(find(name)).return_annotation not in (None, "None")
        assert ("\nReturns:\n" in docstring) == returns
    assert name.rpartition(".")[2] in example(name) or name in RESULTS
    assert example(name)


@pytest.mark.parametrize("name", [name for name in ENTRIES if name not in CALLABLES])
def test_an_attribute_is_described(name):
    owner, member = name.split(".")
    docstring = inspect.getdoc(find(owner))
    if member not in described(docstring, "Attributes") + described(docstring, "Args"):
        assert isinstance(find(name), property) or hasattr(find(name), "func")
        assert find(name).__doc__


@cache
def frames():
    corpus = corpora.themed(corpora.judged(methods=["shapley", "lime"]))
    explainer, audit = tiny.lexicon_explainer(), audits.audit(y_true=["positive"] * 24)
    diagnosis = diagnoses.diagnosis()
    comparison = compare({"old": corpus, "new": corpus})
    return {
        "Explainer.predict": [explainer.predict("good")],
        "Explanation.to_frame": [explainer.verify(corpus[0]).to_frame()],
        "Corpus.pairs": [corpus.pairs()],
        "Corpus.to_frame": [corpus.to_frame()],
        "Corpus.global_cfi": [
            corpus.global_cfi(by=by, intervals=True) for by in ("pair", "word", "theme")
        ],
        "Corpus.agreement": [corpus.agreement("shapley", "lime")],
        "Corpus.failures": [corpus.failures, audit.failures, diagnosis.failures],
        "Corpus.metadata": [corpus.metadata.add_prefix("metadata_")],
        "Comparison.summary": [comparison.summary],
        "Comparison.changed": [comparison.changed],
        "Comparison.global_cfi": [comparison.global_cfi],
        "Audit.groups": [audit.groups],
        "Diagnosis.causes": [diagnosis.causes],
        "Diagnosis.errors": [diagnosis.errors.drop(columns="channel")],
        "Diagnosis.neutralize": [diagnosis.neutralize(["a", "b"], ["no", "yes"])],
        "Audit.effects": [audit.effects],
        "Audit.to_frame": [audit.to_frame()],
    }


PLACEHOLDERS = {
    "<label>": ["negative", "positive"],
    "<method>": ["shapley", "lime"],
    "<metadata>": ["metadata_source"],
    "<name>": ["old", "new"],
    "<column>": ["label"],
}


def columns(table):
    names = listed("tables.md")[table]
    for placeholder, values in PLACEHOLDERS.items():
        names = [name.replace(placeholder, value) for name in names for value in values]
    return set(names)


def test_the_tables_have_the_listed_columns():
    assert {*frames(), "read_pairs"} == set(listed("tables.md"))
    real = {table: {name for f in made for name in f} for table, made in frames().items()}
    assert real == {table: columns(table) for table in real}


def test_read_pairs_has_the_listed_columns(tmp_path):
    (tmp_path / "pairs.csv").write_text("pair_id,label,text\n1,no,A dull plot\n1,yes,A fine plot\n")
    assert set(read_pairs(tmp_path / "pairs.csv")) == columns("read_pairs") | {"pair_id"}


def anchors(page):
    text = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_leads_to_every_page():
    assert [
        p.name for p in PAGES[1:] if f"({p.relative_to(ROOT)})" not in PAGES[0].read_text()
    ] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in p.read_text()], ids=lambda p: p.name
)
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)), {})


@pytest.fixture(scope="module")
def readers_variables():
    """What the docstrings' examples take for given."""
    explainer, texts = Explainer(), [f"{name} is American." for name in "ABCDEFGHIJ"]
    corpus = explainer.explain_corpus(["A bad film."], ["A good film."])
    explanation = explainer.explain("The plot was dull.", "The story was clever.")
    return IMPORTED | {
        "Path": Path,
        "warnings": warnings,
        "explainer": explainer,
        "texts": texts,
        "labels": ["POSITIVE"] * len(texts),
        "diagnosis": explainer.diagnose(texts, ["POSITIVE"] * len(texts)),
        "explanation": explanation,
        "widget": explainer.show(explanation),
        **dict.fromkeys(["corpus", "old_corpus", "new_corpus"], corpus),
        "comparison": compare({"old": corpus, "new": corpus}),
        "audit": explainer.audit(texts, audits.NATIONS, target="POSITIVE"),
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLABLES)
def test_a_docstrings_example_runs(name, readers_variables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("reviews.csv").write_text("review,rewrite\nA bad film.,A good film.\n")
    exec(example(name), dict(readers_variables))
