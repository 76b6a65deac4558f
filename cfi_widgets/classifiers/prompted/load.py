"""Make a classifier of a `Prompted`."""

from typing import Any

import torch
import transformers

from cfi_widgets.classifiers.function import refuse_token_options
from cfi_widgets.classifiers.labels import Deployment, own_labels
from cfi_widgets.classifiers.prompted.definition import Prompted
from cfi_widgets.classifiers.prompted.local_model import LocalClassifier
from cfi_widgets.classifiers.prompted.served_model import ServedClassifier
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.models.batching import choose_device
from cfi_widgets.models.precision import check_not_moved, unwrapped
from cfi_widgets.models.pretrained import (
    adapters_tokenizer,
    config_of,
    find_tokenizer,
    is_name,
    is_pipeline,
    load_model,
    loading,
    own_steps,
)

_MEND = "Pass a model that generates text, such as 'HuggingFaceTB/SmolLM2-360M-Instruct'."
_OTHER_HEADS = ("ForMaskedLM", "Classification", "ForQuestionAnswering")


def load_prompted(prompted: Any, tokenizer: Any, deployment: Deployment) -> Classifier | None:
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


def load_language_model(
    model: Any, tokenizer: Any, device: Any, dtype: torch.dtype | None = None
) -> tuple[Any, Any]:
    """The model and its fast tokenizer, from a name, a folder, a loaded model or a pipeline."""
    if is_name(model):
        name, model = model, _by_name(model, device, dtype)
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
        raise TypeError(f"{type(model).__name__} cannot answer a prompt. {_MEND}")
    check_not_moved(model, device)
    tokenizer = find_tokenizer(tokenizer, model, "Pass it too, as tokenizer=.")
    if not tokenizer.is_fast:
        raise ValueError(
            f"{type(tokenizer).__name__} does not tell which tokens are the text's and which the "
            "prompt's. Pass a fast tokenizer."
        )
    return model, tokenizer


def _by_name(name: Any, device: Any, dtype: torch.dtype | None) -> Any:
    with loading("language model", name):
        config = config_of(name)
    # transformers would load BERT as a causal model, without a word.
    if any(kind.endswith(_OTHER_HEADS) for kind in config.architectures or ()):
        raise ValueError(f"{str(name)!r} is a {config.architectures[0]}. {_MEND}")
    auto_class: Any = transformers.AutoModelForCausalLM
    if config.is_encoder_decoder:
        auto_class = transformers.AutoModelForSeq2SeqLM
    elif type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        auto_class = transformers.AutoModelForImageTextToText  # Such as Mistral 3.
    if dtype is None and choose_device(device).type == "cpu":
        dtype = torch.float32  # Most checkpoints are in bfloat16, which is slow on most processors.
    model, missing = load_model(auto_class, "language model", name, device, dtype)
    if missing:
        raise ValueError(f"{str(name)!r} lacks weights, such as {missing[0]}. {_MEND}")
    return model
