"""What would leave a GPU idle, counted on the CPU: calls, copies, transfers and waits."""

import copy
import inspect
import threading
from collections import Counter
from contextvars import copy_context
from unittest.mock import patch

import numpy as np
import pytest
import torch
from torch import nn

from benchmarks import gpu, made_up, peers
from benchmarks.counting import (
    counting,
    in_shared_batches,
    in_wide_calls,
    models_of,
    one_text_at_a_time,
)
from cfi_widgets import TIGTEC, Explainer
from cfi_widgets.classifiers.gates.path import Gates
from cfi_widgets.classifiers.transformer.classifier import TransformerClassifier
from cfi_widgets.jobs import together
from cfi_widgets.jobs.driver import Run
from cfi_widgets.jobs.requests import may_defer
from cfi_widgets.models import batching, precision, private_copy
from cfi_widgets.models.encoder import Encoder
from cfi_widgets.models.masked_model import Gap, MaskedModel
from cfi_widgets.models.tensors import KnownMask
from cfi_widgets.models.tokens import Tokens
from cfi_widgets.results.options import Options
from cfi_widgets.runs import work
from cfi_widgets.text.align import align
from cfi_widgets.text.words import word_spans
from tests import tiny
from tests.classifiers.test_zero_shot import zero_shot
from tests.prompted import tiny_language_models

PAIR = "the plot was not dull", "the story was very very dull"
ORIGINALS = [f"the {word} plot was not dull" + " and slow" * i for i, word in enumerate("abcdef")]
EDITED = [text.replace("not dull", "very very clever") for text in ORIGINALS]
pytestmark = pytest.mark.filterwarnings("ignore:Of .* rows")


def spy(owner, name):
    return patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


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


def started(work, items):
    """The answers as a driver gets them that has other rows to prepare."""
    return copy_context().run(lambda: may_defer.set(True) and work(items))


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "llama"])
def test_nobody_reads_a_number_while_passes_are_started(monkeypatch, family):
    """The meta device has no numbers, so any wait fails there, in whichever library it is."""
    model, tokenizer = tiny.build(family)
    classifier = Explainer(model, tokenizer)._classifier
    path = classifier.gradients.path(align(PAIR[:1], PAIR[1:])[0], 1)
    places, texts = [(path, step) for step in (0.2, 0.4, 0.6)], [(text,) for text in ORIGINALS]
    model.to("meta")
    monkeypatch.setattr(batching, "_TOKENS_ON_CPU", 8)
    with counting(model) as calls:
        plain = started(classifier.log_odds, texts)
        started(classifier.gradients.points, places)
        started(classifier.gradients.values, places)
    assert sum(call.rows for call in calls) == len(texts) + 2 * len(places)
    assert len(calls) > 3
    with pytest.raises(NotImplementedError, match="meta"):
        list(plain)


def test_the_masked_model_leaves_its_logits_on_the_device():
    model, tokenizer = tiny.masked_model()
    masked = MaskedModel((copy.deepcopy(model), tokenizer), None)
    gaps = [Gap("the plot was ", " .", 3), Gap("a ", " but very slow ending", 3)]
    inputs = tokenizer("the plot was [MASK] .", return_tensors="pt")
    expected = model(**inputs).logits[0, 4].log_softmax(0)[tokenizer.vocab["warm"]].item()
    assert masked.weigh(gaps)[0][masked.vocabulary.row("warm")] == pytest.approx(expected, abs=1e-4)
    masked.model.to("meta")
    with counting(masked.model) as calls:
        started(masked.weigh, gaps)
        started(masked.fill, gaps)
    assert [call.rows for call in calls] == [2, 2]


@pytest.mark.parametrize("row", [[1, 1, 1], [1, 1, 0]])
def test_a_mask_on_a_device_answers_as_a_plain_one(row):
    plain = torch.tensor([[1, 1, 1], row])
    known = KnownMask.of(plain.to("meta"), plain)
    for question in (
        lambda mask: mask.to(dtype=torch.bool).all(),
        lambda mask: mask.to(dtype=torch.bool)[:, :2].all(),
        lambda mask: mask[1:, 1:].sum(),
    ):
        assert question(known) == question(plain)
    for other in (known.sum(1), known.to(torch.float32), known[:, None], 1 - known):
        assert (type(other), other.device.type) == (torch.Tensor, "meta")
    known[:, 0] = 0
    assert known.to(dtype=torch.bool).all().is_meta


def many_pairs(count):
    originals = [f"the {word} plot was not dull and slow" for word in tiny.WORDS[:count]]
    return originals, [text.replace("not dull and slow", "clever and warm") for text in originals]


def test_one_group_of_rows_is_prepared_while_another_is_on_the_device(monkeypatch):
    explainer, events = Explainer(*tiny.build()), []
    expected = explainer.explain_corpus(*many_pairs(12), progress=False)
    start = batching.Batcher._started

    def noted(*arguments):
        events.append(+1)
        *others, (batch, fetch) = start(*arguments)
        return [*others, (batch, lambda: events.append(-1) or fetch())]

    monkeypatch.setattr(batching.Batcher, "_started", noted)
    monkeypatch.setitem(work.ROWS_TOGETHER, "gpu", 4)
    with in_shared_batches():
        found = explainer.explain_corpus(*many_pairs(12), progress=False)
    on_the_device = np.cumsum(events)
    assert (on_the_device.max(), on_the_device[-1]) == (work.GROUPS["cuda"], 0)
    for a, b in zip(found, expected, strict=True):
        assert a.scores["ig"] == pytest.approx(b.scores["ig"], abs=1e-4)


def test_a_classifier_that_reads_deferred_answers_at_once_gets_them(monkeypatch):
    explainer = Explainer(zero_shot(), labels=["music", "cast"])
    expected = explainer.explain_corpus(*many_pairs(4), max_passes=4, progress=False)
    monkeypatch.setitem(work.ROWS_TOGETHER, "gpu", 2)
    with in_shared_batches(), spy(together, "with_retries") as alone:
        found = explainer.explain_corpus(*many_pairs(4), max_passes=4, progress=False)
    assert not alone.called
    for a, b in zip(found, expected, strict=True):
        assert a.scores["ig"] == pytest.approx(b.scores["ig"], abs=1e-4)


def test_a_fault_that_shows_only_when_answers_are_fetched_fails_its_own_row(monkeypatch):
    model, tokenizer = tiny.build()
    explainer, (originals, edited) = Explainer(model, tokenizer), many_pairs(12)
    edited[10] += " z"
    model.get_input_embeddings().weight.data[tokenizer.vocab["z"]] = torch.nan
    monkeypatch.setitem(work.ROWS_TOGETHER, "gpu", 4)
    with in_shared_batches():
        corpus = explainer.explain_corpus(originals, edited, progress=False)
    assert [result.row for result in corpus] == [*range(10), 11]
    assert "NaN" in str(corpus.failures.to_dict())


def test_the_fixed_grids_of_all_rows_share_their_batches():
    model, tokenizer = tiny.build()
    explainer = Explainer(model, tokenizer)
    with in_shared_batches(), counting(model) as calls:
        explainer.explain_corpus(*many_pairs(12), ig_steps=20, progress=False)
    assert max(call.rows for call in calls if call.with_gradients) == 12 * 22


def test_the_float32_checks_of_all_rows_share_their_batches(monkeypatch):
    model, tokenizer = tiny.build()
    # In half precision alone, passes through gates are a little off.
    model.bfloat16().classifier.register_forward_hook(
        lambda _m, _a, logits: (
            logits * 1.2 if logits.requires_grad and logits.itemsize == 2 else logits
        )
    )
    explainer = Explainer(model, tokenizer)
    with in_shared_batches(), spy(Gates, "values") as values:
        corpus = explainer.explain_corpus(*many_pairs(12), output="logit", progress=False)
    # A logit has no flat ends, so only the checks ask for values, two for each row.
    assert max(len(call.args[1]) for call in values.call_args_list) > 4
    assert all(result.details["ig"]["exact_path"] for result in corpus)


def test_a_pair_alone_takes_few_wide_rounds_and_a_corpus_few_passes():
    model, tokenizer = tiny.build()
    explainer = Explainer(model, tokenizer)
    pair = (
        "the plot was not dull and the acting felt slow",
        "a story was clever and acting felt warm",
    )
    truth = explainer.explain(*pair, ig_steps=400).scores["ig"]
    with counting(model) as narrow:
        on_cpu = explainer.explain(*pair)
    with in_wide_calls(), counting(model) as wide:
        # The editor works in slices of time, which must not cut a round up.
        job = explainer._engine.anew().explain(pair[:1], pair[1:], None, ["ig"], Options())
        run = Run(job)
        while not run.done:
            run.advance(1e-6)
        assert len(wide) <= 3 < len(narrow)
        (in_corpus,) = explainer.explain_corpus(pair[:1], pair[1:], progress=False)
        assert explainer.explain(*pair, max_passes=10).details["ig"]["passes"] == 10
    assert run.result.scores["ig"] == pytest.approx(truth, abs=0.003)
    assert in_corpus.details["ig"]["passes"] == on_cpu.details["ig"]["passes"]


def test_a_wide_device_gets_all_subsets_and_all_texts_in_one_call():
    model, tokenizer = tiny.build()
    explainer = Explainer(model, tokenizer)
    result = explainer.explain("a dull " * 8, "a warm " * 8, max_passes=8)
    with in_wide_calls(), counting(model) as calls:
        explainer.verify(result, max_passes=256)
        explainer.predict([f"the {a} {b}" for a in tiny.WORDS[:20] for b in tiny.WORDS[:20]])
    assert [call.rows for call in calls if call.rows > 2] == [2**8 - 2, 400]


def test_one_thread_at_a_time_uses_mps(bert):
    inside, most = [], []

    def work(batch):
        return use() and use

    def use():
        inside.append(1)
        threading.Event().wait(0.005)
        most.append(len(inside))
        return [inside.pop()]

    def most_at_once(device):
        most.clear()
        arguments = work, [1], torch.device(device)
        threads = [threading.Thread(target=batching.Batcher().run, args=arguments) for _ in "abcd"]
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, threads))
        return max(most)

    assert most_at_once("mps") == 1 < most_at_once("cpu")
    prompted = tiny_language_models.explainer(*tiny_language_models.build())._classifier
    for owner in (bert._classifier, prompted):
        assert owner.lock is not batching.device_lock("mps")
        with patch.object(type(owner), "device", "mps:0"):
            assert owner.lock is batching.device_lock("mps")


def test_a_prompted_model_holds_its_lock_while_it_is_first_tried():
    model, tokenizer = tiny_language_models.build()
    lock, held = threading.RLock(), []
    with (
        patch("cfi_widgets.classifiers.gates.path.device_lock", return_value=lock),
        model.register_forward_pre_hook(lambda *_: held.append(lock._is_owned())),
    ):
        tiny_language_models.explainer(model, tokenizer)
    assert set(held) == {True}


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


def test_groups_that_take_turns_do_not_push_out_each_others_tokens(monkeypatch):
    monkeypatch.setattr("cfi_widgets.models.tokens._LEAST_TOKENS_REMEMBERED", 0)
    monkeypatch.setitem(work.ROWS_TOGETHER, "gpu", 8)
    explainer, (originals, edited) = Explainer(*tiny.build()), many_pairs(32)
    with in_shared_batches(), spy(Tokens, "_read_anew") as reads:
        explainer.explain_corpus(originals, edited, max_passes=3, progress=False)
    times = Counter(text for call in reads.call_args_list for (text,) in call.args[1])
    # A run starts by trying every fourth row singly.
    assert {times[text] for row, text in enumerate(edited) if row % 4} == {1}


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
    with in_shared_batches(), counting(model) as calls:
        found = attention.to_words(words_of(texts))
    # GPT-2 has no token to pad with.
    assert max(call.rows for call in calls) == (2 if family == "gpt2" else len(texts))
    model.set_attn_implementation("eager")
    for text, weights in zip(texts, found, strict=True):
        inputs = tokenizer(text, return_tensors="pt")
        with torch.no_grad():
            last = model(**inputs, output_attentions=True).attentions[-1]
        row = last[0, :, -1 if family == "gpt2" else 0].mean(0).numpy()
        assert weights[-1] == pytest.approx(row[inputs.char_to_token(len(text) - 1)], abs=1e-5)


def test_the_encoder_gets_batches_that_fit_the_device(monkeypatch):
    source = made_up.encoder(tiny.wordpiece(False), made_up.NARROW)
    texts = [f"the {a} {b}" for a in tiny.WORDS[:20] for b in tiny.WORDS[:15]]
    expected = source.encode(texts, normalize_embeddings=True)
    with in_shared_batches(), counting(source[0].auto_model) as calls:
        found = Encoder(source, None).embed([(text,) for text in texts])
    assert [call.rows for call in calls] == [len(texts)]
    assert np.array(found) == pytest.approx(expected, abs=1e-5)
    monkeypatch.setattr(batching, "_TOKENS_ON_CPU", 40)
    with counting(source[0].auto_model) as calls:
        Encoder(source, None).embed([(text,) for text in texts[:40]])
    assert max(call.rows for call in calls) <= 10


def test_shared_searches_take_few_calls_and_find_the_same():
    explainer, texts = made_up.searches(16, made_up.NARROW | {"n_layers": 1}, "cpu")
    with one_text_at_a_time(), counting(*models_of(explainer)) as many:
        alone = explainer.explain_corpus(texts, methods=["tigtec"], progress=False)
    with in_shared_batches(), counting(*models_of(explainer)) as few:
        shared = explainer.explain_corpus(texts, methods=["tigtec"], progress=False)
    assert len(few) < len(many) / 4
    # With a CPU's batches, a search tries its words one by one.
    on_cpu = explainer.explain_corpus(texts[:8], methods=["tigtec"], progress=False)
    assert max(len(found.edits) for found in on_cpu) > 1
    for a, b in zip([*alone, *on_cpu], [*shared] * 2, strict=False):
        assert (b.diff, b.details) == (a.diff, a.details)
        assert b.scores["tigtec"] == pytest.approx(a.scores["tigtec"], abs=1e-4)


def test_the_peers_compute_the_same_scores_as_we_do():
    model, tokenizer = tiny.build("distilbert")
    explainer = Explainer(model, tokenizer)
    results = [
        explainer.explain(text, text.replace("the", "a").replace("dull", "warm"), ig_steps=50)
        for text in ORIGINALS
    ]
    pairs = [peers.aligned(explainer, result) for result in results]
    with counting(model) as calls:
        batched = peers.batched_captum(model, pairs, 3_000)
    assert max(call.rows for call in calls) > peers.CAPTUM_STEPS
    for result, pair, scores in zip(results, pairs, batched, strict=True):
        assert scores == pytest.approx(result.scores["ig"], abs=1e-4)
        assert peers.captum(model, pair) == pytest.approx(result.scores["ig"], abs=1e-4)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_every_part_of_the_report_runs(capsys):
    for part in gpu.PARTS:
        part(True)
    # Captum reads both ends, and then its 50 steps.
    assert "52.0 passes and 3.00 calls" in capsys.readouterr().out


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
    with in_shared_batches(), counting(model) as calls:
        classifier.log_odds([diff.original for diff in diffs])
        plain = calls[-1].rows
        classifier.gradients.points(places)
    return plain == len(diffs), calls[-1].rows == len(diffs)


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
    monkeypatch.setattr(TransformerClassifier, "device", "cpu:0")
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
