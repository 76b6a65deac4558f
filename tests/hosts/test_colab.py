"""What can be checked of Colab away from its page."""

import json
import subprocess
import sys
import venv
from importlib.metadata import version
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PINS = Path(__file__).with_name("colab.txt")
VIEW = "application/vnd.jupyter.widget-view+json"
# The two names are all that anywidget reads of Colab.
DISPLAY = """
import json, sys, types
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from IPython.utils.capture import capture_output

enabled = []
sys.modules["google.colab.output"] = types.SimpleNamespace(
    enable_custom_widget_manager=lambda: enabled.append(True),
    _widgets=types.SimpleNamespace(_installed_url="manager.js"),
)
from cfi_widgets import CorpusWidget, ExplanationWidget, load

InteractiveShell.instance()
corpus = load(sys.argv[1])
with capture_output() as captured:
    display(ExplanationWidget(corpus[0]), CorpusWidget(corpus))
print(json.dumps([enabled, [[output.data, output.metadata] for output in captured.outputs]]))
"""


def test_displaying_gives_the_view_static_html_and_colabs_metadata():
    (sample,) = (ROOT / "tests/samples").glob("corpus*1.jsonl")
    printed = subprocess.check_output([sys.executable, "-c", DISPLAY, sample])
    enabled, outputs = json.loads(printed)
    assert (enabled, len(outputs)) == ([True], 2)
    for data, metadata in outputs:
        assert data[VIEW]["model_id"]
        assert "<table" in data["text/html"]
        assert "<script" not in data["text/html"]
        assert metadata[VIEW] == {"colab": {"custom_widget_manager": {"url": "manager.js"}}}


@pytest.mark.hosts
def test_installing_moves_none_of_colabs_versions_and_the_python_tests_pass(tmp_path):
    def python(*arguments):
        done = subprocess.run(
            [tmp_path / "venv/bin/python", "-m", *arguments],
            cwd=ROOT,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-2000:]
        return done.stdout

    venv.create(tmp_path / "venv", with_pip=True)
    # Colab's own torch is a CUDA build of several GB.
    python("pip", "install", "-r", PINS, f"torch=={version('torch').partition('+')[0]}")
    before = python("pip", "freeze").splitlines()
    python("pip", "install", ROOT)
    assert set(before) <= set(python("pip", "freeze").splitlines())
    tools = "datasets distributed gguf hypothesis nbclient openai peft pillow pytest"
    python("pip", "install", "--constraint", PINS, *tools.split())
    print(python("pytest", "--quiet", "--tb=short", "--ignore=tests/browser")[-200:])
