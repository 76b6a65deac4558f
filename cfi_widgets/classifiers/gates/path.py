"""A classifier's output and gradients along the path from an original to its counterfactual."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor

from cfi_widgets.classifiers.gates.forward import gated_logits
from cfi_widgets.classifiers.gates.layout import lay_out
from cfi_widgets.classifiers.head import Floats
from cfi_widgets.classifiers.huggingface import HuggingFaceClassifier, finite
from cfi_widgets.text.diff import Diff


class GatedPath:
    def __init__(self, classifier: HuggingFaceClassifier, diff: Diff, target: int) -> None:
        self.classifier = classifier
        self.layout = lay_out(diff, classifier.tokens)
        self.target = target

    def log_odds(self, gates: Tensor) -> Tensor:
        """The target's log-odds for each row of gates. Call it inside `differentiable`."""
        make_model = partial(self.classifier.private_model, eager_attention=True)
        logits = gated_logits(make_model, self.layout, gates)
        return self.classifier.class_log_odds(logits)[:, self.target]

    @contextmanager
    def differentiable(self) -> Iterator[None]:
        """Gradients are on, whichever thread this is and whatever the caller switched off."""
        with self.classifier.lock, torch.inference_mode(False), torch.enable_grad():
            yield

    def points(self, steps: Sequence[float]) -> list[tuple[float, Floats]]:
        """The log-odds and its gradient for each gate, with all the gates at each step."""
        device = torch.device(self.classifier.device)

        def run(batch: list[int]) -> list[tuple[float, Floats]]:
            with self.differentiable():
                column = torch.tensor([[steps[i]] for i in batch], dtype=torch.float32)
                gates = column.to(device).repeat(1, self.layout.gates).requires_grad_()
                values = self.log_odds(gates)
                (gradients,) = torch.autograd.grad(values.sum(), gates)
            heights = finite(values, "logits").tolist()
            return list(zip(heights, finite(gradients, "gradients"), strict=True))

        lengths = [len(self.layout.slots)] * len(steps)
        return self.classifier.gradient_batcher.run(run, lengths, device)
