"""Results kept on disk, so that a stopped run resumes and a second run repeats no work."""

import hashlib
import json
from pathlib import Path


class Store:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self._path = path
        self._known = dict(json.loads(line) for line in path.read_text().splitlines())

    def get(self, key, compute):
        """The JSON value kept under `key`, computed now if there is none."""
        digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:24]
        if digest not in self._known:
            self._known[digest] = compute()
            with self._path.open("a") as file:
                file.write(json.dumps([digest, self._known[digest]]) + "\n")
        return self._known[digest]
