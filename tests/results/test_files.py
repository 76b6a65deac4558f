import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cfi_widgets import load

SAMPLE = Path(__file__).parents[1] / "samples/explanation_v1.json"


@pytest.mark.filterwarnings("ignore:The model reads")
def test_what_is_saved_loads_equal(tmp_path, bert, lexicon):
    for result in (
        bert.explain(("The 电影 😀 was dull", "a " * 70 + "b"), ("the 电影 was good", "a " * 70)),
        lexicon.explain("The plot was dull and slow."),
    ):
        result.save(tmp_path / "result.json")
        assert load(tmp_path / "result.json") == result


def test_the_version_1_sample_opens_whole(tmp_path):
    result = load(SAMPLE)
    assert result.counterfactual == "the story was clever, and I would watch it twice 😀"
    assert [(e.original, e.replacement) for e in result.edits] == [
        ("plot", "story"),
        ("dull", "clever"),
        ("not", ""),
        ("", "twice 😀"),
    ]
    assert (list(result.scores), len(result.steps)) == (["ig", "tigtec", "shapley"], 5)
    result.save(tmp_path / "again.json")
    again, sample = (json.loads(path.read_bytes()) for path in (tmp_path / "again.json", SAMPLE))
    assert again == sample | {"version": 3}


def test_sorted_keys_keep_the_order_of_the_methods(tmp_path):
    (tmp_path / "sorted.json").write_text(
        json.dumps(json.loads(SAMPLE.read_bytes()), sort_keys=True)
    )
    assert list(load(tmp_path / "sorted.json").scores) == ["ig", "tigtec", "shapley"]


def test_loading_and_showing_need_no_torch():
    code = (
        f"import sys, cfi_widgets as c; e = c.load({str(SAMPLE)!r}); e.to_html();"
        "assert not {'pandas', 'numpy', 'ipywidgets'} & set(sys.modules);"
        "e.to_frame(); c.ExplanationWidget(e); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_opens(tmp_path, encoding):
    text = SAMPLE.read_text(encoding="utf-8").replace("\n", "\r\n")
    (tmp_path / "copy.json").write_bytes(text.encode(encoding))
    assert load(tmp_path / "copy.json") == load(SAMPLE)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.update(version=4), "newer cfi_widgets.*Upgrade"),
        (lambda file: file.update(version="1"), "damaged"),
        (lambda file: file["explanation"].update(source="x"), "not among its labels"),
        (lambda file: file.pop("format"), "not a cfi_widgets file"),
        (lambda file: file["explanation"].pop("scores"), "damaged: .*missing.*`scores`"),
        (lambda file: file["explanation"]["scores"]["ig"].pop(), "4 edits and 3 ig scores"),
        (
            lambda file: file["explanation"].update(p_original="0.1"),
            "got `str`.*explanation.p_original",
        ),
        (lambda file: file["explanation"]["residual"].update(ig=float("nan")), "residual"),
        (lambda file: file["explanation"]["changes"][0].update(end=999), "do not fit"),
        (lambda file: file["explanation"]["changes"][1].update(text="x"), "do not lead"),
        (lambda file: file["explanation"].update(unread=[9]), "edit that it does not have"),
    ],
)
def test_a_bad_file_is_named_as_such(tmp_path, damage, message):
    content = json.loads(SAMPLE.read_bytes())
    damage(content)
    (tmp_path / "bad.json").write_text(json.dumps(content))
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "bad.json")


@pytest.mark.parametrize("content", [b"", SAMPLE.read_bytes()[:300], b"\x80\x04pickle"])
def test_a_cut_or_binary_file_is_damaged(tmp_path, content):
    (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "bad.json")


def test_a_failed_save_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def disk_full(_descriptor):
        raise OSError("No space left on device")

    (tmp_path / "result.json").write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        load(SAMPLE).save(tmp_path / "result.json")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("result.json", "old")]
