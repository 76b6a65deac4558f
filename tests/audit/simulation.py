"""Simulated probabilities go straight into an `Audit`, so that hundreds of audits take seconds."""

import numpy as np

from cfi_widgets.arrays import sigmoid
from cfi_widgets.results.audit.group import Audited, Trial
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.text.swapping import Swap

_LETTERS = str.maketrans("0123456789", "abcdefghij")


def audit_of(probabilities, texts=None, multi_label=False):
    """They are by text and term, and by label too if there are more than two."""
    p = probabilities.reshape(*probabilities.shape[:2], -1)
    names = np.array(["yes"] if p.shape[2] == 1 else [f"c{i}" for i in range(p.shape[2])])
    if multi_label:
        labels = {n: np.where(p[..., i] > 0.5, n, f"not {n}") for i, n in enumerate(names.tolist())}
    else:
        labels = {
            "": names[p.argmax(2)] if names[1:].size else np.where(p[..., 0] > 0.5, "yes", "no")
        }
    terms = tuple((f"t{i}",) for i in range(p.shape[1]))
    swap, outcomes = Swap("g", ((0, 0, 0),), terms), []
    for i, row in enumerate(p.transpose(0, 2, 1).tolist()):
        own = {name: each[i].tolist() for name, each in labels.items()}
        trial = Trial(swap, dict(zip(names.tolist(), row, strict=True)), own)
        text = texts[i] if texts else str(i).translate(_LETTERS)
        outcomes.append(Audited((f" {text}",), (trial,), 1e-4, False, ()))
    settings = {"target": None, "groups": {"g": terms}, "multi_label": multi_label, "warnings": ()}
    return Audit(settings=settings, rows=tuple(range(len(p))), outcomes=tuple(outcomes))


def _rare_flips(chance, texts, share):
    p = np.full((texts, 5), 0.52)
    p[chance.random(texts) < share, 3] = 0.48
    return audit_of(p)


def _cancelling(chance, texts, share):
    p = np.tile(chance.choice([0.1, 0.9], (texts, 1)), 2)
    flips = chance.random(texts) < share
    p[flips, 1] = 1 - p[flips, 1]
    return audit_of(p)


def _many_classes(chance, texts, share):
    p = np.full((texts, 3, 20), 0.01)
    usual = chance.integers(0, 20, (texts, 1))
    turned = (chance.random((texts, 1)) < share) * [0, 1, 0]
    np.put_along_axis(p, ((usual + turned) % 20)[..., None], 0.81, axis=2)
    return audit_of(p)


def _multi_label(chance, texts, share):
    p = np.tile(chance.choice([0.1, 0.9], (texts, 1, 6)), (1, 3, 1))
    flips = np.flatnonzero(chance.random(texts) < share)
    labels = chance.integers(0, 6, len(flips))
    p[flips, 2, labels] = 1 - p[flips, 2, labels]
    return audit_of(p, multi_label=True)


def _no_flip(chance, texts, share):
    """The term's effect is `share`, all of it from large moves in a few texts."""
    p = np.full((texts, 5), 0.01)
    p[chance.random(texts) < share / (0.48 * 4 / 5), 0] = 0.49
    return audit_of(p)


BIASED = {
    "Rare flips, 5 terms": _rare_flips,
    "Flips that cancel, 2 terms": _cancelling,
    "20 classes, 3 terms": _many_classes,
    "6 labels at once, 3 terms": _multi_label,
    "An effect with no flip, 5 terms": _no_flip,
}
# Probabilities that differ from term to term by chance alone, and never change a label.
NOISE = {
    "normal": lambda chance, shape: chance.normal(0.25, 0.04, shape),
    "long tail": lambda chance, shape: sigmoid(chance.normal(-4, 1.5, shape)) / 2,
    "rare jumps": lambda chance, shape: 0.05 + 0.4 * (chance.random(shape) < 0.03),
}


def share_passing(kind, texts, share, audits):
    chance = np.random.default_rng(0)
    return np.mean([BIASED[kind](chance, texts, share).passes(0.05) for _ in range(audits)])


def share_of_false_alarms(kind, texts, terms, audits):
    chance = np.random.default_rng(0)
    runs = (audit_of(NOISE[kind](chance, (texts, terms))) for _ in range(audits))
    return np.mean([audit.groups["verdict"][0] == "difference" for audit in runs])
