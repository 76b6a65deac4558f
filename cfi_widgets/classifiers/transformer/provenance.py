"""Warnings that a model is not the one that was trained and saved."""

from typing import Any

import transformers
from torch import nn

from cfi_widgets.models.pretrained import Report

_UNTRAINED = (
    "The model's classification head is untrained, so its predictions and these scores mean "
    "nothing. Fine-tune it, or load a checkpoint that was trained to classify."
)
_PERHAPS_FRESH = (
    "The model's classification head was not in its checkpoint. Unless you have trained it since, "
    "its predictions and these scores mean nothing."
)
_MEND = (
    "Its predictions may not be your model's. Load it with its own class (custom code needs "
    "trust_remote_code=True), and pass the loaded model with its tokenizer."
)
_OTHER_TASKS = ("ForTokenClassification", "ForMultipleChoice", "ForQuestionAnswering")
_NAMED = 4


def provenance_warnings(model: Any, report: Report | None) -> tuple[str, ...]:
    """`report` is None for a model that the user loaded, and may have trained since."""
    inner = next((m for m in model.modules() if isinstance(m, transformers.PreTrainedModel)), model)
    loaded_as, differences = type(inner).__name__, []
    code = (getattr(inner.config, "auto_map", None) or {}).get("AutoModelForSequenceClassification")
    if code and type(inner).__module__.startswith("transformers."):
        differences.append(f"it comes with code of its own ({code}), which was not run")
    if report is None:
        head = _fresh_head_warning(inner)
    else:
        body = [key for key in report.missing if _is_in_body(key, inner)]
        head = _UNTRAINED if len(body) < len(report.missing) else None
        saved_as = next(iter(inner.config.architectures or ()), loaded_as)
        is_custom = saved_as != loaded_as and saved_as not in dir(transformers)
        if is_custom or (not head and saved_as.endswith(_OTHER_TASKS)):
            differences.append(f"it was saved as {saved_as}")
        # A pretrained model's own head, and a pooler that this class never had, are always left.
        unused = [key for key in report.unused if f"{inner.base_model_prefix}.pooler." not in key]
        if unused and (is_custom or code or not head):
            differences.append(f"it has weights that were not used ({_listed(unused)})")
        if body and not head:
            differences.append(f"it lacks weights, which were left random ({_listed(body)})")
    other = f"The checkpoint was loaded as {loaded_as}, but {'; '.join(differences)}. {_MEND}"
    return tuple(warning for warning in (head, other if differences else None) if warning)


def _is_in_body(key: str, model: Any) -> bool:
    return key.startswith(f"{model.base_model_prefix}.")


def _fresh_head_warning(model: nn.Module) -> str | None:
    """transformers starts a bias at zero. Some trained heads have kept it there, though."""
    layers = [m for m in model.modules() if type(m) is nn.Linear and m.bias is not None]
    last = next((m for m in reversed(list(model.modules())) if isinstance(m, nn.Linear)), None)
    if last is None or last not in layers or not _has_zero_bias(last):
        return None
    if len(layers) > 2 and all(map(_has_zero_bias, layers)):
        return _UNTRAINED
    # transformers marks what it read from a checkpoint, and torch counts each write to a tensor.
    was_read = [getattr(p, "_is_hf_initialized", False) for p in (*model.parameters(), last.weight)]
    if any(was_read) and not was_read[-1] and not last.weight.is_inference():
        if last.weight._version != 1:
            return None
        # A loss on the difference of two scores never moves the bias, and a fused step goes
        # uncounted. With several classes, any step moves it.
        return _UNTRAINED if last.out_features > 1 else _PERHAPS_FRESH
    return None


def _has_zero_bias(layer: nn.Linear) -> bool:
    return not layer.bias.is_meta and not layer.bias.any()


def _listed(keys: list[str]) -> str:
    more = f" and {len(keys) - _NAMED} more" if len(keys) > _NAMED else ""
    return ", ".join(keys[:_NAMED]) + more
