"""The shipped notebooks. The browser tests run the quick start."""

import sys
from pathlib import Path
from unittest.mock import Mock

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "notebooks"


@pytest.mark.parametrize(
    ("name", "shown", "files"),
    [
        (
            "your_own_model",
            [
                "NEGATIVE → POSITIVE",
                "billing → technical",
                "negative → positive",
                "money → software",
                "low → high",
            ],
            [],
        ),
        ("diagnosis", ["“Sent from my mobile device” causes", "No cause was confirmed"], []),
        (
            "corpus_audit",
            ["48 of 48 texts", "Nigerian", "12 flipped, 0 failed", "word list"],
            ["audit.html", "audit.svg", "comparison.html", "g-cfi.html"],
        ),
    ],
)
def test_it_runs_and_shows_what_it_promises(name, shown, files, tmp_path):
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    plain = "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)
    assert [words for words in shown if words not in plain] == []
    assert sorted(path.name for path in tmp_path.iterdir()) == files


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
@pytest.mark.parametrize("on_colab", [False, True])
def test_the_first_cell_installs_on_colab_alone(path, on_colab, monkeypatch):
    cell = TransformerManager().transform_cell(nbformat.read(path, 4).cells[0].source)
    shell = Mock()
    scope = {"get_ipython": lambda: shell, "input": lambda _: "package.whl "}
    with monkeypatch.context() as patched:
        patched.setattr("importlib.util.find_spec", lambda _: None)
        if on_colab:
            patched.setitem(sys.modules, "google.colab", Mock())
        exec(cell, scope)
    magics = [call.args for call in shell.run_line_magic.call_args_list]
    installs = [(magic, line.format(**scope)) for magic, line in magics]
    assert installs == [("pip", 'install --quiet "package.whl"')] * on_colab
