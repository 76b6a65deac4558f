"""What finds counterfactuals, behind one `Generator` protocol."""

from cfi_widgets.generators.function import FunctionGenerator
from cfi_widgets.generators.protocol import Generator
from cfi_widgets.generators.rewriter.generator import Rewriter
from cfi_widgets.generators.tigtec.generator import TIGTEC

_BUILT_IN = (TIGTEC, Rewriter)


def as_generator(generator: object) -> Generator:
    if generator is None or isinstance(generator, Generator):
        return generator or TIGTEC()
    if not callable(generator) or isinstance(generator, type):
        raise TypeError(
            f"generator is {generator!r}. Pass TIGTEC(...), Rewriter(...), LLMRewriter(...), or a "
            "function of a text and a target label that returns candidate texts."
        )
    return FunctionGenerator(generator)


def offered_beside(own: Generator) -> list[Generator]:
    """The built-in generators that the user's is not, with the user's language models.

    Defaults are not passed on: each generator's own suit it best.
    """
    plain: list[Generator] = [kind() for kind in _BUILT_IN]
    as_it_comes = next((g for g in plain if isinstance(own, type(g))), plain[0])
    were_chosen = own.models.sources != as_it_comes.models.sources
    others = [other for other in plain if not isinstance(own, type(other))]
    for other in others:
        if were_chosen or other.models.sources == own.models.sources:
            other.models = own.models
    return others
