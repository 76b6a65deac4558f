import base64
import gzip
import json
import re
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from cfi_widgets.views.corpus import archive
from cfi_widgets.views.corpus.navigator import CorpusNavigator
from tests import tiny
from tests.corpus import samples
from tests.views.exported_files import elements, exported


def test_the_flow_plot_is_to_scale(tmp_path):
    svg = exported(samples.corpus(), tmp_path / "flow.svg")
    widths = [float(band.get("stroke-width")) for band in elements(svg, "path")]
    assert widths[:3] == pytest.approx([80, 80 * 6 / 15, 80 * 1.5 / 15])
    left = [text.text for text in elements(svg, "text") if text.get("text-anchor") == "end"]
    assert left[:3] == ["negative", "bad", "dull"]
    directed = exported(samples.corpus(), tmp_path / "flow.svg", symmetric=False)
    assert "good (positive) → bad (negative): sum +5.000, count 1" in directed


def test_the_flow_plot_has_35_pairs_and_keeps_markup_as_text(tmp_path):
    originals = ["bad <", *(f"bad x{i}" for i in range(50))]
    edited = ["good &", *(f"good y{i}" for i in range(50))]
    corpus = tiny.lexicon_explainer().explain_corpus(originals, edited, progress=False)
    assert len(elements(exported(corpus, tmp_path / "flow.svg"), "path")) == 35
    names = {text.text for text in elements(exported(corpus[:1], tmp_path / "a.svg"), "text")}
    assert {"<", "&"} <= names


def test_options_choose_the_g_cfi_table(tmp_path):
    corpus = samples.corpus()
    for options in ({"by": "pair"}, {"by": "word"}, {"flipped_only": False}, {"intervals": True}):
        corpus.export(tmp_path / "table.csv", **options)
        table = pd.read_csv(
            tmp_path / "table.csv", keep_default_na=False, na_values={"low": "", "high": ""}
        )
        pd.testing.assert_frame_equal(table, corpus.global_cfi(**options), check_dtype=False)


def test_a_page_holds_the_texts_behind_the_top_lines_and_no_others(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_TEXTS", 2)
    monkeypatch.setattr(archive, "MOST_LINES", 2 * 16)
    originals = [*(f"slow x{i}" for i in range(5)), "awful end", "bad cast"]
    edited = [*(f"fine{' fine' * i} x{i}" for i in range(5)), "great end", "great cast"]
    corpus = tiny.lexicon_explainer().explain_corpus(originals, edited, progress=False)
    packed = re.search(r'text/plain">([^<]*)', exported(corpus, tmp_path / "page.html"))[1]
    held = json.loads(gzip.decompress(base64.b64decode(packed)))
    assert "2 of the 7 texts" in held["note"]
    assert "the 2 largest lines" in held["note"]
    assert len(held["texts"]) == 2
    assert "5" in held["texts"]
    assert {str(excerpt["index"]) for excerpt in held["excerpts"].values()} == set(held["texts"])


def test_a_page_that_holds_every_text_holds_every_line(monkeypatch):
    monkeypatch.setattr(archive, "MOST_LINES", 16)
    held = archive.archive_of(CorpusNavigator(samples.corpus()))
    assert len(held["tables"][0]["lines"]) == 7
    assert all(len(table["lines"]) == table["total"] for table in held["tables"])


def test_an_audit_is_shown_as_one(tmp_path):
    corpus = samples.swaps()
    html = corpus.to_html()
    assert "4 explained · 0 gained positive · 2 lost positive" in html
    assert html.index("martian") < html.index("lunar") < html.index("venusian")
    assert ("replacement" in html, "negative" in html, "≈0" in html) == (True, False, True)
    svg = exported(corpus, tmp_path / "flow.svg")
    assert svg.index("martian") < svg.index("lunar")
    assert "but 2 changed to another" in exported(corpus, tmp_path / "page.html", by="pair")


@pytest.mark.parametrize(
    ("output", "name"),
    [("probability", "probability"), ("logit", "log-odds"), ("margin", "margin")],
)
def test_the_caption_names_the_output(output, name):
    assert f"raised the {name} of the new label" in samples.corpus(output=output).to_html()


def test_each_kind_of_warning_is_told_once_with_its_count():
    corpus = samples.corpus()
    outcomes = [replace(e, warnings=(f"Only {i} <b>passes</b>.",)) for i, e in enumerate(corpus)]
    html = replace(corpus[:], outcomes=tuple(outcomes)).to_html()
    assert html.count("&lt;b&gt;passes") == 1
    assert "6 rows: <bdi>Only 0" in html


@pytest.mark.parametrize("suffix", ["html", "csv"])
def test_an_empty_corpus_exports(tmp_path, suffix):
    assert exported(samples.corpus()[:0], tmp_path / f"none.{suffix}")


@pytest.mark.parametrize(
    ("rows", "name", "options", "cause"),
    [
        ("a", "old.png", {}, "widget's button"),
        ("a", "old.svg", {"method": "ig"}, "no 'ig' scores"),
        ("a", "old.svg", {"by": "word"}, "shows pairs"),
        ("a", "old.html", {"by": "phrase"}, "'pair' or 'word'"),
        ("a", "old.html", {"lemmatize": "xx"}, "no lemmas"),
        ("e", "old.svg", {}, "flipped_only=False"),
    ],
)
def test_a_refused_export_leaves_the_old_file(tmp_path, rows, name, options, cause):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=cause):
        samples.corpus().select([rows]).export(tmp_path / name, **options)
    assert (tmp_path / name).read_text() == "old"


def test_a_saved_result_exports_without_torch_or_widgets(tmp_path):
    samples.corpus().save(tmp_path / "corpus.jsonl")
    script = (
        "import sys, cfi_widgets; corpus = cfi_widgets.load('corpus.jsonl')\n"
        "for name in ('a.html', 'a.svg'): corpus.export(name); corpus[0].export(name)\n"
        "assert not {'torch', 'ipywidgets', 'cfi_widgets.widgets'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
