"""How a local language model reads a tree of answers, with gates; and an encoder-decoder's way."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from cfi_widgets.classifiers.gates.forward import position_tables
from cfi_widgets.classifiers.gates.layout import Layout
from cfi_widgets.classifiers.gates.path import GatedClassifier
from cfi_widgets.classifiers.gates.stream import Stream, log_presence, rows_at
from cfi_widgets.classifiers.prompted.answers import Answer
from cfi_widgets.models.precision import weight_of
from cfi_widgets.models.private_copy import parts_where, parts_with
from cfi_widgets.models.tensors import padded
from cfi_widgets.models.tokens import Tokens, position_offset

# A spline reads this far past the position that it is asked for.
_SPLINE_REACH = 3

Ids = tuple[int, ...]


class AnswerTree:
    """A node is the start of some answer, after which the model's next token must be read."""

    def __init__(self, answers: Sequence[Answer], tokens: Tokens, context: str) -> None:
        """`context` is the text that an answer follows."""
        self._answers = _tokenized(answers, tokens, context)
        self.nodes: list[Ids] = sorted({ids[:i] for ids in self._answers for i in range(len(ids))})
        self.depth = max(map(len, self.nodes))
        parents = {node[:-1] for node in self.nodes if node}
        self.branches = [node for node in self.nodes if node not in parents]
        self.branch_of = [
            next(i for i, branch in enumerate(self.branches) if _begins(node, branch))
            for node in self.nodes
        ]
        self.ancestry = torch.tensor([[_begins(a, b) for a in self.nodes] for b in self.nodes])
        """Whether the node of each column lies on the way to that of each row."""
        index = {node: i for i, node in enumerate(self.nodes)}
        self._steps = (
            padded([[index[ids[:i]] for i in range(len(ids))] for ids in self._answers], 0, "cpu"),
            padded([list(ids) for ids in self._answers], -1, "cpu"),
        )
        self._labels = torch.tensor([answer.label for answer in self._answers.values()])
        places = {ids: i for i, ids in enumerate(self._answers)}
        starts = {
            i: [ids[:n] for n in range(len(ids)) if ids[:n] in places] for ids, i in places.items()
        }
        self._longer = [i for i in starts if starts[i]]
        self._shorter = [places[starts[i][-1]] for i in self._longer]

    def log_mass(self, logits: Tensor) -> Tensor:
        """Each label's log-probability, from the logits at each node: [rows, nodes, vocabulary]."""
        nodes, ids, labels = (t.to(logits.device) for t in (*self._steps, self._labels))
        logits = logits.float()
        steps = logits[:, nodes, ids] - logits.logsumexp(2)[:, nodes]
        answers = steps.masked_fill(ids < 0, 0).sum(2)
        if self._longer:
            # The answer "1" is what begins so and does not go on to be "10".
            shares = (answers[:, self._longer] - answers[:, self._shorter]).exp()
            taken = torch.zeros_like(answers).index_add(1, ids.new_tensor(self._shorter), shares)
            answers = answers + (-taken.clamp(max=1 - 1e-6)).log1p()
        count = int(self._labels.max()) + 1
        return torch.stack([answers[:, labels == i].logsumexp(1) for i in range(count)], dim=1)


def _begins(start: Ids, ids: Ids) -> bool:
    return ids[: len(start)] == start


def _tokenized(answers: Sequence[Answer], tokens: Tokens, context: str) -> dict[Ids, Answer]:
    """Spellings that the tokenizer cannot tell apart count once."""
    tokenizer, found = tokens.tokenizer, dict[Ids, Answer]()
    for answer in answers:
        ids = _continuation(tokens, context, answer.text)
        is_unknown = tokenizer.unk_token_id in ids and tokenizer.unk_token not in answer.text
        if not ids or is_unknown:
            if answer.is_given:
                raise ValueError(
                    f"The model's tokenizer cannot spell the answer {answer.text!r}. Choose "
                    "another, by a dict from each label to its answers."
                )
            continue
        first = found.setdefault(ids, answer)
        if answer.is_given and first.label != answer.label:
            raise ValueError(
                f"The model's tokenizer cannot tell the answers {first.text!r} and "
                f"{answer.text!r} apart. Choose others."
            )
    return found


def _continuation(tokens: Tokens, context: str, answer: str) -> Ids:
    """On its own an answer may gain a space, and after the prompt it may merge with its end."""
    for before in (context, "\n"):
        start, whole = tokens.bare_ids([before, before + answer])
        if whole[: len(start)] == start:
            return tuple(whole[len(start) :])
    return tuple(tokens.bare_ids([answer])[0])


class LanguageModel(ABC):
    """Each pass gives the logits at the nodes of the answers' tree: [rows, nodes, vocabulary]."""

    has_gates = True

    def __init__(self, owner: GatedClassifier, tree: AnswerTree) -> None:
        self.owner, self.copy = owner, owner.copy
        self.tree = tree

    def cost(self, ids: list[int]) -> int:
        """How many tokens a row adds to a batch."""
        return len(ids)

    def refresh(self) -> None:  # noqa: B027
        """Forget whatever was kept of earlier passes, if the model has changed since."""

    @abstractmethod
    def logits(self, rows: Sequence[list[int]]) -> Tensor: ...

    @abstractmethod
    def gated_logits(self, layouts: Sequence[Layout], gates: Tensor) -> Tensor: ...


def blend_embeddings(model: Any, new: Tensor, blend: Tensor) -> RemovableHandle:
    """Move the embeddings of the ids that the model is given towards those of `new`."""

    def hook(module: nn.Module, _args: Any, old: Tensor) -> Tensor:
        mixed: Tensor = old + blend[..., None].to(old.device) * (module.forward(new) - old)
        return mixed.to(old.dtype)

    handle: RemovableHandle = model.get_input_embeddings().register_forward_hook(hook)
    return handle


def move_positions(model: nn.Module, positions: Tensor) -> None:
    """Give each token a position that need not be whole, however the model encodes it."""
    for table in position_tables(model):
        rows = rows_at(weight_of(table)[position_offset(table) :], positions)
        vars(table)["forward"] = partial(_constant, rows)
    for rotary in parts_where(model, _is_rotary):
        _move_rotary(rotary, positions)
    for attention in parts_with(model, "relative_attention_bias"):
        if hasattr(attention, "compute_bias"):
            vars(attention)["compute_bias"] = partial(_constant, _t5_bias(attention, positions))


def _is_rotary(name: str, _module: nn.Module) -> bool:
    return name.startswith("rotary_emb")


def _constant(value: Tensor, *_args: Any, **_kwargs: Any) -> Tensor:
    return value


def _move_rotary(module: nn.Module, positions: Tensor) -> None:
    """Its own forward takes no gradient, so it only makes a table of whole positions."""
    whole = torch.arange(int(positions.detach().max()) + _SPLINE_REACH, device=positions.device)

    def ask_for_table(_module: nn.Module, args: Any, kwargs: Any) -> tuple[Any, Any]:
        if "position_ids" in kwargs:
            return args, {**kwargs, "position_ids": whole[None]}
        return (args[0], whole[None], *args[2:]), kwargs

    module.register_forward_pre_hook(ask_for_table, with_kwargs=True)
    module.register_forward_hook(
        lambda _m, _a, waves: tuple(rows_at(w[0], positions) for w in waves)
    )


def _t5_bias(attention: Any, positions: Tensor) -> Tensor:
    """T5 adds to each attention score a learned number for the distance between two tokens."""
    length = positions.shape[1] + _SPLINE_REACH
    behind, ahead = attention.compute_bias(length, 1), attention.compute_bias(1, length)
    table = torch.cat([behind[0, :, 1:, 0].flip(1), ahead[0, :, 0]], dim=1).T
    distances = positions[:, None, :] - positions[:, :, None]
    return rows_at(table, distances + length - 1).permute(0, 3, 1, 2)


class EncoderDecoder(LanguageModel):
    """Every token of an encoder sees the text, so no part of the prompt can be kept."""

    def __init__(self, owner: GatedClassifier, tree: AnswerTree, opening: list[int]) -> None:
        """`opening` is what the decoder has said before the answer."""
        super().__init__(owner, tree)
        starts = (
            getattr(settings, key, None)
            for key in ("decoder_start_token_id", "bos_token_id", "pad_token_id")
            for settings in (owner.model.config, owner.model.generation_config)
        )
        self._opening = [next(start for start in starts if start is not None), *opening]

    def logits(self, rows: Sequence[list[int]]) -> Tensor:
        ids = padded(rows, 0, self.owner.device)
        mask = padded([[1] * len(row) for row in rows], 0, self.owner.device)
        with self.copy.lent() as model:
            encoded = model.get_encoder()(input_ids=ids, attention_mask=mask)
            return self._decode(model, encoded, mask)

    def gated_logits(self, layouts: Sequence[Layout], gates: Tensor) -> Tensor:
        stream = Stream.of(layouts, gates)
        with self.copy.lent(eager_attention=True) as model:
            encoder, mask = model.get_encoder(), torch.ones_like(stream.old)
            if stream.moves:
                move_positions(encoder, stream.positions)
                mask = log_presence(stream.presence)[:, None, None, :].to(model.dtype)
            # The decoder may share the embeddings.
            with blend_embeddings(encoder, stream.new, stream.blend):
                encoded = encoder(input_ids=stream.old, attention_mask=mask)
            return self._decode(model, encoded, mask)

    def _decode(self, model: Any, encoded: Any, mask: Tensor) -> Tensor:
        tree, rows = self.tree, len(mask)
        width = len(tree.branches)
        answers = padded([[*self._opening, *branch] for branch in tree.branches], 0, mask.device)
        steps = [len(self._opening) - 1 + len(node) for node in tree.nodes]
        model.get_output_embeddings().register_forward_pre_hook(
            lambda _, args: (args[0].unflatten(0, (rows, width))[:, tree.branch_of, steps],)
        )
        states = encoded.last_hidden_state.repeat_interleave(width, 0)
        logits: Tensor = model(
            encoder_outputs=type(encoded)(last_hidden_state=states),
            attention_mask=mask.repeat_interleave(width, 0),
            decoder_input_ids=answers.repeat(rows, 1),
            use_cache=False,
        ).logits
        return logits
