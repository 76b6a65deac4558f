"""The time that a job's passes take on the bare models, which is the limit of its speed."""

from contextlib import ExitStack, contextmanager

import torch

from benchmarks.timing import timed


@contextmanager
def recording(models):
    """A list that fills with each batch's model and ids, and whether it takes gradients."""
    calls = []
    with ExitStack() as hooks:
        for model in models:

            def record(_module, arguments, model=model):
                calls.append((model.base_model, arguments[0], torch.is_grad_enabled()))

            hooks.enter_context(model.get_input_embeddings().register_forward_pre_hook(record))
        yield calls


def replayed(calls) -> float:
    """The seconds that plain transformers takes for those batches, with no head."""

    def replay():
        for body, ids, with_gradients in calls:
            with torch.set_grad_enabled(with_gradients):
                embeddings = body.get_input_embeddings()(ids).detach().requires_grad_()
                states = body(inputs_embeds=embeddings).last_hidden_state
                if with_gradients:
                    torch.autograd.grad(states[:, 0, 0].sum(), embeddings)

    return timed(replay)[0]
