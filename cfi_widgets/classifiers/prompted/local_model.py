"""A prompted transformers model as a classifier."""

import copy
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.gates.layout import Layout
from cfi_widgets.classifiers.gates.path import GatedClassifier, GatedPass, Gates
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.prompted.answers import (
    LEAST_MASS,
    WANTED,
    Answer,
    in_any_case,
    low_mass_note,
    no_answer,
)
from cfi_widgets.classifiers.prompted.causal import CausalModel
from cfi_widgets.classifiers.prompted.definition import Prompted
from cfi_widgets.classifiers.prompted.language_model import (
    AnswerTree,
    EncoderDecoder,
    LanguageModel,
)
from cfi_widgets.classifiers.prompted.prompt_tokens import Frame, PromptTokens
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.models.tensors import finite, softmax_log_odds
from cfi_widgets.models.tokens import Tokens, checked_max_length, position_limit
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments
from cfi_widgets.warn import Caveat, ModelWarning

_SAMPLE = "the plot was slow , but the acting felt natural and the music was fine"
_NOTES_KEPT = 100_000
_BLANK_TOKENS = 3
# A token with this much after a made-up text may lead the answer after a real one.
_LIKELY = 0.1
_THINKING = re.compile(r"(<(\w+:)?think>|\[THINK\]|<\|channel\|?>)\s*$")
# Put before a chat template, it hides transformers' clock. Some templates do sums with the date.
_FIXED_DAY = (
    "{% macro strftime_now(format) %}"
    "{{ format | replace('%Y', '2025') | replace('%m', '01') | replace('%d', '15') }}{% endmacro %}"
)
_TRAILING_SPACE = " The prompt ends in a space, which most models expect as part of the answer."


class LocalClassifier(GatedClassifier):
    def __init__(
        self, prompted: Prompted, model: Any, tokenizer: Any, head: Head, max_length: int | None
    ) -> None:
        tokens = Tokens(tokenizer, None)
        super().__init__(model, tokens)
        self.name = prompted.title(self.name)
        self.segments = prompted.prompt.segments
        self._head = head
        self._prompt = prompted.prompt

        has_decoder = bool(model.config.is_encoder_decoder)
        lead, trail = _special_tokens(tokens)
        # A chat template writes its own special tokens, and nothing ends a prompt that goes on.
        is_string = isinstance(self._prompt.source, str)
        around = lead * is_string, trail * is_string * has_decoder
        variables = prompted.chat_template_kwargs
        frame = Frame.of(self._prompt, tokens.tokenizer, variables, has_decoder)
        self._reader = self._undated = PromptTokens(frame, tokens, *around)
        if not is_string and "strftime_now" in (template := tokenizer.get_chat_template()):
            variables = {"chat_template": _FIXED_DAY + template, **variables}
            undated = Frame.of(self._prompt, tokens.tokenizer, variables, has_decoder)
            self._undated = PromptTokens(undated, tokens, *around)
        context = frame.opening if has_decoder else frame.filled(("a.", "a."))[0]
        self._mend = _TRAILING_SPACE if context.endswith(" ") else ""
        opening, sample = tokens.bare_ids([frame.opening, _SAMPLE])

        def reading(answers: list[Answer]) -> LanguageModel:
            tree = AnswerTree(answers, tokens, context)
            self.max_length = self._limit(max_length, 0 if has_decoder else tree.depth)
            if has_decoder:
                return EncoderDecoder(self, tree, lead + opening)
            return CausalModel(self, tree, self._reader.before_text, sample[:12])

        answers = in_any_case(prompted.answers)
        self._passes, self._first_node = reading(answers), 0
        if not has_decoder and (space := self._space_before(answers, context)):
            spaced = [Answer(a.label, space + a.text.lstrip(), False) for a in answers]
            self._passes = reading(answers + spaced)
            starts = [tokenizer.decode(list(node)) for node in self._passes.tree.nodes]
            self._first_node = starts.index(space) if space in starts else 0
        self.gradients = Gates(self) if self._passes.has_gates else None
        self._notes: dict[int, str] = {}

    @property
    def rounding(self) -> float:
        # A language model's logits are in the tens, and are rounded at that size.
        return max(1e-4, 16 * self.copy.precision)

    def log_odds(self, texts: Sequence[Segments]) -> list[Floats]:
        rows = self._ids(texts, self.max_length)

        def run(batch: list[int]) -> list[Floats]:
            logits = self._passes.logits([rows[i] for i in batch])
            log_mass = self._passes.tree.log_mass(logits)
            log_odds = finite(softmax_log_odds(log_mass), "logits")
            for i, mass, first in zip(batch, log_mass.exp().sum(1).tolist(), logits, strict=True):
                self._note(texts[i], mass, first[self._first_node])
            return list(log_odds)

        with self.lock, torch.no_grad():
            self._passes.refresh()
            costs = [self._passes.cost(row) for row in rows]
            return self._batcher.run(run, costs, torch.device(self.device))

    def fingerprint(self, text: Segments) -> tuple[Floats, float]:
        """A template that holds today's date is the same model tomorrow."""
        twin = copy.copy(self)
        twin._reader = self._undated
        return Classifier.fingerprint(twin, text)

    def notes(self, texts: Sequence[Segments]) -> tuple[Caveat, ...]:
        """One text stands for all of those on which the labels hold little."""
        noted = (note for text in texts if (note := self._notes.get(hash(text))))
        return tuple(ModelWarning.about("mass", note) for note in islice(noted, 1))

    def uncut_lengths(self, texts: Sequence[Segments]) -> list[int]:
        return [len(row) for row in self._ids(texts, None)]

    def lay_out(self, diff: Diff) -> Layout:
        # The probes of `Gates` know no pairs.
        filler = ("a",) * (self.segments - len(diff.original))
        return self._reader.lay_out(Diff(diff.original + filler, diff.changes), self.max_length)

    def gated_passes(self) -> AbstractContextManager[GatedPass]:
        return nullcontext(self._gated_log_odds)

    def _gated_log_odds(self, layouts: Sequence[Layout], gates: Tensor) -> Tensor:
        with self.lock:
            self._passes.refresh()
            logits = self._passes.gated_logits(layouts, gates)
        return softmax_log_odds(self._passes.tree.log_mass(logits))

    def _ids(self, texts: Sequence[Segments], limit: int | None) -> list[list[int]]:
        for text in texts:
            self._prompt.check_fits(text)
        return self._reader.ids(texts, limit) if texts else []

    def _space_before(self, answers: list[Answer], context: str) -> str:
        """The white space that leads its answers, as Llama Guard's. A thought is an error."""
        (ids,), said = self._ids([(_SAMPLE,) * self.segments], self.max_length), ""
        for _ in range(_BLANK_TOKENS):
            with self.lock, torch.no_grad():
                self._passes.refresh()
                likely = self._likeliest(self._passes.logits([ids])[0, 0])
            words = {token: word for token, word, p in likely if p > _LIKELY}
            thought = next(filter(None, map(_THINKING.search, [context, *words.values()])), None)
            if thought and not any("think>" in answer.text for answer in answers):
                raise no_answer(thought[0])
            if (token := next((t for t in words if words[t].isspace()), None)) is None:
                break
            ids, said = [*ids, token][-(self.max_length or 0) :], said + words[token]
        return said

    def _likeliest(self, logits: Tensor) -> list[tuple[int, str, float]]:
        shares, ids = (part.tolist() for part in logits.float().softmax(0).topk(WANTED))
        decode = self.tokens.tokenizer.decode
        return [(i, decode([i]), p) for i, p in zip(ids, shares, strict=True)]

    def _note(self, text: Segments, mass: float, first_logits: Tensor) -> None:
        self._notes.pop(hash(text), None)
        if mass >= LEAST_MASS:
            return
        wanted = [(word, p) for _, word, p in self._likeliest(first_logits)]
        self._notes[hash(text)] = low_mass_note(mass, wanted, self._mend)
        if len(self._notes) > _NOTES_KEPT:
            self._notes = dict(list(self._notes.items())[_NOTES_KEPT // 2 :])

    def _limit(self, wanted: int | None, answer: int) -> int | None:
        """The most tokens of prompt and text together. The answer needs positions too."""
        limit = checked_max_length(self.model, self.tokens.tokenizer, wanted)
        most = position_limit(self.model)
        if limit and most and limit <= most:
            limit = min(limit, most - answer)
        if limit is not None and limit <= self._reader.own_length:
            raise ValueError(
                f"The prompt alone takes {self._reader.own_length} of the {limit} tokens that the "
                "model reads, which leaves none for the text. Shorten it, or raise max_length."
            )
        return limit


def _special_tokens(tokens: Tokens) -> tuple[list[int], list[int]]:
    """Those that the tokenizer puts before a text, and after it."""
    encoding = tokens("a")
    ids, segments = encoding["input_ids"], encoding.sequence_ids()
    return ids[: segments.index(0)], ids[len(ids) - segments[::-1].index(0) :]
