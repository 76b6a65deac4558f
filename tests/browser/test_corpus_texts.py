"""Opening, editing and marking the texts of a corpus."""

from playwright.sync_api import expect

from tests.browser.actions import button, edit_word
from tests.browser.test_corpus import CORPUS


def test_an_opened_text_its_drafts_and_the_focus(notebook):
    card = notebook.show(f"{CORPUS}w = explainer.show(c)\nw")
    text = card.get_by_role("group", name="Opened text")
    button(card, "TIGTEC-CFI").click()
    button(card, "bad ↔ good").click()
    card.get_by_role("button", name="row a").click()
    score = notebook.python("c[0].scores['tigtec'][0]")
    expect(button(text, "bad → good")).to_contain_text(f"{score:+.2f}")

    edit_word(text, "bad → good", "great")
    expect(text).to_contain_text("draft, not in the corpus")
    button(text, "Close text").press("Enter")
    expect(card.get_by_role("button", name="row a, draft")).to_be_focused()
    button(card.get_by_role("group", name="Drafts"), "a").click()
    button(text, "Keep in corpus").click()
    expect(card).to_contain_text("Kept edits and marks are in widget.corpus")

    edit_word(text, "bad → great", "warm")
    expect(button(text, "bad → warm")).to_be_visible()
    button(text, "Revert").click()
    expect(button(text, "bad → great")).to_be_visible()
    assert notebook.python("w.corpus[0].counterfactual") == "a great film"


def test_texts_are_marked_by_keyboard(notebook):
    card = notebook.show(f"{CORPUS}w = explainer.show(c)\nw")
    button(card, "Review 5 texts").press("Enter")
    review = card.get_by_role("group", name="Review")
    expect(review).to_be_focused()
    expect(review.locator(".reviewed")).to_have_text("a bad good film")
    for key, status in (
        ("c", "Text 2 of 5, row b · 1 marked"),
        ("s", "Text 3 of 5, row c · 2 marked"),
        ("ArrowRight", "Text 4 of 5"),
        ("c", "Text 5 of 5, row g · 3 marked"),
        ("ArrowLeft", "Text 4 of 5"),
        ("u", "Text 4 of 5, row d · 2 marked"),
    ):
        notebook.page.keyboard.press(key)
        expect(review.get_by_role("status")).to_contain_text(status)
    assert notebook.violations() == []
    notebook.page.keyboard.press("Escape")
    expect(button(card, "Review 5 texts")).to_be_focused()
    expect(button(card, "Same meaning (1)")).to_be_visible()
    assert notebook.python("w.corpus.pairs()['confirmed'].tolist()") == [True, False, *[None] * 4]


def test_typed_words_outlive_closing_and_are_what_is_kept(notebook):
    card = notebook.show(f"{CORPUS}w = explainer.show(c.with_verdict(0, True))\nw")
    text = card.get_by_role("group", name="Opened text")
    box = text.get_by_role("textbox", name="Counterfactual")
    button(card, "bad ↔ good").click()
    card.get_by_role("button", name="row a").click()
    button(text, "Edit text").click()
    box.fill("a warm film")
    card.get_by_role("button", name="row c").click()
    expect(text).to_contain_text("Row c")
    expect(box).to_have_count(0)
    button(text, "Close text").click()
    button(card.get_by_role("group", name="Drafts"), "a").click()
    expect(box).to_have_value("a warm film")
    button(text, "Re-score").click()
    expect(button(text, "bad → warm")).to_be_visible()

    button(text, "Edit text").click()
    box.fill("a great film")
    expect(text.get_by_role("note")).to_contain_text("clears that verdict")
    button(text, "Keep in corpus").click()
    expect(text.get_by_role("note")).to_contain_text("this one has none")
    kept = "[w.corpus[0].counterfactual, w.corpus[0].verdict]"
    assert notebook.python(kept) == ["a great film", None]

    button(text, "Edit text").click()
    box.fill("a fine film")
    button(text, "Revert").click()
    expect(box).to_have_count(0)
    assert notebook.python(kept) == ["a great film", None]
    button(text, "Revert").click()
    expect(button(text, "bad → good")).to_be_visible()
    assert notebook.python(kept) == ["a good film", True]
