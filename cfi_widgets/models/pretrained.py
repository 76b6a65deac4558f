"""Load models by name, with errors that say what to do."""

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging import WARNING, StreamHandler, getLogger
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import find_adapter_config_file, has_file, logging

from cfi_widgets.models.batching import choose_device, device_lock
from cfi_widgets.models.precision import check_not_moved, unwrapped

_DTYPES = (torch.float32, torch.float16, torch.bfloat16)
_HEADS = ("classifier.weight", "classifier.out_proj.weight", "score.weight")
_LONGEST_REPORT = 1_500
_GENERATES = "Pass a model that generates text, such as 'HuggingFaceTB/SmolLM2-360M-Instruct'."
_OTHER_HEADS = ("ForMaskedLM", "Classification", "ForQuestionAnswering")

Name = str | os.PathLike[str]


def is_name(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def is_pipeline(source: object) -> bool:
    return hasattr(source, "_preprocess_params")


def own_steps(pipeline: Any) -> list[str]:
    """Those of a pipeline's steps that are not transformers' own."""
    return [
        step
        for step in ("__call__", "preprocess", "forward", "_forward", "postprocess")
        if step in vars(pipeline)
        or not getattr(pipeline, step).__module__.startswith("transformers.")
    ]


def checked_dtype(dtype: object) -> torch.dtype | None:
    found = getattr(torch, dtype.removeprefix("torch."), dtype) if isinstance(dtype, str) else dtype
    if found is None or (isinstance(found, torch.dtype) and found in _DTYPES):
        return found
    raise ValueError(
        f"dtype is {dtype!r}. Pass 'float32', 'float16' or 'bfloat16', or torch's dtype of that "
        "name. For a quantized model, load it yourself and pass what you loaded."
    )


def load_model(
    auto_class: Any, what: str, name: Name, device: Any, dtype: Any = None
) -> tuple[Any, list[str]]:
    """The model on its device, and the names of the weights that its checkpoint lacks."""
    return load_with_report(auto_class, what, name, device, dtype)[:2]


def load_with_report(
    auto_class: Any, what: str, name: Name, device: Any, dtype: Any = None
) -> tuple[Any, list[str], list[str]]:
    """The same, and the names of the checkpoint's weights that the model has no place for."""
    chosen, path = choose_device(device), os.path.expanduser(name)
    with loading(what, name):
        # An adapter's folder decides how many classes the model has.
        if auto_class is AutoModelForSequenceClassification and _is_bare_adapter(path):
            model, missing, unused = _load_adapter(auto_class, path, dtype or "auto")
        else:
            model, found = auto_class.from_pretrained(
                path, dtype=dtype or "auto", output_loading_info=True
            )
            missing, unused = found["missing_keys"], found["unexpected_keys"]
    with torch.inference_mode(False), device_lock(chosen):
        return model.to(chosen), sorted(missing), sorted(unused)


def load_language_model(
    model: Any, tokenizer: Any, device: Any, dtype: torch.dtype | None = None
) -> tuple[Any, Any]:
    """The model and its fast tokenizer, from a name, a folder, a loaded model or a pipeline."""
    if is_name(model):
        name, model = model, _language_model(model, device, dtype)
        tokenizer = adapters_tokenizer(name, model) if tokenizer is None else tokenizer
    elif is_pipeline(model):
        if steps := own_steps(model):
            raise ValueError(
                f"{type(model).__name__} has its own {steps[0]}, which would not be run. Pass its "
                "model and tokenizer, or a function that calls it."
            )
        model, tokenizer = model.model, model.tokenizer if tokenizer is None else tokenizer
    model = unwrapped(model)
    if not hasattr(model, "can_generate") or not model.can_generate():
        raise TypeError(f"{type(model).__name__} cannot answer a prompt. {_GENERATES}")
    check_not_moved(model, device)
    tokenizer = find_tokenizer(tokenizer, model, "Pass it too, as tokenizer=.")
    if not tokenizer.is_fast:
        raise ValueError(
            f"{type(tokenizer).__name__} does not tell which tokens are the text's and which the "
            "prompt's. Pass a fast tokenizer."
        )
    return model, tokenizer


def _language_model(name: Any, device: Any, dtype: torch.dtype | None) -> Any:
    with loading("language model", name):
        config = _config_of(name)
    # transformers would load BERT as a causal model, without a word.
    if any(kind.endswith(_OTHER_HEADS) for kind in config.architectures or ()):
        raise ValueError(f"{str(name)!r} is a {config.architectures[0]}. {_GENERATES}")
    auto_class: Any = transformers.AutoModelForCausalLM
    if config.is_encoder_decoder:
        auto_class = transformers.AutoModelForSeq2SeqLM
    elif type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        auto_class = transformers.AutoModelForImageTextToText  # Such as Mistral 3.
    if dtype is None and choose_device(device).type == "cpu":
        dtype = torch.float32  # Most checkpoints are in bfloat16, which is slow on most processors.
    model, missing = load_model(auto_class, "language model", name, device, dtype)
    if missing:
        raise ValueError(f"{str(name)!r} lacks weights, such as {missing[0]}. {_GENERATES}")
    return model


def adapters_tokenizer(name: Name, model: Any) -> str | None:
    """Its model bears the base's name, by which the base's tokenizer would be found."""
    path = os.path.expanduser(name)
    return path if hasattr(model, "peft_config") and _has(path, "tokenizer_config.json") else None


def find_tokenizer(tokenizer: Any, model: Any, mend: str) -> Any:
    """The given tokenizer, the one of that name, or else the model's own."""
    if tokenizer is None:
        tokenizer = model.name_or_path
        if not tokenizer:
            raise ValueError(f"The model has no name to find its tokenizer by. {mend}")
    if is_name(tokenizer):
        name = tokenizer
        with loading("tokenizer", name):
            tokenizer = AutoTokenizer.from_pretrained(os.path.expanduser(name))
        # From a folder with no tokenizer, transformers builds one that knows no word.
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise ValueError(f"{os.fspath(name)!r} holds no tokenizer. {mend}")
    if not hasattr(tokenizer, "model_max_length"):
        raise TypeError(
            f"The tokenizer is of type {type(tokenizer).__name__}. Pass a transformers "
            "tokenizer, or its name."
        )
    rows = None
    with suppress(NotImplementedError):  # A model of characters has no table of tokens.
        rows = getattr(model.get_input_embeddings(), "num_embeddings", None)
    if rows is not None and tokenizer.vocab_size > rows:
        raise ValueError(
            f"The tokenizer has {tokenizer.vocab_size:,} tokens and the model {rows:,}. Pass the "
            "tokenizer that the model was trained with."
        )
    return tokenizer


def _is_bare_adapter(name: str) -> bool:
    """True if the base model's weights are elsewhere."""
    has_weights = any(Path(name).glob("model*.safetensors")) or any(Path(name).glob("pytorch_m*"))
    return not has_weights and find_adapter_config_file(name) is not None


def _load_adapter(auto_class: Any, name: str, dtype: Any) -> tuple[Any, set[str], set[str]]:
    """The model, the weights that neither it nor its base has, and the base's unused ones."""
    from peft import PeftConfig, PeftModel, load_peft_weights

    base_name = PeftConfig.from_pretrained(name).base_model_name_or_path
    weights = load_peft_weights(name, device="cpu")
    config = _config_of(name)
    heads = [key for key in weights if key.endswith(tuple(f".{head}" for head in _HEADS))]
    if heads and len(weights[heads[0]]) != config.num_labels:
        config.num_labels, config.problem_type = len(weights[heads[0]]), None
    base, report = auto_class.from_pretrained(
        base_name,
        config=config,
        dtype=dtype,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
    )
    absent = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    missing = {key for key in absent if not any(own.endswith(f".{key}") for own in weights)}
    # What the base was pretrained with has no use beside the adapter's own head.
    unused = set() if absent else set(report["unexpected_keys"])
    return PeftModel.from_pretrained(base, name, torch_device="cpu"), missing, unused


def _config_of(name: Name) -> Any:
    """An adapter that has no configuration of its own has its base model's."""
    path = os.path.expanduser(name)
    if (adapter := find_adapter_config_file(path)) and not _has(path, "config.json"):
        path = json.loads(Path(adapter).read_bytes())["base_model_name_or_path"]
    return AutoConfig.from_pretrained(path)


def _has(name: str, file: str) -> bool:
    try:
        return bool(has_file(name, file))
    except OSError:
        return False


@contextmanager
def loading(what: str, name: Name) -> Iterator[None]:
    """Holds back transformers' load report: we warn in our own words, and quote it in errors."""
    logger, report = getLogger("transformers"), _Held()
    before = logger.handlers, logger.propagate, logger.level
    bars = logging.is_progress_bar_enabled()
    logger.handlers, logger.propagate = [StreamHandler(report)], False
    logger.setLevel(WARNING)
    # Only the bar for reading weights is hidden. A download's bar belongs to the hub client.
    vars(logging)["_tqdm_active"] = False
    try:
        # Weights made in inference mode could never take part in a gradient.
        with torch.inference_mode(False):
            yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(_could_not_load(what, name, error, report.getvalue())) from error
    finally:
        # Of two threads that load at once, the second must not put the first one's handler back.
        if not any(isinstance(getattr(h, "stream", None), _Held) for h in before[0]):
            logger.handlers, logger.propagate = before[:2]
            logger.setLevel(before[2])
            vars(logging)["_tqdm_active"] = bars


class _Held(io.StringIO):
    pass


def _could_not_load(what: str, name: Name, error: Exception, report: str) -> str:
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:300]
    report = re.sub(r"\x1b\[[\d;]*m|[ \t]+$", "", report, flags=re.MULTILINE).strip()
    if "trust_remote_code" in str(error):
        mend = (
            "it needs code of its own. If you trust that, load it yourself with "
            "trust_remote_code=True, and pass what you loaded."
        )
    elif isinstance(error, ImportError) and "torchao" in cause:
        mend = (
            "peft loads no LoRA adapter beside this torchao. Run `pip uninstall torchao`, or "
            "upgrade it if your model is quantized with it, and restart Python."
        )
    elif isinstance(error, ImportError):
        mend = "it needs a package that is missing or too old. Install what the cause names."
    elif "LOAD REPORT" in report or "size mismatch" in str(error):
        mend = (
            "its weights do not fit its configuration. Load it yourself as it was trained (with "
            "its num_labels, for one), and pass what you loaded."
        )
    else:
        mend = (
            "it was not found, or is not one. Check the name or the folder and your connection; "
            "a private model needs `hf auth login`."
        )
    message = f"Could not load the {what} {os.fspath(name)!r}: {mend} The cause: {cause}"
    explains = report and not isinstance(error, ImportError)
    return f"{message}\n\n{report[:_LONGEST_REPORT]}" if explains else message
