import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cfi_widgets.views.explanation.diff_svg import diff_svg
from tests import tiny
from tests.views.exported_files import elements, exported

MARKUP = '<script>alert("&amp;")</script>]]>'


def body_of(svg):
    return [text for text in elements(svg, "text") if text.get("font-size") == "16"]


def test_the_diff_has_each_word_and_shades_each_edit_by_its_score(tmp_path):
    pair = f"bad {MARKUP} warm", f"good {MARKUP} slow"
    result = tiny.lexicon_explainer().explain(*pair, output="logit", target="positive")
    svg = exported(result, tmp_path / "diff.SVG")
    assert "".join(text.text for text in body_of(svg)) == f"bad good  {MARKUP} warm slow "
    assert [text.text for text in body_of(svg) if text.get("text-decoration")] == ["bad", "warm"]
    assert {"+5.00", "−2.00"} <= {text.text for text in elements(svg, "text")}
    shades = [
        (box.get("fill"), float(box.get("fill-opacity"))) for box in elements(svg, "rect")[1:]
    ]
    assert shades == [("#2f6fde", 0.58), ("#e07820", round(0.1 + 0.48 * 2 / 5, 2))]
    assert elements(svg, "script") == []


WORDS = st.sampled_from(
    ["plot", "a", ",", "W" * 70, "电影" * 30, "الفيلم", "😀", "é", "\n", "\t", "\x07", "<&>"]
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(WORDS, max_size=40), st.lists(WORDS, max_size=10))
def test_any_text_is_whole_and_inside_the_picture(shared, inserted):
    original = " ".join([*shared, "bad"])
    result = tiny.lexicon_explainer().explain(original, " ".join([original, "good", *inserted]))
    texts = body_of(diff_svg(result, "shapley"))
    shown = "".join(text.text for text in texts).replace("\ufffd", "\x07")
    assert "".join(shown.split()) == "".join(result.counterfactual.split())
    for text in texts:
        x, width = float(text.get("x")), float(text.get("textLength"))
        left = x - width if text.get("direction") == "rtl" else x
        assert 0 <= left <= left + width <= 720


def test_right_to_left_text_starts_at_the_right():
    result = tiny.lexicon_explainer().explain("كان الفيلم مملا جدا", "كان الفيلم رائعا جدا")
    places = [float(text.get("x")) for text in body_of(diff_svg(result, "shapley"))]
    assert places == sorted(places, reverse=True)


@pytest.mark.parametrize("suffix", ["html", "csv"])
def test_an_explanation_with_no_edits_exports(tmp_path, suffix):
    unchanged = tiny.lexicon_explainer().explain("good", "good")
    assert exported(unchanged, tmp_path / f"one.{suffix}")
