"""`verify`, against brute force and against plain passes over the texts that it speaks of."""

from dataclasses import replace
from itertools import combinations, product
from math import comb

import numpy as np
import pytest

from cfi_widgets import Explainer, load
from cfi_widgets.methods.verify.observations import Names
from cfi_widgets.text.align import align
from tests.methods import games
from tests.methods.games import as_probability, sigmoid, switches, true_shapley, true_sufficient

pytestmark = pytest.mark.filterwarnings("ignore:The budget ended", "ignore:The classifier gave a")


def unscored(explainer, pair, **options):
    """An explanation of which the explainer remembers no pass."""
    result = explainer.explain(*pair, methods=["lime"], max_passes=102, **options)
    settings = {**result.settings, "max_passes": None}
    return replace(result, scores={}, residual={}, details={}, warnings=(), settings=settings)


def verified(rule, count, budget=None, ig=None, **options):
    explainer, pair, calls = switches(rule, count)
    explanation = unscored(explainer, pair, **options)
    if ig:
        explanation = replace(explanation, scores={"ig": ig})
    calls.clear()
    result = explainer.verify(explanation, max_passes=budget)
    # Both texts are passed twice first, once to check that the model is the same.
    made = [call for call in calls if not set(call) <= set(pair)]
    assert sum(map(len, made)) == result.details["verify"]["passes"] <= (budget or 1_024)
    assert max(map(len, calls)) <= 64
    return result


def summary(rule, count, *arguments, **options):
    text = verified(rule, count, *arguments, **options).findings.summary
    for edit in range(count):
        text = text.replace(f"w{edit} → W{edit}", "ABCDEFGHIJKLMNOP"[edit] if edit < 10 else "?")
    return text


def random_rule(seed, count):
    """An OR of ANDs in which some edits must be off, or for every third seed, pure chance."""
    random = np.random.default_rng(seed)
    noise = random.random(2**count)
    terms = [random.permutation(count)[: random.integers(2, 6)].tolist() for _ in range(3)]

    def rule(on):
        jitter = noise[sum(1 << i for i in on)]
        holds = any(set(t[1:]) <= on and (t[0] in on) == seed % 2 for t in terms)
        flips = jitter > 0.9 if seed % 3 == 0 else holds
        return 0.1 + 0.6 * (flips and bool(on)) + 0.1 * jitter

    return rule


@pytest.mark.parametrize("seed", range(12))
def test_within_its_budget_it_is_brute_force(seed):
    rule, everything = random_rule(seed, 7), set(range(7))
    result = verified(rule, 7, 126, target="yes")
    found = result.findings
    assert found.complete
    assert set(found.sufficient) == true_sufficient(rule, 7)
    assert found.alone == pytest.approx([rule({i}) - rule(set()) for i in range(7)])
    lost = [rule(everything) - rule(everything - {i}) for i in range(7)]
    assert found.without == pytest.approx(lost)
    assert result.scores["shapley"] == pytest.approx(true_shapley(rule, 7))
    for i, j in combinations(range(7), 2):
        lifts = (
            (rule(s | {i, j}) - rule(s | {i}) - rule(s | {j}) + rule(s)) / (6 * comb(5, len(s)))
            for s in games.subsets(7)
            if not s & {i, j}
        )
        assert found.interactions[i, j] == pytest.approx(sum(lifts))


@pytest.mark.parametrize("seed", range(9))
def test_beyond_its_budget_what_it_lists_is_still_true(seed):
    rule = random_rule(seed, 13)
    found = verified(rule, 13, (10, 60, 200)[seed // 3], target="yes").findings
    assert not found.complete
    assert "there may be" in found.summary
    assert found.sufficient or seed < 6
    for subset in map(set, found.sufficient):
        assert rule(subset) > 0.5
        assert all(rule(subset - {edit}) < 0.5 for edit in subset)
    for edit, change in enumerate(found.alone):
        assert change is None or change == pytest.approx(rule({edit}) - rule(set()))


@pytest.mark.parametrize("table", games.TABLES)
def test_it_finds_a_smallest_set_of_a_real_pair_in_256_passes(table):
    rule, count = games.from_table(table)
    found, truth = verified(rule, count, 256).findings, true_sufficient(rule, count)
    assert set(found.sufficient) <= truth
    assert len(found.sufficient[0]) == min(map(len, truth))


def test_the_summary_tells_needing_each_other_from_standing_in():
    def classify(texts):
        flips = ["natural" in t or ("clever" in t and "not" not in t) for t in texts]
        return [0.9 if flip else 0.1 for flip in flips]

    explainer = Explainer(classify, labels=["negative", "positive"])
    result = explainer.explain(
        "One dull plot, a wooden cast, so not for me, or him.",
        "A clever story, a natural cast, so for us, or her.",
    )
    assert [(claim.text, claim.edits) for claim in explainer.verify(result).findings.claims] == [
        ("wooden → natural flips it alone.", (3,)),
        ("Without it, dull → clever and dropping 'not' are both needed.", (1, 4)),
        ("The other four edits change nothing.", (0, 2, 5, 6)),
    ]


@pytest.mark.parametrize(
    ("rule", "count", "expected"),
    [
        (lambda on: on, 1, "A flips it alone."),
        (lambda on: on, 2, "A and B each flip it alone."),
        (lambda on: len(on) == 2, 2, "A and B are both needed, and together they flip it."),
        (lambda on: len(on) == 3, 3, "All three edits are needed to flip it."),
        (lambda on: 0 in on, 2, "A flips it alone. The other edit, B, changes nothing."),
        (lambda on: False, 1, "The edit does not flip it: it stays no."),
        (
            lambda on: False,
            3,
            "Together the edits do not flip it: it stays no. No subset of them makes it yes.",
        ),
        (
            lambda on: 0 in on and len(on) > 1,
            6,
            "A and B flip it together, and neither does alone. So do A and C. So do three more "
            "sets of two edits. Every set that flips it includes A.",
        ),
        (
            lambda on: len(on) == 1,
            2,
            "Together the edits do not flip it: it stays no. Yet A and B each flip it alone. A and "
            "B cancel out: p(yes) goes from 0.10 to 0.90 with B alone, and back to 0.10 with both.",
        ),
        (
            lambda on: on == {0, 1},
            3,
            "Together the edits do not flip it: it stays no. Yet A and B flip it together, and "
            "neither does alone. C works against the flip: without it, the other edits flip it.",
        ),
    ],
)
def test_the_summary_of_a_rule(rule, count, expected):
    assert summary(as_probability(rule), count) == expected


@pytest.mark.parametrize(
    ("weights", "ending"),
    [
        ([8, 0.002, 0.002], "The other two edits change next to nothing."),
        ([8, 1, 1], "The other two edits never change the label."),
        ([5, -0.8], "B works against the flip: added to all the others, it lowers p(yes) from "
         "0.73 to 0.55."),
        ([0.02, -0.02], "No subset of them makes it yes."),
        ([2, 0.01], "No subset of them makes it yes. A alone takes p(yes) from 0.02 to 0.12."),
    ],
)  # fmt: skip
def test_the_summary_says_no_more_than_is_so(weights, ending):
    def rule(on):
        return sigmoid(sum(weights[edit] for edit in on) - 4)

    assert summary(rule, len(weights)).endswith(ending)


def test_an_edit_that_matters_only_beside_others_is_not_said_to_change_nothing():
    def rule(on):
        return 0.9 if 0 in on else 0.1 + 0.3 * (on == {1, 2})

    assert summary(rule, 4).endswith("The other three edits never change the label.")
    assert "nothing" not in summary(rule, 14, 100)


def test_real_texts_contradict_ig_or_do_not():
    either, first = as_probability(bool), as_probability(lambda on: 0 in on)
    assert summary(either, 2, ig=(0.79, 0.01)).endswith(
        "IG-CFI ranks A above B (0.79 against 0.01), but on real texts A does no more (a Shapley "
        "value of 0.40 against 0.40)."
    )
    assert summary(first, 2, ig=(0.3, 0.5)).endswith(
        "B above A (0.50 against 0.30), but on real texts B does less (a Shapley value of 0.00 "
        "against 0.80)."
    )
    wrong = (0.3, 0.5, *[0.0] * 8)
    assert "B does less (alone, it adds 0.00 against 0.80)" in summary(first, 10, 50, ig=wrong)
    assert "IG" not in summary(either, 2, ig=(0.45, 0.35)) + summary(first, 2, ig=(0.7, 0.1))


def test_a_score_beside_no_effect_at_either_end_is_explained():
    # B holds A back, unless C is there too.
    rule = as_probability(lambda on: 0 in on and on != {0, 1})
    assert "B scores −0.32" in (told := summary(rule, 3, ig=(0.9, -0.32, 0.05)))
    assert "added to just A, it takes p(yes) from 0.90 to 0.10" in told
    idle = as_probability(lambda on: 0 in on)
    assert "no set of the edits bears it out" in summary(idle, 3, ig=(1.1, -0.32, 0.0))
    assert "scores" not in summary(idle, 3, ig=(0.8, 0.0, 0.0))


def test_a_claim_knows_where_it_names_each_edit(lexicon):
    result = lexicon.verify(lexicon.explain("not bad , 😀 bad", "good , 😀 good , fine"))
    named = [(e, c.text[i:j]) for c in result.findings.claims for e, i, j in c.mentions]
    assert len(named) > 1
    for edit, name in named:
        assert result.edits[edit].replacement.split()[-1] in name
        assert "after" not in name


def test_another_label_and_an_original_that_is_the_target_already():
    def rule(on):
        return [[0.8, 0.1, 0.1], [0.1, 0.1, 0.8], [0.1, 0.8, 0.1]][len(on)]

    explainer = Explainer(
        lambda texts: [rule([w for w in t.split() if w.isupper()]) for t in texts],
        labels=["low", "middle", "high"],
    )
    missed, same = (
        explainer.verify(explainer.explain("a b", "A B", target=target)).findings
        for target in ("high", "low")
    )
    assert missed.summary.startswith("Together the edits turn the label to middle, not to high.")
    assert missed.sufficient == ((0,), (1,))
    assert same.summary.startswith("Together the edits turn the label to middle.")
    assert same.sufficient == ()


def test_no_edit(lexicon):
    found = lexicon.verify(lexicon.explain("a dull plot", "a dull plot")).findings
    assert (found.summary, found.alone, found.complete) == ("There is no edit to verify.", (), True)


@pytest.mark.parametrize("budget", [1, 7, 64, 300])
def test_a_hundred_edits_in_any_budget(budget, tmp_path):
    result = verified(as_probability(lambda on: 70 in on or {3, 40} <= on), 100, budget)
    assert set(result.findings.sufficient) <= {(70,), (3, 40)}
    assert (None in result.findings.alone) == (budget < 200)
    assert sum(result.scores["shapley"]) == pytest.approx(0.8)
    if budget == 300:
        assert result.findings.sufficient == ((70,), (3, 40))
    result.save(tmp_path / "verified.json")
    assert load(tmp_path / "verified.json") == result


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("output", ["probability", "logit"])
def test_few_edits_in_too_small_a_budget(count, output):
    rules = [random_rule(0, count), lambda on: 0.2, lambda on: float(len(on) > 1)]
    for rule, budget in product(rules, {1, count - 1, 2**count - 3}):
        result = verified(rule, count, budget, output=output, target="yes")
        assert not result.findings.complete
        assert np.isfinite(result.details["shapley"]["standard_errors"]).all()
        assert result.residual["shapley"] == pytest.approx(0, abs=1e-9)


def test_interactions_are_estimated_beyond_the_budget():
    def rule(on):
        return sigmoid(3 * ({0, 1} <= on) + 2 * bool({2, 3} & on) + 0.01 * sum(on) - 3)

    found = verified(rule, 14, 300, output="logit").findings.interactions
    assert list(found)[:2] == [(0, 1), (2, 3)]
    assert list(found.values())[:3] == pytest.approx([3, -2, 0], abs=0.15)


def test_earlier_passes_are_free_and_other_scores_stay():
    explainer, pair, calls = switches(random_rule(1, 8), 8)
    first = explainer.explain(*pair, methods=["lime"])
    calls.clear()
    result = explainer.verify(first, max_passes=1)
    assert calls == [list(pair)]
    assert result.findings.complete
    assert list(result.scores) == ["lime", "shapley"]
    assert result.scores["lime"] == first.scores["lime"]
    assert result.details["shapley"]["exact"]


def test_rough_shapley_values_give_way_to_exact_ones_and_so_does_their_warning():
    explainer, pair, _ = switches(random_rule(3, 8), 8)
    rough = explainer.explain(*pair, max_passes=30)
    assert "in 30 passes" in explainer.verify(rough).findings.summary
    result = explainer.verify(rough, max_passes=254)
    assert (len(rough.warnings), result.warnings) == (1, ())
    assert result.scores["shapley"] == pytest.approx(true_shapley(random_rule(3, 8), 8))


@pytest.mark.parametrize(
    ("original", "counterfactual", "unit", "expected"),
    [
        ("It isn't good .", "It good, too.", "word", ['dropping "isn\'t"', "adding ', too'"]),
        ("so good .", "so good.", "word", ["respacing the text after 'good'"]),
        ("Fine.", "Fine!", "word", ["'.' → '!'"]),
        (
            "bad plot, bad cast",
            "good plot, good cast",
            "word",
            ["bad → good before 'plot,'", "bad → good after 'plot,'"],
        ),
        (
            "a bad b a bad",
            "a good b a good",
            "word",
            ["bad → good (the 1st edit)", "bad → good (the 2nd edit)"],
        ),
        (
            "We all thought that the film was dull from its first scene to its very last.",
            "We all thought that the film was fun from its first scene to its very last.",
            "sentence",
            ["'…was dull from its first scene…' → '…was fun from its first scene…'"],
        ),
    ],
)
def test_edits_have_short_and_distinct_names(original, counterfactual, unit, expected):
    diff, _ = align((original,), (counterfactual,), None, unit)
    assert list(map(Names(diff), range(len(diff.changes)))) == expected
