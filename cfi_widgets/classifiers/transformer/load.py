"""Make a classifier of a transformers model: a name, a folder, a loaded one or a pipeline."""

import os
import re
from functools import partial
from typing import Any

import transformers
from torch import nn
from transformers import AutoModelForSequenceClassification, PreTrainedModel

from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.labels import Deployment, logit_head, numbered
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.classifiers.transformer.classifier import TransformerClassifier
from cfi_widgets.models.precision import check_not_moved, unwrapped
from cfi_widgets.models.pretrained import (
    adapters_tokenizer,
    find_tokenizer,
    is_name,
    is_pipeline,
    load_with_report,
)
from cfi_widgets.models.tokens import Tokens, checked_max_length
from cfi_widgets.warn import ModelWarning

DEFAULT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

_OTHER_TASKS = ("ForTokenClassification", "ForMultipleChoice", "ForQuestionAnswering")
# What pretraining leaves in many checkpoints, and no classifier reads.
_LEFTOVER = re.compile(r"^(cls|lm_head|\w*predictions|vocab_\w+|config)\b|\.pooler\.|position_ids")
_UNTRAINED = ModelWarning.about(
    "untrained",
    "The model's classification head is untrained, as far as its weights show. If so, its "
    "predictions and these scores mean nothing: fine-tune it, or load one that was trained.",
)
_REGRESSION = ModelWarning.about(
    "regression",
    "This model was trained for regression, so its probabilities are only a sigmoid of its score, "
    "and its labels are that score's sign. Use output='logit' for the score itself.",
)


def load_transformer(model: Any, tokenizer: Any, deployment: Deployment) -> Classifier | None:
    is_named = model is None or is_name(model)
    options: dict[str, object] = {}
    if is_named:
        name = DEFAULT_MODEL if model is None else os.path.expanduser(model)
        kind = AutoModelForSequenceClassification
        model, *weights = load_with_report(kind, "model", name, deployment.device, deployment.dtype)
        _check_is_as_saved(name, _inner(model), *weights)
        tokenizer = adapters_tokenizer(name, model) if tokenizer is None else tokenizer
    elif is_pipeline(model):
        deployment, options = _with_pipeline_settings(model, deployment)
        model, tokenizer = model.model, model.tokenizer if tokenizer is None else tokenizer
    model = unwrapped(model)
    if not isinstance(model, nn.Module) or not hasattr(model, "get_input_embeddings"):
        return None
    kinds = [
        kind.__name__
        for module in model.modules()
        if isinstance(module, PreTrainedModel)
        for kind in type(module).__mro__
    ]
    is_stock = type(model).__module__.startswith(("transformers.", "peft."))
    if is_stock and not any(kind.endswith("ForSequenceClassification") for kind in kinds):
        raise ValueError(
            f"{type(model).__name__} does not classify whole texts. Load the model with "
            "AutoModelForSequenceClassification, or pass a function that returns probabilities."
        )
    tokens = tokens_for(model, tokenizer, deployment, options)
    config: Any = model.config
    classifier = TransformerClassifier(model, tokens, partial(_head, config, deployment))
    # The user may have trained what they loaded in a way that leaves no trace, so it only warns.
    warnings = (_UNTRAINED,) * (not is_named and _has_fresh_head(_inner(model)))
    warnings += (_REGRESSION,) if config.problem_type == "regression" else ()
    classifier.warnings = warnings + classifier.warnings
    return classifier


def tokens_for(model: Any, tokenizer: Any, deployment: Deployment, options: Any) -> Tokens:
    check_not_moved(model, deployment.device)
    tokenizer = find_tokenizer(tokenizer, model, "Pass it too: Explainer(model, tokenizer).")
    return Tokens(tokenizer, checked_max_length(model, tokenizer, deployment.max_length), options)


def _with_pipeline_settings(pipeline: Any, deployment: Deployment) -> tuple[Deployment, Any]:
    """The pipeline's settings where the user gave none, and its tokenizer's other options."""
    options = dict(pipeline._preprocess_params)
    if "text_pair" in options:
        raise ValueError(
            "The pipeline adds a text_pair of its own. Leave that out of it, and pass each text "
            "as a tuple of two."
        )
    max_length, truncation = options.pop("max_length", None), options.get("truncation")
    # A tokenizer that is told not to cut reads the whole text, whatever its max_length.
    if truncation in (False, "do_not_truncate"):
        del options["truncation"]
        max_length = max_length if options.get("padding") == "max_length" else None
    function = pipeline._postprocess_params.get("function_to_apply")
    function = getattr(function, "value", function)
    multi_label = {"sigmoid": True, "softmax": False}.get(function)
    return deployment.or_else(max_length=max_length, multi_label=multi_label), options


def _head(config: Any, deployment: Deployment, outputs: int) -> Head:
    own = numbered(outputs)
    if outputs == config.num_labels:
        own = tuple(str(config.id2label[i]) for i in range(outputs))
    # Rerankers and reward models have one output with no name, and some are saved as regression.
    if config.problem_type == "regression" and own != numbered(1):
        raise ValueError(
            "This is a regression model: it has no label to flip. Pass a function that turns "
            "its output into class probabilities."
        )
    multi_label = config.problem_type == "multi_label_classification"
    return logit_head(own, deployment.or_else(multi_label=multi_label))


def _inner(model: Any) -> Any:
    return next((m for m in model.modules() if isinstance(m, PreTrainedModel)), model)


def _check_is_as_saved(name: str, model: Any, missing: list[str], unused: list[str]) -> None:
    """transformers makes up the weights that a checkpoint lacks, and drops those left over."""
    loaded_as, differences = type(model).__name__, []
    saved_as = next(iter(model.config.architectures or ()), loaded_as)
    is_custom = saved_as != loaded_as and saved_as not in dir(transformers)
    head = [key for key in missing if not key.startswith(f"{model.base_model_prefix}.")]
    own_code = getattr(model.config, "auto_map", None) or {}
    if code := own_code.get("AutoModelForSequenceClassification"):
        differences.append(f"it comes with code of its own ({code}), which was not run")
    elif head and not is_custom:
        raise ValueError(
            f"{name!r} has no trained classification head: it lacks {_listed(head)}, so its "
            "predictions would be random. Pass a checkpoint that was fine-tuned to classify, or "
            "for a language model, Prompted(name, prompt, labels)."
        )
    if is_custom or saved_as.endswith(_OTHER_TASKS):
        differences.append(f"it was saved as {saved_as}")
    if unused := [key for key in unused if not _LEFTOVER.search(key)]:
        differences.append(f"it has weights that were not used ({_listed(unused)})")
    if missing:
        differences.append(f"it lacks weights, which were left random ({_listed(missing)})")
    if differences:
        raise ValueError(
            f"{name!r} was loaded as {loaded_as}, but {'; '.join(differences)}. Its predictions "
            "may not be your model's. Load it with its own class (custom code needs "
            "trust_remote_code=True), and pass the loaded model with its tokenizer."
        )


def _has_fresh_head(model: nn.Module) -> bool:
    """transformers starts a bias at zero. Some trained heads have kept it there, though."""
    layers = [m for m in model.modules() if type(m) is nn.Linear and m.bias is not None]
    unmoved = [layer for layer in layers if not layer.bias.is_meta and not layer.bias.any()]
    last = next((m for m in reversed(list(model.modules())) if isinstance(m, nn.Linear)), None)
    if last is None or last not in unmoved:
        return False
    if len(unmoved) == len(layers) > 2:
        return True
    # transformers marks what it read from a checkpoint, and torch counts each write to a tensor.
    was_read = [getattr(p, "_is_hf_initialized", False) for p in (*model.parameters(), last.weight)]
    is_new = any(was_read) and not was_read[-1] and not last.weight.is_inference()
    return is_new and last.weight._version == 1


def _listed(keys: list[str]) -> str:
    return ", ".join(keys[:4]) + (f" and {len(keys) - 4} more" if keys[4:] else "")
