import dataclasses
import math
import pickle
from html.parser import HTMLParser

import pytest

from cfi_widgets import Explainer
from cfi_widgets.results.ranking import rank_agreement, ranks
from tests import tiny

PAIR = "The plot was dull and slow.", "The story was clever and slow."


def test_fields_frame_and_apply(lexicon):
    result = lexicon.explain(*PAIR)
    assert (result.source, result.predicted, result.target) == ("negative", "positive", "positive")
    assert result.flipped
    assert result.probabilities["original"]["positive"] == pytest.approx(1 / (1 + math.exp(4)))
    assert result.apply([1]) == "The plot was clever and slow."
    frame = result.to_frame()
    assert frame[["original", "replacement", "start", "end", "shapley_rank"]].values.tolist() == [
        ["plot", "story", 4, 8, 2],
        ["dull", "clever", 13, 17, 1],
    ]
    with pytest.raises(ValueError, match="no edit 2"):
        result.apply([2])


def test_it_is_immutable_and_pickles(lexicon):
    result = lexicon.explain(*PAIR)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.target = "negative"
    with pytest.raises(TypeError, match="cannot be changed"):
        result.details["shapley"]["passes"] = 0
    assert pickle.loads(pickle.dumps(result)) == result


def test_typed_html_stays_text():
    attack = '<img src=x onerror="alert(1)"><script>alert(2)</script>'
    explainer = Explainer(tiny.lexicon, labels=["<i>no</i>", "<svg onload=x>"])
    tags, text = set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _attributes: tags.add(tag)
    parser.handle_data = text.append
    parser.feed(explainer.explain(f"{attack} dull", f"{attack} good {attack}").to_html())
    assert tags <= {"div", "b", "bdi", "span", "del", "ins", "table", "tr", "th", "td"}
    assert attack in "".join(text)
    assert "<svg onload=x>" in "".join(text)


def test_agreement_of_the_rankings_in_the_papers_table_1():
    ig, tigtec = [8, 1, 2, 7, 5, 4, 6, 3, 9], [3, 4, 2, 7, 5, 6, 8, 1, 9]
    # Squared rank differences add up to 46, and 10 of the 36 pairs are discordant.
    expected = (1 - 6 * 46 / (9 * 80), (26 - 10) / 36)
    assert rank_agreement([-r for r in ig], [-r for r in tigtec]) == pytest.approx(expected)
    assert ranks([-r for r in ig]) == ig


def test_agreement_is_undefined_below_two_edits(lexicon):
    result = lexicon.explain("dull", "good", methods=["shapley", "tigtec"])
    assert all(math.isnan(value) for value in result.agreement("shapley", "tigtec"))
    with pytest.raises(ValueError, match="no 'ig' scores"):
        result.agreement("ig", "tigtec")
