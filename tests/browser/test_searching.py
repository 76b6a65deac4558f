from playwright.sync_api import expect

from tests.browser.actions import button, expect_in_kernel, expect_scored, more


def test_methods_stand_side_by_side_and_shade_in_turn(notebook, card):
    button(more(card), "+ TIGTEC-CFI").click()
    expect(card.locator(".totals")).to_contain_text("order was replayed")
    spearman, kendall = notebook.python("w.explanation.agreement('shapley', 'tigtec')")
    expect(card.locator(".totals")).to_contain_text(
        f"Spearman {spearman:.2f}, Kendall {kendall:.2f}"
    )
    headers = ["On", "#", "Change", "Shapley", "Rank", "TIGTEC-CFI", "Rank", "Alone", "Without"]
    expect(card.get_by_role("columnheader")).to_have_text(headers)
    expect(button(card, "plot → story").locator("small")).to_have_text("0")
    button(card.get_by_role("group", name="Shade by"), "TIGTEC-CFI").click()
    expect(button(card, "plot → story")).to_contain_text("−0.05")


def test_methods_that_disagree_in_sign_are_pointed_out(notebook):
    pair = "'dull , slow', 'great , clever'"
    card = notebook.show(f"explainer.show({pair}, methods=['shapley', 'tigtec'])")
    expect(card.locator("td.name")).to_have_text(["dull → great", "slow → cleversigns differ"])
    expect(card.locator(".foot")).to_contain_text("Signs differ: one method")


def test_the_steps_plot_is_linked_with_the_text(notebook):
    card = notebook.show("w = explainer.show('The plot was dull.')\nw")
    points = more(card).get_by_role("figure", name="Search steps").locator(".point")
    expect(points).to_have_count(2)
    points.last.locator("circle").hover()
    expect(card.locator(".change")).to_contain_class("hovered")
    card.locator(".change").click()
    expect(points.last).to_contain_class("selected")


def test_a_suggestion_gives_the_probability_that_it_promised(notebook, card):
    button(card, "dull → clever").click()
    choice = card.get_by_role("group", name="Suggestions").get_by_role("button").last
    word, probability = choice.inner_text().split()
    choice.click()
    expect_scored(notebook, f"The story was {word} and fine.")
    expect(card.locator(".verdict")).to_contain_text(f"→ {probability}")


def test_a_search_honours_locks_and_steps_through_alternatives(notebook, card):
    button(card, "dull → clever").click()
    button(card, "Lock for search").click()
    expect(button(card, "dull → clever")).to_contain_class("locked")
    button(card, "Close").click()
    button(card, "Find a counterfactual").click()
    expect(card).to_contain_text("Alternative 1 of 1")
    first = notebook.python("w.counterfactual")
    assert "dull" in first
    expect(card.locator(".verdict")).to_contain_text("✓ Flipped")
    button(card, "Next").click()
    expect(card).to_contain_text("Alternative 2 of 2")
    assert notebook.python("w.counterfactual") != first
    button(card, "Previous").click()
    expect_scored(notebook, first)
    expect(card.get_by_label("Summary")).to_contain_text("the meaning may not have changed")
    card.get_by_label("Search with").select_option(label="Rewriter")
    button(card, "Next").click()
    expect(card).to_contain_text("Alternative 2 of 2")
    button(card, "Next").click()
    expect_in_kernel(notebook, "'confidence' in w.explanation.settings['generator']", True)


def test_a_search_leaves_the_target_as_it_was_chosen(notebook, card):
    more(card).get_by_label("Target").select_option("negative")
    button(card, "Find a counterfactual").click()
    expect(card.get_by_role("alert")).to_contain_text("Choose another target")
    expect(card.get_by_label("Target")).to_have_value("negative")


def test_a_search_shows_progress_and_can_be_cancelled(notebook, card):
    expect(card.locator(".claim").first).to_be_visible()
    notebook.python(run="delay = lambda texts: 0.3 * len(texts)")
    button(card, "Find a counterfactual").click()
    expect(card.get_by_role("status")).to_contain_text("Searching")
    expect(card).to_contain_text(" passes")
    button(card, "Cancel").click()
    expect(card.get_by_role("status")).to_contain_text("Click any word")
    assert notebook.python("w.counterfactual") == "The story was clever and fine."


def test_the_curve_marks_the_flip_and_needless_edits_go(notebook, card):
    figure = more(card).get_by_role("figure", name="Top changes")
    label, line = figure.get_by_text("flips at 1 change"), figure.locator("polyline")
    assert label.bounding_box()["y"] + label.bounding_box()["height"] < line.bounding_box()["y"]
    button(card, "Keep only what is needed").click()
    expect_scored(notebook, "The plot was clever and slow.")
    expect(card.get_by_role("status")).to_contain_text("No smaller set")


def test_a_text_pair_is_edited_in_either_segment(notebook):
    card = notebook.show(
        "w = explainer.show(('a dull plot', 'it is'), ('a good plot', 'it is'))\nw"
    )
    button(card, "Edit text").click()
    card.get_by_role("textbox", name="segment 2").fill("it is great")
    button(card, "Re-score").click()
    expect_scored(notebook, ["a good plot", "it is great"])
