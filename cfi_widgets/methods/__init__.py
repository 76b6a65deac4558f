"""The CFI methods. Each is a job from a `Case` to a `Scored`."""

from cfi_widgets.methods.case import Method
from cfi_widgets.methods.ig import ig
from cfi_widgets.methods.shapley import shapley
from cfi_widgets.methods.surrogates import lime, shap
from cfi_widgets.methods.tigtec import tigtec

METHODS: dict[str, Method] = {
    "ig": ig,
    "tigtec": tigtec,
    "shapley": shapley,
    "lime": lime,
    "shap": shap,
}
