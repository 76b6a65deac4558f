"""Whole words that a masked language model would put in a gap."""

import copy
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM

from cfi_widgets.arrays import Floats, Ints
from cfi_widgets.caching import cached_property
from cfi_widgets.models.batching import Batcher, Later, choose_device, device_lock
from cfi_widgets.models.pretrained import find_tokenizer, is_name, load_model
from cfi_widgets.models.private_copy import PrivateCopy
from cfi_widgets.models.tensors import filled, received, sent, sent_inputs
from cfi_widgets.models.tokens import Tokens, length_limit
from cfi_widgets.text.words import is_spaced_word, split_words


class Vocabulary:
    """A word has one entry, however many tokens spell it with another case or spacing."""

    def __init__(self, tokens: Tokens, embeddings: Tensor) -> None:
        tokenizer = tokens.tokenizer
        ids = sorted(
            set(range(min(len(tokenizer), len(embeddings)))) - {*tokenizer.all_special_ids}
        )
        alone = [[token] for token in ids]
        decoded = map(str.strip, tokenizer.batch_decode(alone, clean_up_tokenization_spaces=False))
        spelt = {t: w for t, w in zip(ids, decoded, strict=True) if is_one_word(w)}
        entries: dict[str, int] = {}
        in_text = tokens.bare_ids([f"a {word}" for word in spelt.values()])
        for (token, word), row in zip(spelt.items(), in_text, strict=True):
            # A piece such as "ing" is another token when it stands alone.
            is_whole = row[-1] == token or not is_spaced_word(word)
            if is_whole and (word.islower() or word.casefold() not in entries):
                entries[word.casefold()] = token
        self.words = [spelt[token] for token in entries.values()]
        """In lower case, unless the model knows the word only with a capital."""
        self._rows = {folded: row for row, folded in enumerate(entries)}
        owners = {t: self._rows[w.casefold()] for t, w in spelt.items() if w.casefold() in entries}
        self._spellings = np.array(list(owners.items())).T.copy()
        self._tokens = tokens
        self._embeddings = embeddings.detach()
        self._vectors = self._embedded(list(entries.values()))
        self._centre = self._vectors.mean(0)
        self._vectors = torch.nn.functional.normalize(self._vectors - self._centre)

    def row(self, word: str) -> int | None:
        return self._rows.get(word.casefold())

    def log_probabilities(self, logits: Tensor) -> Tensor:
        """From the tokens' logits at each gap to the words' log-probabilities, on their device."""
        tokens, owners = sent(self._spellings, logits.device)
        shares = logits.float().softmax(1)[:, tokens]
        shares = shares if shares.is_mps else shares.double()
        totals = shares.new_zeros(len(shares), len(self.words)).index_add_(1, owners, shares)
        return totals.clamp_(min=1e-30).log_()

    def _embedded(self, tokens: list[int]) -> Tensor:
        with device_lock(self._embeddings.device):
            return self._embeddings[tokens].cpu().float()

    def vector(self, word: str) -> Floats:
        """A word's input embedding at length 1. A rare word gets the mean of its pieces'."""
        if (row := self.row(word)) is not None:
            return np.asarray(self._vectors[row], dtype=float)
        pieces = self._tokens.bare_ids([f"a {word.lower()}"])[0][1:]
        total = (self._embedded(pieces) - self._centre).sum(0)
        return np.asarray(torch.nn.functional.normalize(total, dim=0), dtype=float)

    def vectors(self, rows: Ints) -> Floats:
        return np.asarray(self._vectors[rows], dtype=float)


def is_one_word(text: str) -> bool:
    return split_words(text) == [text] and text[0].isalnum()


_MEND = "Pass a model trained to fill masks, such as 'distilbert/distilbert-base-uncased'."
# Words further from the gap hardly change what fits it, and a pass grows with their number.
LONGEST_CONTEXT = 128
# Word pieces, punctuation and words that read badly are skipped, so more than topk are read.
_SPARE = 3
_MARKS = 50


class Gap(NamedTuple):
    left: str
    right: str
    topk: int = 0


class Fitted(NamedTuple):
    """A model that we trained. Like one given by name, it goes to the classifier's device."""

    model: Any
    tokenizer: Any


class MaskedModel:
    def __init__(self, source: Any, device: str | None) -> None:
        """`source` is a name, a model, a (model, tokenizer) pair or a fill-mask pipeline."""
        tokenizer = None
        if is_name(source):
            model, missing = load_model(AutoModelForMaskedLM, "masked model", source, device)
            if missing:
                raise ValueError(f"{source!r} has no trained masked-language head. {_MEND}")
        elif isinstance(source, tuple):
            model, tokenizer = source
            if isinstance(source, Fitted) and device and choose_device(device) != model.device:
                with torch.inference_mode(False), device_lock(device):
                    model = copy.deepcopy(model).to(device)
        else:
            model, tokenizer = getattr(source, "model", None), getattr(source, "tokenizer", None)
            model = source if tokenizer is None else model
        if not any(kind.__name__.endswith("ForMaskedLM") for kind in type(model).__mro__):
            raise ValueError(f"{type(model).__name__} is not a masked language model. {_MEND}")
        tokenizer = find_tokenizer(tokenizer, model, "Pass masked_model=(model, tokenizer).")
        if tokenizer.mask_token is None:
            raise ValueError(f"The masked model's tokenizer has no mask token. {_MEND}")
        self.model = model
        self._copy = PrivateCopy(model)
        self.tokens = Tokens(tokenizer, length_limit(model, tokenizer))
        self._mask, self._mask_id = str(tokenizer.mask_token), int(tokenizer.mask_token_id)
        self._special = set(tokenizer.all_special_ids)
        self._words: dict[int, str | None] = {}
        self._lock = threading.Lock()
        self._batcher = Batcher()

    def fill(self, gaps: Sequence[Gap]) -> Sequence[list[str]]:
        """For each gap, whole words, the likeliest first."""
        rows, spell = self._ids(gaps), self._word

        def run(batch: list[int]) -> Later[list[str]]:
            logits = self._logits([rows[i] for i in batch])
            most = min(logits.shape[1], _SPARE * max(gaps[i].topk for i in batch) + _MARKS)
            best = received(logits.topk(most).indices)
            return lambda: [
                [word for token in row[: _SPARE * gaps[i].topk + _MARKS] if (word := spell(token))]
                for i, row in zip(batch, best().tolist(), strict=True)
            ]

        lengths = [len(row) for row in rows]
        return self._batcher.start(run, lengths, self.model.device)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.tokens, self.model.get_input_embeddings().weight)

    def weigh(self, gaps: Sequence[Gap]) -> Sequence[Floats]:
        """For each gap, the log-probability of every word of the `vocabulary`."""
        rows = self._ids(gaps)

        def run(batch: list[int]) -> Later[Floats]:
            logits = self._logits([rows[i] for i in batch])
            found = received(self.vocabulary.log_probabilities(logits))
            # A row that is kept must not keep its whole batch, which is in pinned memory.
            return lambda: [row.astype(float) for row in found().numpy()]

        return self._batcher.start(run, [len(row) for row in rows], self.model.device)

    def _ids(self, gaps: Sequence[Gap]) -> list[list[int]]:
        texts, reach = [], 12 * LONGEST_CONTEXT
        for gap in gaps:
            # A mask that the user typed must not be taken for the gap.
            left, right = (side.replace(self._mask, " ") for side in (gap.left, gap.right))
            texts.append(left[-reach:] + self._mask + right[:reach])
        return [self._near_gap(ids) for ids in self.tokens(texts)["input_ids"]] if texts else []

    def _near_gap(self, ids: list[int]) -> list[int]:
        room = min(self.tokens.max_length or LONGEST_CONTEXT, LONGEST_CONTEXT) - 2
        if len(ids) - 2 <= room:
            return ids
        start = min(max(1, ids.index(self._mask_id) - room // 2), len(ids) - 1 - room)
        return [ids[0], *ids[start : start + room], ids[-1]]

    def _logits(self, rows: list[list[int]]) -> Tensor:
        ids = filled(rows, self.tokens.tokenizer.pad_token_id)
        present = np.arange(ids.shape[1]) < np.array([[len(row)] for row in rows])
        at_gaps = np.array([range(len(rows)), [row.index(self._mask_id) for row in rows]])
        with self._lock, torch.no_grad(), self._copy.lent() as model:
            inputs, mask = sent_inputs(
                {"ids": ids, "attention_mask": present}, model.device
            ).values()
            return logits_at(model, inputs, mask, sent(at_gaps, model.device))

    def _word(self, token: int) -> str | None:
        """The word that a token spells by itself, if it does."""
        if token not in self._words:
            spelt = self.tokens.tokenizer.decode([token], clean_up_tokenization_spaces=False)
            word = "" if token in self._special else spelt.strip()
            whole = is_one_word(word)
            if whole and is_spaced_word(word):
                # A piece such as "ing" is another token when it stands alone.
                whole = self.tokens.bare_ids([f"a {word}"])[0][-1] == token
            self._words[token] = word if whole else None
        return self._words[token]


def logits_at(model: Any, ids: Tensor, attention_mask: Tensor, places: Tensor) -> Tensor:
    """The logits at `places`: rows, then columns. The large head is spared all the others."""

    def picked(states: Tensor) -> Tensor:
        return states[tuple(places.to(states.device))]

    head = model.get_output_embeddings()
    with ExitStack() as hooks:
        if isinstance(head, nn.Linear):
            hooks.enter_context(head.register_forward_pre_hook(lambda _, args: (picked(args[0]),)))
        output = model(input_ids=ids, attention_mask=attention_mask, return_dict=True)
    logits: Tensor = output.logits
    return picked(logits) if logits.dim() == 3 else logits
