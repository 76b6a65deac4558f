"""Code that an offline page needs a copy of. Each table in `twins/` tests both copies.

A case is a function's Python name, its arguments, and its result.
"""

import json
import re
import subprocess
from importlib import import_module
from pathlib import Path

import pytest

from cfi_widgets import Explainer
from cfi_widgets.views.corpus.archive import archive_of
from cfi_widgets.views.corpus.navigator import CorpusNavigator
from cfi_widgets.views.export import as_json
from tests.corpus import samples

HERE = Path(__file__).parent
JS = HERE.parents[1] / "js"


@pytest.fixture(params=sorted(HERE.glob("twins/*.json")), ids=lambda path: path.stem)
def table(request):
    return json.loads(request.param.read_text(encoding="utf-8"))


def test_the_python_copy(table):
    module = import_module(table["python"])
    results = [[name, given, getattr(module, name)(*given)] for name, given, _ in table["cases"]]
    assert results == table["cases"]


def test_the_typescript_copy(table):
    def call(name, given):
        camel_case = re.sub("_(.)", lambda match: match[1].upper(), name)
        return f"twin.{camel_case}(...{json.dumps(given)})"

    calls = ", ".join(call(name, given) for name, given, _ in table["cases"])
    results = in_node(table["typescript"], f"[{calls}]")
    assert results == [expected for _, _, expected in table["cases"]]


def in_node(module, expression):
    def run(command, script):
        return subprocess.check_output(command, input=script, cwd=JS, encoding="utf-8")

    source = f'import * as twin from "./{module}"; console.log(JSON.stringify({expression}))'
    return json.loads(run(["node"], run([JS / "node_modules/.bin/esbuild", "--bundle"], source)))


# Browsing a corpus: views/corpus/navigator.py in a kernel, and js/src/corpus/archive.ts in a page.

LABELS = ["wild", "shop", "news"]
LONG = "so " * 50 + "ends"
ROWS = [  # The original and its label, the counterfactual and its label and probability.
    ("cat", "wild", "hammer", "shop", 0.9),
    ("dog", "wild", "saw", "shop", 0.8),
    ("goat", "wild", "drill", "shop", 0.7),
    ("wolf", "wild", "axe", "shop", 0.6),
    ("saw a", "wild", "dog a", "shop", 0.55),
    ("hammer b", "shop", "cat b", "wild", 0.85),
    ("Straße", "shop", LONG, "news", 0.75),
    ("tiger", "wild", "chisel", "shop", 0.3),
]
ANIMALS, STREET = "cat, dog, goat…", "strasse"
BY_PAIR, BY_WORD = {"by": "pair"}, {"by": "word"}
# What a reader does, in which a number chooses that line; the lines then; the chosen one's texts.
BROWSING = [
    ([], [ANIMALS, STREET], []),
    ([0], [ANIMALS, STREET], [0, 5, 1, 2, 3, 4]),
    ([{"search": " WOLF "}, 0], [ANIMALS], [3]),
    ([0, {"search": "saw"}], [ANIMALS], [1, 4]),
    ([{"search": "dog, goat…"}, 0], [ANIMALS], [0, 5, 1, 2, 3, 4]),
    ([{"search": "tiger"}], [], []),
    ([{"search": "tiger", "flipped_only": False}, 0], [ANIMALS], [7]),
    ([{"search": "Straße"}], [STREET], []),
    ([{"search": "so ends"}, 0], [STREET], [6]),
    ([0, {"meaning": "same"}], ["wolf"], [3]),
    ([{"meaning": "same", "search": "cat"}], [], []),
    ([0, {"flipped_only": False}], [ANIMALS, STREET], [0, 5, 1, 2, 3, 7, 4]),
    ([{"symmetric": False}], ["cat, dog, goat…", "hammer", STREET, "saw"], []),
    ([0, {"min_count": 7}], [], []),
    ([{"labels": ["shop", "news"]}], [STREET], []),
    ([{"labels": ["shop", "news"]}, {"flipped_only": False}], [ANIMALS, STREET], []),
    ([1, BY_PAIR], ["cat", "dog", STREET, "goat", "wolf", "saw"], []),
    ([BY_PAIR, {"search": "cat"}, 0, {"lemmatize": True}], ["cat"], [0, 5]),
    ([BY_PAIR, {"min_count": 2}, 0], ["cat"], [0, 5]),
    ([BY_PAIR, {"search": "o", "sort": "word_a"}], ["wolf", STREET, "saw", "goat", "dog"], []),
    (
        [BY_PAIR, {"search": "t", "sort": "word_b"}, {"measure": "mean"}],
        ["cat", STREET, "goat"],
        [],
    ),
    ([BY_WORD, {"search": "e", "sort": "label"}], ["hammer", STREET, "axe", "ends"], []),
]


@pytest.fixture(scope="module")
def corpus():
    answers = {}
    for original, source, edited, target, p in ROWS:
        answers[original] = [float(label == source) for label in LABELS]
        answers[edited] = [{source: 1 - p, target: p}.get(label, 0) for label in LABELS]
    explainer = Explainer(lambda texts: [answers[text] for text in texts], labels=LABELS)
    found = explainer.explain_corpus([r[0] for r in ROWS], [r[2] for r in ROWS], progress=False)
    return samples.themed(found).with_verdict(3, False)


def in_the_kernel(corpus, steps):
    navigator = CorpusNavigator(corpus)
    for step in steps:
        lines = navigator.view["lines"]
        navigator.change(step if isinstance(step, dict) else {"selected": lines[step]["id"]})
    return as_json(navigator.view)


@pytest.fixture(scope="module")
def in_a_page(corpus):
    archive = json.dumps(as_json(archive_of(CorpusNavigator(corpus))))
    script = """((archive, cases) => cases.map((steps) => steps.reduce(
        (view, step) =>
            twin.browse(archive, view, step >= 0 ? { selected: view.lines[step].id } : step),
        twin.browse(archive, archive.view, {}))))"""
    cases = json.dumps([steps for steps, _, _ in BROWSING])
    return in_node("src/corpus/archive.ts", f"{script}({archive}, {cases})")


@pytest.mark.parametrize("case", range(len(BROWSING)))
def test_a_corpus_is_browsed_alike_in_the_kernel_and_in_a_page(corpus, in_a_page, case):
    steps, lines, texts = BROWSING[case]
    kernel, page = in_the_kernel(corpus, steps), in_a_page[case]
    for view in (kernel, page):
        assert [line.get("word", line.get("word_a")) for line in view["lines"]] == lines
        assert [text["index"] for text in view["texts"]] == texts
    for name in ("query", "tally", "total", "caption", "whyEmpty", "searched", "textTotal"):
        assert page[name] == json.loads(json.dumps(kernel[name])), name
    for name, number in (("lines", "sum"), ("top", "mean"), ("texts", "score")):
        ours, theirs = ([item[number] for item in view[name]] for view in (kernel, page))
        assert theirs == pytest.approx(ours, abs=1e-3), name
