import json
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from cfi_widgets import DataWarning, Explainer, load
from tests.diagnosis import samples
from tests.diagnosis.samples import LABELS, diagnose, tickets

SAMPLES = Path(__file__).parents[1] / "samples"


def test_labels_are_matched_by_name_or_index_and_missing_ones_counted():
    rows = tickets()
    indices = rows["label"].map(LABELS.index).astype(float).mask(rows.index == "r1")
    with pytest.warns(DataWarning, match="1 with no label"):
        diagnosis = diagnose(rows.assign(label=indices))
    assert diagnosis.errors.equals(diagnose(rows).errors)
    assert list(diagnosis.failures["row"]) == ["r1"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.diagnose(["a", "b"], ["login", "Billing"]), "row 1.*'Billing'"),
        (lambda e: e.diagnose(["a"], [["login", "billing"]]), "picks one"),
        (lambda e: e.diagnose(["a"], ["login"], training=(["a"], ["x"])), "training.*'x'"),
        (lambda e: e.diagnose(["a"], ["login"], training=["a"]), "pair"),
        (lambda e: e.diagnose(["a", "b"], ["login"]), "2 texts and 1 values"),
        (lambda e: e.diagnose(["a"], [True]), "Unknown label True"),
        (lambda e: e.diagnose(["a"], [None]), "no label"),
        (lambda e: e.diagnose([], []), "at least one"),
        (lambda e: e.diagnose("a", ["login"]), "list of texts"),
        (lambda e: e.diagnose(["a"]), "y_true"),
    ],
)
def test_bad_input_is_refused_before_any_pass(call, message):
    seen = []
    with pytest.raises((ValueError, TypeError), match=message):
        call(samples.explainer(seen=seen))
    assert seen == []


def test_the_judges_labels_stand_in_and_every_view_says_so(tmp_path):
    rows, asked = tickets(), []
    judge = samples.explainer({"nothing": "login"}, asked)
    explainer = samples.explainer(judge=judge)
    assert explainer.diagnose(rows["text"], rows["label"], progress=False).settings["judge"] is None
    assert asked == []
    diagnosis = explainer.diagnose(rows["text"], progress=False)
    assert diagnosis.errors.drop(columns="judge").equals(diagnose(rows).errors)
    for name in ("a.html", "a.svg", "a.csv"):
        diagnosis.export(tmp_path / name)
        assert "judge" in (tmp_path / name).read_text().split("<script")[0]


@pytest.mark.parametrize("passes", [100, 260])
def test_a_stopped_run_says_so_and_resumes_without_repeating_itself(passes, tmp_path):
    rows, path, seen = tickets(), tmp_path / "run.jsonl", []
    predict, stops = samples.classifier(seen=seen), True

    def stopping(texts):
        if stops and len(seen) > passes:
            raise KeyboardInterrupt
        return predict(texts)

    explainer = Explainer(stopping, labels=LABELS)
    with pytest.raises(KeyboardInterrupt), pytest.warns(DataWarning, match="stopped"):
        explainer.diagnose(rows["text"], rows["label"], checkpoint=path, progress=False)
    assert "unfinished" in explainer.partial.summary[0]
    with pytest.warns(DataWarning, match="unfinished"):
        assert load(path) == explainer.partial
    with pytest.raises(ValueError, match="checkpoint"):
        explainer.partial.save(path)
    made = sum(row.passes for row in explainer.partial.tried.values())
    stops = False
    seen.clear()
    diagnosis = explainer.diagnose(rows["text"], rows["label"], checkpoint=path, progress=False)
    assert diagnosis.outcomes == diagnose(rows).outcomes
    needed = sum(row.passes for row in diagnosis.tried.values()) - made
    assert needed < len(seen) <= needed + 18  # Some tell whether it is the same model.
    assert (explainer.partial, load(path)) == (None, diagnosis)
    with pytest.raises(ValueError, match="other inputs"):
        explainer.diagnose(rows["text"], ["login"] * 150, checkpoint=path, progress=False)
    diagnosis.save(path)
    assert load(path) == diagnosis


def test_a_text_whose_deletion_fails_costs_only_its_row():
    rows, predict = tickets(), samples.classifier()
    first = diagnose(rows).errors.iloc[0]

    def failing(texts):
        if first["counterfactual"] in texts:
            raise RuntimeError("refused")
        return predict(texts)

    with pytest.warns(DataWarning, match="1 text failed: RuntimeError: refused"):
        found = Explainer(failing, labels=LABELS).diagnose(rows["text"], rows["label"])
    assert found.causes.equals(diagnose(rows.drop(first["row"])).causes)


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_an_executor_gives_the_same(pool):
    with pool(2) as executor:
        assert diagnose(tickets(), executor=executor) == diagnose(tickets())


def test_it_is_saved_whole_and_a_damaged_file_is_refused(tmp_path):
    diagnosis, path = samples.diagnosis(), tmp_path / "saved.jsonl"
    diagnosis.save(path)
    assert load(path) == diagnosis
    header, *lines = path.read_text().splitlines()
    lines[0] = json.dumps({"position": 0, "failure": "Lost."})
    path.write_text("\n".join([header, *lines]))
    with pytest.raises(ValueError, match="damaged"):
        load(path)


@pytest.mark.parametrize("name", ["diagnosis_v3", "diagnosis_checkpoint_v3"])
def test_a_saved_sample_opens(name):
    diagnosis = load(SAMPLES / f"{name}.jsonl")
    assert diagnosis.causes[["phrase", "toward", "texts"]].values.tolist() == [
        ["Kindly", "billing", 18]
    ]
    assert set(diagnosis.errors["channel"]) == {"mail", "chat"}


def test_users_text_stays_text_in_every_export(tmp_path):
    trigger = "=<img>&"
    rows = tickets(90, lambda i, text: f"{trigger} {text}" if i % 2 else text)
    diagnosis = diagnose(rows, {trigger: "login"})
    for suffix in ("svg", "csv"):
        diagnosis.export(tmp_path / f"a.{suffix}")
    assert "<img>" not in diagnosis.to_html()
    assert trigger in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert set(pd.read_csv(tmp_path / "a.csv")["cause"]) == {f"'{trigger}"}


def test_another_models_diagnosis_is_not_shown_live():
    with pytest.raises(ValueError, match="predicts otherwise"):
        samples.explainer({"nothing": "login"}).show(samples.diagnosis())


def test_stars_are_names_where_one_of_them_is_no_index():
    explainer = Explainer(lambda texts: [[0.8, 0.1, 0.1]] * len(texts), labels=[1, 2, 3])
    errors = explainer.diagnose(["a", "b", "c"], [1, 2.0, 3], progress=False).errors
    assert errors[["row", "label"]].values.tolist() == [[1, "2"], [2, "3"]]
    with pytest.raises(ValueError, match="both a label and the index"):
        explainer.diagnose(["a", "b"], [1, 2])


def test_a_column_of_flags_is_not_read_as_indices_of_a_multi_label_model():
    def explainer(*labels):
        return Explainer(lambda t: [[0.9] * len(labels)] * len(t), labels=labels, multi_label=True)

    errors = explainer("toxic").diagnose(["a", "b"], [1, 0], progress=False).errors
    assert errors[["row", "label"]].values.tolist() == [[1, "not toxic"]]
    with pytest.raises(ValueError, match="does not say for which"):
        explainer("toxic", "threat").diagnose(["a", "b"], [1, 0])


def test_a_diagnosis_of_no_text_is_no_clean_result():
    judge = Explainer(lambda t: [[0.1, 0.1, 0.1, 0.7]] * len(t), labels=[*LABELS, "other"])
    with pytest.raises(ValueError, match="2 texts failed: The judge"):
        samples.explainer(judge=judge).diagnose(["a", "b"], progress=False)


def test_a_model_that_changed_on_few_texts_is_noticed(tmp_path):
    rows, path = tickets(400, lambda i, text: "Kindly, " * (i % 10 == 7) + text), tmp_path / "run"
    diagnosis = diagnose(rows, checkpoint=path)
    assert list(diagnosis.causes["phrase"]) == ["Kindly"]
    with pytest.raises(ValueError, match="another model"):
        diagnose(rows, {"nothing": "login"}, checkpoint=path)
    other = next(label for label in LABELS if label != rows["label"]["r398"])
    with pytest.raises(ValueError, match="another model"):
        samples.explainer({"kindly": "billing", "t398": other}).show(diagnosis)
