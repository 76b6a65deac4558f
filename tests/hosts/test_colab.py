"""What can be checked of Colab away from its page."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name

from tests.classifiers.test_saved_models import adapted, lora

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


def run(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-2000:]
    return done.stdout


@pytest.fixture(scope="module")
def colab():
    """The Python of an environment with Colab's versions.

    It takes 6 GB, most of it for the CUDA build of torch, so it is kept for the next run.
    """
    home = Path(os.environ.get("COLAB_ENV", ROOT / ".venv/colab"))
    if not (home / "bin/python").exists():
        if shutil.which("micromamba"):
            run("micromamba", "create", "-y", "-p", home, "-c", "conda-forge", "python=3.13", "pip")
        else:
            assert shutil.which("python3.13"), "Install Python 3.13, or micromamba."
            run("python3.13", "-m", "venv", home)
    python = home / "bin/python"
    assert run(python, "--version").startswith("Python 3.13.")
    run(python, "-m", "pip", "install", "--no-compile", "--requirement", PINS)
    return python


@pytest.fixture
def installed(colab):
    pip = (colab, "-m", "pip", "install", "--constraint", PINS)
    run(*pip, "--editable", ROOT, "captum", "gguf", "hypothesis")
    yield
    run(colab, "-m", "pip", "uninstall", "--yes", "cfi_widgets")


@pytest.mark.hosts
def test_installing_moves_none_of_colabs_versions(colab):
    plan = run(colab, "-m", "pip", "install", "--dry-run", "--quiet", "--report", "-", ROOT)
    added = {canonicalize_name(item["metadata"]["name"]) for item in json.loads(plan)["install"]}
    pinned = map(canonicalize_name, re.findall(r"(?m)^(\S+)==", PINS.read_text()))
    assert "cfi-widgets" in added
    assert added.intersection(pinned) == set()


@pytest.mark.hosts
@pytest.mark.usefixtures("installed")
def test_an_adapter_beside_colabs_torchao_is_refused_with_the_cause(colab, tmp_path):
    *_, folder = adapted(tmp_path, "bert", lora(task_type="SEQ_CLS"))
    code = "import sys, cfi_widgets; cfi_widgets.Explainer(sys.argv[1])"
    done = subprocess.run([colab, "-c", code, folder], cwd=ROOT, capture_output=True, text=True)
    assert re.search("ValueError: .*pip uninstall torchao", done.stderr)


@pytest.mark.hosts
@pytest.mark.usefixtures("installed")
def test_the_python_tests_pass_with_colabs_versions(colab):
    # As the manual advises: beside that torchao, peft cannot even make the tests' adapters.
    run(colab, "-m", "pip", "uninstall", "--yes", "torchao")
    print(run(colab, "-m", "pytest", "--quiet", "--tb=short", "--ignore=tests/browser")[-200:])
