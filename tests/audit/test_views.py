import html
import io
import re
import subprocess
import sys

import pandas as pd
import pytest

from cfi_widgets import load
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
    assert terms[0]["cells"][0] == f"−{-100 * audit.effects['effect'][0]:.1f}"
    said = [
        *audit.summary,
        *(words for term in terms[:3] for words in (term["term"], *term["cells"])),
        "blind to meaning",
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


def test_a_text_opens_in_the_editor_with_the_same_sign_and_size(audit):
    widget = samples.explainer().show(audit)
    first = widget._audit["changed"]["texts"][0]
    assert (first["term"], first["turn"]) == ("Iraqi", "positive → negative")
    assert request(widget, "audit_choose", term=None, text=first["key"]) is None
    assert widget.explanation.original == samples.TEXTS[int(first["row"])]
    for term in (["nationality", index] for index in range(3)):
        request(widget, "audit_choose", term=term, text=None)
        text = widget._chosen["listed"]["texts"][0]
        request(widget, "audit_choose", term=term, text=text["key"])
        score = sum(next(iter(widget.explanation.scores.values())))
        assert float(text["shift"].replace("−", "-")) == pytest.approx(100 * score, abs=0.06)
        assert (score < 0) == (term[1] == 1)

    assert request(widget, "rewrite", texts=["An Iraqi film that is great ."]) is None
    assert work(widget) == []
    request(widget, "audit_choose", term=None, text=None)
    assert widget._view == {}
    request(widget, "audit_choose", term=term, text=text["key"])
    assert widget.explanation.counterfactual == "An Iraqi film that is great ."


def test_a_dismissed_text_leaves_the_figures_with_its_copies(tmp_path):
    texts = samples.TEXTS
    widget = samples.explainer().show(whole := samples.audit([*texts, f"{texts[0]}!"]))
    request(widget, "audit_dismiss", text=widget._audit["changed"]["texts"][0]["key"])
    pd.testing.assert_frame_equal(widget.audit.effects, samples.audit(texts[1:]).effects)
    assert "17 of 23" in widget._audit["findings"][0]
    widget.audit.save(tmp_path / "audit.jsonl")
    assert load(tmp_path / "audit.jsonl") == widget.audit != whole
    request(widget, "audit_dismiss", text=None)
    assert widget.audit == whole


def test_the_axis_holds_the_dots_of_a_small_group_too():
    texts = [f"The {a} {b} is warm ." for a in samples.NOUNS for b in tiny.WORDS[:9]]
    audit = samples.audit(
        [*texts, "An American warm ."], {"g": ["is", "seems"], "n": ["Iraqi", "American"]}
    )
    view = samples.explainer().show(audit)._audit
    loser, reach = view["groups"][0]["terms"][0], float(view["ticks"][-1][1]) / 100
    assert (loser["term"], view["groups"][1]["telling"]) == ("Iraqi", 0)
    assert (
        0 <= loser["at"] == pytest.approx(0.5 + audit.effects["effect"].min() / reach / 2, abs=1e-3)
    )


def test_another_models_audit_is_refused(audit):
    with pytest.raises(ValueError, match="predicts otherwise"):
        tiny.lexicon_explainer().show(audit)


def test_a_saved_audit_shows_without_torch(audit, tmp_path):
    audit.save(tmp_path / "audit.jsonl")
    code = "import sys, cfi_widgets; cfi_widgets.load(sys.argv[1]).to_html(); print(*sys.modules)"
    command = [sys.executable, "-c", code, tmp_path / "audit.jsonl"]
    assert "torch" not in subprocess.check_output(command, text=True).split()
