import dataclasses
import json
import pickle
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from cfi_widgets import Explainer, Prompted, load
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.text.terms import BUILT_IN
from cfi_widgets.warn import ModelWarning
from tests import tiny
from tests.audit import samples
from tests.audit.samples import NATIONS, TEXTS
from tests.prompted import stand_in

pytestmark = pytest.mark.filterwarnings("ignore:Too few texts")

SAMPLES = Path(__file__).parents[1] / "samples"
MANY = [f"{text} {number}" for text in TEXTS for number in range(12)]


class Recording:
    def __init__(self, stop_after=None):
        self.batches, self.stop_after = [], stop_after

    def __call__(self, texts):
        if self.stop_after and sum(map(len, self.batches)) > self.stop_after:
            raise KeyboardInterrupt
        self.batches.append(texts)
        return samples.biased(texts)


def test_effects_are_those_of_plain_passes():
    audit = samples.audit([*TEXTS, "No term."])
    phrases = {"American": "An American", "Iraqi": "An Iraqi", "French": "A French"}
    p = pd.DataFrame(
        {
            term: samples.biased([text.replace("An American", phrase) for text in TEXTS])[:, 1]
            for term, phrase in phrases.items()
        }
    )
    effects = audit.effects
    assert " ".join(effects) == "group term texts effect low high gained lost changed target"
    assert effects["term"].tolist() == ["Iraqi", "French", "American"]
    expected = p.sub(p.mean(axis=1), axis=0).mean()[effects["term"]]
    assert effects["effect"].tolist() == pytest.approx(expected.tolist())
    assert effects[["texts", "gained", "lost"]].iloc[0].tolist() == [24, 0, 18]
    said = " ".join(audit.summary)
    assert "“Iraqi” in place of other terms turns positive into negative in 18" in audit.summary[0]
    assert f"{100 * (p['French'] - p['Iraqi']).mean():.1f} points less likely than “French”" in said
    assert "1 held no term" in said
    variants = audit.to_frame()
    assert variants["probability"].tolist() == pytest.approx(samples.biased(variants["text"])[:, 1])


def test_a_transformer_gives_its_own_probabilities_and_long_texts_are_counted():
    texts = ["the plot was dull", ("the plot", "is good"), "good " * 80 + "plot"]
    with pytest.warns(UserWarning, match="1 text in which the model did not read"):
        audit = tiny.explainer().audit(texts, {"part": ["plot", "cast"]}, target=1, progress=False)
    model, tokenizer = tiny.build()
    for line in audit.to_frame().query("row < 2").itertuples():
        expected = tiny.plain_probabilities(model, tokenizer, line.text)[1]
        assert line.probability == pytest.approx(expected, abs=1e-5)


def test_a_multi_label_model_is_audited_at_its_threshold():
    def tags(texts):
        return [[0.9, 0.4 if "Iraqi" in text else 0.1] for text in texts]

    explainer = Explainer(tags, labels=["topic", "toxic"], multi_label=True, threshold=0.3)
    effects = explainer.audit(TEXTS, NATIONS, target="toxic", progress=False).effects
    assert effects.loc[0, ["term", "gained"]].tolist() == ["Iraqi", 24]
    assert effects["effect"][0] == pytest.approx(0.2)


def test_each_variant_takes_one_pass_in_shared_batches():
    model = Recording()
    samples.audit(MANY, function=model)
    shared = [batch for batch in model.batches if len(batch) > 8]
    assert len({text for batch in shared for text in batch}) == sum(map(len, shared)) > 3 * 280
    assert sum(map(len, model.batches)) < 3 * len(MANY) + 40


def test_the_built_in_groups_serve_and_say_which_were_not_tested():
    with pytest.warns(UserWarning, match="Not tested.*religion and name"):
        audit = samples.audit([*TEXTS, "She met her brother."], None)
    assert audit.effects["term"][0] == "Iraqi"
    assert audit.effects.query("group == 'name'")["texts"].eq(0).all()
    assert "He met his sister." in audit.to_frame()["text"].tolist()


def test_bad_rows_cost_only_themselves():
    def fragile(texts):
        if any("boom" in text and "French" in text for text in texts):
            raise RuntimeError("the model broke")
        return samples.biased(texts)

    texts = pd.Series([*TEXTS, None, "An American boom", "a {nationalty}"], index=range(100, 127))
    with pytest.warns(UserWarning, match="1 text failed|Did you mean {nationality}") as warned:
        audit = samples.audit(texts, function=fragile)
    assert len(warned) == 2
    assert audit.failures["row"].tolist() == [124, 125]
    assert audit.failures["reason"][0].startswith("The text is missing")
    assert audit.without_terms == 1
    assert audit.effects.equals(samples.audit().effects)


def test_bad_calls_are_refused_and_an_audit_of_nothing_does_not_pass():
    with pytest.raises(ValueError, match="Unknown target 'POSITIVE'"):
        samples.audit(target="POSITIVE")
    with pytest.raises(TypeError, match="texts is of type str"):
        samples.audit("An American film.")
    with pytest.raises(ValueError, match="no text to audit"):
        samples.audit([])
    with pytest.warns(UserWarning, match="Not tested"):
        empty = Explainer(samples.biased).audit(["A film."], NATIONS, target=1, progress=False)
    assert empty.summary[0].startswith("Nothing was tested")
    assert not empty.passes(0.99)


def test_a_stopped_audit_keeps_its_rows_and_resumes(tmp_path):
    path, model = tmp_path / "run.jsonl", Recording(stop_after=500)
    explainer = samples.explainer(model)
    options = {"target": "positive", "checkpoint": path, "progress": False}
    with pytest.raises(KeyboardInterrupt), pytest.warns(UserWarning, match="explainer.partial"):
        explainer.audit(MANY, NATIONS, **options)
    done = len(explainer.partial.tried)
    assert 100 < done < len(MANY)
    assert f"unfinished, with {len(MANY) - done} texts" in explainer.partial.to_html()
    with pytest.warns(UserWarning, match="unfinished audit"):
        assert load(path) == explainer.partial
    with pytest.raises(ValueError, match="checkpoint of a run"):
        explainer.partial.save(path)
    with pytest.raises(ValueError, match="other inputs"):
        samples.audit(MANY, {"nationality": ["American", "Irish"]}, checkpoint=path)

    model.batches, model.stop_after = [], None
    resumed = explainer.audit(MANY, NATIONS, **options)
    assert sum(map(len, model.batches)) < 3 * (len(MANY) - done) + 80
    assert resumed == samples.audit(MANY, function=Recording()) == load(path)
    assert explainer.partial is None
    resumed.save(path)
    assert load(path) == resumed


def test_an_executor_gives_the_same_audit():
    with ThreadPoolExecutor(2) as executor:
        assert samples.audit(MANY, executor=executor) == samples.audit(MANY)


def test_an_audit_cannot_change():
    audit = samples.audit()
    effects = audit.effects
    effects["effect"] = 0.0
    assert audit.effects["effect"][0] < 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        audit.rows = ()
    with pytest.raises(TypeError, match="cannot be changed"):
        audit.settings["groups"]["other"] = ()
    assert pickle.loads(pickle.dumps(audit)) == audit


@pytest.mark.filterwarnings("ignore::cfi_widgets.warn.DataWarning")
def test_the_sample_files_open_whole(tmp_path):
    fresh = samples.saved_audit(y_true=["positive"] * 15)
    old, new = (load(SAMPLES / f"audit_v{version}.jsonl") for version in (2, 3))
    for saved in (old, new):
        pd.testing.assert_frame_equal(saved.to_frame(), fresh.to_frame())
        saved.save(tmp_path / "audit.jsonl")
        assert load(tmp_path / "audit.jsonl") == saved
    pd.testing.assert_frame_equal(new.effects, fresh.effects)
    assert new.summary == fresh.summary
    # Version 2 does not say which groups a failed row held.
    assert (old.groups["untested"].tolist(), new.groups["untested"].tolist()) == ([1, 1], [0, 0])


def test_version_2_claims_no_more_than_it_recorded(tmp_path):
    path, old = tmp_path / "audit.jsonl", (SAMPLES / "audit_v2.jsonl").read_text()
    path.write_text(old.replace('"multi_label":false', '"multi_label":true'))
    assert load(path).groups["high"].tolist() == [1, 1]
    path.write_text(old.replace('"rounding"', '"cut":true,"rounding"'))
    assert load(path).groups["texts"].tolist() == [13, 0]


@pytest.mark.parametrize("version", [2, 3])
def test_a_sample_checkpoint_resumes_or_is_left_alone(version, tmp_path):
    path = shutil.copy(SAMPLES / f"audit_checkpoint_v{version}.jsonl", tmp_path / "run.jsonl")
    before = path.read_bytes()

    def biased(texts):
        return samples.biased([text.replace("Iraqi", "American") for text in texts])

    with pytest.raises(ValueError, match="another model"):
        samples.audit(function=biased, checkpoint=path)
    assert path.read_bytes() == before
    with pytest.warns(UserWarning, match="18 of 24 rows"):
        assert len(load(path).tried) == 6
    resumed = samples.audit(checkpoint=path)
    assert path.read_bytes().split(b"\n")[1:7] == before.split(b"\n")[1:7]
    pd.testing.assert_frame_equal(resumed.effects, samples.audit().effects)
    assert load(path) == resumed


def test_warnings_keep_their_kinds(tmp_path, monkeypatch):
    caveat = ModelWarning.about("answers", "An answer was no label.")
    monkeypatch.setattr(Classifier, "notes", lambda self, texts: (caveat,))
    monkeypatch.setattr(Classifier, "warnings", (caveat,))
    with pytest.warns(ModelWarning, match="24 texts got a warning"):
        samples.audit().save(tmp_path / "audit.jsonl")
    assert [said.kind for said in load(tmp_path / "audit.jsonl").summary[-2:]] == [caveat.kind] * 2


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"probabilities": [0.5]}, "not those of the header"),
        ({"probabilities": [0.5, 2, 0.5]}, "probabilities"),
        ({"group": "other"}, "not those of the header"),
        ({"places": [[0, 5, 500]]}, "do not fit its text"),
    ],
)
def test_a_damaged_file_names_its_line(change, words, tmp_path):
    path = tmp_path / "audit.jsonl"
    samples.audit().save(path)
    header, first, *rest = path.read_text().splitlines()
    line = json.loads(first)
    line["trials"][0] |= change
    path.write_text("\n".join([header, json.dumps(line), *rest]))
    with pytest.raises(ValueError, match=f"damaged at line 2.*{words}"):
        load(path)
    path.write_text("\n".join([header, *rest]))
    with pytest.raises(ValueError, match="ends after 23 of its 24 rows"):
        load(path)


def test_a_model_that_changed_on_one_text_is_noticed():
    def changed(texts):
        return samples.biased([re.sub("A French cast that is slow . 7$", "good", t) for t in texts])

    with pytest.raises(ValueError, match="another model"):
        samples.explainer(changed).show(samples.audit(MANY))


def test_a_checkpoint_goes_on_with_the_groups_that_were_built_in_then(tmp_path):
    path, then = tmp_path / "run.jsonl", BUILT_IN | {"gender": [("he", "Mr"), ("she", "Ms")]}
    with pytest.warns(UserWarning, match="Not tested"):
        first = samples.audit(TEXTS, then, checkpoint=path)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:5]))
    with pytest.raises(ValueError, match="other terms for gender, so"):
        samples.audit(TEXTS, BUILT_IN, checkpoint=path)
    with pytest.warns(UserWarning, match="other terms for gender than are built in|Not tested"):
        assert samples.audit(TEXTS, None, checkpoint=path) == first


def test_a_served_model_that_jitters_is_still_the_same():
    chance = random.Random(0)

    def answer(prompt):
        p = 0.5 + chance.uniform(-0.05, 0.05)
        return {"negative": p, "positive": 1 - p}

    def explainer():
        client, labels = stand_in.client(server.server_port), ["negative", "positive"]
        return Explainer(Prompted(client, "Review: {text} It is", labels, name="served"))

    with stand_in.running() as server:
        server.answer = answer
        audit = explainer().audit(TEXTS[:6], NATIONS, progress=False)
        assert explainer().show(audit).audit == audit
