import re

from playwright.sync_api import expect

from tests.browser.actions import button, edit_word, expect_rows, expect_scored, rewrite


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
    button(card, "Reset").click()
    expect_scored(notebook, "The story was clever and fine.")
    card.get_by_label("Target").select_option("negative")
    expect(button(card, "dull → clever")).to_contain_text("−0.8")


def test_the_prediction_comes_first_and_old_scores_are_marked(notebook, card):
    notebook.python(run="delay = lambda texts: 0 if len(texts) == 1 else 1")
    rewrite(card, "A story was awful and fine.")
    expect(card.locator(".verdict")).to_contain_text("Not flipped")
    expect(card.get_by_role("status")).to_contain_text("stale")
    expect(button(card, "slow → fine")).to_have_attribute("title", re.compile("stale"))
    notebook.python(run="delay = lambda texts: 0")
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
    edit_word(card, "was", "boom")
    expect(card.get_by_role("alert")).to_contain_text("the model broke")
    expect(card.get_by_role("textbox", name="New word")).to_have_value("boom")


def test_a_slow_kernel_is_waited_for(notebook, card):
    notebook.python(run="delay = lambda texts: 2.5 * (texts == ['good'])")
    rewrite(card, "good")
    expect(card.get_by_role("status")).to_contain_text("Waiting for the kernel")
    expect_scored(notebook, "good")


def test_a_word_cannot_be_opened_until_the_edit_before_it_has_landed(notebook, card):
    notebook.python(run="delay = lambda texts: 3 * (len(texts) == 1 and 'very' in texts[0])")
    edit_word(card, "was", "very", "Insert before")
    expect(button(card, "The")).to_be_disabled()
    expect(card.get_by_role("textbox", name="New word")).not_to_be_editable()
    button(card, "The").click(force=True)
    notebook.python(run="delay = lambda texts: 0")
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
    card.get_by_label("Target").focus()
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
    for key in ("Tab", "a", "x", "Enter", "End", "Enter"):
        keys.press(key)
    keys.type("Yes")
    keys.press("Control+Enter")
    expect_scored(notebook, "The story had bad clever and fine.\nYes")
    expect(notebook.page.locator(".jp-Notebook .jp-Cell")).to_have_count(1)


def test_two_views_agree_and_survive_a_reload(notebook):
    notebook.show("w = explainer.show('a dull plot', 'a good story')\ndisplay(w, w)")
    expect(notebook.cards).to_have_count(2)
    first, second = notebook.cards.all()
    edit_word(first, "dull → good", "great")
    expect_rows(second, "dull → great", "plot → story")
    notebook.python(run="w.counterfactual = 'a warm story'")
    second.get_by_role("row", name="plot → story").click()
    expect(button(first, "plot → story")).to_contain_class("selected")
    notebook.reload()
    expect_rows(first, "dull → warm", "plot → story")
    expect(button(first, "plot → story")).to_contain_class("selected")
    button(second, "Undo").click()
    expect_rows(first, "dull → great", "plot → story")
