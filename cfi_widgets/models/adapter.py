"""Load a PEFT adapter's folder, which says neither how many classes it has nor their names."""

from pathlib import Path
from typing import Any

from transformers import AutoConfig
from transformers.utils import find_adapter_config_file, has_file

_HEADS = ("classifier.weight", "classifier.out_proj.weight", "score.weight")


def is_bare_adapter(name: str) -> bool:
    """True if the base model's weights are elsewhere."""
    has_weights = any(Path(name).glob("model*.safetensors")) or any(Path(name).glob("pytorch_m*"))
    return not has_weights and find_adapter_config_file(name) is not None


def load_adapter(auto_class: Any, name: str) -> tuple[Any, set[str], set[str]]:
    """The model, the weights that neither it nor its base has, and the base's unused ones."""
    from peft import PeftConfig, PeftModel, load_peft_weights

    base_name = PeftConfig.from_pretrained(name).base_model_name_or_path
    weights = load_peft_weights(name, device="cpu")
    config = AutoConfig.from_pretrained(name if _has(name, "config.json") else base_name)
    heads = [key for key in weights if key.endswith(tuple(f".{head}" for head in _HEADS))]
    if heads and len(weights[heads[0]]) != config.num_labels:
        config.num_labels, config.problem_type = len(weights[heads[0]]), None
    base, report = auto_class.from_pretrained(
        base_name, config=config, ignore_mismatched_sizes=True, output_loading_info=True
    )
    absent = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    missing = {key for key in absent if not any(own.endswith(f".{key}") for own in weights)}
    # What the base was pretrained with has no use beside the adapter's own head.
    unused = set() if absent else set(report["unexpected_keys"])
    return PeftModel.from_pretrained(base, name, torch_device="cpu"), missing, unused


def has_tokenizer(name: str) -> bool:
    return _has(name, "tokenizer_config.json")


def _has(name: str, file: str) -> bool:
    try:
        return bool(has_file(name, file))
    except OSError:
        return False
