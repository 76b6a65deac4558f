import math
import pickle
import random
import threading
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import openai
import pytest

from cfi_widgets import Explainer, Prompted
from tests import tiny
from tests.prompted import stand_in
from tests.prompted.stand_in import KEY, by_lexicon, refusal

MESSAGES = [{"role": "user", "content": "Review: {text} Which is it?"}]
LABELS = ["negative", "positive"]
PAIR = (
    "the plot was dull and the acting felt wooden",
    "the plot was clever and the acting felt fine",
)
ORIGINALS = [f"film {i} was dull" for i in range(12)]
EDITED = [f"film {i} was great" for i in range(12)]


@pytest.fixture
def server():
    with stand_in.running() as running:
        yield running


def served(server, prompt=MESSAGES, labels=LABELS, timeout=30, max_retries=0, **options):
    client = stand_in.client(server.server_port, timeout=timeout, max_retries=max_retries)
    prompted = Prompted(client, prompt, labels, name="judge", **options)
    return Explainer(prompted, generator=tiny.generator())


def users_prompts(server):
    return [prompt for prompt in server.prompts if "This is a test." not in prompt]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("prompt", [MESSAGES, "Review: {text} It is"])
def test_it_scores_as_the_function_behind_it_and_asks_each_text_once(server, prompt, lexicon):
    explainer = served(server, prompt)
    result = explainer.explain(*PAIR)
    assert result.scores["shapley"] == pytest.approx(lexicon.explain(*PAIR).scores["shapley"])
    assert result.details["requests"]["count"] == len(server.prompts) == 4 + 2
    assert explainer.explain(*PAIR, methods=["lime"]).details["requests"]["count"] == 0
    assert set(Counter(users_prompts(server)).values()) == {1}
    assert all(("prompt" in body) == isinstance(prompt, str) for body in server.bodies)


def test_the_request_holds_the_text_as_it_is_and_the_users_fields(server):
    prompt = [*MESSAGES, {"role": "assistant", "content": "It is"}]
    options = {"chat_template_kwargs": {"enable_thinking": False}, "extra_body": {"seed": 3}}
    with pytest.warns(UserWarning, match=r"holds '<\|im_end\|>', which the server may take"):
        served(server, prompt, top_logprobs=5, **options).predict("{text} {0} <|im_end|>")
    assert server.bodies[0] == {
        "model": "judge",
        "messages": [
            {"role": "user", "content": "Review: {text} {0} <|im_end|> Which is it?"},
            {"role": "assistant", "content": "It is"},
        ],
        **{"max_tokens": 8, "temperature": 0, "logprobs": True, "top_logprobs": 5, "seed": 3},
        **{"continue_final_message": True, "add_generation_prompt": False},
        "chat_template_kwargs": {"enable_thinking": False},
    }


def test_requests_run_together_within_one_bound_for_all_threads(server):
    meeting, inside, most = threading.Barrier(3), threading.Semaphore(3), []

    def answer(prompt):
        most.append(inside.acquire(blocking=False))
        if "This is a test." not in prompt:
            meeting.wait(30)  # No reply comes unless three requests are under way.
        inside.release()
        return by_lexicon(prompt)

    explainer = served(server, concurrency=3)
    server.answer = answer
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(explainer.predict, [ORIGINALS, EDITED, ORIGINALS]))
    assert most == [True] * (24 + 2)


def test_a_missing_label_gets_a_stated_bound(server):
    server.answer = lambda _: {"positive": 0.9, "The": 0.05, "I": 0.01, "negative": 0}
    with pytest.warns(UserWarning, match="No answer of 'negative' is .* at most 0.01"):
        row = served(server).predict("great")
    assert row["negative"][0] == pytest.approx(0.01 / 0.91)
    server.answer = lambda _: {"positive": 0.98}
    with pytest.warns(UserWarning, match="at most 0.02"):
        assert served(server).predict("great")["negative"][0] == pytest.approx(0.02)


def test_a_model_that_answers_otherwise_is_reported(server):
    server.answer = lambda _: {"Sure": 0.9, "positive": 0.03, "negative": 0.01}
    with pytest.warns(UserWarning, match=r"only 4% .* 'Sure' \(90%\)"):
        assert served(server).explain(*PAIR, target=1).p_original == pytest.approx(0.75)


@pytest.mark.filterwarnings("error")
def test_an_answer_of_several_tokens_is_read_by_its_first(server):
    server.answer = lambda _: {"Negat": 0.5, "Ne": 0.1, "positive": 0.3, "pos": 0.05, " ": 0.05}
    assert served(server).predict("a")["negative"][0] == pytest.approx(0.5 / 0.8)


def test_a_short_first_token_may_be_another_word(server):
    server.answer = lambda _: {"I": 0.7, "Relevant": 0.2}
    with pytest.warns(UserWarning, match="'I' .* counted as the start of 'irrelevant'"):
        served(server, labels=["irrelevant", "relevant"]).predict("a")


def test_answers_that_the_first_token_cannot_tell_apart(server):
    with pytest.raises(ValueError, match="cannot tell 'very bad' from 'very good'"):
        served(server, labels=["very bad", "very good"])
    server.answer = lambda _: {"un": 0.9, "unsure": 0.0}
    with pytest.raises(ValueError, match="cannot tell 'unsafe' from 'unsure'"):
        served(server, labels=["unsafe", "unsure"]).predict("a")
    server.answer = lambda _: {"1": 0.7, "5": 0.3}
    with pytest.warns(UserWarning) as caught:  # noqa: PT030 - the missing label has its own
        served(server, labels=[1, 5, 10]).predict("a")
    assert any("cannot tell '1' from '10'" in str(warning.message) for warning in caught)


def test_replies_that_vary_are_reported(server):
    turns = count()
    server.answer = lambda _: {"negative": (p := 0.4 + next(turns) % 2 / 5), "positive": 1 - p}
    with pytest.warns(UserWarning, match="replies vary.* differed by 0.41"):
        served(server).explain(*PAIR)


@pytest.mark.parametrize("service", ["openai", "azure", "ollama", "tgi"])
def test_each_service_is_asked_in_the_way_that_it_takes(server, service):
    server.dialect = getattr(stand_in, f"like_{service}")
    explainer = served(server, "Review: {text}")
    with pytest.warns(UserWarning, match="sent as a user's message"):
        rows = explainer.predict(["great", "dull"])
    assert rows.to_numpy() == pytest.approx(tiny.lexicon(["great", "dull"]))
    server.bodies.clear()
    with pytest.warns(UserWarning, match="sent as a user's message"):
        explainer.predict("fine")
    assert len(server.bodies) == 1


def test_azures_client_reaches_its_deployment(server):
    direct = openai.DefaultHttpxClient(trust_env=False)
    address = f"http://127.0.0.1:{server.server_port}"
    client = openai.AzureOpenAI(
        azure_endpoint=address, api_key=KEY, api_version="1", http_client=direct
    )
    assert (
        Explainer(Prompted(client, MESSAGES, LABELS, name="a")).predict("great")["positive"][0]
        > 0.9
    )


def test_a_reply_to_judge_is_sent_whole_with_its_parts(server):
    picture = {"type": "image_url", "image_url": {"url": "data:,"}}
    prompt = [
        {"role": "user", "content": [picture, {"type": "text", "text": "{text}"}]},
        {"role": "assistant", "content": "{text_pair}"},
    ]
    served(server, prompt).predict(("a story", "great"))
    assert "continue_final_message" not in server.bodies[0]
    contents = [message["content"] for message in server.bodies[0]["messages"]]
    assert contents == [[picture, {"type": "text", "text": "a story"}], "great"]


def test_a_server_that_continues_the_reply_to_judge_is_refused(server):
    def like_llama_cpp(body):
        reply = stand_in.reply_of(by_lexicon("great"), is_chat=True)
        reply["choices"][0]["message"]["content"] = body["messages"][-1]["content"] + "Positive"
        return 200, reply

    server.dialect = like_llama_cpp
    with pytest.raises(ValueError, match="--no-prefill-assistant"):
        served(server, [{"role": "assistant", "content": "{text}"}]).predict("Go away.")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("prompt", [MESSAGES, "{text}"])
@pytest.mark.parametrize(
    ("labels", "reply", "first"),
    [
        (LABELS, {"NEGATIVE": 0.6, " Negative": 0.1, "positive": 0.3}, 0.7),
        ({"a": "No", "b": "Yes"}, {"▁no": 0.7, "YES.": 0.2, "Not": 0.1}, 0.7 / 0.9),
        (["a", "A"], {"A": 0.6, " a": 0.4}, 0.4),
        (["safe", "unsafe"], [{"\n\n": 1.0, "safe": 1e-9}, {"unsafe": 0.9, "safe": 0.1}], 0.1),
        (
            ["safe", "unsafe"],
            [{"\n": 0.6, "safe": 0.4}, {" ": 1}, {"unsafe": 0.9, "safe": 0.1}],
            0.46,
        ),
        (["unsafe", "unsure"], [{"un": 1.0}, {"sure": 0.8, "safe": 0.2}], 0.2),
        ([1, 10], [{"1": 1.0}, {"0": 0.7, "": 0.2, "<|im_end|>": 0.1}], 0.3),
        (
            ["irrelevant", "relevant"],
            [{"I": 0.6, "Relevant": 0.3}, {" am": 0.5, "rrelevant": 0.5}],
            0.5,
        ),
    ],
)
def test_an_answer_counts_however_it_is_spelled_and_split(server, prompt, labels, reply, first):
    server.answer = lambda _: reply
    assert served(server, prompt, labels).predict("a").iloc[0, 0] == pytest.approx(first)


def test_missing_labels_share_no_more_than_is_left(server):
    server.answer = lambda _: {"a": 0.7, "b": 0.2}
    with pytest.warns(UserWarning, match="No answer of 'c', 'd'"):
        row = served(server, labels=list("abcdef")).predict("x").iloc[0]
    assert row.tolist() == pytest.approx([0.7, 0.2, *[0.025] * 4])


@pytest.mark.parametrize(
    ("reply", "wrote"),
    [
        ([{"<think>": 1.0, "positive": 2e-9, "negative": 1e-9}, {"Okay": 1.0}], "<think>Okay"),
        ({"Sorry": 0.9, "positive": 0.02, "The": 0.019}, "Sorry"),
        ((200, {"choices": [{"message": {"content": "", "reasoning": "Positive? Hm"}}]}), "Posit"),
        ((200, {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}), ""),
    ],
)
def test_a_reply_with_no_answer_is_quoted_and_gets_no_probability(server, reply, wrote):
    server.answer = lambda _: reply
    with pytest.raises(ValueError, match=f"wrote '{wrote}.*enable_thinking.*reasoning_effort"):
        served(server).predict("a")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, {"choices": [{"message": {"content": "yes"}}]}), "gave no log-probabilities"),
        ((200, {"choices": [{"logprobs": {"content": [{"top_logprobs": []}]}}]}), "gave no log-"),
        ((200, {"choices": []}), "reply is empty"),
        ((200, b""), "reply is empty"),
        ((200, b"<html>"), "not a completion"),
        ((400, {"error": {"message": "logprobs is unknown"}}), "logprobs is unknown"),
        (refusal(403, "Flagged for violence."), r"403: Flagged for violence\.\)\.$"),
        (refusal(401, "Expired."), "Expired.*api_key"),
        ((200, {"error": "No such endpoint."}), "refused.*No such endpoint"),
        (refusal(200, "Upstream is down.", code=502), "still failed.*502: Upstream is down"),
        ((429, {}), "Lower concurrency"),
    ],
)
def test_a_useless_reply_names_its_cause(server, reply, message):
    server.answer = lambda _: reply
    with pytest.raises(ValueError, match=message):
        served(server).predict("a")


def test_retries_are_the_clients_and_are_counted(server):
    def answer(prompt):
        return {1: (429, {}), 2: (500, {})}.get(server.prompts.count(prompt)) or by_lexicon(prompt)

    server.answer = answer
    result = served(server, max_retries=2).explain("dull", "great")
    assert result.flipped
    assert result.details["requests"]["count"] == len(server.prompts) == 3 * 3 + 1


@pytest.mark.parametrize(
    "reply",
    [
        refusal(400, "Filtered.", code="content_filter"),
        refusal(429, "No credit.", code="insufficient_quota"),
        (200, {"choices": [{"finish_reason": "content_filter"}]}),
        {"Sorry": 1.0},
    ],
)
def test_a_lasting_refusal_costs_one_row_and_one_request(server, reply):
    server.answer = lambda prompt: reply if EDITED[3] in prompt else by_lexicon(prompt)
    with pytest.warns(UserWarning, match="1 failed"):
        served(server).explain_corpus(ORIGINALS, EDITED, progress=False)
    assert sum(EDITED[3] in prompt for prompt in server.prompts) == 1


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("shifts", [[0, 0, 0, 0.4], [0, 0.5, 1.5]])
def test_a_checkpoint_knows_a_model_whose_replies_vary_from_another(server, tmp_path, shifts):
    chance, arguments = random.Random(0), {"checkpoint": tmp_path / "run.jsonl", "progress": False}

    def run(sign):
        def answer(prompt):
            odds = math.exp(sign * (3 if "great" in prompt else -3) + chance.choice(shifts))
            return {"negative": 1 / (1 + odds), "positive": odds / (1 + odds)}

        server.answer = answer
        return served(server, concurrency=1).explain_corpus(ORIGINALS[:3], EDITED[:3], **arguments)

    first = run(1)
    assert [run(1) for _ in range(3)] == [first] * 3
    with pytest.raises(ValueError, match="another model"):
        run(-1)


def test_no_finished_row_is_lost_and_no_key_is_kept(server, tmp_path):
    echo = {"error": {"message": f"Bad day for Bearer {KEY}, or {KEY[:11]}***{KEY[-4:]}."}}
    faults = {2: (429, echo), 4: (500, echo), 5: None, 7: (200, b""), 9: (401, echo)}

    def answer(prompt):
        row = next((i for i in faults if EDITED[i] in prompt), None)
        return faults[row] if row else by_lexicon(prompt)

    server.answer = answer
    arguments = {"checkpoint": tmp_path / "run.jsonl", "progress": False}
    with pytest.warns(UserWarning, match="5 failed") as caught:
        corpus = served(server, timeout=3).explain_corpus(ORIGINALS, EDITED, **arguments)
    assert sorted(corpus.failures["row"]) == list(faults)
    corpus.save(tmp_path / "corpus.jsonl")
    written = [path.read_text() for path in tmp_path.glob("*.jsonl")]
    assert ["Bad day" in text for text in written] == [True, True]
    assert not any(KEY[:11] in text for text in (*written, *(str(w.message) for w in caught)))

    server.answer, server.prompts = by_lexicon, []
    assert len(served(server).explain_corpus(ORIGINALS, EDITED, **arguments)) == 12
    assert len(users_prompts(server)) == len(set(users_prompts(server)))


def test_an_outage_stops_the_run_and_keeps_its_rows(server, tmp_path):
    originals, edited = ([f"film {i} was {word}" for i in range(64)] for word in ("dull", "great"))
    server.answer = lambda prompt: (500, {}) if len(server.prompts) > 50 else by_lexicon(prompt)
    arguments = {"checkpoint": tmp_path / "run.jsonl", "progress": False}
    with (
        pytest.warns(UserWarning, match="The run stopped"),
        pytest.raises(ValueError, match="The server still failed"),
    ):
        served(server, concurrency=2).explain_corpus(originals, edited, **arguments)
    assert len(server.prompts) < 100
    server.answer, server.prompts = by_lexicon, []
    assert len(served(server).explain_corpus(originals, edited, **arguments)) == 64
    assert not any("film 1 was" in prompt for prompt in server.prompts)


def test_the_key_is_in_no_traceback_repr_or_pickle(server):
    server.answer = lambda _: (400, {"error": f"No use for {KEY}"})
    with pytest.raises(ValueError, match=r"No use for \[hidden\]") as caught:
        served(server).predict("a")
    assert caught.value.__context__ is None
    prompted = Prompted(stand_in.client(server.server_port), MESSAGES, LABELS, name="judge")
    shown = [*traceback.format_exception(caught.value), repr(prompted), repr(Explainer(prompted))]
    assert KEY not in "".join(shown)
    with pytest.raises(TypeError, match="stays in this process"):
        pickle.dumps(prompted)


def test_bad_input_names_its_mend(server):
    client = stand_in.client(server.server_port)
    with pytest.raises(ValueError, match="Pass name="):
        Prompted(client, MESSAGES, LABELS)
    with pytest.raises(ValueError, match="concurrency is 0"):
        Prompted(client, MESSAGES, LABELS, name="judge", concurrency=0)
    with pytest.raises(ValueError, match="for an openai client"):
        Prompted("gpt2", MESSAGES, LABELS, concurrency=2)
    with pytest.raises(ValueError, match="receives whole texts"):
        Explainer(Prompted(client, MESSAGES, LABELS, name="judge"), max_length=9)
    waiting = openai.AsyncOpenAI(base_url=client.base_url, api_key=KEY)
    with pytest.raises(TypeError, match="asynchronous"):
        Explainer(Prompted(waiting, MESSAGES, LABELS, name="judge"))
    assert server.prompts == []
