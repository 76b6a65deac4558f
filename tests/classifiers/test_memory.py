"""However a backend says that memory ran out, the batch is halved."""

import pytest

from cfi_widgets import Explainer
from cfi_widgets.models.encoder import Encoder
from tests import tiny

PAIR = "the plot was not dull and slow", "the story was very very dull but warm"


class ResourceExhaustedError(Exception):
    pass


def with_room_for_two(function, error):
    def limited(items):
        if len(items) > 2:
            raise error
        return function(items)

    return limited


@pytest.mark.parametrize(
    "error",
    [
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("MPS backend out of memory (MPS allocated: 8 GB)"),
        RuntimeError("Invalid buffer size: 12.5 GB"),
        RuntimeError("DefaultCPUAllocator: not enough memory"),
        RuntimeError("std::bad_alloc"),
        ResourceExhaustedError("OOM when allocating tensor with shape[64,512]"),
        MemoryError(),
    ],
)
def test_functions_and_encoders(error):
    texts = tiny.WORDS[:9]
    found = Explainer(with_room_for_two(tiny.lexicon, error)).predict(texts)
    assert found.to_numpy() == pytest.approx(tiny.lexicon(texts))
    encoder = Encoder(with_room_for_two(tiny.bag_of_words, error), None)
    assert (encoder.embed([(text,) for text in texts]) == tiny.bag_of_words(texts)).all()


def test_another_error_is_not_taken_for_memory():
    with pytest.raises(ResourceExhaustedError):
        Explainer(with_room_for_two(tiny.lexicon, ResourceExhaustedError("quota"))).predict(
            tiny.WORDS
        )


@pytest.mark.parametrize("options", [{}, {"ig_steps": 20}, {"methods": ["shapley"]}])
def test_every_path_of_a_transformer(bert, options):
    model, tokenizer = tiny.build()
    limit = with_room_for_two(lambda _: None, RuntimeError("Invalid buffer size: 12.5 GB"))
    model.classifier.register_forward_pre_hook(lambda _, arguments: limit(arguments[0]))
    found, expected = (e.explain(*PAIR, **options) for e in (Explainer(model, tokenizer), bert))
    (method,) = expected.scores
    assert found.scores[method] == pytest.approx(expected.scores[method], abs=1e-5)
