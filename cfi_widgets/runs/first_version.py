"""Resume a checkpoint of format version 1 with the defaults that it began with."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cfi_widgets.classifiers.labels import numbered
from cfi_widgets.results.records import checked
from cfi_widgets.results.row_file import Header
from cfi_widgets.results.storage import CHECKPOINT, checkpoint_format, read_header
from cfi_widgets.runs.default_methods import usable_methods
from cfi_widgets.runs.setup import Setup


def as_it_began(
    checkpoint: str | os.PathLike[str] | None, setup: Setup, methods: Sequence[str] | None
) -> tuple[Setup, Sequence[str] | None]:
    """Back then "ig" was the default on inexact models too, and some labels had no names."""
    header = _header(checkpoint) if checkpoint is not None else None
    if header is None or header.version != 1:
        return setup, methods
    then, classifier = header.settings.get("methods", []), setup.classifier
    if (
        methods is None
        and then in (["ig"], ["ig", "tigtec"])
        and "ig" in usable_methods(classifier)
    ):
        methods = then
    labels_then = header.settings.get("labels", ())
    try:
        former = classifier.head.former_labels
    except ValueError:  # A function knows its labels only once it has read a text.
        former = tuple(label for label in numbered(len(labels_then)) if label in labels_then)
    if former and set(former) <= set(labels_then) and not setup.model.has_given_labels:
        setup = replace(setup, model=setup.model.with_labels(former))
    return setup, methods


def _header(path: str | os.PathLike[str]) -> Header | None:
    if checkpoint_format(path) == CHECKPOINT:
        # If it is damaged, opening it for the run says how.
        with suppress(ValueError), Path(path).expanduser().open("rb") as file:
            return checked(read_header(file.readline(), path), Header)
    return None
