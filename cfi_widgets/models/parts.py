"""Find modules in a private copy. Its structure never changes, so each search is made once."""

from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakKeyDictionary, ref

from torch import nn

_found: WeakKeyDictionary[nn.Module, dict[Hashable, list[ref[nn.Module]]]] = WeakKeyDictionary()


def parts_where(copy: nn.Module, test: Callable[..., bool], *arguments: Hashable) -> list[Any]:
    """Those that pass `test(name, module, *arguments)`, which must be a lasting function."""
    searches = _found.setdefault(copy, {})
    if (test, arguments) not in searches:
        searches[test, arguments] = [
            ref(module)
            for path, module in copy.named_modules()
            if test(path.rpartition(".")[2], module, *arguments)
        ]
    return [module() for module in searches[test, arguments]]


def parts_named(copy: nn.Module, *names: str) -> list[Any]:
    """Those that have one of these names, or whose class has."""
    return parts_where(copy, _is_named, names)


def parts_with(copy: nn.Module, attribute: str) -> list[Any]:
    return parts_where(copy, _has, attribute)


def _is_named(name: str, module: nn.Module, names: tuple[str, ...]) -> bool:
    return name in names or type(module).__name__ in names


def _has(_name: str, module: nn.Module, attribute: str) -> bool:
    return hasattr(module, attribute)
