"""What a causal model and an encoder-decoder have in common."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from cfi_widgets.classifiers.gates.layout import Layout
from cfi_widgets.classifiers.prompted.local.answer_tree import AnswerTree
from cfi_widgets.models.placement import input_device
from cfi_widgets.models.private_copy import PrivateCopy


class LanguageModel(ABC):
    """Each pass gives the logits at the nodes of the answers' tree: [rows, nodes, vocabulary]."""

    has_gates = True

    def __init__(self, model: Any, tree: AnswerTree) -> None:
        self.model = model
        self.copy = PrivateCopy(model)
        self.tree = tree
        self.lock = threading.RLock()

    @property
    def precision(self) -> float:
        return self.copy.precision

    @property
    def device(self) -> torch.device:
        return input_device(self.model)

    def cost(self, ids: list[int]) -> int:
        """How many tokens a row adds to a batch."""
        return len(ids)

    def refresh(self) -> None:  # noqa: B027
        """Forget whatever was kept of earlier passes, if the model has changed since."""

    @abstractmethod
    def logits(self, rows: Sequence[list[int]]) -> Tensor: ...

    @abstractmethod
    def gated_logits(self, layouts: Sequence[Layout], gates: Tensor) -> Tensor: ...
