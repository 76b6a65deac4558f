"""Keep a chat marker that the user's text happens to hold from acting as one."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from tokenizers import Tokenizer

from cfi_widgets.classifiers.prompted.local.prompt_frame import Insert


class Token(NamedTuple):
    id: int
    start: int
    end: int


class Markers:
    def __init__(self, tokenizer: Any) -> None:
        template = str(tokenizer.chat_template)
        # Some markers, such as <think>, are not flagged as special.
        self._names: dict[int, str] = {
            number: token.content
            for number, token in tokenizer.added_tokens_decoder.items()
            if token.special or (token.content[0] in "<[" and token.content in template)
        }
        self._unknown = tokenizer.unk_token_id
        backend = tokenizer.backend_tokenizer
        self._plain = Tokenizer(backend.model)  # It knows no added token.
        for step in ("normalizer", "pre_tokenizer"):
            if getattr(backend, step) is not None:
                setattr(self._plain, step, getattr(backend, step))

    def count(self, ids: list[int]) -> int:
        return sum(map(self._names.__contains__, ids))

    def as_text(self, whole: str, tokens: list[Token], inserts: list[Insert]) -> list[Token]:
        """The tokens, with each stretch between the prompt's markers redone if it holds another."""

        def is_the_prompts(token: Token) -> bool:
            if not self._is_marker(token, whole):
                return False
            # A marker may swallow the spacing beside it.
            start = token.start + max(0, whole[token.start : token.end].find(self._names[token.id]))
            end = start + len(self._names[token.id])
            return not any(start < insert.end and insert.start < end for insert in inserts)

        result: list[Token] = []
        for is_kept, group in groupby(tokens, is_the_prompts):
            stretch = list(group)
            if is_kept or not any(self._is_marker(token, whole) for token in stretch):
                result += stretch
            else:
                result += self._spelled(whole, result[-1].end if result else 0, stretch[-1].end)
        return result

    def _is_marker(self, token: Token, whole: str) -> bool:
        if token.id == self._unknown and token.id in self._names:
            return self._names[token.id] in whole[token.start : token.end]
        return token.id in self._names

    def _spelled(self, whole: str, start: int, end: int) -> Iterator[Token]:
        encoding = self._plain.encode(whole[start:end], add_special_tokens=False)
        for number, (left, right) in zip(encoding.ids, encoding.offsets, strict=True):
            token = Token(number, start + left, start + right)
            if not self._is_marker(token, whole):
                yield token
                continue
            # SentencePiece has its markers among its pieces too.
            for character in self._names[number]:
                yield from (token._replace(id=t.id) for t in self._plain.model.tokenize(character))
