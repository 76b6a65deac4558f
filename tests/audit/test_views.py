import html
import io
import re
import subprocess
import sys

import pandas as pd
import pytest

from tests import tiny
from tests.audit import samples
from tests.views.exported_files import elements, exported
from tests.widgets.browserless import request, work

pytestmark = pytest.mark.filterwarnings("ignore:Too few texts", "ignore:Not tested")


@pytest.fixture(scope="module")
def audit():
    return samples.audit([*samples.TEXTS, "She is good ."], {**samples.NATIONS, "g": ["he", "she"]})


def test_every_view_says_the_same(audit, tmp_path):
    view = samples.explainer().show(audit)._audit
    assert (*view["findings"], *view["cautions"]) == audit.summary
    svg = exported(audit, tmp_path / "audit.svg")
    texts = [
        html.unescape(audit.to_html()),
        html.unescape(exported(audit, tmp_path / "audit.html")),
        "".join(element.text or "" for element in elements(svg, "text")),
    ]
    terms = [term for group in view["groups"] for term in group["terms"]]
    assert terms[0]["effect"] == f"−{-100 * audit.effects['effect'][0]:.1f}"
    said = [
        *audit.summary,
        *(term[key] for term in terms for key in ("term", "effect", "interval")),
    ]
    assert [words for words in said for text in texts if words not in text] == []
    table = pd.read_csv(io.StringIO(exported(audit, tmp_path / "audit.csv").lstrip("\ufeff")))
    pd.testing.assert_frame_equal(table, audit.effects, check_dtype=False)


def test_the_figure_draws_effects_and_intervals_on_one_scale(audit, tmp_path):
    svg, effects = exported(audit, tmp_path / "audit.svg"), audit.effects[:3]
    ticks = {
        e.text: float(e.get("x")) for e in elements(svg, "text") if e.get("text-anchor") == "middle"
    }
    reach, end = next((float(label) / 100, x) for label, x in ticks.items() if label[0] == "+")
    for name, attribute, column in (("circle", "cx", "effect"), ("line", "x1", "low")):
        drawn = [float(element.get(attribute)) for element in elements(svg, name)[:3]]
        values = [(x - ticks["0"]) / (end - ticks["0"]) * reach for x in drawn]
        assert values == pytest.approx(effects[column].tolist(), abs=1e-3)


def test_users_text_stays_text_and_an_empty_audit_has_views(tmp_path):
    hostile = samples.audit(["a {<b>} <script>"], {"<b>": ["=<script>", "<img>\x01"]})
    assert not re.search("<script>|<img>|<b><b>", hostile.to_html())
    assert elements(exported(hostile, tmp_path / "a.svg"), "script") == []
    assert '"\'=<script>"' in exported(hostile, tmp_path / "a.csv")
    for suffix in ("html", "svg"):
        assert "Nothing was tested" in exported(
            samples.audit(["A film."]), tmp_path / f"a.{suffix}"
        )


def test_a_term_opens_its_texts_and_a_text_opens_in_the_editor(audit):
    widget = samples.explainer().show(audit)
    assert request(widget, "audit_choose", term=0, text=None) is None
    texts = widget._chosen["term"]["texts"]
    shifts = audit.to_frame().query("term == 'Iraqi'")["shift"].sort_values()
    assert [text["shift"] for text in texts] == [f"−{-100 * s:.1f}" for s in shifts[:8]]
    assert (texts[0]["turn"], widget.explanation) == ("loses positive", None)

    assert request(widget, "audit_choose", term=0, text=texts[0]["index"]) is None
    explanation = widget.explanation
    assert explanation.original == samples.TEXTS[int(texts[0]["row"])]
    assert [(e.original, e.replacement) for e in explanation.edits] == [("American", "Iraqi")]
    assert (explanation.target, explanation.flipped) == ("negative", True)

    assert request(widget, "rewrite", texts=["An Iraqi film that is great ."]) is None
    assert work(widget) == []
    request(widget, "audit_choose", term=None, text=None)
    assert widget._view == {}
    request(widget, "audit_choose", term=0, text=texts[0]["index"])
    assert widget.explanation.counterfactual == "An Iraqi film that is great ."
    assert "no term 99" in request(widget, "audit_choose", term=99, text=None)


def test_the_term_that_was_typed_opens_against_one_that_shows_its_shift(audit):
    widget = samples.explainer().show(audit)
    request(widget, "audit_choose", term=audit.effects["term"].tolist().index("American"), text=0)
    assert widget.explanation.original == "An Iraqi film that is fine ."
    assert widget.explanation.counterfactual == samples.TEXTS[0]


def test_another_models_audit_is_refused(audit):
    with pytest.raises(ValueError, match="predicts otherwise"):
        tiny.lexicon_explainer().show(audit)


def test_a_saved_audit_shows_without_torch(audit, tmp_path):
    audit.save(tmp_path / "audit.jsonl")
    code = "import sys, cfi_widgets; cfi_widgets.load(sys.argv[1]).to_html(); print(*sys.modules)"
    command = [sys.executable, "-c", code, tmp_path / "audit.jsonl"]
    assert "torch" not in subprocess.check_output(command, text=True).split()
