"""A path's output with each gate set on its own. The package only ever moves them all together."""

import torch

from cfi_widgets.classifiers.gates.path import _log_odds


def output_at(path, gates):
    """For each row of gates."""
    if hasattr(path, "parts"):
        return path.combine(torch.stack([output_at(part, gates) for part in path.parts], dim=1))
    with path.owner.gated_passes() as run:
        return _log_odds(run, [path] * len(gates), gates)
