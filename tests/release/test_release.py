"""Programs and files of each release keep working. The pins were written by that release."""

import json
from pathlib import Path

import pytest

from cfi_widgets import load
from tests.release import surface

pytestmark = [
    pytest.mark.filterwarnings("ignore:Of .* rows"),
    pytest.mark.parametrize(
        "release", sorted(Path(__file__).parent.glob("pins/*")), ids=lambda folder: folder.name
    ),
]


def test_every_call_of_the_release_is_still_valid(release):
    now = surface.signatures()
    for name, then in json.loads((release / "signatures.json").read_text()).items():
        assert name in now
        if then is not None:
            by_position = [p for p in then if p[1] == "POSITIONAL_OR_KEYWORD"]
            assert now[name][: len(by_position)] == by_position, name
            assert [p for p in then if p not in now[name]] == [], name
            required = [p for p in now[name] if p[2] is None and not p[1].startswith("VAR")]
            # Results come from an explainer or a file: nobody could call their constructors.
            if name not in ("Explanation", "Corpus"):
                assert [p for p in required if p not in then] == [], name


def test_every_table_keeps_its_columns_in_order(release):
    now = surface.columns()
    for name, then in json.loads((release / "columns.json").read_text()).items():
        assert now[name]["index"] == then["index"], name
        assert [c for c in now[name]["columns"] if c in then["columns"]] == then["columns"], name


@pytest.mark.parametrize("run", [surface.search, surface.gradients])
def test_a_half_finished_checkpoint_resumes(release, run, tmp_path):
    path = tmp_path / "run.jsonl"
    # A mark in the finished rows shows that they are kept, and not computed again.
    pinned = (release / f"half_of_{run.__name__}.jsonl").read_text()
    path.write_text(pinned.replace('"warnings":[]', '"warnings":["kept"]'))
    resumed, fresh = run(path), run(None)
    assert ["kept" in e.warnings for e in resumed] == [True, True, False, False]
    assert load(path) == resumed
    for old, new in zip(resumed, fresh, strict=True):
        assert old.counterfactual == new.counterfactual
        for method, scores in old.scores.items():
            assert new.scores[method] == pytest.approx(scores, abs=1e-3)
