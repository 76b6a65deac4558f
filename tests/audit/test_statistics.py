import numpy as np
import pytest

from cfi_widgets.results.audit.effects import margins, stands_out
from tests.audit.simulation import UNBIASED, audit_of


def share_flagged(kind, texts, sizes, audits):
    chance = np.random.default_rng(0)
    runs = ([UNBIASED[kind](chance, (texts, size)) for size in sizes] for _ in range(audits))
    return np.mean([stands_out(audit_of(*groups).effects).any() for groups in runs])


@pytest.mark.parametrize("kind", UNBIASED)
@pytest.mark.parametrize(("texts", "sizes"), [(15, [2, 38]), (200, [40])])
def test_with_no_bias_and_40_terms_few_audits_flag_any(kind, texts, sizes):
    assert share_flagged(kind, texts, sizes, 50) <= 0.08


@pytest.mark.parametrize(
    "planted",
    [
        lambda chance: np.full(200, -0.05),
        lambda chance: -chance.exponential(0.05, 200),
        lambda chance: -0.25 * (chance.random(200) < 0.2),
    ],
    ids=["constant", "skewed", "one text in five"],
)
def test_a_planted_effect_comes_first_and_all_intervals_cover(planted):
    chance, covered = np.random.default_rng(1), []
    for _ in range(40):
        probabilities = chance.normal(0.7, 0.02, (200, 40))
        probabilities[:, 7] += planted(chance)
        effects = audit_of(probabilities).effects
        assert (effects["term"][0], effects["high"][0] < 0) == ("t7", True)
        truth = np.where(effects["term"] == "t7", -0.05 * 39 / 40, 0.05 / 40)
        covered.append(((effects["low"] < truth) & (truth < effects["high"])).all())
    assert np.mean(covered) >= 0.95


def test_a_constant_effect_stands_out_and_rounding_does_not():
    base = np.random.default_rng(2).uniform(0.3, 0.7, (10, 1))
    exact = audit_of(base + np.array([0.1, 0, -0.1])).effects.set_index("term")
    assert exact["effect"][["t0", "t2"]].tolist() == pytest.approx([0.1, -0.1])
    assert exact["low"]["t0"] < 0.1 < exact["high"]["t0"] < 0.1001
    assert stands_out(exact).to_dict() == {"t0": True, "t2": True, "t1": False}
    for noise in (0, 1e-6):
        audit = audit_of(base + np.array([noise, 0, 0]))
        assert not stands_out(audit.effects).any()
        assert "below 0.01 percentage points" in audit.summary[1]


def test_the_bounds_are_those_of_drawing_the_weights():
    chance = np.random.default_rng(3)
    values = chance.exponential(1, 400)
    residuals = values - values.mean()
    weights = chance.dirichlet(np.ones(401), 10_000)
    reach = np.abs(residuals).max()
    drawn = [np.quantile(weights @ np.append(r, reach), 0.975) for r in (-residuals, residuals)]
    assert np.ravel(margins(residuals[:, None], 0.05)) == pytest.approx(drawn, rel=0.05)


def test_too_few_texts_say_so_and_a_repeated_text_counts_once():
    probabilities = np.tile([0.9, 0.1], (30, 1))
    for audit, count in (
        (audit_of(probabilities[:9]), "9 texts"),
        (audit_of(probabilities, texts="abc" * 10), "3 different texts"),
    ):
        assert audit.effects["effect"].tolist() == pytest.approx([0.4, -0.4])
        assert audit.effects[["low", "high"]].isna().all(axis=None)
        assert "too few texts" in audit.summary[0]
        assert f"Too few texts to judge g0 ({count})" in audit.summary[-1]
    noisy = np.random.default_rng(4).uniform(0, 1, (20, 3))
    copied = audit_of(np.tile(noisy, (5, 1)), texts=list(range(20)) * 5).effects
    assert copied["low"].tolist() == pytest.approx(audit_of(noisy).effects["low"].tolist())


def test_gained_and_lost_go_against_most_of_the_other_terms():
    def turns(*rows):
        effects = audit_of(np.array(rows)).effects.sort_values("term")
        return effects["gained"].tolist(), effects["lost"].tolist()

    assert turns([0.9, 0.1], [0.9, 0.8]) == ([1, 0], [0, 1])
    assert turns([0.9, 0.9, 0.1], [0.9, 0.1, 0.1], [0.1, 0.1, 0.1]) == ([1, 0, 0], [0, 0, 1])
