"""LIME and KernelSHAP through Captum: linear fits to real texts with some of the edits on."""

import threading
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from cfi_widgets.jobs.requests import Job
from cfi_widgets.methods.case import Case, Scored

_DEFAULT_PASSES = 512
# Where every subset fits the budget, repeats cost no pass, and more samples steady the fit.
_FREE_SAMPLES = 4_096
_SAMPLES_AN_EDIT = 4
_LIME_KERNEL_WIDTH = 0.75
# Captum draws from torch's global generator.
_SEEDING = threading.Lock()


def lime(case: Case) -> Job[Scored]:
    from captum._utils.models.linear_model import SkLearnLinearRegression
    from captum.attr import Lime

    def nearness(_all_on: Tensor, gates: Tensor, *_args: Any, **_kwargs: Any) -> Tensor:
        return torch.exp(-(((1 - gates).mean() / _LIME_KERNEL_WIDTH) ** 2))

    return _fit(case, "LIME", lambda forward: Lime(forward, SkLearnLinearRegression(), nearness))


def shap(case: Case) -> Job[Scored]:
    from captum.attr import KernelShap

    return _fit(case, "KernelSHAP", KernelShap)


def _fit(case: Case, stage: str, explainer: Callable[[Callable[..., Tensor]], Any]) -> Job[Scored]:
    if case.size < 2:
        return Scored([case.total] * case.size, case.total, {"converged": True, "samples": 0})
    every_subset = 2**case.size - 2
    budget = case.budget(_DEFAULT_PASSES, min(every_subset, case.size + 2), stage)
    samples = _FREE_SAMPLES if every_subset <= budget else budget
    values: dict[tuple[int, ...], float] = {}

    def forward(gates: Tensor) -> Tensor:
        subsets = [tuple(row.nonzero()[:, 0].tolist()) for row in gates]
        return torch.tensor([values.setdefault(subset, 0.0) for subset in subsets])

    def attribute() -> list[float]:
        with _SEEDING, torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(case.seed)
            weights = explainer(forward).attribute(
                torch.ones(1, case.size), n_samples=samples, perturbations_per_eval=samples
            )
        return [float(weight) for weight in weights[0]]

    # A dry run learns which subsets Captum draws, so that their passes can be batched and shared.
    attribute()
    outputs = yield from case.outputs(list(values), stage)
    # Captum works in float32, which would round away small changes to a probability near 1.
    values.update(zip(list(values), (outputs - outputs[0]).tolist(), strict=True))
    enough = every_subset <= budget or samples >= _SAMPLES_AN_EDIT * case.size
    warning = (
        f"The budget ended {stage} at {samples} samples, too few for {case.size} edits. Raise "
        f"max_passes to at least {_SAMPLES_AN_EDIT * case.size}."
    )
    details = {"converged": enough, "samples": samples}
    return Scored(attribute(), case.total, details, () if enough else (warning,))
