import pytest

from cfi_widgets import Explainer
from tests import tiny


def test_a_scorers_former_label_still_names_its_column_and_its_target():
    model, tokenizer = tiny.build(labels=["LABEL_0"])
    explainer = Explainer(model, tokenizer)
    table, (low, high) = (
        explainer.predict("good"),
        tiny.plain_probabilities(model, tokenizer, "good"),
    )
    assert list(table) == ["low", "high"]
    assert [table["not LABEL_0"][0], table["LABEL_0"][0]] == pytest.approx([low, high], abs=1e-5)
    assert explainer.explain("dull", "good", target="LABEL_0").target == "high"
