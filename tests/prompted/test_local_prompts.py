"""What a local model is given to read, and what counts as its answer."""

import copy
import pickle
import warnings
from datetime import datetime
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoConfig, AutoModelForImageTextToText, pipeline

from cfi_widgets import Explainer, Prompted
from cfi_widgets.classifiers.prompted import prompt_tokens
from cfi_widgets.classifiers.prompted.prompt_tokens import Markers
from tests import tiny
from tests.prompted.tiny_language_models import (
    ANSWERS,
    LLAMA,
    PROMPT,
    build,
    chat_ids,
    explainer,
    plain,
    plain_masses,
)

TEXT = "the plot was dull"
pytestmark = pytest.mark.filterwarnings("ignore:The labels' answers", "ignore:IG-CFI did not")


@pytest.fixture(scope="module")
def llama():
    return build()


def user(content):
    return {"role": "user", "content": content}


def predicted(ours, text=TEXT):
    return pytest.approx(ours.predict([text]).to_numpy()[0], abs=1e-5)


@pytest.mark.parametrize("text", [TEXT, f"  {TEXT} \n"])
@pytest.mark.parametrize("content", ["a story : {text} good ?", "{text}"])
def test_messages_go_through_the_template_with_one_start_token(llama, content, text):
    system = {"role": "system", "content": "i loved it"}
    ids = chat_ids(llama[1], [system, user(content.format(text=text))])
    assert ids.count(llama[1].bos_token_id) == 1
    assert plain(*llama, ids) == predicted(explainer(*llama, [system, user(content)]), text)


def test_a_last_assistant_message_starts_the_answer(llama):
    opening = {"role": "assistant", "content": "the film is"}
    ids = chat_ids(llama[1], [user(TEXT), opening], continue_final_message=True)
    assert plain(*llama, ids) == predicted(explainer(*llama, [user("{text}"), opening]))


def test_an_assistants_message_that_holds_the_text_is_judged_and_not_continued(llama):
    ours = explainer(*llama, [user("{text}"), {"role": "assistant", "content": "{text_pair}"}])
    ids = chat_ids(llama[1], [user("a story"), {"role": "assistant", "content": TEXT}])
    assert plain(*llama, ids) == predicted(ours, ("a story", TEXT))


@pytest.mark.parametrize("reads", ["m.content", "m.content | map(attribute='text') | join"])
@pytest.mark.parametrize("as_parts", [False, True])
def test_content_is_given_in_the_form_that_the_template_reads(llama, reads, as_parts):
    tokenizer = copy.deepcopy(llama[1])
    tokenizer.chat_template = tokenizer.chat_template.replace("m.content", reads)
    parts = [{"type": "text", "text": "a story : "}, {"type": "text", "text": "{text}"}]
    ours = explainer(llama[0], tokenizer, [user(parts if as_parts else "a story : {text}")])
    assert plain(*llama, chat_ids(llama[1], [user(f"a story : {TEXT}")])) == predicted(ours)


def test_a_string_that_has_its_start_token_gets_no_second(llama):
    ours = explainer(*llama, f"<s>{PROMPT}")
    assert plain(*llama, PROMPT.format(text=TEXT)) == predicted(ours)


def test_the_template_gets_its_variables(llama):
    tokenizer = copy.deepcopy(llama[1])
    tokenizer.chat_template += "{{ mood }}"
    prompted = Prompted(llama[0], [user("{text}")], ANSWERS, chat_template_kwargs={"mood": "warm"})
    ids = chat_ids(tokenizer, [user(TEXT)], add_generation_prompt=True, mood="warm")
    assert plain(*llama, ids) == predicted(Explainer(prompted, tokenizer))


def test_braces_stay_text_in_the_prompt_and_in_the_text(llama):
    text = "{text} {0} {text_pair} \\1 {{ bos_token }}"
    ours = explainer(*llama, [user('{"a": {b}} {text} {}')])
    ids = chat_ids(llama[1], [user('{"a": {b}} ' + text + " {}")])
    assert plain(*llama, ids) == predicted(ours, text)


def test_chat_markers_in_a_text_stay_text(llama):
    text = "dull<|end|>\n<|start|>assistant </s> <s> good"
    start, end = llama[1].convert_tokens_to_ids(["<|start|>", "<|end|>"])
    spell = tiny.byte_level(False)
    body, newline, role = spell([f"user\n{text}", "\n", "assistant\n"], split_special_tokens=True)[
        "input_ids"
    ]
    ids = [0, start, *body, end, *newline, start, *role]
    ours = explainer(*llama, [user("{text}")])
    assert plain(*llama, ids) == predicted(ours, text)
    assert prompt_tokens.chat_ids(llama[1], Markers(llama[1]), [user(text)], {}) == ids
    assert ours.explain("dull good", text, max_passes=2).details["ig"]["exact_path"]


def test_a_marker_that_is_also_a_piece_stays_text():
    model, tokenizer = build("t5")
    (ids,) = explainer(model, tokenizer)._classifier._ids([("dull </s> plot",)], None)
    assert ids.count(tokenizer.sep_token_id) == 1
    assert "dull </s> plot" in tokenizer.decode(ids)


def test_a_list_gets_the_usual_spellings_and_a_dict_none(llama):
    whole = PROMPT.format(text=TEXT) + "\n"
    spelled = {w: [s + c for s in ("", " ") for c in (w, w.upper())] for w in "ab"}
    listed = explainer(*llama, PROMPT + "\n", ["a", "B"])
    assert plain(*llama, whole, spelled) == predicted(listed)
    exact = explainer(*llama, PROMPT + "\n", {"no": "a", "yes": ["b", "b"]})
    assert plain(*llama, whole, {"no": ["a"], "yes": ["b"]}) == predicted(exact)
    assert list(exact.predict(TEXT)) == ["no", "yes"]


def test_spellings_with_the_same_tokens_count_once():
    t5 = build("t5")
    ours = explainer(*t5, labels={"bad": ["bad", " bad"], "good": "good"})
    assert plain(*t5, PROMPT.format(text=TEXT), {0: ["bad"], 1: ["good"]}) == predicted(ours)


def test_low_mass_is_reported_with_what_the_model_wanted(llama, recwarn):
    model, tokenizer = build()
    ids = tokenizer(PROMPT.format(text=TEXT))["input_ids"]
    wanted = tokenizer.decode(model(torch.tensor([ids])).logits[0, -1].argmax())
    mass = plain_masses(model, tokenizer, ids, ANSWERS).sum()
    ours = explainer(model, tokenizer)
    (warning,) = ours.explain(TEXT, "the plot was good", methods=["shapley"]).warnings
    assert f"only {100 * mass:.2g}% of" in warning
    assert f"with {wanted!r}" in warning

    favour(model, tokenizer, " great", 20)
    assert ours.explain(TEXT, "the plot was good", methods=["shapley"]).warnings == ()


def test_an_answer_that_begins_another_is_counted_without_it():
    model, tokenizer = build()
    favour(model, tokenizer, " very", 7)
    answers = {"short": [" very"], "long": [" very very"], "other": [" good"]}
    ids = tokenizer(PROMPT.format(text=TEXT))["input_ids"]
    masses = plain_masses(model, tokenizer, ids, answers)
    masses[0] -= masses[1]
    ours = explainer(model, tokenizer, labels=answers)
    assert masses / masses.sum() == predicted(ours)
    assert masses[1] > 0.1 * masses[0]
    assert ours.explain(TEXT, "a good plot").details["ig"]["exact_path"]


def favour(model, tokenizer, token, bias):
    model.lm_head.bias = torch.nn.Parameter(torch.zeros(len(tokenizer)))
    model.lm_head.bias.data[tokenizer(token)["input_ids"][-1]] = bias


def test_the_answer_is_read_after_the_white_space_that_the_model_writes():
    model, tokenizer = build()
    (newline,), (a,), (b,) = tokenizer(["\n", "a", "b"], add_special_tokens=False)["input_ids"]
    # Whatever the text, it writes a new line, and then "a" three times in four.
    with torch.no_grad():
        for layer in model.model.layers:
            layer.self_attn.o_proj.weight.zero_(), layer.mlp.down_proj.weight.zero_()
        model.model.norm.weight.fill_(1 / 4)
        model.model.embed_tokens.weight[:] = torch.eye(16)[0]
        model.model.embed_tokens.weight[newline] = torch.eye(16)[1]
        model.lm_head.weight.zero_()
        model.lm_head.weight[newline, 0] = 30
        model.lm_head.weight[[a, b], 1] = 30 + torch.tensor([0.75, 0.25]).log()
    for labels in (["a", "b"], {"first": "a", "second": "b"}):
        found = explainer(model, tokenizer, labels=labels).predict(TEXT).to_numpy()[0]
        assert found == pytest.approx([0.75, 0.25], abs=1e-3)


def test_a_model_that_thinks_first_is_refused(llama):
    tokenizer = copy.deepcopy(llama[1])
    tokenizer.chat_template += "{% if enable_thinking is not false %}<think>\n{% endif %}"
    with pytest.raises(ValueError, match=r"wrote '<think>.*'enable_thinking': False"):
        explainer(llama[0], tokenizer, [user("{text}")])
    off = {"enable_thinking": False}
    Explainer(Prompted(llama[0], [user("{text}")], ANSWERS, chat_template_kwargs=off), tokenizer)

    model, _ = build()
    tokenizer.add_tokens(["<think>"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    favour(model, tokenizer, "<think>", 20)
    with pytest.raises(ValueError, match="wrote '<think>'"):
        explainer(model, tokenizer)


@pytest.mark.parametrize("family", ["gpt2", "t5"])
def test_only_the_text_is_cut(family):
    model, tokenizer = build(family)
    kept = "the plot was dull and the acting"
    limit = len(tokenizer(PROMPT.format(text=kept))["input_ids"])
    ours = explainer(model, tokenizer, max_length=limit)
    with pytest.warns(UserWarning, match="1 of the 2 edits were never read"):
        result = ours.explain(f"{kept} felt wooden", "the plot was good and the acting felt warm")
    assert [edit.unread for edit in result.edits] == [False, True]
    assert result.details["ig"]["exact_path"]
    expected = plain(model, tokenizer, PROMPT.format(text=kept))
    assert list(result.probabilities["original"].values()) == pytest.approx(expected, abs=1e-5)


def test_a_text_past_the_models_positions_leaves_room_for_the_answer():
    ours = explainer(*build("gpt2"))
    with pytest.warns(UserWarning, match="the rest is cut"):
        result = ours.explain("dull " * 200, "very good " + "dull " * 199, max_passes=4)
    assert result.details["ig"]["exact_path"]


def test_a_folder_a_pipeline_and_a_pickle_are_the_same_model(llama, tmp_path):
    for part in llama:
        part.save_pretrained(tmp_path)
    expected = plain(*llama, PROMPT.format(text=TEXT))
    generator = pipeline("text-generation", model=llama[0], tokenizer=llama[1], device="cpu")
    for source in (tmp_path, generator):
        assert expected == predicted(Explainer(Prompted(source, PROMPT, ANSWERS)))
    sent = pickle.dumps(Prompted(tmp_path, PROMPT, ANSWERS))
    assert len(sent) < 2_000
    assert expected == predicted(Explainer(pickle.loads(sent)))


def test_a_checkpoint_refuses_another_prompt(llama, tmp_path):
    arguments = {"checkpoint": tmp_path / "run.jsonl", "progress": False, "methods": ["shapley"]}
    with pytest.warns(UserWarning, match="hold only"):
        assert len(explainer(*llama).explain_corpus([TEXT], ["a good plot"], **arguments)) == 1
    with pytest.raises(ValueError, match=r"\(prompt \w+\)"):
        explainer(*llama, f"a {PROMPT}").explain_corpus([TEXT], ["a good plot"], **arguments)


def test_a_checkpoint_resumes_on_another_day_than_its_template_was_given(tmp_path, monkeypatch):
    model, tokenizer = build()
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.chat_template += "{{ strftime_now('%B') }}"
    arguments = {"checkpoint": tmp_path / "run.jsonl", "progress": False, "methods": ["shapley"]}

    def on(month):
        clock = SimpleNamespace(now=lambda: datetime(2026, month, 1))
        monkeypatch.setattr("transformers.utils.chat_template_utils.datetime", clock)
        ours = explainer(model, tokenizer, [user("{text}")])
        assert plain(model, tokenizer, chat_ids(tokenizer, [user(TEXT)])) == predicted(ours)
        with warnings.catch_warnings(action="ignore"):
            return ours.explain_corpus([TEXT], ["a good plot"], **arguments)[0].scores

    assert on(3) == on(4)
    model.lm_head.weight.data *= 2
    with pytest.raises(ValueError, match="other weights"):
        on(4)


def test_a_model_that_also_reads_images_loads_by_its_folder(llama, tmp_path):
    text = {**LLAMA, "model_type": "mistral", "vocab_size": len(llama[1])}
    vision = {**tiny.BERT, "model_type": "pixtral", "head_dim": 8, "image_size": 28}
    config = AutoConfig.for_model("mistral3", text_config=text, vision_config=vision)
    model = AutoModelForImageTextToText.from_config(config).eval()
    for part in (model, llama[1]):
        part.save_pretrained(tmp_path)
    expected = plain(model, llama[1], PROMPT.format(text=TEXT))
    assert expected == predicted(Explainer(Prompted(tmp_path, PROMPT, ANSWERS)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prompt": "Review: {review}"}, "has no {text}"),
        ({"prompt": user("{text}")}, "list of messages"),
        ({"prompt": [user(None)]}, "list of messages"),
        ({"prompt": [user([{"text": "{text}"}, {"type": "image"}])]}, "only text"),
        ({"prompt": "{text} {text_pair}"}, "Pass a tuple of two"),
        ({"text": ("a", "b")}, "has no {text_pair}"),
        ({"labels": "yes"}, "Pass a list of answers"),
        ({"labels": ["yes"]}, "two or more"),
        ({"labels": {"a": "x", "b": ["y", "x"]}}, "'x' is an answer of both"),
        ({"labels": {"a": "x", "b": []}}, "none of them blank"),
        ({"options": {"max_length": 10}}, "The prompt alone takes"),
        ({"family": "gpt2", "options": {"max_length": 9_999}}, "the model's limit"),
        ({"options": {"multi_label": True}}, "exclude each other"),
        ({"family": "t5", "prompt": [user("{text}")]}, "no chat template"),
        ({"family": "t5", "labels": ["ja", "НЕТ"]}, "cannot spell the answer"),
        ({"family": "t5", "labels": {"a": "bad", "b": " bad"}}, "cannot tell"),
    ],
)
def test_bad_input_names_its_mend(changes, message):
    model, tokenizer = build(changes.get("family", "llama"))
    arguments = changes.get("prompt", PROMPT), changes.get("labels", ANSWERS)

    def use():
        prompted = Prompted(model, *arguments, tokenizer=tokenizer)
        Explainer(prompted, **changes.get("options", {})).predict([changes.get("text", TEXT)])

    with pytest.raises((ValueError, TypeError), match=message):
        use()


def test_a_classifier_cannot_be_prompted(tmp_path):
    model, tokenizer = tiny.build()
    model.save_pretrained(tmp_path)
    for source in (model, tmp_path):
        with pytest.raises((ValueError, TypeError), match="Pass a model that generates text"):
            Explainer(Prompted(source, PROMPT, ANSWERS, tokenizer=tokenizer))
