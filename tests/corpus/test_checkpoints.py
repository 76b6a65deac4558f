import datetime
import errno
import io
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cfi_widgets import Explainer, load
from tests import tiny
from tests.corpus import samples

pytestmark = pytest.mark.filterwarnings("ignore:Of .* rows")
SAMPLES = Path(__file__).parents[1] / "samples"
TEXTS = [[f"{word} film {i}" for i in range(40)] for word in ("dull", "good")]


def run(path, seconds=0.0, read=None):
    def classifier(texts):
        time.sleep(seconds)
        (read if read is not None else []).extend(texts)
        return tiny.lexicon(texts)

    return Explainer(classifier).explain_corpus(*TEXTS, checkpoint=path, progress=False)


@pytest.mark.parametrize("step", ["open", "write"])
def test_a_folder_that_allows_no_appending_is_named(tmp_path, monkeypatch, step):
    def refuse(*_):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    class Unwritable(io.FileIO):
        write = refuse

    appending, real = {"open": refuse, "write": Unwritable}[step], Path.open
    monkeypatch.setattr(
        Path, "open", lambda p, m="r", *a, **k: appending(p, m) if "a" in m else real(p, m, *a, **k)
    )
    with warnings.catch_warnings(action="ignore"), pytest.raises(OSError, match="on a local disk"):
        run(tmp_path / "run.jsonl")


def test_a_killed_process_resumes(tmp_path):
    path = tmp_path / "run.jsonl"
    code = f"from tests.corpus.test_checkpoints import run; run({str(path)!r}, 0.1)"
    with subprocess.Popen([sys.executable, "-c", code], cwd=SAMPLES.parents[1]) as process:
        while process.poll() is None and (not path.exists() or path.read_text().count("\n") < 13):
            time.sleep(0.02)
        process.kill()
    before = path.read_bytes()
    with pytest.warns(UserWarning, match="unfinished run"):
        assert 12 <= len(load(path)) < 40
    read = []
    assert run(path, read=read) == run(None) == load(path)
    assert path.read_bytes().startswith(before)
    assert "dull film 11" not in read


@pytest.mark.parametrize("kept", [0, 25, -900, -2, -1])
def test_a_file_cut_anywhere_resumes(tmp_path, kept):
    path = tmp_path / "run.jsonl"
    whole, data = run(path), path.read_bytes()
    path.write_bytes(data[:kept])
    assert run(path) == whole
    assert path.read_bytes() == data


def test_an_interrupt_loses_nothing_and_a_passing_fault_is_tried_again(tmp_path):
    def classifier(texts):
        if error := faults.pop(texts[0], None):
            raise error
        return tiny.lexicon(texts)

    faults = {"dull film 12": TimeoutError(), "dull film 21": KeyboardInterrupt()}
    explainer, path = Explainer(classifier), tmp_path / "run.jsonl"
    with pytest.raises(KeyboardInterrupt):
        explainer.explain_corpus(*TEXTS, checkpoint=path)
    assert path.read_text().count("\n") == 22
    assert explainer.explain_corpus(*TEXTS, checkpoint=path) == run(None) == load(path)


def test_another_run_is_refused_and_the_file_is_untouched(tmp_path):
    model, tokenizer = tiny.build()
    explainer, path = Explainer(model, tokenizer), tmp_path / "run.jsonl"
    texts = ["dull", "slow"], ["good", "warm"]
    explainer.explain_corpus(*texts, checkpoint=path)
    path.write_bytes(data := path.read_bytes()[:-9])

    def refused(message, explainer=explainer, texts=texts, **options):
        with pytest.raises(ValueError, match=message):
            explainer.explain_corpus(*texts, checkpoint=path, **options)
        assert path.read_bytes() == data

    refused("other inputs", texts=texts[::-1])
    refused("other inputs", target=0)
    refused("output was 'probability'", output="logit")
    refused("other metadata", metadata=pd.DataFrame({"a": [1, 2]}))
    refused("max_length was 64", Explainer(model, tokenizer, max_length=9))
    model.classifier.bias.data[0] += 0.05
    refused("other weights")
    path.write_bytes(data := b"original,counterfactual")
    refused("not a file that cfi_widgets wrote")


def test_another_encoder_is_refused(tmp_path, lexicon):
    options = {"methods": ["tigtec"], "checkpoint": tmp_path / "run.jsonl"}
    lexicon.explain_corpus(["dull"], ["good"], **options)
    other = tiny.lexicon_explainer(encoder=lambda texts: tiny.bag_of_words(texts) + 1)
    with pytest.raises(ValueError, match="another model"):
        other.explain_corpus(["dull"], ["good"], **options)


def test_rows_and_metadata_keep_their_types(tmp_path, lexicon):
    index = pd.MultiIndex.from_product([["x"], pd.to_datetime(["2026-01-01", "2026-01-02"])])
    metadata = pd.DataFrame(
        {
            "gold": pd.array([1, None], "Int64"),
            "day": [datetime.date(2026, 3, 1), pd.NaT],
            "tags": [["a"], {"k": np.inf}],
            "id": ["007", "NA"],
        },
        index,
    )
    corpus = lexicon.explain_corpus(pd.Series(["dull", ""], index), ["good"] * 2, metadata=metadata)
    corpus.save(tmp_path / "corpus.jsonl")
    loaded = load(tmp_path / "corpus.jsonl")
    assert loaded == corpus
    assert loaded.select([index[0]])[0].row == ("x", datetime.datetime(2026, 1, 1))
    assert loaded.metadata["id"].tolist() == ["007", "NA"]


@pytest.mark.parametrize("name", ["corpus_v1.jsonl", "checkpoint_v1.jsonl"])
def test_the_version_1_samples_open_whole(name):
    corpus = load(SAMPLES / name)
    assert [e.row for e in corpus] == list("abcdeg")
    assert list(corpus.failures["row"]) == ["f"]
    assert list(corpus.metadata["source"]) == list(samples.ROWS["source"])
    edited = name.startswith("corpus")
    assert corpus.to_frame()["edited"].sum() == edited
    assert corpus.global_cfi()["sum"][0] == pytest.approx(10 if edited else 15)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: lines[:-1], "ends after 6 of its 7 rows"),
        (lambda lines: [*lines[:2], lines[2][:50], *lines[3:]], "damaged at line 3"),
        (lambda lines: [lines[0].replace('"version":1', '"version":9')], "newer"),
    ],
)
def test_a_damaged_corpus_is_named_as_such(tmp_path, damage, message):
    lines = (SAMPLES / "corpus_v1.jsonl").read_text().splitlines()
    (tmp_path / "bad.jsonl").write_text("\n".join(damage(lines)))
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "bad.jsonl")
