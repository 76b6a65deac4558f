import re

from playwright.sync_api import expect

from tests.browser.actions import (
    button,
    edit_word,
    expect_in_kernel,
    expect_rows,
    expect_scored,
    more,
    rewrite,
)
from tests.browser.lab import SLOW_MS


def test_words_can_be_replaced_deleted_and_inserted(notebook, card):
    expect(card.locator(".verdict")).to_contain_text("✓ Flipped")
    edit_word(card, "dull → clever", "awful")
    expect(card.locator(".verdict")).to_contain_text("Not flipped")
    edit_word(card, "was", "very", "Insert after")
    edit_word(card, "was", "really", "Insert before")
    edit_word(card, "The", "", "Delete")
    expect_scored(notebook, "story really was very awful and fine.")
    score = notebook.python("w.explanation.scores['shapley'][-1]")
    expect(card.get_by_role("row", name="slow → fine")).to_contain_text(f"+{score:.3f}")


def test_switch_undo_redo_reset_and_target(notebook, card):
    card.get_by_role("checkbox", name="dull → clever").uncheck()
    expect_scored(notebook, "The story was dull and fine.")
    expect(button(card, "dull → clever")).to_contain_text("off")
    button(card, "Undo").click()
    expect(card.get_by_role("checkbox", name="dull → clever")).to_be_checked()
    button(card, "Redo").click()
    expect_scored(notebook, "The story was dull and fine.")
    button(more(card), "Reset").click()
    expect_scored(notebook, "The story was clever and fine.")
    card.get_by_label("Target").select_option("negative")
    expect(button(card, "dull → clever")).to_contain_text("−0.8")


def test_the_prediction_comes_first_and_old_scores_are_marked(notebook, card, holding):
    with holding("any('awful and slow' in text for text in texts)"):
        rewrite(card, "A story was awful and fine.")
        expect(card.locator(".verdict")).to_contain_text("Not flipped")
        expect(button(card, "slow → fine")).to_have_attribute("title", re.compile("stale"))
        # Past the time after which a silent kernel is said to be waited for.
        notebook.page.wait_for_timeout(2000)
        expect(card.get_by_role("status")).to_have_text(re.compile("Scores are stale. S\\w+…"))
    expect_scored(notebook, "A story was awful and fine.")


def test_a_failed_request_shows_why_and_keeps_what_was_typed(notebook, card):
    rewrite(card, "boom goes the text")
    expect(card.get_by_role("alert")).to_contain_text("the model broke")
    textbox = card.get_by_role("textbox", name="Counterfactual")
    expect(textbox).to_have_value("boom goes the text")
    textbox.fill(" ")
    button(card, "Re-score").click()
    expect(card.get_by_role("alert")).to_contain_text("is empty")
    button(card, "Discard").click()
    expect(card.get_by_role("alert")).to_have_count(0)
    edit_word(card, "was", "boom")
    expect(card.get_by_role("alert")).to_contain_text("the model broke")
    expect(card.get_by_role("textbox", name="New word")).to_have_value("boom")


def test_a_word_cannot_be_opened_until_the_edit_before_it_has_landed(notebook, card, holding):
    with holding("texts == ['The story very was clever and fine.']"):
        edit_word(card, "was", "very", "Insert before")
        expect(card.get_by_role("status")).to_contain_text("Waiting for the kernel")
        expect(card.get_by_role("status")).not_to_contain_text("cell")
        expect(button(card, "The")).to_be_disabled()
        expect(card.get_by_role("textbox", name="New word")).not_to_be_editable()
        button(card, "The").click(force=True)
    expect_scored(notebook, "The story very was clever and fine.")
    edit_word(card, "was", "is")
    expect_scored(notebook, "The story very is clever and fine.")


def test_typed_html_and_astral_characters_stay_in_place(notebook, card):
    text = "😀 𠮷 <img src=x onerror=alert(1)> $a$ الفيلم dull"
    rewrite(card, text)
    expect_scored(notebook, text)
    expect(card.locator("img")).to_have_count(0)
    edit_word(card, "dull", "good")
    expect_scored(notebook, text.replace("dull", "good"))


def test_the_keyboard_alone_edits_and_triggers_no_cell_command(notebook, card):
    keys = notebook.page.keyboard
    button(card, "More").focus()
    keys.press("Tab")
    expect(button(card, "plot → story")).to_be_focused()
    for key in ("a", "x", "d", "d", "ArrowDown", "ArrowLeft", "Enter"):
        keys.press(key)
    expect(card.get_by_role("textbox", name="New word")).to_be_focused()
    keys.type("had bad")
    keys.press("Enter")
    expect_scored(notebook, "The story had bad clever and fine.")
    expect(button(card, "was → had bad")).to_be_focused()
    keys.press("Space")
    keys.press("Escape")
    expect(button(card, "was → had bad")).to_be_focused()
    for key in (*["Shift+Tab"] * 4, "a", "x", "Enter", "End", "Enter"):
        keys.press(key)
    keys.type("Yes")
    keys.press("Control+Enter")
    expect_scored(notebook, "The story had bad clever and fine.\nYes")
    expect(notebook.page.locator(".jp-Notebook .jp-Cell")).to_have_count(1)


def test_the_focus_stays_on_its_word_or_change_when_words_come_in_before_it(notebook, card):
    button(card, "and").focus()
    notebook.python(run="w.counterfactual = 'Well The story was clever and fine.'")
    expect(button(card, "∅ → Well")).to_be_visible()
    expect(button(card, "and")).to_be_focused()
    expect(button(card, "and")).to_have_attribute("tabindex", "0")
    box = card.get_by_role("checkbox", name="slow → fine")
    box.focus()
    notebook.python(run="w.counterfactual = 'The story was clever and fine.'")
    expect(button(card, "∅ → Well")).to_have_count(0)
    expect(box).to_be_focused()


def test_the_text_box_follows_an_untick_and_the_row_stays_where_it_was(notebook, card):
    button(card, "Edit text").click()
    textbox = card.get_by_role("textbox", name="Counterfactual")
    textbox.fill("The story was clever and fine. Yes")
    expect(card.locator(".claim").first).to_be_visible()
    box = card.get_by_role("checkbox", name="dull → clever")
    box.hover()
    place = box.bounding_box()
    box.uncheck()
    expect(textbox).to_have_value("The story was dull and fine. Yes")
    expect(card.get_by_role("row", name="slow → fine")).to_contain_text("+0.058")
    assert box.bounding_box() == place
    button(card, "Re-score").click()
    expect_scored(notebook, "The story was dull and fine. Yes")
    expect(box).not_to_be_checked()


def test_in_a_narrow_widget_too_an_unticked_row_stays_under_the_pointer(notebook, card):
    card.evaluate("card => card.getRootNode().host.style.width = '400px'")
    summary, box = card.get_by_label("Summary"), card.get_by_role("checkbox", name="dull → clever")
    expect(summary).to_contain_text("flips it alone")
    box.hover()
    place = box.bounding_box()
    box.uncheck()
    expect(summary.get_by_role("listitem").first).not_to_contain_text("flips it alone")
    assert box.bounding_box() == place


def test_control_s_saves_from_inside_the_widget_and_other_keys_stay_there(notebook, card):
    button(card, "Edit text").click()
    is_dirty = f"{notebook.PANEL}.context.model.dirty"
    assert notebook.page.evaluate(is_dirty)
    notebook.page.keyboard.press("Control+s")
    notebook.page.wait_for_function(f"!{is_dirty}")
    button(card, "More").press("b")
    expect(notebook.page.locator(".jp-Notebook .jp-Cell")).to_have_count(1)


def test_the_word_editor_closes_with_its_word_and_else_keeps_working(notebook, card):
    editor = card.get_by_role("form", name="Word editor")
    edit_word(card, "was", "is")
    expect_scored(notebook, "The story is clever and fine.")
    for action in ("Undo", "Find a counterfactual"):
        button(card, "and").click()
        expect(editor).to_be_visible()
        button(card, action).click()
        expect(editor).to_have_count(0)
    button(card, "The").click()
    card.get_by_role("checkbox").first.uncheck()
    expect(card.locator(".change.off")).to_have_count(1)
    editor.get_by_role("group", name="Suggestions").get_by_role("button").first.click()
    expect(button(card, "The")).to_have_count(0)


def test_spacing_and_line_breaks_survive_and_a_callback_prints(notebook):
    card = notebook.show(
        """text = 'A "dull" plot.\\nVery well-known'
w = explainer.show(text, text + " cast")
w.on_rescore(lambda explanation: print(len(explanation.edits), "edits"))
w"""
    )
    edit_word(card, "dull", "so", "Insert before")
    edit_word(card, "well", "enough", "Insert after")
    edit_word(card, "Very", "", "Delete")
    expect_scored(notebook, 'A "so dull" plot.\nwell enough-known cast')
    expect(card.get_by_role("log")).to_have_text("4 edits")


def test_edits_are_merged_split_and_taken_by_sentence(card):
    button(card, "dull → clever").click()
    button(card, "Merge with next").click()
    expect_rows(card, "dull and slow → clever and fine", "plot → story")
    button(card, "dull and slow → clever and fine").click()
    button(card, "Split").click()
    expect_rows(card, "dull → clever", "slow → fine", "plot → story")
    button(more(card), "Sentence").click()
    expect(card.locator("td.name")).to_have_count(1)
    expect(button(card, "Sentence")).to_have_attribute("aria-pressed", "true")


def test_two_views_agree_and_survive_a_reload(notebook):
    notebook.show("w = explainer.show('a dull plot', 'a good story')\ndisplay(w, w)")
    expect(notebook.cards).to_have_count(2)
    first, second = notebook.cards.all()
    edit_word(first, "dull → good", "great")
    expect_rows(second, "dull → great", "plot → story")
    notebook.python(run="w.counterfactual = 'a warm story'")
    expect_rows(second, "dull → warm", "plot → story")  # A new text clears the selection.
    second.get_by_role("row", name="plot → story").click()
    expect(button(first, "plot → story")).to_contain_class("selected")
    expect_in_kernel(notebook, "w._display['selected']['revision'] == w._view['revision']", True)
    notebook.reload()
    expect(first).to_be_visible(timeout=SLOW_MS)
    expect_rows(first, "dull → warm", "plot → story")
    expect(button(first, "plot → story")).to_contain_class("selected")
    button(second, "Undo").click()
    expect_rows(first, "dull → great", "plot → story")
    expect(notebook.page.locator("[class^=cfi-copy]")).to_contain_text(["dull → great"] * 2)
