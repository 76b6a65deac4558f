"""Changes to a private copy that last for one pass, where the copy is lent for several."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from torch import nn


class Alterations(ExitStack):
    """They are undone when its block ends."""

    def before(self, module: nn.Module, hook: Callable[..., Any], **options: bool) -> None:
        self.enter_context(module.register_forward_pre_hook(hook, **options))

    def after(self, module: nn.Module, hook: Callable[..., Any]) -> None:
        self.enter_context(module.register_forward_hook(hook))

    def override(self, module: nn.Module, method: str, function: Callable[..., Any]) -> None:
        state = vars(module)
        if method in state:
            self.callback(state.update, {method: state[method]})
        else:
            self.callback(state.pop, method)
        state[method] = function
