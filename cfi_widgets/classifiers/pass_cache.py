"""Forward passes that are made once for each text."""

import hashlib
from collections.abc import Sequence
from itertools import islice

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.text.segments import Segments

_REMEMBERED = 8_192


class PassCache:
    """Lives as long as one explanation or one widget: a model may be trained between two."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier
        self._known: dict[bytes, Floats] = {}

    def log_odds(self, texts: Sequence[Segments], stage: str) -> Job[list[Floats]]:
        keys = [hashlib.blake2b(repr(text).encode(), digest_size=16).digest() for text in texts]
        found = {key: self._known[key] for key in keys if key in self._known}
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
        answers = yield from ask(self.classifier.log_odds, list(missing.values()), stage)
        found.update(zip(missing, answers, strict=True))
        for key, answer in found.items():
            self._known.pop(key, None)
            self._known[key] = answer
        for key in list(islice(self._known, max(0, len(self._known) - _REMEMBERED))):
            del self._known[key]
        return [found[key] for key in keys]
