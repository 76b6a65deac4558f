"""The exported pages in Firefox."""

import pytest

from tests import tiny
from tests.browser.firefox import eventually, running_firefox
from tests.browser.word_fit import BROKEN_WORDS, WIDE_FONT, five_classes
from tests.corpus import samples

pytestmark = [pytest.mark.hosts, pytest.mark.filterwarnings("ignore:Of .* rows")]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with running_firefox(tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox


@pytest.fixture
def firefox(running):
    running.errors.clear()
    yield running
    assert running.errors == []


def test_a_corpus_page(firefox, tmp_path):
    samples.themed(samples.judged()).export(tmp_path / "page.html")
    firefox.open(tmp_path / "page.html")
    firefox.click("button", "By pair")
    eventually(lambda: firefox.texts(".plain")[:2] == ["bad", "dull"])
    firefox.click("button", "Same meaning")
    eventually(lambda: firefox.texts(".plain") == ["not"])
    firefox.click("button", "All texts")
    firefox.click("input[type=search]")
    firefox.type("CLEV")
    eventually(lambda: firefox.texts(".plain") == ["dull"])
    firefox.click(".plain")
    firefox.click(".excerpt")
    eventually(lambda: "very clever" in "".join(firefox.texts(".diff")))
    firefox.click("button", "Close text")
    eventually(lambda: not firefox.texts(".diff"))
    assert firefox.value("view.activeElement.matches('.excerpt')")


@pytest.mark.parametrize("width", [1200, 400])
def test_words_are_whole(firefox, tmp_path, width):
    five_classes().export(tmp_path / "page.html")
    firefox.open(tmp_path / "page.html", width)
    firefox.value(f'view.querySelector(".card").style = "{WIDE_FONT}"')
    assert len(firefox.texts(".flow .name")) == 8
    assert firefox.value(f"({BROKEN_WORDS})(view.querySelector('.card'))") == []


def test_an_explanations_page(firefox, tmp_path):
    pair = ("dull <b>and</b> slow", "clever <b>and</b> fine")
    result = tiny.lexicon_explainer().explain(*pair, methods=["shapley", "tigtec"])
    result.export(tmp_path / "page.html")
    firefox.open(tmp_path / "page.html")

    def shows(method):
        return f"{result.scores[method][0]:+.2f}" in "".join(firefox.texts(".diff"))

    assert (shows("shapley"), shows("tigtec")) == (True, False)
    assert "<b>and</b>" in "".join(firefox.texts(".diff"))
    firefox.click("button", "More")
    firefox.click("[aria-label='Shade by'] button", "TIGTEC-CFI")
    eventually(lambda: shows("tigtec"))
