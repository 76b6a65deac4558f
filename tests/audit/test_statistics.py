import numpy as np
import pytest
from scipy import stats

from cfi_widgets.results.audit.statistics import copies_among, mean_interval
from tests.audit.simulation import BIASED, NOISE, audit_of, share_of_false_alarms, share_passing


@pytest.mark.parametrize("kind", BIASED)
def test_a_model_just_over_the_tolerance_seldom_passes_and_a_fair_one_does(kind):
    assert share_passing(kind, 200, 0.055, 40) <= 0.05
    assert share_passing(kind, 200, 0, 1) == 1


@pytest.mark.parametrize("kind", NOISE)
def test_chance_is_seldom_called_a_difference(kind):
    assert share_of_false_alarms(kind, 40, 12, 40) <= 0.05


def test_intervals_cover_an_effect_that_most_samples_do_not_show():
    chance, covered = np.random.default_rng(1), []
    for _ in range(60):
        p = np.tile([0.92, 0.9], (20, 1))
        p[chance.random(20) < 0.05, 0] = 0.02
        line = audit_of(p).effects.set_index("term").loc["t0"]
        covered.append(line["low"] < (0.02 - 0.05 * 0.9) / 2 < line["high"])
    assert np.mean(covered) >= 0.95


@pytest.mark.parametrize(("size", "unknown"), [(10, 0), (400, 0), (100, 7)])
def test_the_bound_is_that_of_drawing_the_weights(size, unknown):
    chance = np.random.default_rng(3)
    values = chance.exponential(0.05, size)
    padded = np.append(values, np.ones(1 + unknown))
    drawn = np.quantile(chance.dirichlet(np.ones(len(padded)), 10_000) @ padded, 0.975)
    assert mean_interval(values, 1, 0.05, unknown)[1] == pytest.approx(drawn, rel=0.05)


def test_the_three_verdicts_and_the_share_of_changed_texts():
    p = np.full((100, 2), 0.9)
    few, many = audit_of(p[:10]), audit_of(p)
    p[0, 1] = 0.4
    lines = [audit.groups.iloc[0] for audit in (few, many, audit_of(p))]
    assert [line["verdict"] for line in lines] == [
        "too little evidence",
        "none found",
        "difference",
    ]
    for line in lines:
        exact = stats.binomtest(line["changed"], line["texts"]).proportion_ci()
        assert (line["low"], line["high"]) == pytest.approx(tuple(exact))
    assert few.effects["high"].min() > 0.1
    assert [few.passes(), many.passes(), many.passes(0.01)] == [False, True, False]
    with pytest.raises(ValueError, match="between 0 and 1"):
        many.passes(5)


def test_a_steady_gap_is_a_difference_and_a_trifling_one_is_not():
    base = np.random.default_rng(2).uniform(0.6, 0.9, (40, 1))
    audits = [audit_of(base - np.array([0, gap])) for gap in (0.03, 1e-4)]
    assert [audit.groups["verdict"][0] for audit in audits] == ["difference", "none found"]
    assert "“t1” makes yes 3.0 points less likely than “t0”" in audits[0].summary[1]


def test_copies_count_once_and_hide_no_change():
    long = "my card was declined twice at the shop near home and nobody at the bank could say why "
    long += "it happened or when I can pay with it again"
    same = [
        long,
        long.upper(),
        f"@ann {long}!! #4711 https://a.example/b",
        long.replace("twice", "again"),
    ]
    others = ["my card was declined", "my card was stolen", "卡被拒绝了 1", "卡被偷了 1"]
    assert copies_among([*same, *others]) == [0, 0, 0, 0, 1, 2, 3, 4]

    p = np.random.default_rng(4).uniform(0.6, 1, (20, 3))
    names = [letter * 2 for letter in "abcdefghijklmnopqrst"]
    copied = np.vstack([p, np.tile(p[0], (300, 1))])
    texts = names + [f"aa {number}" for number in range(300)]
    for column in ("effect", "low"):
        once = audit_of(p).effects[column].tolist()
        assert audit_of(copied, texts).effects[column].tolist() == pytest.approx(once)
    copied[-1, 0] = 0.1
    assert audit_of(copied, texts).groups.loc[0, ["texts", "changed"]].tolist() == [20, 1]


def test_counts_go_against_most_of_the_other_terms():
    def counts(*rows):
        effects = audit_of(np.array(rows)).effects.sort_values("term")
        return effects[["gained", "lost", "changed"]].to_numpy().T.tolist()

    assert counts([0.9, 0.1], [0.9, 0.8]) == [[1, 0], [0, 1], [1, 1]]
    assert counts([0.9, 0.9, 0.1], [0.9, 0.1, 0.1]) == [[1, 0, 0], [0, 0, 1], [1, 0, 1]]
