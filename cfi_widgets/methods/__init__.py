"""The CFI methods. Each is a job from a `Case` to a `Scored`."""

from functools import partial

from cfi_widgets.methods.case import Method
from cfi_widgets.methods.ig import ig
from cfi_widgets.methods.shapley import shapley
from cfi_widgets.methods.surrogates import surrogate
from cfi_widgets.methods.tigtec import tigtec

METHODS: dict[str, Method] = {
    "ig": ig,
    "tigtec": tigtec,
    "shapley": shapley,
    "lime": partial(surrogate, method="lime"),
    "shap": partial(surrogate, method="shap"),
}
