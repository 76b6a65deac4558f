"""A real llama.cpp server against the local path, on the same weights.

It needs `llama-server` on the PATH or in $LLAMA_SERVER. conda-forge has it, in `llama.cpp`.
"""

import json
import os
import shutil
import socket
import subprocess
import time

import gguf
import openai
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from cfi_widgets import Explainer, Prompted
from tests.prompted import stand_in

PROGRAM = os.environ.get("LLAMA_SERVER") or shutil.which("llama-server")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = {"role": "user", "content": "Review: {text}\nIs it positive or negative?"}
# Without examples the labels hold 5% of the probability, and some spellings miss the top list.
EXAMPLES = ("A joy.", " positive\n\n"), ("A mess.", " negative\n\n"), ("{text}", "")
PROMPTS = {
    "string": "".join(f"Review: {text}\nSentiment:{answer}" for text, answer in EXAMPLES),
    "messages": [{"role": "user", "content": "{text}\nDid they like it? Answer Yes or No."}],
    "started answer": [QUESTION, {"role": "assistant", "content": "The review is"}],
}
PAIR = "The plot was dull.", "The story was clever."
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PROGRAM, reason="no llama-server")]


def write_gguf(model, tokenizer, path):
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])

    pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    kinds = dict.fromkeys(tokenizer.added_tokens_decoder, gguf.TokenType.CONTROL)
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(pieces)
    writer.add_token_types([kinds.get(i, gguf.TokenType.NORMAL) for i in range(len(pieces))])
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_bos_token_id(tokenizer.bos_token_id)
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer.chat_template)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weights in model.named_parameters():
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbouring rows of a head, and transformers its two halves.
            halves = weights.unflatten(0, (-1, 2, config.head_dim // 2))
            weights = halves.transpose(1, 2).flatten(0, 2)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights.detach().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture(scope="module")
def model():
    return AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)


@pytest.fixture(scope="module")
def client(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    write_gguf(model, AutoTokenizer.from_pretrained(MODEL), folder / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --api-key {stand_in.KEY} -c 1024 -t 1 --jinja"
    command = [PROGRAM, "-m", folder / "model.gguf", *options.split()]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):
        try:
            client = stand_in.client(port, timeout=120)
            for _ in range(240):
                assert server.poll() is None, (folder / "log").read_text()[-2_000:]
                try:
                    client.with_options(max_retries=0).models.list()
                    break
                except openai.APIError:
                    time.sleep(0.5)
            yield client
        finally:
            server.kill()
            (folder / "model.gguf").unlink()


@pytest.mark.parametrize("kind", PROMPTS)
def test_its_probabilities_and_scores_match_the_local_path(model, client, kind):
    arguments = PROMPTS[kind], ["no", "yes"] if kind == "messages" else ["negative", "positive"]
    local, served = (
        Explainer(Prompted(source, *arguments, name="smol")).explain(
            *PAIR, target=1, methods=["shapley"]
        )
        for source in (model, client)
    )
    print(kind, local.probabilities, served.probabilities, served.warnings)
    assert abs(local.p_counterfactual - local.p_original) > 0.04
    for side in ("original", "counterfactual"):
        assert served.probabilities[side] == pytest.approx(local.probabilities[side], abs=0.02)
    assert served.scores["shapley"] == pytest.approx(local.scores["shapley"], abs=0.02)
    assert served.details["requests"]["count"] == 4 + 2
    assert not any("vary" in warning for warning in served.warnings)


def test_its_refusals_name_their_cause(client):
    arguments = PROMPTS["string"], ["negative", "positive"]
    stranger = client.with_options(api_key="sk-another-made-up-key")
    with pytest.raises(ValueError, match="Check the client's api_key"):
        Explainer(Prompted(stranger, *arguments, name="smol")).predict("dull")
    talk = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "{text}"}]
    with pytest.raises(ValueError, match="--no-prefill-assistant"):
        Explainer(Prompted(client, talk, ["no", "yes"], name="smol")).predict("Go away, you")
    with pytest.raises(ValueError, match="context size"):
        Explainer(Prompted(client, *arguments, name="smol")).predict("dull " * 2_000)
