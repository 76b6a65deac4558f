import numpy as np
import pytest
import torch

from cfi_widgets import TIGTEC, Explainer
from cfi_widgets.models import batching, onednn
from tests import tiny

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
    def largest_batch(free, reserved=0, allocated=0):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free * 10**9, 16 * 10**9))
        monkeypatch.setattr(torch.cuda, "memory_reserved", lambda _: reserved * 10**9)
        monkeypatch.setattr(torch.cuda, "memory_allocated", lambda _: allocated * 10**9)
        gpu = torch.device("cuda")
        return max(batching.Batcher().run(lambda b: [len(b)] * len(b), [100] * 999, gpu))

    assert largest_batch(0) == 1 < largest_batch(1) < largest_batch(2)
    # Memory that torch holds and does not use is as good as free, and what it uses is not.
    assert largest_batch(1, reserved=3, allocated=2) == largest_batch(2)
    assert largest_batch(1, reserved=3, allocated=3) == largest_batch(1)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_the_shortcuts_change_no_score(monkeypatch):
    model, tokenizer = tiny.build()
    plain = Explainer(model, tokenizer)
    assert plain._classifier.network._skips_tokens
    plain._classifier.network._skips_tokens = False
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
