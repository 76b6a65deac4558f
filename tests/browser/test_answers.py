"""The summary, the judge's word and small scores, and the long steps that lead to them."""

from playwright.sync_api import expect

from tests.browser.actions import button, download, edit_word, expect_scored, more

JUDGED = """
labels = ["negative", "positive"]
up = 1
deaf = lambda texts: 1 / up and tiny.lexicon([t.replace("clever", "dull") for t in texts])
judge = Explainer(deaf, labels=labels)
judged = Explainer(classifier, labels=labels, generator=tiny.generator(), judge=judge)
w = judged.show("The plot was dull and slow.", "The story was clever and fine.")
w
"""
THREE = """Explainer(
    lambda texts: [[.8, .1, .1] if "a" in t else [.1, .7, .2] for t in texts], labels=list("xyz")
)"""
# Dropping "b" holds "A" back, unless "C" is there too.
IN_BETWEEN = """
p = lambda t: 0.9 if "A" in t and ("b" in t or "C" in t) else 0.1 + 1e-6 * ("b" in t)
Explainer(lambda ts: [[1 - p(t), p(t)] for t in ts], labels=["no", "yes"]).show(
    "a - x b y - c", "A - x y - C"
)
"""
# With 0.3 s for a pass, each step on this would take minutes.
MANY = """
edited = " . ".join(f"good {i}" for i in range(12))
w = explainer.show(edited.replace("good", "bad"), edited, methods=["tigtec"])
delay = lambda texts: 0.3 * len(texts)
w
"""
# Each call outlasts a slice of work. `delay` hears how many gradients were taken before it.
SLOW_GRADIENTS = """
model, tokenizer = tiny.build()
taken, pause = [], 0

def slow_down(module, inputs, logits):
    time.sleep(pause + delay(taken))
    taken.extend(logits if logits.requires_grad else [])

model.classifier.register_forward_hook(slow_down)
slow = Explainer(model, tokenizer)
w = slow.show("The plot was dull and slow.", "The story was clever.")
taken, pause = [], 0.15
w
"""


def has_focus(card):
    return card.evaluate("card => card.contains(card.getRootNode().activeElement)")


def test_the_first_look_has_few_controls_and_a_sentence_applies_its_edits(notebook, card):
    sentence = card.get_by_text("dull → clever flips it alone.")
    sentence.hover()
    expect(card.locator(".change.hovered")).to_have_attribute("aria-label", "dull → clever")
    expect(card.get_by_role("row", name="dull → clever").locator(".finding")).to_have_text(
        ["+0.863", "+0.895"]
    )
    controls = card.locator("button:not(.sorter, .claim *), select")
    expect(controls).to_have_count(5)
    sentence.click()
    expect_scored(notebook, "The plot was clever and slow.")


def test_the_judge_follows_the_edits_until_a_person_overrides_it(notebook):
    card = notebook.show(JUDGED)
    summary = card.get_by_label("Summary")
    expect(summary).to_contain_text("The judge does not agree")
    edit_word(card, "dull → clever", "great")
    expect(summary).to_contain_text("The judge agrees")
    button(card, "Same meaning").click()
    expect(summary).to_contain_text("overrides the judge")
    expect_scored(notebook, "The story was great and fine.")
    assert notebook.python("w.explanation.confirmed") is False
    assert notebook.violations() == []


def test_a_failing_judge_leaves_the_scores_and_can_be_asked_again(notebook):
    card = notebook.show(JUDGED)
    notebook.python(run="up = 0")
    edit_word(card, "dull → clever", "great")
    expect(card.get_by_role("note")).to_contain_text("ZeroDivisionError")
    expect_scored(notebook, "The story was great and fine.")
    notebook.python(run="up = 1")
    button(card, "Ask the judge again").click()
    expect(card.get_by_label("Summary")).to_contain_text("The judge agrees")
    expect(card.get_by_role("note")).to_have_count(0)


def test_a_summary_draws_its_edits_and_says_why_a_score_has_no_effect_beside_it(notebook):
    card = notebook.show(IN_BETWEEN)
    claim = card.locator(".claim", has_text="next to nothing")
    expect(claim).to_contain_text("from 0.90 to 0.10")
    expect(claim.locator("del")).to_have_text(["b", "a"])
    expect(claim.locator("ins")).to_have_text(["A"])
    expect(card.get_by_role("row", name="b → ∅").locator(".finding")).to_have_text(["≈0", "0"])
    expect(card.locator(".foot")).to_contain_text("∅: no words")
    expect(card.locator(".foot")).to_contain_text("between the two texts")


def test_the_margin_is_named_with_its_rival(notebook):
    card = notebook.show(f"w = {THREE}.show('a', 'b')\nw")
    button(more(card), "Margin").click()
    # log(0.1 / 0.8), and log(0.7 / 0.1).
    margin = "margin over x −2.08 → +1.95"
    expect(card.locator(".verdict")).to_contain_text(margin)
    expect(card.locator(".totals")).to_contain_text("+4.025, the change in y's margin over x")
    assert margin in notebook.python("w.explanation.to_html()")
    assert margin.encode() in download(card, "diff as SVG").replace(b"</text>", b"")


def test_a_slow_show_has_the_text_and_estimates_up_before_it_returns(notebook, holding):
    card = notebook.show(SLOW_GRADIENTS)
    with holding("len(texts) >= 2"):
        again = "taken = []\nw = slow.show('The plot was dull.', 'The story was fine.')\nw"
        notebook.start(again, wait=False)
        expect(card.locator(".verdict")).to_contain_text("p(")
        expect(button(card, "plot → story")).to_contain_text("≈")
        expect(button(card, "plot → story")).to_be_disabled()
    expect(button(card, "Edit text")).to_be_visible()
    expect(notebook.cards).to_have_count(1)
    assert notebook.python("list(w.explanation.scores)") == ["ig"]


def test_an_error_in_a_slow_show_is_the_cells_and_takes_the_preview_away(notebook):
    notebook.start(
        "delay = lambda texts: 'good , slow' in texts and time.sleep(5) is None and 1 / 0\n"
        "explainer.show('bad , slow', 'good , fine')",
        wait=False,
    )
    expect(button(notebook.cards, "bad → good")).to_be_visible()
    expect(notebook.page.locator(".jp-OutputArea")).to_contain_text("ZeroDivisionError")
    expect(notebook.cards).to_have_count(0)
    notebook.wait_for_kernel()
    notebook.page.wait_for_timeout(500)  # Just after an error, the kernel aborts all requests.


def test_small_scores_show_their_digits_and_offer_the_logit(notebook):
    card = notebook.show("explainer.show('awful awful bad', 'awful awful slow')")
    expect(button(card, "bad → slow")).to_contain_text("+0.00011")
    button(card, "Score the logit").click()
    expect(card.locator(".verdict")).to_contain_text("logit −11.00 → −9.00")
    expect(button(card, "bad → slow")).to_contain_text("+2.00")


def test_a_change_to_a_third_label_says_so(notebook):
    card = notebook.show(f"{THREE}.show('a', 'b', target='z')")
    expect(card.locator(".verdict")).to_contain_text("Changed, but not to the target, z")


def test_provisional_scores_are_marked_until_the_final_ones_come(notebook, holding):
    card = notebook.show(SLOW_GRADIENTS)
    with holding("len(texts) >= 2"):
        edit_word(card, "plot → story", "music")
        expect(card.get_by_role("status")).to_contain_text("Scores are provisional")
        expect(button(card, "plot → music")).to_contain_text("≈")
        expect(card.get_by_role("row", name="plot → music")).to_contain_text("≈")
    expect_scored(notebook, "The music was clever.")
    expect(card).not_to_contain_text("≈")


def test_each_long_step_shows_progress_and_can_be_cancelled(notebook):
    card = notebook.show(MANY)
    status = card.get_by_role("status")
    expect(status).to_contain_text("Verifying")
    expect(card.locator(".progress")).to_contain_text("passes")
    button(card, "Cancel").click()
    expect(button(card, "Verify on real texts")).to_be_visible()
    assert has_focus(card)

    button(card, "+ Shapley").click()
    expect(status).to_contain_text("Shapley")
    assert has_focus(card)
    expect(card.locator(".score:not(.old)")).to_have_count(12)
    assert b"tigtec" in download(card, "ranking as CSV")
    button(card, "More").click()
    button(card, "Cancel").click()
    expect(button(card, "+ Shapley")).to_be_visible()

    edit_word(card, "0", "zero")
    expect(status).to_contain_text("stale")
    expect(card.locator(".editor")).to_have_count(0)
    button(card, "Cancel").click()
    expect(status).to_contain_text("Scoring has stopped")

    notebook.python(run="def delay(texts): raise KeyboardInterrupt")
    button(card, "Undo").click()
    button(card, "+ Shapley").click()
    expect(button(card, "Redo")).to_have_count(0)
    expect(button(card, "+ Shapley")).to_be_visible()
    expect(card.get_by_role("alert")).to_have_count(0)


def test_a_method_is_removed_and_undone_apart_from_the_words(notebook, card):
    edit_word(card, "was", "is")
    button(more(card), "+ LIME").click()
    button(card, "Remove Shapley").click()
    expect(button(card, "+ Shapley")).to_be_visible()
    for _ in range(2):
        button(card, "Undo").click()
    expect(button(card, "+ LIME")).to_be_visible()
    expect_scored(notebook, "The story is clever and fine.")
    assert notebook.python("list(w.explanation.scores)") == ["shapley"]
