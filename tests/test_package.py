"""The package as a user meets it: installed outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FIRST_LINE = """
import cfi_widgets, pathlib
package = pathlib.Path(cfi_widgets.__file__).parent
assert package.parent.name == "site" and (package / "py.typed").exists()
widget = cfi_widgets.Explainer().show("The plot was dull.", "The story was clever.")
assert widget.explanation.flipped and "Re-score" in widget._esm
"""


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_outside_the_checkout(tmp_path, source):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    subprocess.run(
        [*pip, "install", "--no-deps", "--target", tmp_path / "site", package], check=True
    )
    no_node = {**os.environ, "PATH": "", "PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-c", FIRST_LINE], cwd=tmp_path, env=no_node, check=True)
