"""However a model is wrapped, placed or compressed, the default method gives its own answers."""

import copy
import warnings

import pytest
import torch
import transformers
from accelerate import Accelerator, cpu_offload
from accelerate.hooks import AlignDevicesHook, add_hook_to_module
from peft import PromptEncoderConfig, PromptTuningConfig, get_peft_model
from tokenizers import processors

from cfi_widgets import Explainer
from tests import tiny
from tests.classifiers.gates import output_at

PAIR = "the plot was not dull", "the story was very very dull"


@pytest.fixture(scope="module")
def expected(bert):
    return pytest.approx(bert.explain(*PAIR).scores["ig"], abs=1e-5)


def compiled_forward(model):
    model.forward = torch.compile(model.forward, backend="eager")
    return model


def compiled_body(model):
    model.bert = torch.compile(model.bert, backend="eager")
    return model


@pytest.mark.parametrize(
    "wrap",
    [
        torch.nn.DataParallel,
        lambda model: torch.nn.DataParallel(torch.compile(model, backend="eager")),
        compiled_forward,
        compiled_body,
        cpu_offload,
    ],
)
def test_a_wrapper_changes_no_score(wrap, expected):
    model, tokenizer = tiny.build()
    assert Explainer(wrap(model.train()), tokenizer).explain(*PAIR).scores["ig"] == expected


def test_the_autocast_that_training_leaves_behind_is_dropped(expected):
    from accelerate.state import AcceleratorState

    model, tokenizer = tiny.build()
    model = Accelerator(mixed_precision="bf16", cpu=True).prepare_model(model)
    AcceleratorState._reset_state(reset_partial_state=True)
    assert Explainer(model, tokenizer).explain(*PAIR).scores["ig"] == expected


def test_a_model_on_disk_is_followed_and_stays_there(tmp_path, expected):
    model, tokenizer = tiny.build()
    model.save_pretrained(tmp_path)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        tmp_path, device_map={"bert": "disk", "classifier": "cpu"}, offload_folder=tmp_path / "disk"
    )
    assert Explainer(model, tokenizer, device="cpu").explain(*PAIR).scores["ig"] == expected
    assert all(weight.is_meta for weight in model.bert.parameters())


@pytest.mark.parametrize("family", ["bert", "llama", "deberta-v2", "xlnet", "modernbert"])
def test_tensors_follow_their_modules_device(bert, family):
    """The meta device stands for a second GPU: torch refuses to mix it with the CPU as well."""
    model, tokenizer = tiny.build(family, classifier_pooling="cls")
    path = Explainer(model, tokenizer)._classifier.gradients.path(bert.explain(*PAIR).diff, 1)
    layers = next(m for m in model.modules() if isinstance(m, torch.nn.ModuleList))
    modules = list(model.modules())
    for module in modules[modules.index(layers[-1]) :]:
        if not any(kind in type(module).__name__ for kind in ("Embedding", "Dropout")):
            add_hook_to_module(module, AlignDevicesHook("meta"))
    assert output_at(path, torch.full((1, path.gates), 0.5)).is_meta


def quantized():
    model, tokenizer = tiny.build()
    with warnings.catch_warnings(action="ignore"):
        return torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear}), tokenizer


def tuned(kind, **options):
    model, tokenizer = tiny.build()
    prompt = kind(task_type="SEQ_CLS", num_virtual_tokens=6, **options)
    return get_peft_model(model, prompt).eval(), tokenizer


@pytest.mark.parametrize(
    "build",
    [
        quantized,
        lambda: tuned(PromptTuningConfig),
        lambda: tuned(PromptEncoderConfig, encoder_hidden_size=4),
    ],
)
def test_where_gates_fail_the_default_is_shapley_and_that_is_said_once(build):
    model, tokenizer = build()
    explainer = Explainer(model, tokenizer)
    with pytest.warns(UserWarning, match="cannot run on this model.*default method is 'shapley'"):
        result = explainer.explain(*PAIR, target=1)
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert list(explainer.explain(*PAIR).scores) == list(result.scores) == ["shapley"]
    with pytest.raises(ValueError, match=r"cannot run on this model.*methods=\['shapley'\]"):
        explainer.explain(*PAIR, methods=["ig"])

    texts = [*PAIR, "a warm ending is not bad", " ".join(tiny.WORDS * 3)]
    cut = {"truncation": True, "max_length": explainer.max_length}
    plain = [tiny.plain_probabilities(model, tokenizer, text, **cut)[1] for text in texts]
    with pytest.warns(UserWarning, match="were cut"):
        assert explainer.predict(texts)["good"].tolist() == pytest.approx(plain, abs=1e-5)
    assert sum(result.scores["shapley"]) == pytest.approx(plain[1] - plain[0], abs=1e-5)


def subclass(forward, classes=2):
    stock, tokenizer = tiny.build()
    model = type("Mine", (type(stock),), {"forward": forward, "__module__": __name__})(stock.config)
    model.load_state_dict(stock.state_dict())
    if classes != 2:
        model.classifier = torch.nn.Linear(16, classes)
    return model.eval(), tokenizer


def bare(self, input_ids, attention_mask):
    return self.classifier(self.bert(input_ids, attention_mask).pooler_output)


@pytest.mark.parametrize(
    "pack",
    [
        lambda logits: logits,
        lambda logits: (None, logits),
        lambda logits: {"logits": logits},
        lambda logits: logits.softmax(1),
        lambda logits: logits.squeeze(),
    ],
)
def test_a_subclass_may_take_and_return_what_it_likes(pack, expected):
    def forward(self, input_ids, attention_mask):
        return pack(bare(self, input_ids, attention_mask))

    assert Explainer(*subclass(forward)).explain(*PAIR).scores["ig"] == expected


def test_a_subclass_has_the_classes_of_its_own_head_and_can_be_searched():
    model, tokenizer = subclass(bare, classes=3)
    explainer = Explainer(model, tokenizer, generator=tiny.generator())
    ids = tokenizer(PAIR[0], return_tensors="pt")["input_ids"]
    plain = model(ids, None).softmax(1)[0].tolist()
    assert explainer.predict(PAIR[0]).iloc[0].tolist() == pytest.approx(plain)
    with warnings.catch_warnings(action="ignore"):
        assert "search" in explainer.explain(PAIR[0], max_passes=40).details


def test_a_subclass_that_needs_more_than_text_is_told_the_mend():
    explainer = Explainer(*subclass(lambda self, input_ids, stars: None))
    with pytest.raises(ValueError, match=r"needs \['stars'\].*Pass a function"):
        explainer.explain(*PAIR)


def test_a_model_that_is_random_says_so():
    def forward(self, input_ids, attention_mask):
        return bare(self, input_ids, attention_mask) + torch.randn(len(input_ids), 2)

    with pytest.warns(UserWarning, match="another output each time"):
        Explainer(*subclass(forward))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("bert", {"truncation": "only_second", "max_length": 12}),
        ("bert", {"truncation": "only_first", "max_length": 12}),
        ("bert", {"truncation": False, "max_length": 8}),
        ("bert", {"add_special_tokens": False}),
        ("bert", {"return_token_type_ids": False}),
        ("fnet", {"padding": "max_length", "max_length": 30, "truncation": True}),
    ],
)
def test_a_pipelines_tokenizer_options_are_followed(family, options):
    model, tokenizer = tiny.build(family)
    deployed = transformers.pipeline("text-classification", model, tokenizer=tokenizer, **options)
    edited = "the plot was very good and warm", PAIR[1]
    result = Explainer(deployed).explain(PAIR, edited, methods=["ig"], max_passes=16)
    for side, (text, other) in {"original": PAIR, "counterfactual": edited}.items():
        scores = deployed({"text": text, "text_pair": other}, top_k=None)
        plain = {entry["label"]: entry["score"] for entry in scores}
        assert result.probabilities[side] == pytest.approx(plain, abs=1e-5)
    assert result.details["ig"]["exact_path"] == (family == "bert")


class Cleaning(transformers.TextClassificationPipeline):
    def preprocess(self, text, **options):
        return super().preprocess(text.replace("dull", "good"), **options)

    def postprocess(self, output, **options):
        return super().postprocess(output, **options)


class Tempered(transformers.TextClassificationPipeline):
    def postprocess(self, output):
        scores = (output["logits"][0] / 3).softmax(0).tolist()
        return dict(zip(["bad", "good"], scores, strict=True))


@pytest.mark.parametrize("problem", [None, "multi_label_classification"])
def test_a_pipeline_with_steps_of_its_own_is_called_as_it_is(problem):
    model, tokenizer = tiny.build(problem_type=problem)
    found = Explainer(Cleaning(model=model, tokenizer=tokenizer)).predict(["a dull film"])
    assert found.to_numpy() == pytest.approx(Explainer(model, tokenizer).predict("a good film"))


def test_a_pipelines_own_output_must_score_every_class():
    model, tokenizer = tiny.build()
    made = Tempered(model=model, tokenizer=tokenizer)
    expected = (tiny.plain_logits(model, tokenizer, "a film") / 3).softmax(0).tolist()
    assert Explainer(made).predict("a film").iloc[0].tolist() == pytest.approx(expected)
    made.postprocess = lambda _: {"label": "good", "score": 0.8}
    with pytest.raises(ValueError, match=r"not a score for each.*Pass a function"):
        Explainer(made).predict("a film")


@pytest.mark.parametrize("family", ["deberta-v2", "llama", "modernbert"])
def test_relative_and_rotary_positions_reach_past_the_configured_length(family):
    model, tokenizer = tiny.build(family)
    text = " ".join(tiny.WORDS * 3)
    found = Explainer(model, tokenizer, max_length=200).predict(text).iloc[0].tolist()
    assert found == pytest.approx(tiny.plain_probabilities(model, tokenizer, text), abs=1e-5)


def test_a_decoder_reads_the_last_token_that_is_no_pad():
    model, tokenizer = tiny.build("gpt2")
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.pad_token, model.config.pad_token_id = "</s>", 2
    ending = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 2)])
    tokenizer.backend_tokenizer.post_processor = ending
    result = Explainer(model, tokenizer).explain(PAIR[0], "the plot was")
    assert abs(result.residual["ig"]) < 1e-5


def test_a_tokenizer_that_gives_no_token_for_a_space_is_named():
    model, tokenizer = tiny.build("gpt2")
    tokenizer = copy.deepcopy(tiny.wordpiece(False))
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing("$A")
    with pytest.raises(ValueError, match=r"gives no token.*Keep a word"):
        Explainer(model, tokenizer).predict("\u200b")
