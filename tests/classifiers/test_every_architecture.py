"""Every sequence classifier of the installed transformers is explained rightly, or with a warning.

`pytest -m slow -s tests/classifiers/test_every_architecture.py` prints the manual's counts.
"""

import warnings
from collections import defaultdict
from itertools import product

import pytest
import torch
from transformers.models.auto.modeling_auto import MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES

from cfi_widgets import Explainer
from cfi_widgets.models.tokens import has_endless_positions
from tests import tiny
from tests.classifiers import shrunk
from tests.classifiers.gates import output_at

pytestmark = pytest.mark.slow

FAMILIES = list(MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES)
PAIR = (
    "the plot was not very dull and the acting felt wooden",
    "the plot was clever and the fine cast acting felt natural",
)
LONG = " ".join(tiny.WORDS * 3)


@pytest.fixture(scope="module")
def outcomes():
    found = defaultdict(list)
    yield found
    for outcome, families in found.items():
        print(f"\n{outcome}: {len(families)} ({', '.join(families)})")
    if sum(map(len, found.values())) == len(FAMILIES):
        assert len(found["not built"]) < 0.1 * len(FAMILIES)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_default_method_is_right_or_warns(family, outcomes):
    def plain(text, **options):
        return tiny.plain_probabilities(model, tokenizer, text, **options)[1]

    try:
        model, tokenizer = shrunk.build(family)
        plain(PAIR[0])
    except Exception as error:
        outcomes["not built"].append(family)
        pytest.skip(f"{family} does not run tiny on text alone: {error!r:.200}")

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        explainer = Explainer(model, tokenizer, generator=tiny.generator())
        result = explainer.explain(*PAIR, target=1, max_passes=8)
        said = " ".join(str(warning.message) for warning in caught)
        subsets = [[i for i in range(3) if on[i]] for on in product([0, 1], repeat=3)]
        texts = [result.apply(subset) for subset in subsets]
        predicted = explainer.predict([*texts, LONG])["good"].tolist()
        explainer.explain(PAIR[0], methods=["shapley"], max_passes=40)

    assert len(result.edits) == 3
    assert "another output each time" not in said
    expected = [plain(text) for text in texts]
    cut = {"truncation": True, "max_length": explainer.max_length} if explainer.max_length else {}
    assert predicted == pytest.approx([*expected, plain(LONG, **cut)], abs=1e-4)
    if has_endless_positions(model):
        longer = Explainer(model, tokenizer, max_length=999).predict(LONG)["good"][0]
        assert longer == pytest.approx(plain(LONG), abs=1e-4)

    methods = list(result.scores)
    assert sum(result.scores[methods[0]]) == pytest.approx(expected[-1] - expected[0], abs=1e-3)
    if methods == ["ig"]:
        corners = torch.tensor([[*on, 0.0] for on in product([0.0, 1.0], repeat=3)])
        gated = output_at(explainer._classifier.gradients.path(result.diff, 1), corners)
        assert gated.tolist() == pytest.approx(torch.tensor(expected).logit().tolist(), abs=0.01)
        outcomes["exact"].append(family)
    elif "cannot follow this model exactly" in said:
        assert methods == ["shapley"]
        outcomes["inexact"].append(family)
    else:
        assert "The default method is 'shapley'" in said
        with pytest.raises(ValueError, match=r"cannot run.*methods=\['shapley'\]"):
            explainer.explain(*PAIR, methods=["ig"])
        outcomes["no gates"].append(family)
