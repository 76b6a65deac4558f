import pytest

from cfi_widgets import read_pairs
from tests.pairs.reading import write


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        return read_pairs(write(tmp_path / "pairs.csv", content), **options)

    return read
