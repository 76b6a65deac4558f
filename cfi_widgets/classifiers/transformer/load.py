"""Make a classifier of a transformers model: a name, a folder, a loaded one or a pipeline."""

import numbers
from dataclasses import replace
from typing import Any

from torch import nn
from transformers import AutoModelForSequenceClassification, PreTrainedModel

from cfi_widgets.classifiers.deployment import Deployment
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.classifiers.transformer.classifier import TransformerClassifier
from cfi_widgets.models.batching import choose_device
from cfi_widgets.models.pretrained import find_tokenizer, is_name, load_model
from cfi_widgets.models.tokens import Tokens, length_limit, position_limit

DEFAULT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

_UNTRAINED = (
    "The model's classification head is untrained, so its predictions and these scores mean "
    "nothing. Fine-tune it, or load a checkpoint that was trained to classify."
)


def load_transformer(model: Any, tokenizer: Any, deployment: Deployment) -> Classifier | None:
    untrained = False
    if model is None or is_name(model):
        name = DEFAULT_MODEL if model is None else model
        auto_class = AutoModelForSequenceClassification
        model, missing = load_model(auto_class, "model", name, deployment.device)
        untrained = bool(missing)
    elif hasattr(model, "task") and hasattr(model, "tokenizer"):
        deployment = _with_pipeline_settings(model, deployment)
        model, tokenizer = model.model, model.tokenizer if tokenizer is None else tokenizer
    model = getattr(model, "_orig_mod", model)  # What torch.compile wrapped.
    if isinstance(model, nn.Module) and hasattr(model, "get_input_embeddings"):
        return _from_transformers(model, tokenizer, deployment, untrained)
    return None


def _with_pipeline_settings(pipeline: Any, deployment: Deployment) -> Deployment:
    if type(pipeline).__name__ == "ZeroShotClassificationPipeline":
        raise ValueError(
            "A zero-shot pipeline has no fixed classes. Pass a function that returns the "
            "probabilities of your labels."
        )
    if deployment.max_length is None:
        deployment = replace(deployment, max_length=pipeline._preprocess_params.get("max_length"))
    function = pipeline._postprocess_params.get("function_to_apply")
    function = getattr(function, "value", function)
    if deployment.multi_label is None and pipeline.model.config.num_labels > 1:
        deployment = replace(
            deployment, multi_label={"sigmoid": True, "softmax": False}.get(function)
        )
    return deployment


def _from_transformers(
    model: Any, tokenizer: Any, deployment: Deployment, untrained: bool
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
    if deployment.device is not None and choose_device(deployment.device) != model.device:
        raise ValueError(
            f"The model is on {model.device}, and a loaded model is never moved. Leave device "
            f"out, or call model.to({str(deployment.device)!r}) first."
        )
    tokenizer = find_tokenizer(tokenizer, model, "Pass it too: Explainer(model, tokenizer).")
    return TransformerClassifier(
        model,
        Tokens(tokenizer, _max_length(model, tokenizer, deployment.max_length)),
        _head(model.config, deployment),
        str(model.name_or_path or type(model).__name__),
        (_UNTRAINED,) if untrained or _has_fresh_head(model) else (),
    )


def _has_fresh_head(model: nn.Module) -> bool:
    """transformers starts a head's bias at zero, and a single step of training moves it."""
    last = next((m for m in reversed(list(model.modules())) if isinstance(m, nn.Linear)), None)
    return last is not None and last.bias is not None and not last.bias.any()


def _max_length(model: Any, tokenizer: Any, wanted: int | None) -> int | None:
    if wanted is None:
        return length_limit(model, tokenizer)
    least, most = tokenizer.num_special_tokens_to_add(pair=True) + 1, position_limit(model)
    if not isinstance(wanted, numbers.Integral) or not least <= wanted <= (most or wanted):
        allowed = f"from {least} to {most}, the model's limit" if most else f"of at least {least}"
        raise ValueError(f"max_length is {wanted!r}. Pass a number of tokens {allowed}.")
    return int(wanted)


def _head(config: Any, deployment: Deployment) -> Head:
    if config.problem_type == "regression":
        raise ValueError(
            "This is a regression model: it has no label to flip. Pass a function that turns "
            "its output into class probabilities."
        )
    multi_label = deployment.multi_label
    if multi_label is None:
        multi_label = config.problem_type == "multi_label_classification"
    own = [config.id2label[i] for i in range(config.num_labels)]
    labels = deployment.label_names(own)
    if len(own) == 1 and len(labels) in (1, 2):
        # One logit is a binary head, whose label names the positive class.
        labels = labels if len(labels) == 2 else (f"not {labels[0]}", labels[0])
        return Head(labels, False, float(deployment.threshold))
    if len(labels) != len(own):
        raise ValueError(
            f"There are {len(labels)} labels for the model's {len(own)} classes {own}. Pass one "
            "for each, in that order."
        )
    return Head(labels, multi_label, float(deployment.threshold))
