import pytest
from playwright.sync_api import expect

from tests.browser.actions import button, edit_word, expect_rows, more

LONG = """
words = [tiny.WORDS[i % 7] + str(i) for i in range(500)]
edited = words.copy()
edited[:480:8] = ["good", "not slow"] * 30
w = explainer.show(" ".join(words), " ".join(edited), max_passes=240)
w
"""


def test_every_column_sorts(card):
    by_score = ["dull → clever", "slow → fine", "plot → story"]
    expect_rows(card, *by_score)
    table = card.get_by_role("table")
    expect(card.locator(".claim").first).to_be_visible()
    more(card)
    for column, expected in (
        ("Shapley", by_score[::-1]),
        ("Rank", by_score),
        ("Alone", by_score),
        ("Change", sorted(by_score)),
        ("#", ["plot → story", "dull → clever", "slow → fine"]),
    ):
        button(table, column).click()
        expect_rows(card, *expected)
    card.get_by_role("checkbox", name="plot → story").uncheck()
    button(table, "On").click()
    expect_rows(card, *by_score)


def test_table_and_text_are_linked(card):
    row, change = card.get_by_role("row", name="slow → fine"), button(card, "slow → fine")
    row.hover()
    expect(change).to_contain_class("hovered")
    change.hover()
    expect(row).to_contain_class("hovered")
    change.click()
    expect(row).to_contain_class("selected")


def test_side_by_side_spells_both_texts(card):
    button(more(card), "Side by side").click()
    expect(card.locator(".diff p").first).to_have_text("The plot was dull and slow.")
    expect(card.locator(".diff p").last.locator("ins")).to_have_text(["story", "clever", "fine"])


@pytest.mark.parametrize("theme", ["Dark", "Light"])
def test_it_follows_the_theme_and_passes_axe(notebook, card, theme):
    notebook.set_theme(theme)
    expect(notebook.page.locator(f".jp-OutputArea [data-theme={theme.lower()}]")).to_have_count(1)
    button(more(card), "+ TIGTEC-CFI").click()
    expect(card.get_by_role("figure")).to_have_count(2)
    edit_word(card, "was", "boom")
    expect(card.get_by_role("alert")).to_be_visible()
    assert notebook.violations() == []
    button(card, "Edit text").click()
    button(card, "Side by side").click()
    assert notebook.violations() == []
    notebook.python(run="w.theme = 'dark'")
    expect(card).to_have_css("background-color", "rgb(25, 28, 34)")


def test_500_words_with_60_edits_fit_in_400_pixels(notebook):
    card = notebook.show(LONG)
    card.evaluate("card => card.getRootNode().host.style.width = '400px'")
    expect(card.locator("td.name")).to_have_count(60)
    assert card.evaluate("card => card.scrollWidth") <= 400
    assert card.bounding_box()["height"] < 1400
    last = card.locator(".change").last
    card.get_by_role("row", name=last.get_attribute("aria-label")).click()
    expect(last).to_contain_class("selected")
    card.locator(".diff").scroll_into_view_if_needed()
    expect(last).to_be_in_viewport()


@pytest.mark.parametrize("methods", [["shapley"], ["shapley", "lime", "tigtec"]])
def test_at_400_pixels_no_table_scrolls_sideways(notebook, methods):
    pair = "'an uncharacteristically dull plot , slow', 'a wholeheartedly clever story , fine'"
    card = notebook.show(f"explainer.show({pair}, methods={methods})")
    expect(card.locator(".claim").first).to_be_visible()
    more(card)
    notebook.page.set_viewport_size({"width": 400, "height": 1100})
    try:
        overflow = "box => box.scrollWidth - box.clientWidth"
        notebook.page.wait_for_timeout(500)
        assert (card.evaluate(overflow), card.locator(".scroll").evaluate(overflow)) == (0, 0)
        for cell in card.locator("td.score, td.finding").all():
            assert cell.evaluate(overflow) == 0
    finally:
        notebook.page.set_viewport_size({"width": 1300, "height": 1100})


def test_right_to_left_text_runs_right_to_left(notebook):
    card = notebook.show("explainer.show('كان الفيلم مملا جدا', 'كان الفيلم رائعا جدا')")
    lefts = [button(card, name).bounding_box()["x"] for name in ("كان", "مملا → رائعا", "جدا")]
    assert lefts == sorted(lefts, reverse=True)
    button(card, "كان").press("ArrowLeft")
    expect(button(card, "الفيلم")).to_be_focused()


def test_a_dozen_classes_show_their_top_three_and_unread_edits_are_marked(notebook):
    card = notebook.show(
        "many = Explainer(*tiny.build(labels=[f'topic {i}' for i in range(12)]), max_length=6)\n"
        "many.show('the dull plot was very slow', 'the good plot was very warm')"
    )
    expect(more(card).locator(".class")).to_have_count(6)
    expect(card.get_by_label("Target").get_by_role("option")).to_have_count(12)
    expect(card.get_by_role("note")).to_contain_text("reads 6 tokens")
    expect(button(card, "slow → warm")).to_contain_text("not read")


def test_a_result_alone_is_read_only(notebook):
    card = notebook.show("ExplanationWidget(explainer.explain('a dull plot', 'a good plot'))")
    expect(card.get_by_role("status")).to_contain_text("Read-only")
    expect(button(card, "Edit text")).to_have_count(0)
    expect(card.get_by_role("checkbox")).to_have_count(0)
