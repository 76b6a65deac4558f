import pytest

from tests import tiny
from tests.widgets.browserless import PAIR, work


@pytest.fixture
def read():
    """The texts that the widget's model has read. A "fail" or an "interrupt" in it stops that."""
    return []


@pytest.fixture
def widget(read):
    def classifier(texts):
        if any("boom" in text for text in texts) or "fail" in read:
            raise RuntimeError("the model broke")
        if "interrupt" in read:
            raise KeyboardInterrupt
        read.extend(texts)
        return tiny.lexicon(texts)

    widget = tiny.lexicon_explainer(classifier).show(*PAIR)
    work(widget)
    read.clear()
    return widget
