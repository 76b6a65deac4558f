"""Call a classifier whose `forward` may be a subclass's own."""

import inspect
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

from torch import Tensor

_signatures: WeakKeyDictionary[Any, Mapping[str, inspect.Parameter]] = WeakKeyDictionary()


def call(model: Any, inputs: Mapping[str, Any], **wishes: Any) -> Any:
    """Like `Trainer`, leaves out what `forward` does not take."""
    parameters = parameters_of(model.forward)
    arguments = {**inputs, **wishes}
    if not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
        arguments = {key: value for key, value in arguments.items() if key in parameters}
    named = [p for p in parameters.values() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    lacking = [p.name for p in named if p.default is p.empty and p.name not in (*arguments, "self")]
    if lacking:
        raise ValueError(
            f"The model's forward needs {lacking}, which its tokenizer does not give. Pass a "
            "function that runs the model on a list of texts and returns probabilities."
        )
    return model(**arguments)


def parameters_of(method: Any) -> Mapping[str, inspect.Parameter]:
    function = getattr(method, "__func__", method)
    if function not in _signatures:
        _signatures[function] = inspect.signature(method).parameters
    return _signatures[function]


def logits_of(model: Any, inputs: Mapping[str, Tensor]) -> Tensor:
    """A row for each text, whether the model returns it bare, in a tuple or by name."""
    is_stock = type(model).__module__.startswith(("transformers.", "peft."))
    output = found = call(model, inputs, **({"return_dict": True} if is_stock else {}))
    if isinstance(output, Mapping):
        found = output.get("logits")
    elif isinstance(output, tuple | list):
        # Before the logits there may be a loss, or a None in its place.
        found = next((part for part in output if isinstance(part, Tensor) and part.dim()), None)
    elif not isinstance(output, Tensor):
        found = getattr(output, "logits", None)
    rows = len(inputs["input_ids"])
    if isinstance(found, Tensor) and found.dim() < 2 and (rows == 1 or found.numel() == rows):
        found = found.reshape(rows, -1)  # It was squeezed.
    if not isinstance(found, Tensor) or found.dim() != 2 or len(found) != rows:
        what = f"logits of shape {tuple(found.shape)}" if isinstance(found, Tensor) else "no logits"
        raise ValueError(
            f"The model's forward returned {what} for {rows} text(s), and not a row for each. "
            "Pass a function that runs the model on a list of texts and returns probabilities."
        )
    return found
