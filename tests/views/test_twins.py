"""Code that an offline page needs a copy of. Each table in `twins/` tests both copies.

A case is a function's Python name, its arguments, and its result.
"""

import json
import re
import subprocess
from importlib import import_module
from pathlib import Path

import pytest

HERE = Path(__file__).parent
JS = HERE.parents[1] / "js"


@pytest.fixture(params=sorted(HERE.glob("twins/*.json")), ids=lambda path: path.stem)
def table(request):
    return json.loads(request.param.read_text(encoding="utf-8"))


def test_the_python_copy(table):
    module = import_module(table["python"])
    results = [[name, given, getattr(module, name)(*given)] for name, given, _ in table["cases"]]
    assert results == table["cases"]


def test_the_typescript_copy(table):
    def call(name, given):
        camel_case = re.sub("_(.)", lambda match: match[1].upper(), name)
        return f"twin.{camel_case}(...{json.dumps(given)})"

    def run(command, script):
        return subprocess.check_output(command, input=script, cwd=JS, encoding="utf-8")

    calls = ", ".join(call(name, given) for name, given, _ in table["cases"])
    source = (
        f'import * as twin from "./{table["typescript"]}"; console.log(JSON.stringify([{calls}]))'
    )
    results = json.loads(run(["node"], run([JS / "node_modules/.bin/esbuild", "--bundle"], source)))
    assert results == [expected for _, _, expected in table["cases"]]
