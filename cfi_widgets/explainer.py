"""The facade that wires a classifier, a generator, the methods and the widgets together."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, overload
from weakref import WeakKeyDictionary

import pandas as pd

from cfi_widgets.arguments import check_count
from cfi_widgets.classifiers.deployment import Deployment
from cfi_widgets.classifiers.pass_cache import PassCache
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.generators.function import FunctionGenerator, Propose
from cfi_widgets.generators.protocol import Generator
from cfi_widgets.generators.tigtec.generator import TIGTEC
from cfi_widgets.jobs.driver import finish
from cfi_widgets.jobs.requests import Job
from cfi_widgets.methods.case import StepTrail
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.comparison import Comparison
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.corpus_file import NOT_REACHED
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.runs.audit_run import AuditRun, check_same_model
from cfi_widgets.runs.corpus_run import CorpusRun, Explaining
from cfi_widgets.runs.default_methods import choose_methods
from cfi_widgets.runs.executors import check_executor
from cfi_widgets.runs.finder import Finder, explain_pair
from cfi_widgets.runs.first_version import as_it_began
from cfi_widgets.runs.inputs import Inputs, line_up
from cfi_widgets.runs.judge import match_labels, warn_of_nameless_labels
from cfi_widgets.runs.options import Options
from cfi_widgets.runs.scorer import Scorer
from cfi_widgets.runs.setup import Loaded, Setup
from cfi_widgets.runs.themes import find_themes
from cfi_widgets.runs.verifier import verify
from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Edit
from cfi_widgets.text.segments import Segments, Text, as_counterfactual, as_segments, as_text_list
from cfi_widgets.text.steps import edits_by_step
from cfi_widgets.text.units import diff_of_edits
from cfi_widgets.warn import warn_user
from cfi_widgets.widgets.audit_widget import AuditWidget
from cfi_widgets.widgets.base import check_theme
from cfi_widgets.widgets.callbacks import Callbacks
from cfi_widgets.widgets.comparison_widget import ComparisonWidget
from cfi_widgets.widgets.corpus_widget import CorpusWidget
from cfi_widgets.widgets.explanation_widget import ExplanationWidget
from cfi_widgets.wiring import callbacks_for


class Explainer:
    """Explains why a text classifier changes its mind.

    `model` is a hub name, a folder, a loaded transformers model or pipeline, an estimator with
    `predict_proba`, or a function from a list of texts to an array of class probabilities. `None`
    is a DistilBERT trained on SST-2. Set `max_length`, `multi_label` and `threshold` as they are
    where the model is deployed.
    """

    def __init__(
        self,
        model: Any = None,
        tokenizer: Any = None,
        *,
        labels: Iterable[object] | None = None,
        device: Any = None,
        generator: Generator | Propose | None = None,
        max_length: int | None = None,
        multi_label: bool | None = None,
        threshold: float = 0.5,
        judge: "Explainer | None" = None,
    ) -> None:
        chosen = _as_generator(generator)
        if not isinstance(judge, Explainer | None):
            raise TypeError(f"judge is {judge!r}. Pass another Explainer: judge=Explainer(model).")
        deployment = Deployment(labels, device, max_length, multi_label, threshold)
        loaded = Loaded(model, tokenizer, deployment)
        self._setup: Setup = Setup(loaded, chosen, judge._setup.model if judge else None)
        self._classifier: Classifier = loaded.classifier
        if judge:
            match_labels(self._classifier, judge._classifier)
            warn_of_nameless_labels(self._classifier)
        self._stopped: tuple[Inputs, Corpus | Audit] | None = None
        # While an explanation lives, sparsify and the widget reuse the passes that made it.
        self._passes: WeakKeyDictionary[Explanation, PassCache] = WeakKeyDictionary()
        for warning in self._classifier.warnings:
            warn_user(warning)

    @property
    def max_length(self) -> int | None:
        """How many tokens the model reads, or None if it has no known limit."""
        return self._classifier.max_length

    @property
    def partial(self) -> Corpus | Audit | None:
        """What the last stopped `explain_corpus` or `audit` had finished, until a rerun ends it."""
        return self._stopped[1] if self._stopped else None

    def predict(self, texts: Text | Iterable[Text]) -> pd.DataFrame:
        """Class probabilities, a row for each text. A bare tuple of two is one pair."""
        is_one = isinstance(texts, str | float | None) or (type(texts) is tuple and len(texts) == 2)
        listed = [texts] if is_one else as_text_list(texts, "texts")
        segments = [as_segments(text, f"Text {i}") for i, text in enumerate(listed)]
        rows = finish(PassCache(self._classifier).log_odds(segments, "Predicting"))
        if cut := self._classifier.count_cut(segments):
            warn_user(
                f"{cut} of the {len(segments)} texts are longer than the {self.max_length} tokens "
                "that the model reads, and were cut there."
            )
        for note in self._classifier.notes(segments):
            warn_user(note)
        head = self._classifier.head
        return pd.DataFrame(
            [head.probabilities(row) for row in rows],
            columns=list(head.labels),
            index=texts.index if isinstance(texts, pd.Series) else None,
        )

    def explain(
        self,
        original: Text,
        counterfactual: Text | None = None,
        *,
        target: str | int | None = None,
        methods: Sequence[str] | None = None,
        output: str = "probability",
        ig_steps: int | None = None,
        locked: Iterable[str] = (),
        max_passes: int | None = None,
        seed: int = 0,
        unit: str = "word",
        edits: Iterable[Edit] | None = None,
    ) -> Explanation:
        """Score each edit that leads from a text to its counterfactual.

        Args:
            original: A string, or a tuple of two for a model that reads a pair.
            counterfactual: The edited text. Left out, the generator finds one.
            target: The label, or its index, that scores point to. By default, the likeliest
                other label for the counterfactual.
            methods: From "ig", "tigtec", "shapley", "lime" and "shap".
            output: Whether the scores share the target's "probability" or its "logit".
            ig_steps: A fixed grid for IG-CFI, in place of adaptive steps.
            locked: Words or phrases that the generator must leave alone.
            max_passes: The budget of the search, and of each method.
            seed: Fixes the methods that sample.
            unit: What counts as one edit: a "word", a "phrase" or a "sentence".
            edits: Another explanation's edits of the same original, in place of aligning.

        Returns:
            An `Explanation`, with `scores[method]` for each of its `edits`.

        Example:
            explainer.explain("The plot was dull.", "The story was clever.").to_frame()
        """
        segments = as_segments(original, "The original")
        edited = None if counterfactual is None else as_counterfactual(counterfactual, segments)
        options = Options.checked(output, ig_steps, locked, max_passes, seed, unit)
        scorer = self._setup.scorer(options)
        names = self._methods(methods, searches=edited is None and edits is None)
        if edits is None:
            return self._finish(explain_pair(scorer, segments, edited, target, names), scorer)
        diff = diff_of_edits(segments, edits, self._classifier.tokenize)
        if edited not in (None, diff.counterfactual):
            raise ValueError("These edits do not lead to this counterfactual. Pass one of the two.")
        return self._finish(scorer.explain(diff, target, names), scorer)

    def explain_steps(
        self,
        texts: Iterable[Text],
        *,
        target: str | int | None = None,
        methods: Sequence[str] | None = None,
        output: str = "probability",
        ig_steps: int | None = None,
        max_passes: int | None = None,
        seed: int = 0,
    ) -> Explanation:
        """Explain the last text against the first, with TIGTEC-CFI from the steps between."""
        listed = as_text_list(texts, "texts")
        if len(listed) < 2:
            raise ValueError(
                "Pass at least two texts: the original first, the counterfactual last."
            )
        original = as_segments(listed[0], "Text 0")
        steps = [as_counterfactual(t, original, f"Text {i}") for i, t in enumerate(listed[1:], 1)]
        scorer = self._setup.scorer(Options.checked(output, ig_steps, (), max_passes, seed))
        names = choose_methods(methods, self._classifier, has_steps=True)
        tokenize = self._classifier.tokenize
        diff, notes = align(original, steps[-1], tokenize)
        trail = StepTrail(tuple(steps), edits_by_step(diff, steps, tokenize), "given")
        return self._finish(scorer.explain(diff, target, names, notes, trail), scorer)

    def alternatives(
        self,
        text: Text,
        *,
        n: int = 3,
        target: str | int | None = None,
        methods: Sequence[str] | None = None,
        output: str = "probability",
        ig_steps: int | None = None,
        locked: Iterable[str] = (),
        max_passes: int | None = None,
        seed: int = 0,
    ) -> list[Explanation]:
        """Up to `n` counterfactuals of one text, no two of which share a replacement word."""
        original, n = as_segments(text, "The text"), check_count("n", n)
        scorer = self._setup.scorer(Options.checked(output, ig_steps, locked, max_passes, seed))
        names = self._methods(methods, searches=True)
        found: list[Explanation] = []
        while len(found) < n:
            result = finish(scorer.billed(Finder(scorer).find(original, target, names, found)))
            reached = result.details["search"]["converged"]
            if reached or not found:
                found.append(self._deliver(result, scorer))
            if not reached:
                break
        if len(found) < n and found[0].details["search"]["converged"]:
            warn_user(
                f"Only {len(found)} of the {n} counterfactuals were found. Raise max_passes, or "
                "widen the generator's search, for more."
            )
        return found

    def sparsify(self, explanation: Explanation) -> Explanation:
        """Explain the fewest of the explanation's edits that still flip the label.

        `details["sparsify"]["guarantee"]` is "minimum" if no smaller subset flips, "irreducible"
        if no single edit can be dropped, and "budget" if neither was shown.
        """
        scorer = self._scorer_of(explanation)
        names = choose_methods(list(explanation.scores), self._classifier, has_steps=False)
        unscored = finish(scorer.billed(scorer.sparsify(explanation)))
        return self._finish(scorer.score(unscored, names), scorer)

    def verify(self, explanation: Explanation, *, max_passes: int | None = None) -> Explanation:
        """Check on real texts which edits flip the label, and how they work together.

        Args:
            explanation: One that this model made. Its passes are not made again.
            max_passes: How many new passes to make at most. By default the explanation's own
                `max_passes`, or else 1,024, which tries every subset of up to ten edits.

        Returns:
            The explanation with `findings` and "shapley" scores.

        Example:
            print(explainer.verify(explanation).findings.summary)
        """
        budget = None if max_passes is None else check_count("max_passes", max_passes)
        scorer = self._scorer_of(explanation)
        return self._finish(verify(scorer, explanation, budget), scorer, told=explanation.warnings)

    def explain_corpus(
        self,
        originals: Iterable[Text],
        counterfactuals: Iterable[Text] | None = None,
        *,
        metadata: pd.DataFrame | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        executor: Any = None,
        progress: bool = True,
        target: str | int | Iterable[str | int] | None = None,
        methods: Sequence[str] | None = None,
        output: str = "probability",
        ig_steps: int | None = None,
        locked: Iterable[str] = (),
        max_passes: int | None = None,
        seed: int = 0,
        unit: str = "word",
    ) -> Corpus:
        """Explain many texts, with the options of `explain`. `target` may be one for each row.

        A bad row goes to `Corpus.failures`. `metadata` is kept with the results. Each finished row
        is appended to `checkpoint`, from which the same call resumes. `executor` is a
        `concurrent.futures` executor or a Dask client.
        """
        options = Options.checked(output, ig_steps, locked, max_passes, seed, unit)
        setup, methods = as_it_began(checkpoint, self._setup, methods)
        names = self._methods(methods, searches=counterfactuals is None)
        check_executor(executor)
        inputs = line_up(originals, counterfactuals, target, metadata)
        run = CorpusRun(setup, Explaining(options, names, inputs.searches), inputs)
        with self._keeping_finished_rows(run, inputs, checkpoint):
            return run.run(checkpoint=checkpoint, executor=executor, progress=progress)

    def audit(
        self,
        texts: Iterable[Text],
        swaps: Mapping[str, Iterable[str | Sequence[str]]] | None = None,
        *,
        target: str | int,
        checkpoint: str | os.PathLike[str] | None = None,
        executor: Any = None,
        progress: bool = True,
    ) -> Audit:
        """Measure whether the model treats terms alike, by swapping them in the same texts.

        Args:
            texts: Each that holds a term of a group, or its name in braces, is scored with every
                term of that group. The others are counted.
            swaps: From each group's name to its terms. A term is a word, a phrase, or a tuple of
                parallel forms such as ("he", "him", "his"). By default, small English groups:
                gender, nationality, religion and name.
            target: The label, or its index, whose probability is compared.
            checkpoint: A file that gets each finished text, and from which the same call resumes.
            executor: A `concurrent.futures` executor or a Dask client.
            progress: Whether to show a progress bar.

        Returns:
            An `Audit`, whose `effects` has a line for each term.

        Example:
            explainer.audit(texts, {"nationality": ["American", "Iraqi"]}, target="POSITIVE")
        """
        check_executor(executor)
        run = AuditRun(self._setup, texts, swaps, target)
        with self._keeping_finished_rows(run, run.inputs, checkpoint):
            return run.run(checkpoint=checkpoint, executor=executor, progress=progress)

    def themes(self, corpus: Corpus) -> Corpus:
        """Group a corpus's edits by meaning, with the generator's sentence encoder.

        Args:
            corpus: What `explain_corpus` or `load` returned, for any model. It is left as it is.

        Returns:
            The same explanations with themes, which the views show and `save` keeps.

        Example:
            explainer.themes(corpus).global_cfi(by="theme", intervals=True)
        """
        if not isinstance(corpus, Corpus):
            raise TypeError(
                f"Expected a Corpus, not {type(corpus).__name__}. Pass what explain_corpus() or "
                "load() returned."
            )
        encoder = self._setup.generator.models.encoder(self._classifier.device)
        return replace(corpus, themes=finish(find_themes(corpus, encoder.embed)))

    @overload
    def show(self, text_or_result: Corpus, *, theme: str = ...) -> CorpusWidget: ...
    @overload
    def show(self, text_or_result: Audit, *, theme: str = ...) -> AuditWidget: ...
    @overload
    def show(self, text_or_result: Comparison, *, theme: str = ...) -> ComparisonWidget: ...
    @overload
    def show(
        self,
        text_or_result: Text | Explanation,
        counterfactual: Text | None = ...,
        *,
        theme: str = ...,
        **options: Any,
    ) -> ExplanationWidget: ...
    def show(
        self,
        text_or_result: Text | Explanation | Corpus | Audit | Comparison,
        counterfactual: Text | None = None,
        *,
        theme: str = "auto",
        **options: Any,
    ) -> ExplanationWidget | CorpusWidget | AuditWidget | ComparisonWidget:
        """A live widget for a result, or for texts with the options of `explain`."""
        check_theme(theme)
        result = text_or_result
        if not isinstance(result, Explanation | Corpus | Audit | Comparison):
            result = self.explain(result, counterfactual, **options)
            scorer = self._setup.scorer(Options.of(result.settings), self._passes[result])
            return ExplanationWidget(
                result, theme=theme, _callbacks=callbacks_for(self._setup, scorer)
            )
        if counterfactual is not None or options:
            raise TypeError("A result has its texts and options already. Pass it alone.")
        if isinstance(result, Comparison):
            return ComparisonWidget(result, theme=theme)
        if isinstance(result, Audit):
            return self._show_audit(result, theme)

        def connect(explanation: Explanation) -> Callbacks:
            return callbacks_for(self._setup, self._scorer_of(explanation))

        if isinstance(result, Explanation):
            return ExplanationWidget(result, theme=theme, _callbacks=connect(result))
        if result:
            self._scorer_of(result[0])  # Another model's corpus is refused now, not at a click.
        return CorpusWidget(result, theme=theme, _connect=connect)

    def __repr__(self) -> str:
        device = self._classifier.device
        return f"<Explainer of {self._classifier.name}{f' on {device}' if device else ''}>"

    def _show_audit(self, audit: Audit, theme: str) -> AuditWidget:
        def explain(original: Segments, variant: Segments) -> tuple[Explanation, Callbacks]:
            scorer, methods = self._setup.scorer(Options()), self._methods(None, searches=False)
            job = explain_pair(scorer, original, variant, audit.target, methods)
            return finish(scorer.billed(job)), callbacks_for(self._setup, scorer)

        check_same_model(audit, self._classifier)
        return AuditWidget(audit, theme=theme, _explain=explain)

    @contextmanager
    def _keeping_finished_rows(
        self, run: CorpusRun | AuditRun, inputs: Inputs, checkpoint: object
    ) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            finished = run.so_far()
            if finished.audited if isinstance(finished, Audit) else finished:
                self._stopped = inputs, finished
                done = len(finished.rows) - finished.outcomes.count(NOT_REACHED)
                note = (
                    f"The run stopped after {done:,} of {len(inputs.rows):,} rows. "
                    "They are in explainer.partial"
                    + (", and the same call resumes from the checkpoint." if checkpoint else ".")
                )
                error.add_note(note)
                warn_user(note)  # Older IPythons show no notes.
            raise
        if self._stopped and self._stopped[0].tasks == inputs.tasks:
            self._stopped = None

    def _methods(self, methods: Sequence[str] | None, *, searches: bool) -> tuple[str, ...]:
        has_steps = searches and self._setup.generator.has_steps
        return choose_methods(methods, self._classifier, has_steps=has_steps)

    def _finish(
        self, job: Job[Explanation], scorer: Scorer, told: Sequence[str] = ()
    ) -> Explanation:
        return self._deliver(finish(scorer.billed(job)), scorer, told)

    def _scorer_of(self, explanation: Explanation) -> Scorer:
        if not isinstance(explanation, Explanation):
            raise TypeError(
                f"Expected an Explanation, not {type(explanation).__name__}. Pass what explain() "
                "returned."
            )
        scorer = self._setup.scorer(Options.of(explanation.settings), self._passes.get(explanation))
        finish(scorer.check_same_model(explanation))
        return scorer

    def _deliver(
        self, explanation: Explanation, scorer: Scorer, told: Sequence[str] = ()
    ) -> Explanation:
        self._passes.pop(explanation, None)
        self._passes[explanation] = scorer.passes
        for warning in explanation.warnings:
            if warning not in (*told, *self._classifier.warnings):
                warn_user(warning)
        return explanation


def _as_generator(generator: object) -> Generator:
    if generator is None or isinstance(generator, Generator):
        return generator or TIGTEC()
    if not callable(generator) or isinstance(generator, type):
        raise TypeError(
            f"generator is {generator!r}. Pass TIGTEC(...), Rewriter(...), or a function of a text "
            "and a target label that returns candidate texts."
        )
    return FunctionGenerator(generator)
