"""Turn whatever the user calls their model into a classifier."""

from collections.abc import Callable
from functools import partial
from typing import Any

from cfi_widgets.classifiers.cross_encoder import load_cross_encoder
from cfi_widgets.classifiers.estimator import load_estimator
from cfi_widgets.classifiers.function import load_function, load_own_pipeline
from cfi_widgets.classifiers.gates.check import check_gates
from cfi_widgets.classifiers.labels import Deployment
from cfi_widgets.classifiers.prompted.definition import Prompted
from cfi_widgets.classifiers.prompted.load import load_prompted
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.classifiers.transformer.load import load_transformer
from cfi_widgets.classifiers.zero_shot import load_zero_shot
from cfi_widgets.models.pretrained import is_name

# Each gives None for a model that is not of its kind. The first to take a model gets it.
_KINDS: tuple[Callable[[Any, Any, Deployment], Classifier | None], ...] = (
    load_prompted,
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
