import copy
from contextvars import copy_context

import numpy as np
import pytest
import torch

from cfi_widgets import TIGTEC, Explainer
from cfi_widgets.generators.chat import ChatRequest, LocalChat
from cfi_widgets.jobs.requests import may_defer
from cfi_widgets.models import batching, onednn
from cfi_widgets.models.masked_model import Gap, MaskedModel
from cfi_widgets.runs import work
from cfi_widgets.text.align import align
from tests import tiny
from tests.prompted import tiny_language_models

ORIGINALS = ["the plot was not dull", "a slow ending", "i hated the cast and the music"]
EDITED = ["the story was very very dull", "a warm ending", "i loved the music"]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
pytestmark = pytest.mark.filterwarnings("ignore:Of .* rows")


def scores(explainer, method="ig", edited=EDITED, **options):
    corpus = explainer.explain_corpus(ORIGINALS, edited, methods=[method], **options)
    assert len(corpus) == len(ORIGINALS)
    return np.concatenate([result.scores[method] for result in corpus])


@needs_gpu
@pytest.mark.parametrize("family", tiny.FAMILIES)
@pytest.mark.parametrize("method", ["ig", "shapley"])
def test_a_gpu_gives_the_scores_of_the_cpu(family, method):
    model, tokenizer = tiny.build(family)
    expected = scores(Explainer(model, tokenizer), method)
    assert scores(Explainer(model.cuda(), tokenizer), method) == pytest.approx(expected, abs=0.01)


@needs_gpu
@pytest.mark.parametrize("ig_steps", [None, 40])
def test_groups_that_take_turns_and_a_pair_alone_give_the_scores_of_the_cpu(monkeypatch, ig_steps):
    model, tokenizer = tiny.build()
    expected = scores(Explainer(model, tokenizer), ig_steps=ig_steps)
    explainer = Explainer(model.cuda(), tokenizer)
    monkeypatch.setitem(work.ROWS_TOGETHER, "gpu", 4)
    corpus = explainer.explain_corpus(ORIGINALS * 9, EDITED * 9, ig_steps=ig_steps)
    alone = [explainer.explain(*p, ig_steps=ig_steps) for p in zip(ORIGINALS, EDITED, strict=True)]
    found = np.concatenate([result.scores["ig"] for result in [*corpus, *alone]])
    assert found == pytest.approx(np.tile(expected, 10), abs=0.01)


@needs_gpu
@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "modernbert"])
def test_starting_passes_never_waits_for_the_gpu(family):
    model, tokenizer = tiny.build(family)
    classifier = Explainer(model.cuda(), tokenizer)._classifier
    diffs = [align((a,), (b,))[0] for a, b in zip(ORIGINALS, EDITED, strict=True)]
    places = [(classifier.gradients.path(diff, 1), 0.5) for diff in diffs]

    def start():
        may_defer.set(True)
        return classifier.log_odds([d.original for d in diffs]), classifier.gradients.points(places)

    expected = [value for value, _ in classifier.gradients.points(places)]
    torch.cuda.set_sync_debug_mode("error")
    try:
        rows, points = copy_context().run(start)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert len(rows) == len(diffs)
    assert [value for value, _ in points] == pytest.approx(expected, abs=1e-5)


@needs_gpu
@pytest.mark.filterwarnings("ignore:The labels' answers")
@pytest.mark.parametrize("family", ["llama", "gpt2", "gemma2", "t5", "bloom"])
def test_a_prompted_model_on_a_gpu_gives_the_scores_of_the_cpu(family):
    model, tokenizer = tiny_language_models.build(family)
    method = "shapley" if family == "bloom" else "ig"
    expected = scores(tiny_language_models.explainer(model, tokenizer), method)
    found = scores(tiny_language_models.explainer(model.cuda(), tokenizer), method)
    assert found == pytest.approx(expected, abs=0.01)


@needs_gpu
@pytest.mark.parametrize("family", ["llama", "t5"])
@pytest.mark.parametrize("texts", [ORIGINALS, ORIGINALS[:1] * 3], ids=["mixed", "alike"])
def test_a_chat_model_on_a_gpu_gives_the_replies_of_the_cpu(family, texts):
    model, tokenizer = tiny_language_models.build(family)
    asked = [ChatRequest([{"role": "user", "content": t}], 6, 1.0, i) for i, t in enumerate(texts)]
    chats = [LocalChat(one, tokenizer, {}) for one in (model, copy.deepcopy(model).cuda())]
    for chat in chats:
        chat.load(None)
    assert chats[1].replies(asked) == chats[0].replies(asked)
    assert chats[1].concurrency > 1


@needs_gpu
def test_a_masked_model_on_a_gpu_weighs_words_as_on_the_cpu():
    model, tokenizer = tiny.masked_model()
    gaps = [Gap("the plot was ", " ."), Gap("a ", " but very slow ending")]
    expected = MaskedModel((model, tokenizer), None).weigh(gaps)
    found = MaskedModel((copy.deepcopy(model).cuda(), tokenizer), None).weigh(gaps)
    assert np.array(found) == pytest.approx(np.array(expected), abs=1e-3)


@needs_gpu
def test_a_gpu_finds_the_counterfactuals_of_the_cpu(bert):
    model, tokenizer = tiny.build()
    on_gpu = Explainer(model.cuda(), tokenizer, generator=tiny.generator())
    found, expected = (scores(e, "tigtec", None, max_passes=300) for e in (on_gpu, bert))
    assert found == pytest.approx(expected, abs=1e-3)


@needs_gpu
@pytest.mark.parametrize("arithmetic", ["float32", "tf32", "float16", "bfloat16", "autocast"])
def test_a_gpu_shares_batches_in_any_arithmetic(arithmetic):
    model, tokenizer = tiny.build()
    expected = scores(Explainer(model, tokenizer))
    model.to("cuda", getattr(torch, arithmetic) if "16" in arithmetic else torch.float32)
    torch.set_float32_matmul_precision("high" if arithmetic == "tf32" else "highest")
    try:
        with torch.autocast("cuda", enabled=arithmetic == "autocast"):
            explainer = Explainer(model, tokenizer)
            assert scores(explainer) == pytest.approx(expected, abs=0.05)
    finally:
        torch.set_float32_matmul_precision("highest")
    assert explainer._classifier._batch_rules.ignores_padding
    assert explainer._classifier.gradients._can_share


@needs_gpu
def test_a_model_that_moves_to_a_gpu_is_followed():
    model, tokenizer = tiny.build()
    explainer = Explainer(model, tokenizer)
    expected = scores(explainer)
    model.cuda()
    assert scores(explainer) == pytest.approx(expected, abs=0.01)


@needs_gpu
def test_a_masked_model_is_fitted_on_a_gpu(tmp_path):
    tiny.generator().save(tmp_path)
    named = TIGTEC(masked_model=tmp_path, encoder=tiny.bag_of_words)
    fitted = named.fit(ORIGINALS * 8, device="cuda", progress=False)
    assert fitted.models.masked_model(None).model.device.type == "cuda"
    assert len(scores(Explainer(*tiny.build(), generator=fitted), "tigtec", None, max_passes=300))


def test_batches_follow_the_memory_that_a_gpu_has_to_spare(monkeypatch):
    def largest_batch(free, reserved=0, allocated=0, weight=1):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free * 10**9, 16 * 10**9))
        monkeypatch.setattr(torch.cuda, "memory_reserved", lambda _: reserved * 10**9)
        monkeypatch.setattr(torch.cuda, "memory_allocated", lambda _: allocated * 10**9)
        gpu = torch.device("cuda")
        return max(batching.Batcher(weight).run(lambda b: [len(b)] * len(b), [100] * 999, gpu))

    assert largest_batch(0) == 1 < largest_batch(1) < largest_batch(2)
    # Memory that torch holds and does not use is as good as free, and what it uses is not.
    assert largest_batch(1, reserved=3, allocated=2) == largest_batch(2)
    assert largest_batch(1, reserved=3, allocated=3) == largest_batch(1)
    # Gradients take more memory, which matters only where it is short.
    assert largest_batch(8, weight=4) < largest_batch(8)
    assert largest_batch(80, weight=4) == largest_batch(80)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_the_shortcuts_change_no_score(monkeypatch):
    model, tokenizer = tiny.build()
    plain = Explainer(model, tokenizer)
    assert plain._classifier._skips_tokens
    plain._classifier._skips_tokens = False
    expected = scores(plain, max_passes=8)
    monkeypatch.setattr(onednn, "helps", lambda: True)
    monkeypatch.setattr(onednn, "_LEAST_WEIGHTS", 0)
    assert scores(Explainer(model, tokenizer), max_passes=8) == pytest.approx(expected, abs=1e-5)


def test_a_head_that_reads_every_token_gets_every_token():
    model, tokenizer = tiny.build()
    model.bert.pooler.register_forward_pre_hook(lambda _, args: args[0].mean(1, keepdim=True))
    expected = tiny.plain_probabilities(model, tokenizer, ORIGINALS[0])
    assert Explainer(model, tokenizer).predict(ORIGINALS[0]).iloc[0].tolist() == pytest.approx(
        expected
    )
