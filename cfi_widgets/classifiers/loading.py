"""Turn whatever the user calls their model into a classifier."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from cfi_widgets.classifiers.cross_encoder import load_cross_encoder
from cfi_widgets.classifiers.estimator import load_estimator
from cfi_widgets.classifiers.function import load_function, load_own_pipeline, refuse_token_options
from cfi_widgets.classifiers.gates.check import check_gates
from cfi_widgets.classifiers.labels import Deployment, own_labels
from cfi_widgets.classifiers.prompted.definition import Prompted
from cfi_widgets.classifiers.prompted.local_model import LocalClassifier
from cfi_widgets.classifiers.prompted.served_model import ServedClassifier
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.classifiers.transformer.load import load_transformer
from cfi_widgets.classifiers.zero_shot import load_zero_shot
from cfi_widgets.models.pretrained import is_name, load_language_model


def _load_prompted(prompted: Any, tokenizer: Any, deployment: Deployment) -> Classifier | None:
    if not isinstance(prompted, Prompted):
        return None
    if deployment.multi_label:
        raise ValueError(
            "A prompt has one answer, so its labels exclude each other. Leave multi_label out, and "
            "ask a question for each label."
        )
    head = deployment.head(own_labels(prompted.labels, deployment))
    tokenizer = prompted.tokenizer if tokenizer is None else tokenizer
    if prompted.is_served:
        refuse_token_options(tokenizer, deployment)
        return ServedClassifier(prompted, head, deployment.chosen_device)
    model, tokenizer = load_language_model(
        prompted.model, tokenizer, deployment.device, deployment.dtype
    )
    with torch.inference_mode(False):  # Its tensors take part in gradients.
        return LocalClassifier(prompted, model, tokenizer, head, deployment.max_length)


# Each gives None for a model that is not of its kind. The first to take a model gets it.
_KINDS: tuple[Callable[[Any, Any, Deployment], Classifier | None], ...] = (
    _load_prompted,
    load_own_pipeline,
    load_zero_shot,
    load_cross_encoder,
    load_transformer,
    load_estimator,
    load_function,
)


def load_classifier(model: Any, tokenizer: Any, deployment: Deployment) -> Classifier:
    source = model.model if isinstance(model, Prompted) else model
    if deployment.dtype and not (source is None or is_name(source)):
        raise ValueError(
            f"dtype is for a model that is given by name, and this is a {type(source).__name__}, "
            "which is never altered. Leave dtype out, and load the model in that precision."
        )
    for load in _KINDS:
        if classifier := load(model, tokenizer, deployment):
            classifier.reload = partial(load_classifier, model, tokenizer, deployment)
            if classifier.gradients:
                # Now, so that an explanation's `passes` are all that the model reads for it.
                check_gates(classifier)
            return classifier
    raise TypeError(
        f"The model is of type {type(model).__name__}. Pass a hub name, a folder, a "
        "transformers model or pipeline, a Prompted, an estimator with predict_proba, or a "
        "function from a list of texts to an array of class probabilities."
    )
