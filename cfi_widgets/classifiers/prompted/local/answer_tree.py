"""The labels' answers as a tree of tokens, so that what they share is computed once."""

from collections.abc import Sequence

import torch
from torch import Tensor

from cfi_widgets.classifiers.prompted.answers import Answer
from cfi_widgets.models.tensors import padded
from cfi_widgets.models.tokens import Tokens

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

    def log_mass(self, logits: Tensor) -> Tensor:
        """Each label's log-probability, from the logits at each node: [rows, nodes, vocabulary]."""
        nodes, ids, labels = (t.to(logits.device) for t in (*self._steps, self._labels))
        logits = logits.float()
        steps = logits[:, nodes, ids] - logits.logsumexp(2)[:, nodes]
        answers = steps.masked_fill(ids < 0, 0).sum(2)
        count = int(self._labels.max()) + 1
        return torch.stack([answers[:, labels == i].logsumexp(1) for i in range(count)], dim=1)

    def warnings(self) -> tuple[str, ...]:
        for short, first in self._answers.items():
            for long, second in self._answers.items():
                if first.label != second.label and _begins(short, long):
                    return (
                        f"The answer {first.text!r} is the start of {second.text!r}, so it always "
                        "is the likelier of the two. Choose other answers, or end each with a "
                        "full stop.",
                    )
        return ()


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
