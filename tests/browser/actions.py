from playwright.sync_api import expect


def button(card, name):
    return card.get_by_role("button", name=name, exact=True)


def more(card):
    """Open what the editor shows on demand."""
    if button(card, "More").get_attribute("aria-expanded") == "false":
        button(card, "More").click()
    return card.get_by_role("group", name="More", exact=True)


def edit_word(card, word, text, action="Replace"):
    button(card, word).click()
    card.get_by_role("textbox", name="New word").fill(text)
    button(card, action).click()


def rewrite(card, text):
    button(card, "Edit text").click()
    card.get_by_role("textbox", name="Counterfactual").fill(text)
    button(card, "Re-score").click()


def download(card, what):
    if what.split()[0] in ("diff", "ranking"):
        more(card)
    with card.page.expect_download() as started:
        button(card, f"Download the {what}").click()
    return started.value.path().read_bytes()


def expect_rows(card, *names):
    expect(card.locator("td.name")).to_have_text(list(names))


def expect_in_kernel(notebook, expression, wanted):
    for _ in range(300):
        if (found := notebook.python(expression)) == wanted:
            return
        notebook.page.wait_for_timeout(100)
    raise AssertionError(f"{expression} is {found!r}, and not {wanted!r}.")


def expect_scored(notebook, text):
    """The page shows fresh scores, and the kernel holds them for this text."""
    expect(notebook.cards.first.locator(".editor")).to_have_count(0)
    expect_in_kernel(notebook, "w.explanation.counterfactual", text)
    expect(notebook.cards.first.get_by_role("status")).not_to_contain_text("Scores are")
