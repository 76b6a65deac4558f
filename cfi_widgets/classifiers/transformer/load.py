"""Make a classifier of a transformers model: a name, a folder, a loaded one or a pipeline."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import transformers
from torch import nn
from transformers import AutoModelForSequenceClassification, PreTrainedModel

from cfi_widgets.classifiers.gates.check import check_gates
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.labels import Deployment, numbered, one_logit_head, own_labels
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.classifiers.transformer.classifier import TransformerClassifier
from cfi_widgets.classifiers.transformer.network import count_outputs
from cfi_widgets.models.precision import check_not_moved, unwrapped
from cfi_widgets.models.pretrained import (
    Report,
    find_tokenizer,
    has_tokenizer,
    is_name,
    load_with_report,
)
from cfi_widgets.models.tokens import Tokens, checked_max_length
from cfi_widgets.warn import Caveat, ModelWarning

_UNTRAINED = ModelWarning.about(
    "untrained",
    "The model's classification head is untrained, so its predictions and these scores mean "
    "nothing. Fine-tune it, or load a checkpoint that was trained to classify.",
)
_PERHAPS_FRESH = ModelWarning.about(
    "untrained",
    "The model's classification head was not in its checkpoint. Unless you have trained it since, "
    "its predictions and these scores mean nothing.",
)
_MEND = (
    "Its predictions may not be your model's. Load it with its own class (custom code needs "
    "trust_remote_code=True), and pass the loaded model with its tokenizer."
)
_OTHER_TASKS = ("ForTokenClassification", "ForMultipleChoice", "ForQuestionAnswering")
_NAMED = 4


def provenance_warnings(model: Any, report: Report | None) -> tuple[Caveat, ...]:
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
    return tuple(
        warning
        for warning in (head, ModelWarning.about("checkpoint", other) if differences else None)
        if warning
    )


def _is_in_body(key: str, model: Any) -> bool:
    return key.startswith(f"{model.base_model_prefix}.")


def _fresh_head_warning(model: nn.Module) -> Caveat | None:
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


Options = Mapping[str, object]

DEFAULT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

_REGRESSION = ModelWarning.about(
    "regression",
    "This model was trained for regression, so its probabilities are only a sigmoid of its score, "
    "and its labels are that score's sign. Use output='logit' for the score itself.",
)


def load_transformer(model: Any, tokenizer: Any, deployment: Deployment) -> Classifier | None:
    report = None
    options: Options = {}
    if model is None or is_name(model):
        name = DEFAULT_MODEL if model is None else os.path.expanduser(model)
        auto_class, device = AutoModelForSequenceClassification, deployment.device
        model, report = load_with_report(
            auto_class, "model", name, device, deployment.dtype, adapter_head=True
        )
        if tokenizer is None and hasattr(model, "active_peft_config") and has_tokenizer(name):
            tokenizer = name
    elif hasattr(model, "task") and hasattr(model, "tokenizer"):
        deployment, options = _with_pipeline_settings(model, deployment)
        model, tokenizer = model.model, model.tokenizer if tokenizer is None else tokenizer
    model = unwrapped(model)
    if isinstance(model, nn.Module) and hasattr(model, "get_input_embeddings"):
        return _from_transformers(model, tokenizer, deployment, options, report)
    return None


def _with_pipeline_settings(pipeline: Any, deployment: Deployment) -> tuple[Deployment, Options]:
    """The pipeline's settings where the user gave none, and its tokenizer's other options."""
    own_steps = [
        step
        for step in ("preprocess", "_forward", "postprocess")
        if not getattr(pipeline, step).__module__.startswith("transformers.")
    ]
    if own_steps:
        ModelWarning.warn(
            f"{type(pipeline).__name__} has its own {' and '.join(own_steps)}, and only its model "
            "and tokenizer are run, so the probabilities may not be the pipeline's. To explain all "
            "of it, pass a function that calls it and returns the probabilities in a fixed order."
        )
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
    if deployment.max_length is None:
        deployment = replace(deployment, max_length=max_length)
    function = pipeline._postprocess_params.get("function_to_apply")
    function = getattr(function, "value", function)
    if deployment.multi_label is None and pipeline.model.config.num_labels > 1:
        deployment = replace(
            deployment, multi_label={"sigmoid": True, "softmax": False}.get(function)
        )
    return deployment, options


def _from_transformers(
    model: Any, tokenizer: Any, deployment: Deployment, options: Options, report: Report | None
) -> Classifier:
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
    check_not_moved(model, deployment.device)
    tokenizer = find_tokenizer(tokenizer, model, "Pass it too: Explainer(model, tokenizer).")
    tokens = Tokens(tokenizer, checked_max_length(model, tokenizer, deployment.max_length), options)
    head = _head(model.config, count_outputs(model, tokens), deployment)
    warnings = provenance_warnings(model, report)
    warnings += (_REGRESSION,) if model.config.problem_type == "regression" else ()
    name = str(model.name_or_path or type(model).__name__)
    classifier = TransformerClassifier(model, tokens, head, name, warnings)
    if classifier.gradients:
        # Now, so that an explanation's `passes` are all that the model reads for it.
        check_gates(classifier)
    return classifier


def _head(config: Any, outputs: int, deployment: Deployment) -> Head:
    own = numbered(outputs)
    if outputs == config.num_labels:
        own = tuple(str(config.id2label[i]) for i in range(outputs))
    # Rerankers and reward models have one output with no name, and some are saved as regression.
    if config.problem_type == "regression" and own != numbered(1):
        raise ValueError(
            "This is a regression model: it has no label to flip. Pass a function that turns "
            "its output into class probabilities."
        )
    if outputs == 1:
        return one_logit_head(own[0], deployment)
    multi_label = deployment.multi_label
    if multi_label is None:
        multi_label = config.problem_type == "multi_label_classification"
    return Head(own_labels(own, deployment), multi_label, float(deployment.threshold))
