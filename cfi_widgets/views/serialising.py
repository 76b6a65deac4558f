"""Typed payloads as the plain values that JSON takes."""

from typing import Any

import msgspec


def as_json(payload: object) -> Any:
    # A user's model or table may have left NumPy's scalars in a result.
    return msgspec.to_builtins(payload, enc_hook=lambda scalar: scalar.item())
