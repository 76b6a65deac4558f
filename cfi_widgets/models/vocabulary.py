"""The whole words that a masked model knows, and how near they are to one another."""

import numpy as np
import torch
from torch import Tensor

from cfi_widgets.arrays import Floats, Ints
from cfi_widgets.models.tokens import Tokens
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
        self._spellings, self._owners = list(owners), np.array(list(owners.values()))
        self._tokens = tokens
        self._embeddings = embeddings.detach()
        self._vectors = self._embeddings[list(entries.values())].float().cpu()
        self._centre = self._vectors.mean(0)
        self._vectors = torch.nn.functional.normalize(self._vectors - self._centre)

    def row(self, word: str) -> int | None:
        return self._rows.get(word.casefold())

    def log_probabilities(self, logits: Tensor) -> Floats:
        """From the logits of the tokens at one gap to the log-probabilities of the words."""
        shares = logits.float().softmax(0).cpu().numpy()[self._spellings]
        totals = np.bincount(self._owners, shares, len(self.words))
        return np.asarray(np.log(totals.clip(1e-30)), dtype=float)

    def vector(self, word: str) -> Floats:
        """A word's input embedding at length 1. A rare word gets the mean of its pieces'."""
        if (row := self.row(word)) is not None:
            return np.asarray(self._vectors[row], dtype=float)
        pieces = self._tokens.bare_ids([f"a {word.lower()}"])[0][1:]
        total = (self._embeddings[pieces].float().cpu() - self._centre).sum(0)
        return np.asarray(torch.nn.functional.normalize(total, dim=0), dtype=float)

    def vectors(self, rows: Ints) -> Floats:
        return np.asarray(self._vectors[rows], dtype=float)


def is_one_word(text: str) -> bool:
    return split_words(text) == [text] and text[0].isalnum()
