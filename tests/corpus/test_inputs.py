import pandas as pd
import pytest

from cfi_widgets.results.columns import match_column
from cfi_widgets.runs.inputs import line_up

TEXTS = ["dull", "slow", "bad"]
EDITED = ["fun", "fast", "good"]


@pytest.mark.parametrize(
    ("index", "other", "expected"),
    [
        ([7, 8, 9], [9, 7, 8], ["fast", "good", "fun"]),
        ([1, 1, 2], [1, 1, 2], EDITED),
        ([0, 1, 2], [2.0, 1.0, 0.0], EDITED[::-1]),
        ([("a", 1), ("a", 2), ("b", 1)], [("b", 1), ("a", 2), ("a", 1)], EDITED[::-1]),
    ],
)
def test_two_series_are_matched_by_their_indexes(index, other, expected):
    texts, values = pd.Series(TEXTS, pd.Index(index)), pd.Series(EDITED, pd.Index(other))
    assert match_column(values, "y_true", texts, 3) == expected
    assert match_column(values, "y_true", TEXTS, 3) == EDITED


@pytest.mark.parametrize("name", ["counterfactuals", "target", "metadata"])
@pytest.mark.parametrize(
    ("index", "other"),
    [
        ([0, 1, 3], [0, 2, 3]),
        ([0, 2, 4], [1, 3, 5]),
        ([1, 1, 2], [1, 2, 1]),
        ([1, 1, 2], [2, 1, 3]),
    ],
)
def test_indexes_that_do_not_name_the_same_rows_are_refused(name, index, other):
    columns = dict.fromkeys(["counterfactuals", "target", "metadata"])
    columns[name] = pd.Series(EDITED, other)
    with pytest.raises(ValueError, match=f"indexes of originals and {name} differ: at position"):
        line_up(pd.Series(TEXTS, index), **columns)


def test_beside_a_list_the_other_columns_must_agree_with_each_other():
    frame = pd.DataFrame({"edited": EDITED}, index=[5, 3, 4])
    assert line_up(TEXTS, frame["edited"], None, frame).metadata == {"edited": tuple(EDITED)}
    with pytest.raises(ValueError, match="counterfactuals and metadata differ"):
        line_up(TEXTS, frame["edited"], None, frame.sort_index())
