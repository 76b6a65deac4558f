"""A checkpoint loads as what was saved, or is refused."""

import logging
import warnings

import pytest
import torch
import transformers
from peft import LoraConfig, PromptTuningConfig, get_peft_model
from transformers import AutoModelForMaskedLM, AutoModelForSequenceClassification

from cfi_widgets import Explainer, Prompted
from tests import tiny
from tests.prompted import tiny_language_models as lms

pytestmark = pytest.mark.filterwarnings("error::UserWarning:tests")

TEXT = "the plot was not dull"


def saved(folder, model, tokenizer, keep=lambda name: True):
    weights = {name: weight for name, weight in model.state_dict().items() if keep(name)}
    model.save_pretrained(folder, state_dict=weights)
    tokenizer.save_pretrained(folder)
    return folder


def test_a_head_is_called_untrained_when_that_is_known(tmp_path):
    model, tokenizer = tiny.build(kind=AutoModelForMaskedLM)
    folder = saved(tmp_path, model, tokenizer)
    loaded = AutoModelForSequenceClassification.from_pretrained(folder)
    built = AutoModelForSequenceClassification.from_config(model.config)
    with pytest.raises(ValueError, match=r"no trained classification head.*classifier\.weight"):
        Explainer(folder)
    for arguments in ([loaded, tokenizer], [built, tokenizer]):
        with pytest.warns(UserWarning, match="head is untrained") as caught:
            explainer = Explainer(*arguments)
        assert len(caught) == 1
        assert explainer.explain("dull", "good").warnings == (str(caught[0].message),)


def test_a_zero_bias_proves_nothing(tmp_path):
    model, tokenizer = tiny.build()
    model.classifier.bias.data.zero_()
    folder = saved(tmp_path, model, tokenizer)
    for source in (model, folder, AutoModelForSequenceClassification.from_pretrained(folder)):
        assert not Explainer(source, tokenizer).explain("dull", "good").warnings


@pytest.mark.parametrize("dtype", [None, "float16", torch.bfloat16])
def test_a_name_loads_in_the_given_precision(tmp_path, dtype):
    folder = saved(tmp_path / "classifier", *tiny.build())
    wanted = AutoModelForSequenceClassification.from_pretrained(folder, dtype=dtype or "float32")
    found = Explainer(folder, dtype=dtype, device="cpu").predict(TEXT)
    assert found.equals(Explainer(wanted).predict(TEXT))

    model, tokenizer = lms.build()
    folder = saved(tmp_path / "chat", model.bfloat16(), tokenizer)
    wanted = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype or "float32")
    with warnings.catch_warnings(action="ignore"):  # A random model gives other answers.
        found = Explainer(Prompted(folder, lms.PROMPT, lms.ANSWERS), dtype=dtype, device="cpu")
        assert found.predict(TEXT).equals(lms.explainer(wanted, tokenizer).predict(TEXT))


def test_a_precision_that_cannot_be_had_is_refused():
    for dtype in ("fp16", torch.int8, "nn", 16):
        with pytest.raises(ValueError, match="Pass 'float32'"):
            Explainer("unused", dtype=dtype)
    for model in (tiny.build()[0], tiny.lexicon, Prompted(lms.build()[0], "{text}", ["a", "b"])):
        with pytest.raises(ValueError, match="given by name"):
            Explainer(model, dtype="float16")


class Pooled(transformers.BertForSequenceClassification):
    pass


def with_own_class():
    stock, _ = tiny.build()
    model = Pooled(stock.config)
    model.load_state_dict(stock.state_dict())
    return model


def with_extra_layer():
    model, _ = tiny.build()
    model.gate = torch.nn.Linear(2, 2)
    return model


def with_own_code():
    return tiny.build(auto_map={"AutoModelForSequenceClassification": "mine.Mine"})[0]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (with_own_class, "saved as Pooled"),
        (with_extra_layer, r"not used \(gate.bias, gate.weight\)"),
        (with_own_code, r"code of its own \(mine.Mine\)"),
    ],
)
def test_a_checkpoint_that_loads_as_something_else_is_refused(tmp_path, make, message):
    with pytest.raises(ValueError, match=f"loaded as BertFor.*{message}.*its own class"):
        Explainer(saved(tmp_path, make(), tiny.wordpiece()))


def test_missing_weights_of_the_body_are_named(tmp_path):
    folder = saved(tmp_path, *tiny.build(), keep=lambda name: "pooler" not in name)
    with pytest.raises(ValueError, match=r"left random \(bert.pooler"):
        Explainer(folder)


def test_what_pretraining_left_over_is_usual(tmp_path):
    model, tokenizer = tiny.build("roberta")
    model.roberta.pooler = torch.nn.ModuleDict({"dense": torch.nn.Linear(2, 2)})
    model.lm_head = torch.nn.Linear(2, 2)
    assert not Explainer(saved(tmp_path, model, tokenizer)).explain("dull", "good").warnings


def test_an_error_quotes_the_load_report(tmp_path):
    model, tokenizer = tiny.build()
    model.classifier = torch.nn.Linear(16, 3)
    handlers = list(logging.getLogger("transformers").handlers)
    with pytest.raises(ValueError, match=r"(?s)do not fit.*classifier.weight.*MISMATCH") as caught:
        Explainer(saved(tmp_path, model, tokenizer))
    assert "not found" not in str(caught.value)
    assert "\x1b" not in str(caught.value)
    assert logging.getLogger("transformers").handlers == handlers


def adapted(tmp_path, family, adapter, **options):
    body, tokenizer = tiny.build(family, kind=transformers.AutoModel)
    base = saved(tmp_path / "base", body, tokenizer)
    model = AutoModelForSequenceClassification.from_pretrained(base, **options)
    model = get_peft_model(model, adapter).eval()
    model.save_pretrained(tmp_path / "adapter")
    return model, tokenizer, tmp_path / "adapter"


def lora(**options):
    return LoraConfig(r=2, init_lora_weights=False, **options)


@pytest.mark.parametrize(
    ("family", "adapter"),
    [
        ("bert", lora(task_type="SEQ_CLS")),
        ("roberta", lora(task_type="SEQ_CLS")),
        ("llama", lora(task_type="SEQ_CLS")),
        ("bert", PromptTuningConfig(task_type="SEQ_CLS", num_virtual_tokens=4)),
    ],
)
def test_an_adapters_folder_has_as_many_classes_as_its_head(tmp_path, family, adapter):
    model, tokenizer, folder = adapted(tmp_path, family, adapter, num_labels=5)
    found = Explainer(folder, labels=list("abcde")).predict(TEXT).iloc[0]
    assert found.tolist() == pytest.approx(tiny.plain_probabilities(model, tokenizer, TEXT))


def test_an_adapter_saved_without_its_head_is_refused(tmp_path):
    *_, folder = adapted(tmp_path, "bert", lora())
    with pytest.raises(ValueError, match="no trained classification head"):
        Explainer(folder)


def test_an_old_torchao_is_named_as_the_cause(tmp_path, monkeypatch):
    def as_peft_does():
        raise ImportError("Found an incompatible version of torchao. Found version 0.10.0")

    *_, folder = adapted(tmp_path, "bert", lora(task_type="SEQ_CLS"))
    monkeypatch.setattr("peft.tuners.lora.torchao.is_torchao_available", as_peft_does)
    with pytest.raises(ValueError, match=r"pip uninstall torchao.*0\.10\.0"):
        Explainer(folder)


def test_a_language_models_adapter_loads_by_its_folder(tmp_path):
    model, tokenizer = lms.build()
    base = saved(tmp_path / "base", model, tokenizer)
    model = transformers.AutoModelForCausalLM.from_pretrained(base)
    model = get_peft_model(model, lora(task_type="CAUSAL_LM")).eval()
    model.save_pretrained(tmp_path / "adapter")
    with warnings.catch_warnings(action="ignore"):  # A random model gives other answers.
        found = Explainer(Prompted(tmp_path / "adapter", lms.PROMPT, lms.ANSWERS)).predict(TEXT)
    expected = lms.plain(model, tokenizer, lms.PROMPT.format(text=TEXT))
    assert found.to_numpy()[0] == pytest.approx(expected, abs=1e-5)
