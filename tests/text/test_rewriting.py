import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfi_widgets.text.align import align
from cfi_widgets.text.editing import rebased, switch, with_switched_off
from tests import strategies


@pytest.mark.parametrize(
    ("typed", "current", "expected"),
    [
        ("A good and fine story. Yes", "A dull and fine story.", "A dull and fine story. Yes"),
        ("A good and warm story.", "A not good and fine story.", "A not good and warm story."),
        ("A great and fine story.", "A dull and fine plot.", "A great and fine plot."),
        ("A good and fine story.", "Other words", "Other words"),
    ],
)
def test_what_was_typed_joins_what_changed_meanwhile(typed, current, expected):
    assert rebased([typed], ["A good and fine story."], [current]) == (expected,)


@pytest.mark.parametrize(
    ("typed", "when_on"),
    [
        ("We would not see it", "We would see it"),
        ("I not see it", "I see it"),
        ("I would not go", "I would go"),
    ],
)
def test_a_switched_off_edit_survives_typing_beside_it(typed, when_on):
    original = ("I would not see it",)
    earlier = switch(align(original, ("I would see it",))[0], 0, on=False)
    diff = with_switched_off(align(original, (typed,))[0], earlier)
    assert diff.counterfactual == (typed,)
    (index,) = (i for i, change in enumerate(diff.changes) if not change.on)
    assert switch(diff, index, on=True).counterfactual[0].split() == when_on.split()


@given(strategies.pairs(), strategies.pairs(), st.randoms(use_true_random=False))
def test_switched_off_edits_never_alter_the_typed_text(pair, other, random):
    earlier, _ = align(*zip(pair))
    for index in range(len(earlier.changes)):
        earlier = switch(earlier, index, on=random.random() < 0.5)
    typed = f"{earlier.counterfactual[0]} {other[1]}"
    diff = with_switched_off(align(earlier.original, (typed,))[0], earlier)
    assert diff.counterfactual == (typed,)
    ends = [place for change in diff.changes for place in (change.start, change.end)]
    assert ends == sorted(ends)
