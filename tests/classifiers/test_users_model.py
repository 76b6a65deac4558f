"""Whatever state the user's model is in, it gives the same scores and is left in that state."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
import torch
from torch.multiprocessing.reductions import StorageWeakRef

from cfi_widgets import Explainer
from tests import tiny

PAIR = "the plot was not dull", "the story was very very dull"


@pytest.fixture(scope="module")
def expected(bert):
    return pytest.approx(bert.explain(*PAIR).scores["ig"], abs=1e-5)


def snapshot(model):
    modules = [
        (m.training, sorted(vars(m)), list(m._forward_hooks), list(m._forward_pre_hooks))
        for m in model.modules()
    ]
    weights = [(p.dtype, p.requires_grad, p.grad, p.sum().item()) for p in model.parameters()]
    return modules, weights, model.config.to_dict(), model.config._attn_implementation


@pytest.mark.parametrize("failure", [None, RuntimeError, KeyboardInterrupt])
def test_the_model_and_tokenizer_are_left_as_they_were(failure):
    def fail_on_the_gated_pass(*_):
        seen.append(snapshot(model))
        if armed and torch.is_grad_enabled():
            raise failure

    model, tokenizer = tiny.build()
    model.train().bert.pooler.eval().requires_grad_(False)
    model.classifier.register_forward_hook(fail_on_the_gated_pass)
    seen, before, armed = [], snapshot(model), None
    explainer = Explainer(model, tokenizer, max_length=30, generator=tiny.generator(margin=0))
    truncation = tokenizer.backend_tokenizer.truncation
    armed, raised = failure, ValueError if failure is RuntimeError else failure
    with pytest.raises(raised) if failure else nullcontext():
        explainer.explain(*PAIR, ig_steps=64)
    assert all(state == before for state in [*seen, snapshot(model)])
    assert tokenizer.backend_tokenizer.truncation == truncation
    assert torch.is_grad_enabled()


@pytest.mark.parametrize(
    "prepare",
    [
        lambda model: model.train(),
        lambda model: model.requires_grad_(False),
        lambda model: model.set_attn_implementation("eager"),
        lambda model: model.set_attn_implementation("sdpa"),
        lambda model: model.train().gradient_checkpointing_enable(),
    ],
)
def test_modes_do_not_change_the_scores(prepare, expected):
    model, tokenizer = tiny.build()
    prepare(model)
    assert Explainer(model, tokenizer).explain(*PAIR).scores["ig"] == expected


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_it_works_with_gradients_switched_off(mode, expected):
    with mode():
        explainer = Explainer(*tiny.build())
        assert explainer.explain(*PAIR).scores["ig"] == expected
        assert explainer.explain(*PAIR, ig_steps=64).details["ig"]["converged"]


def test_a_forward_that_a_library_replaced_is_followed(expected):
    from accelerate.hooks import ModelHook, add_hook_to_module

    model, tokenizer = tiny.build()
    for module in model.train().modules():
        add_hook_to_module(module, ModelHook())
    assert Explainer(model, tokenizer).explain(*PAIR).scores["ig"] == expected


def test_threads_share_one_explainer(bert, expected):
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda _: bert.explain(*PAIR), range(6)):
            assert result.scores["ig"] == expected


def test_training_the_model_between_calls_is_seen():
    model, tokenizer = tiny.build()
    explainer = Explainer(model, tokenizer)
    before = explainer.explain(*PAIR, target=1)
    model.classifier.bias.data[1] += 5
    after = explainer.explain(*PAIR, target=1)
    assert after.p_original == pytest.approx(tiny.plain_probabilities(model, tokenizer, PAIR[0])[1])
    with pytest.raises(ValueError, match="predicts otherwise"):
        explainer.show(before)


def with_lora(model):
    from peft import LoraConfig, inject_adapter_in_model

    inject_adapter_in_model(LoraConfig(target_modules=["value"], init_lora_weights=False), model)


def take_a_step(model):
    model(torch.tensor([[2, 7, 3]])).logits[0, 0].backward()
    torch.optim.SGD(model.parameters(), lr=0.1).step()


CHANGES = {
    "a step": take_a_step,
    "new data": lambda model: setattr(model.classifier.weight, "data", torch.randn(2, 16)),
    "a new weight": lambda m: setattr(
        m.classifier, "weight", torch.nn.Parameter(torch.rand(2, 16))
    ),
    "a new module": lambda model: setattr(model.bert.pooler, "dense", torch.nn.Linear(16, 16)),
    "a layer less": lambda model: model.bert.encoder.layer.pop(-1),
    "assigned": lambda model: model.load_state_dict(
        {key: value * 2 for key, value in model.state_dict().items()}, assign=True
    ),
    "a hook": lambda model: model.classifier.register_forward_hook(lambda _m, _a, out: out * 3),
    "a setting": lambda model: setattr(model.bert.embeddings.LayerNorm, "eps", 1.0),
    "a buffer": lambda model: setattr(
        model.bert.embeddings, "position_ids", torch.arange(1, 65)[None]
    ),
    "an adapter": with_lora,
    "half": lambda model: model.half(),
    "double": lambda model: model.to(torch.float64),
}


@pytest.mark.filterwarnings("ignore:IG-CFI")
@pytest.mark.parametrize("change", CHANGES)
def test_a_model_that_is_changed_between_calls_is_explained_as_it_is_now(change):
    model, tokenizer = tiny.build()
    explainer = Explainer(model, tokenizer)
    before = explainer.explain(*PAIR, target=1, methods=["ig"], max_passes=6)
    CHANGES[change](model)
    after = explainer.explain(*PAIR, target=1, methods=["ig"], max_passes=6)
    fresh = Explainer(model, tokenizer).explain(*PAIR, target=1, methods=["ig"], max_passes=6)
    assert after == fresh != before
    plain = tiny.plain_probabilities(model.eval(), tokenizer, PAIR[0])[1]
    assert after.p_original == pytest.approx(plain, abs=5e-3 if change == "half" else 1e-5)


def test_moving_the_model_frees_its_old_weights():
    model, tokenizer = tiny.build()
    explainer = Explainer(model, tokenizer)
    explainer.explain(*PAIR)
    old = [StorageWeakRef(weight.untyped_storage()) for weight in model.parameters()]
    model.double()
    assert all(storage.expired() for storage in old)


def test_out_of_memory_halves_the_batch_and_says_what_to_do_at_one():
    def limit_memory(_module, arguments):
        sizes.append(len(arguments[0]))
        if sizes[-1] > room:
            raise torch.OutOfMemoryError("CUDA out of memory")

    model, tokenizer = tiny.build()
    texts = [f"the {word}" for word in tiny.WORDS[:16]]
    plain = [tiny.plain_probabilities(model, tokenizer, text)[1] for text in texts]
    model.classifier.register_forward_pre_hook(limit_memory)
    sizes, room = [], 5
    assert Explainer(model, tokenizer).predict(texts)["good"].tolist() == pytest.approx(plain)
    assert sizes[-6:] == [16, 8, 4, 4, 4, 4]
    room = 1
    assert Explainer(model, tokenizer).predict(texts)["good"].tolist() == pytest.approx(plain)
    room = 0
    with pytest.raises(MemoryError, match="smaller max_length"):
        Explainer(model, tokenizer).explain(*PAIR)
