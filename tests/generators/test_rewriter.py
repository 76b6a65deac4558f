import pickle

from cfi_widgets import Explainer
from cfi_widgets.generators.rewriter.generator import Rewriter
from tests import tiny


def rewriter(**settings):
    return Rewriter(
        **{"masked_model": tiny.masked_model(), "encoder": tiny.bag_of_words, **settings}
    )


def lexicon(function=tiny.lexicon, **settings):
    return Explainer(function, labels=["negative", "positive"], generator=rewriter(**settings))


def test_every_argument_is_turned_and_the_rest_stays_as_typed():
    found = lexicon().explain("The  plot was DULL.<br /><br />Awful music, and  the cast was bad !")
    assert [edit.original for edit in found.edits] == ["DULL", "Awful", "bad"]
    new = [edit.replacement for edit in found.edits]
    assert all(tiny.VALENCE[word.lower()] > 0 for word in new)
    assert new[0].isupper()
    assert new[1].istitle()
    typed = "The  plot was {}.<br /><br />{} music, and  the cast was {} !"
    assert found.counterfactual == typed.format(*new)


def test_a_random_transformer_is_edited_the_same_way_by_a_pickled_copy():
    text, generator = "the plot was dull and the acting felt wooden .", rewriter()
    first, second = (
        Explainer(*tiny.build(), generator=g).explain(text)
        for g in (generator, pickle.loads(pickle.dumps(generator)))
    )
    assert first.edits
    assert first.counterfactual == second.counterfactual
