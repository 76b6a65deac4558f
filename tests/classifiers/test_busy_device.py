"""What would leave a GPU idle, counted on the CPU: calls, copies, transfers and waits."""

import inspect
from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from benchmarks import corpus_gpu, random_models, shared_searches
from benchmarks.counting import counting, in_shared_batches
from cfi_widgets import TIGTEC, Explainer
from cfi_widgets.classifiers.transformer.network import Network
from cfi_widgets.models import batching, precision, private_copy
from cfi_widgets.models.encoder import Encoder
from cfi_widgets.models.tokens import Tokens
from cfi_widgets.text.align import align
from cfi_widgets.text.words import word_spans
from tests import tiny

PAIR = "the plot was not dull", "the story was very very dull"
ORIGINALS = [f"the {word} plot was not dull" + " and slow" * i for i, word in enumerate("abcdef")]
EDITED = [text.replace("not dull", "very very clever") for text in ORIGINALS]
WAITS = {"equal", "item", "tolist", "cpu", "nonzero", "__bool__", "__int__", "__float__"}
pytestmark = pytest.mark.filterwarnings("ignore:Of .* rows")


def spy(owner, name):
    return patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


class Waits(TorchFunctionMode):
    """Notes each time that our code reads a tensor's numbers, which a GPU must finish first."""

    def __init__(self, events):
        super().__init__()
        self.events = events

    def __torch_function__(self, func, types, args=(), kwargs=None):
        if getattr(func, "__name__", "") in WAITS:
            frame = inspect.currentframe().f_back
            while frame.f_code.co_name in ("__torch_function__", "handle_torch_function"):
                frame = frame.f_back
            if frame.f_globals["__name__"].startswith("cfi_widgets"):
                self.events.append("wait")
        return func(*args, **(kwargs or {}))


def words_of(texts):
    return [((text,), [(0, *span) for span in word_spans(text)]) for text in texts]


@pytest.mark.parametrize("family", ["distilbert", "deberta-v2", "xlnet", "modernbert", "bart"])
def test_later_batches_copy_nothing_and_walk_nothing(family):
    explainer = tiny.explainer(family)
    explainer.explain(*PAIR)
    with (
        spy(private_copy._Copy, "__init__") as copies,
        spy(nn.Module, "named_modules") as walks,
        spy(inspect, "signature") as signatures,
    ):
        explainer.explain(*PAIR)
    assert copies.call_count == 0
    # To find the device, a walk stops at the first weight.
    prefixes = [call.args[2] for call in walks.call_args_list if len(call.args) > 2]
    assert not [prefix for prefix in prefixes if ".1." in prefix]
    assert "forward" not in [call.args[0].__name__ for call in signatures.call_args_list]


@pytest.mark.parametrize("family", ["bert", "xlnet", "bart", "llama"])
@pytest.mark.parametrize("kind", ["plain", "gated", "attention"])
def test_every_batch_is_started_before_any_is_waited_for(monkeypatch, family, kind):
    model, tokenizer = tiny.build(family)
    events = []
    model.register_forward_hook(lambda *_: events.append("pass"))
    classifier = Explainer(model, tokenizer)._classifier
    path = classifier.gradients.path(align(PAIR[:1], PAIR[1:])[0], 1)
    work, items = {
        "plain": (classifier.log_odds, [(text,) for text in ORIGINALS[:3]]),
        "gated": (classifier.gradients.points, [(path, step) for step in (0.2, 0.4, 0.6)]),
        "attention": (classifier.attention.to_words, words_of(ORIGINALS[:3])),
    }[kind]
    monkeypatch.setattr(batching, "_TOKENS_ON_CPU", 1)
    events.clear()
    with Waits(events):
        work(items)
    assert events[:3] == ["pass"] * 3
    assert events.count("wait") <= 6


def test_a_batch_takes_a_few_transfers_however_many_rows_it_has(bert):
    gradients = bert._classifier.gradients
    paths = [
        gradients.path(align((a,), (b,))[0], 1) for a, b in zip(ORIGINALS, EDITED, strict=True)
    ]
    places = [(path, step) for path in paths for step in (0.1, 0.5, 0.9)]
    gradients.points(places)
    with in_shared_batches(), spy(torch, "from_numpy") as transfers:
        bert._classifier.log_odds([(text,) for text in ORIGINALS])
        assert transfers.call_count == 1
        gradients.points(places)
        assert transfers.call_count == 1 + 4


def test_the_texts_of_all_rows_are_tokenized_once_and_in_one_call():
    explainer, rows = Explainer(*tiny.build("roberta")), 24
    originals = [f"the {word} plot was dull and slow" for word in tiny.WORDS[:rows]]
    edited = [text.replace("was dull", "was clever") for text in originals]
    with in_shared_batches(), spy(Tokens, "__call__") as calls:
        assert len(explainer.explain_corpus(originals, edited, max_passes=3)) == rows
    batches = [[text for text in call.args[1] if " slow" in text] for call in calls.call_args_list]
    assert Counter(text for batch in batches for text in batch) == Counter(originals + edited)
    # A run starts by trying 16 texts singly.
    assert max(map(len, batches)) == 2 * rows - 16


def test_texts_that_come_singly_are_not_hoarded():
    tokens = Tokens(tiny.wordpiece(), None)
    texts = [(f"{'the plot was dull ' * 25}{number}",) for number in range(400)]
    for text in texts:
        tokens.read([text])
    assert texts[-1] in tokens._recent
    assert len(tokens._recent) < 50
    tokens.read(texts)
    assert set(tokens._recent) == set(texts)


@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert", "gpt2"])
def test_attention_in_one_batch_is_that_of_each_text_alone(family):
    model, tokenizer = tiny.build(family)
    attention = Explainer(model, tokenizer)._classifier.attention
    texts = [*ORIGINALS, ORIGINALS[0].replace("dull", "warm")]
    with in_shared_batches(), counting(model) as sizes:
        found = attention.to_words(words_of(texts))
    # GPT-2 has no token to pad with.
    assert max(sizes) == (2 if family == "gpt2" else len(texts))
    model.set_attn_implementation("eager")
    for text, weights in zip(texts, found, strict=True):
        inputs = tokenizer(text, return_tensors="pt")
        with torch.no_grad():
            last = model(**inputs, output_attentions=True).attentions[-1]
        row = last[0, :, -1 if family == "gpt2" else 0].mean(0).numpy()
        assert weights[-1] == pytest.approx(row[inputs.char_to_token(len(text) - 1)], abs=1e-5)


def test_the_encoder_gets_batches_that_fit_the_device(monkeypatch):
    source = random_models.encoder(tiny.wordpiece(False), random_models.NARROW)
    texts = [f"the {a} {b}" for a in tiny.WORDS[:20] for b in tiny.WORDS[:15]]
    expected = source.encode(texts, normalize_embeddings=True)
    with in_shared_batches(), counting(source[0].auto_model) as sizes:
        found = Encoder(source, None).embed([(text,) for text in texts])
    assert sizes == [len(texts)]
    assert np.array(found) == pytest.approx(expected, abs=1e-5)
    monkeypatch.setattr(batching, "_TOKENS_ON_CPU", 40)
    with counting(source[0].auto_model) as sizes:
        Encoder(source, None).embed([(text,) for text in texts[:40]])
    assert max(sizes) <= 10


def test_shared_searches_take_few_calls_and_find_the_same():
    explainer, texts = shared_searches.made_up(32, random_models.NARROW | {"n_layers": 1}, "cpu")
    alone, shared = shared_searches.both_ways(explainer, texts)
    assert shared.calls < alone.calls / 8
    # With a CPU's batches, a search tries its words one by one.
    on_cpu = explainer.explain_corpus(texts[:8], methods=["tigtec"], progress=False)
    assert max(len(found.edits) for found in on_cpu) > 1
    for a, b in zip([*alone.corpus, *on_cpu], [*shared.corpus] * 2, strict=False):
        assert (b.diff, b.details) == (a.diff, a.details)
        assert b.scores["tigtec"] == pytest.approx(a.scores["tigtec"], abs=1e-4)


def test_the_report_counts_the_passes_of_the_peer(monkeypatch, capsys):
    monkeypatch.delenv("CFI_DATA", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(corpus_gpu, "start", print)
    monkeypatch.setitem(random_models.NARROW, "n_layers", 1)
    corpus_gpu.main(rows=4)
    report = capsys.readouterr().out
    # Captum reads both ends, and then its 50 steps.
    assert f"Captum calls: {4 * 52} sequences in {4 * 3} calls" in report
    assert "4 counterfactuals are the same" in report
    assert "ms a row" in report
    assert report.endswith("Not measured on a GPU.\n")


def rounds_by_batch_size(model, error):
    """As a GPU does, which chooses its kernels by the shapes."""
    model.classifier.register_forward_hook(
        lambda _m, _a, logits: logits * (1 + error * (len(logits) > 1))
    )


def shares_batches(explainer, model):
    """Whether plain passes do, and whether gated ones do."""
    classifier = explainer._classifier
    diffs = [align((a,), (b,))[0] for a, b in zip(ORIGINALS, EDITED, strict=True)]
    places = [(classifier.gradients.path(diff, 1), 0.5) for diff in diffs]
    with in_shared_batches(), counting(model) as sizes:
        classifier.log_odds([diff.original for diff in diffs])
        plain = sizes[-1]
        classifier.gradients.points(places)
    return plain == len(diffs), sizes[-1] == len(diffs)


def test_the_rounding_of_coarse_products_leaves_shared_batches_on():
    model, tokenizer = tiny.build()
    rounds_by_batch_size(model, 2e-3)
    assert shares_batches(Explainer(model, tokenizer), model) == (False, False)
    torch.set_float32_matmul_precision("medium")
    try:
        assert shares_batches(Explainer(model, tokenizer), model) == (True, True)
    finally:
        torch.set_float32_matmul_precision("highest")


@pytest.mark.parametrize(("setting", "expected"), [("highest", 2**-23), ("high", 2**-10)])
def test_tf32_is_seen_on_a_gpu_alone(setting, expected):
    torch.set_float32_matmul_precision(setting)
    try:
        found = [precision.product_precision(torch.device(kind)) for kind in ("cuda", "cpu")]
    finally:
        torch.set_float32_matmul_precision("highest")
    assert found == [expected, 2**-23]


def test_bfloat16_neither_stops_sharing_nor_hides_a_head_that_reads_padding():
    model, tokenizer = tiny.build()
    model.bfloat16().classifier.register_forward_hook(
        lambda _m, _a, logits: logits * (1 + 8 * torch.finfo(logits.dtype).eps * (len(logits) > 1))
    )
    assert shares_batches(Explainer(model, tokenizer), model) == (True, True)
    model.bert.pooler.register_forward_pre_hook(
        lambda _, args: args[0] + 0.01 * args[0].mean(1, keepdim=True)
    )
    assert shares_batches(Explainer(model, tokenizer), model) == (False, False)


def test_a_device_that_cannot_share_batches_says_so(monkeypatch):
    monkeypatch.setattr(Network, "device", "cpu:0")
    model, tokenizer = tiny.build()
    model.bert.pooler.register_forward_pre_hook(lambda _, args: args[0].mean(1, keepdim=True))
    with pytest.warns(UserWarning, match="only texts of one length share a batch"):
        Explainer(model, tokenizer)


def test_fit_trains_where_it_is_told_and_its_model_follows_the_classifier(tmp_path):
    tiny.generator().save(tmp_path)
    named = TIGTEC(masked_model=tmp_path, encoder=tiny.bag_of_words)
    with (
        patch.object(torch.cuda, "is_available", lambda: True),
        patch("cfi_widgets.generators.tigtec.generator.fine_tune", lambda m, *_, **__: m.model),
        spy(nn.Module, "to") as moves,
    ):
        fitted = named.fit(["the plot was warm"], device="cpu")
    assert [str(call.args[1]) for call in moves.call_args_list] == ["cpu"]
    # Of the devices that every machine has, "meta" is the only other.
    places = [fitted.models.masked_model(device).model.device.type for device in ("meta", "cpu")]
    assert places == ["meta", "cpu"]
    assert tiny.generator().models.masked_model("meta").model.device.type == "cpu"
    with pytest.raises(ValueError, match="a loaded model is never moved"):
        tiny.generator().fit(["the plot was warm"], device="meta")
