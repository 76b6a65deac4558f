"""The settings of the search. The defaults are the paper's."""

from dataclasses import dataclass

from cfi_widgets.arguments import check_count, check_number

_CHOICES = {"strategy": ("evolutive", "static"), "importance": ("attention", "agnostic")}


@dataclass(frozen=True)
class Settings:
    alpha: float
    topk: int
    beam_width: int
    mask_div: int
    margin: float
    strategy: str
    importance: str
    exhaustive: bool

    def __post_init__(self) -> None:
        state = vars(self)
        for name in ("topk", "beam_width", "mask_div"):
            state[name] = check_count(name, state[name])
        state["alpha"] = check_number("alpha", self.alpha)
        state["margin"] = check_number("margin", self.margin, below=1)
        for name, choices in _CHOICES.items():
            if state[name] not in choices:
                raise ValueError(f"{name} is {state[name]!r}. Pass one of {list(choices)}.")
        if not isinstance(self.exhaustive, bool):
            raise TypeError(f"exhaustive is {self.exhaustive!r}. Pass True or False.")
