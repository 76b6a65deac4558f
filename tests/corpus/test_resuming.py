"""A checkpoint has one writer, survives accidents, and knows its own run."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cfi_widgets import Explainer, load
from tests import tiny

pytestmark = pytest.mark.filterwarnings("ignore:Of .* rows")
PATH = Path("run.jsonl")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(size, *, read=None, midway=None, noise=None, **options):
    def classifier(texts):
        (read if read is not None else []).extend(texts)
        if midway and PATH.exists() and texts[0] == "slow story 3":
            midway()
        return tiny.lexicon(texts)[:, 1] + (noise(len(texts)) if noise else 0)

    texts = ([f"{word} story {i}" for i in range(size)] for word in ("slow", "warm"))
    options = {"checkpoint": PATH, "progress": False, **options}
    return Explainer(classifier).explain_corpus(*texts, **options)


@pytest.mark.parametrize("name", ["run.jsonl", "./sub/../run.jsonl", "link.jsonl"])
def test_a_second_writer_is_refused_under_any_name(name):
    def intrude():
        for write in (lambda: run(6, checkpoint=name), lambda: whole.save(name)):
            with pytest.raises(ValueError, match="Another run is writing") as caught:
                write()
            refusals.append(caught)

    os.mkdir("sub")
    os.symlink("run.jsonl", "link.jsonl")
    whole, refusals = run(6, checkpoint=None), []
    assert run(6, midway=intrude) == whole == load(PATH)
    assert len(refusals) == 2


def test_a_file_that_takes_the_name_is_left_alone_and_the_user_is_told():
    def swap():
        PATH.rename("moved.jsonl")
        PATH.write_text("mine")

    with pytest.warns(UserWarning, match="moved, deleted or replaced"):
        corpus = run(6, midway=swap)
    assert (PATH.read_text(), load("moved.jsonl")) == ("mine", corpus)


def test_a_change_of_folder_does_not_move_the_checkpoint(tmp_path):
    os.mkdir("other")
    assert run(6, midway=lambda: os.chdir("other")) == load(tmp_path / PATH)
    assert os.listdir() == []


def test_only_the_whole_result_may_take_the_place_of_its_checkpoint():
    corpus = run(6, checkpoint="run.csv")
    before = Path("run.csv").read_bytes()
    for write in (corpus[:2].save, corpus[0].save, corpus.export):
        with pytest.raises(ValueError, match="is the checkpoint of a run"):
            write("run.csv")
    assert Path("run.csv").read_bytes() == before
    corpus.save("run.csv")
    assert load("run.csv") == corpus


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line[:70],
        lambda line: bytes(len(line)),
        lambda line: line.replace(b"story", b"st\xffry"),
        lambda line: line.replace(b'"scores"', b'"scars"'),
        lambda line: line.replace(b'"position":13', b'"position":99'),
    ],
)
def test_a_damaged_line_costs_its_row(damage):
    whole = run(30)
    lines = PATH.read_bytes().split(b"\n")
    PATH.write_bytes(b"\n".join([*lines[:14], damage(lines[14]), *lines[15:]]))
    with pytest.warns(UserWarning, match="damaged at line 15"):
        assert list(load(PATH).failures["row"]) == [13]
    read = []
    with pytest.warns(UserWarning, match="damaged at line 15"):
        assert run(30, read=read) == whole == load(PATH)
    assert ("slow story 13" in read, "slow story 14" in read) == (True, False)


def test_a_checkpoint_that_an_editor_saved_again_resumes():
    whole = run(6)
    PATH.write_bytes("\r\n".join([*PATH.read_text().splitlines()[:4], ""]).encode("utf-16"))
    assert run(6) == whole == load(PATH)


def test_more_rows_at_the_end_resume_it_and_fewer_do_not():
    def metadata(size):
        return {"metadata": pd.DataFrame({"n": range(size)})}

    run(20, **metadata(20))
    read = []
    longer = run(50, read=read, **metadata(50))
    assert longer == run(50, checkpoint=None, **metadata(50)) == load(PATH)
    assert "slow story 19" not in read
    assert run(50, **metadata(50)) == longer
    with pytest.raises(ValueError, match="other inputs"):
        run(20, **metadata(20))
    with pytest.raises(ValueError, match="another model"):
        run(60, noise=lambda _: 0.05, **metadata(60))


@pytest.mark.parametrize("seed", range(5))
def test_jitter_is_not_another_model_and_does_not_hide_one(seed):
    random = np.random.default_rng(seed)
    first = run(10, noise=lambda size: random.normal(0, 0.005, size))
    assert run(10, noise=lambda size: random.normal(0, 0.005, size)) == first
    with pytest.raises(ValueError, match="another model"):
        run(10, noise=lambda size: random.normal(0.15, 0.005, size))


def test_half_precision_does_not_hide_other_weights():
    model, tokenizer = tiny.build()
    explainer = Explainer(model.bfloat16(), tokenizer)
    options = {"methods": ["shapley"], "checkpoint": PATH, "progress": False}
    explainer.explain_corpus(["dull"], ["good"], **options)
    model.classifier.bias.data[0] += 0.04
    with pytest.raises(ValueError, match="other weights"):
        explainer.explain_corpus(["dull"], ["good"], **options)


@pytest.mark.filterwarnings("ignore")
def test_a_list_and_a_series_of_the_same_rows_are_one_run(lexicon):
    texts = pd.Series(["dull", "slow"], index=pd.Index([0, 1], name="id"))
    first = lexicon.explain_corpus(texts, ["good"] * 2, checkpoint=PATH)
    second = lexicon.explain_corpus(list(texts), ["good"] * 2, checkpoint=PATH)
    assert first.settings["labelled_rows"] != second.settings["labelled_rows"]
    assert list(first) == list(second)
    assert load(PATH) == second
