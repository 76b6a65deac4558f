import os

import pytest
from hypothesis import settings

from cfi_widgets import Explainer
from tests import tiny

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def sst2():
    return Explainer()


@pytest.fixture(scope="session")
def bert():
    return tiny.explainer()


@pytest.fixture
def lexicon():
    return tiny.lexicon_explainer()


@pytest.fixture
def data():
    if not os.environ.get("CFI_DATA"):
        pytest.skip("CFI_DATA is not set")
