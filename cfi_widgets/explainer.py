"""The public `Explainer`, which checks arguments and hands them to the engine or the loop."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, overload

import pandas as pd

from cfi_widgets.arguments import check_count
from cfi_widgets.classifiers.labels import Deployment
from cfi_widgets.classifiers.loading import load_classifier
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.engine.default_methods import choose_methods
from cfi_widgets.engine.engine import Engine, watched_by
from cfi_widgets.engine.judge import match_labels
from cfi_widgets.engine.themes import find_themes
from cfi_widgets.generators import as_generator
from cfi_widgets.generators.function import Propose
from cfi_widgets.generators.protected import Locked
from cfi_widgets.generators.protocol import Generator
from cfi_widgets.jobs.driver import finish
from cfi_widgets.methods.case import StepTrail
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.comparison import Comparison
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.diagnosis import Diagnosis
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.options import Options
from cfi_widgets.runs.audit import check_same_model, plan_audit
from cfi_widgets.runs.checkpoint import settings_of
from cfi_widgets.runs.corpus import Explaining, resumed_methods
from cfi_widgets.runs.diagnosis import check_diagnosed_model, plan_diagnosis
from cfi_widgets.runs.inputs import is_one_target, line_up
from cfi_widgets.runs.loop import Stopped, run
from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Edit
from cfi_widgets.text.segments import Text, as_counterfactual, as_segments, as_text_list
from cfi_widgets.text.units import diff_of_edits, edits_by_step
from cfi_widgets.warn import TruncationWarning
from cfi_widgets.widgets.audit import AuditWidget
from cfi_widgets.widgets.base import RequestWidget, check_theme
from cfi_widgets.widgets.comparison import ComparisonWidget
from cfi_widgets.widgets.corpus import CorpusWidget
from cfi_widgets.widgets.diagnosis import DiagnosisWidget
from cfi_widgets.widgets.explanation import ExplanationWidget, Preview

Result = Explanation | Corpus | Audit | Diagnosis | Comparison


class Explainer:
    """Explains why a text classifier changes its mind.

    It holds your model. `explain` scores the edits between two texts, `show` does so in a widget,
    `explain_corpus` does so for many texts, `audit` looks for bias, and `diagnose` finds the
    causes of errors.

    Args:
        model: A hub name, a folder, a loaded transformers model or pipeline, a `Prompted` language
            model, a scikit-learn estimator, or a function from a list of texts to an array of
            class probabilities. By default, a DistilBERT trained on SST-2.
        tokenizer: For a loaded transformers model that has no name to find its own by.
        labels: The names of the classes, in the model's order, for a model that has none. Or a
            dict from the model's own names to yours.
        device: Where models that are given by name run. By default a GPU, if there is one.
        dtype: The precision of a model that is given by name: "float32", "float16" or "bfloat16".
            By default as it was saved, or float32 for a prompted model on a CPU.
        generator: What finds counterfactuals: `TIGTEC()` (the default), `Rewriter()`,
            `LLMRewriter(model)`, or a function of a text and a label that returns candidate texts.
        max_length: How many tokens the model reads where it is deployed.
        multi_label: Whether the labels are independent. By default, what the model says.
        threshold: The probability above which a binary or multi-label head says yes.
        judge: Another `Explainer`, whose labels tell whether the meaning changed.

    Example:
        >>> explainer = Explainer("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
        >>> explainer.show("The plot was dull.", "The story was clever.")
    """

    def __init__(
        self,
        model: Any = None,
        tokenizer: Any = None,
        *,
        labels: Iterable[object] | None = None,
        device: Any = None,
        dtype: Any = None,
        generator: Generator | Propose | None = None,
        max_length: int | None = None,
        multi_label: bool | None = None,
        threshold: float = 0.5,
        judge: "Explainer | None" = None,
    ) -> None:
        chosen = as_generator(generator)
        if not isinstance(judge, Explainer | None):
            raise TypeError(f"judge is {judge!r}. Pass another Explainer: judge=Explainer(model).")
        deployment = Deployment(labels, device, max_length, multi_label, threshold, dtype)
        self._classifier: Classifier = load_classifier(model, tokenizer, deployment)
        self._engine: Engine = Engine(
            self._classifier, chosen, judge._classifier if judge else None
        )
        if judge:
            match_labels(self._classifier, judge._classifier)
        self._stopped = Stopped()
        for caveat in self._classifier.warnings:
            caveat.warn()

    @property
    def max_length(self) -> int | None:
        """How many tokens the model reads, or None if it has no known limit."""
        return self._classifier.max_length

    @property
    def partial(self) -> Corpus | Audit | Diagnosis | None:
        """The finished rows of the last long run that was stopped, or None.

        It is what that call returns, and stays until the same texts are run to their end.
        """
        result: Corpus | Audit | Diagnosis | None = self._stopped.result
        return result

    def predict(self, texts: Text | Iterable[Text]) -> pd.DataFrame:
        """Give the model's probabilities, as the explanations see them.

        Args:
            texts: One text, or a list or a column of them. A bare tuple of two strings is one
                text, for a model that reads two at once.

        Returns:
            A DataFrame with a row for each text and a column for each label. A Series lends it
            its index.

        Example:
            >>> explainer.predict(["The plot was dull.", "The story was clever."])
        """
        is_one = isinstance(texts, str | float | None) or (type(texts) is tuple and len(texts) == 2)
        listed = [texts] if is_one else as_text_list(texts, "texts")
        segments = [as_segments(text, f"Text {i}") for i, text in enumerate(listed)]
        index = texts.index if isinstance(texts, pd.Series) else None
        classifier = self._classifier
        rows = finish(self._engine.anew().passes.log_odds(segments, "Predicting"))
        if cut := classifier.count_cut(segments):
            TruncationWarning.warn(
                f"{cut} of the {len(segments)} texts are longer than the {self.max_length} tokens "
                "that the model reads, and were cut there."
            )
        for caveat in classifier.notes(segments):
            caveat.warn()
        head = classifier.head
        return pd.DataFrame([head.probabilities(row) for row in rows], index, list(head.labels))

    def explain(
        self,
        original: Text,
        counterfactual: Text | None = None,
        *,
        target: str | int | None = None,
        methods: Sequence[str] | None = None,
        output: str = "probability",
        ig_steps: int | None = None,
        locked: Iterable[Locked] = (),
        max_passes: int | None = None,
        seed: int = 0,
        unit: str = "word",
        edits: Iterable[Edit] | None = None,
    ) -> Explanation:
        """Score each edit that leads from a text to its counterfactual, the edited text.

        Args:
            original: A string, or a tuple of two for a model that reads two texts at once.
            counterfactual: The edited text. Left out, the generator finds one.
            target: The label, or its index, that the scores are about. By default, the likeliest
                label of the counterfactual other than the original's.
            methods: Any of "ig", "tigtec", "shapley", "lime" and "shap". By default "ig", or
                "shapley" where the model's gradients do not serve, and "tigtec" too after a
                built-in generator's search.
            output: Whether the scores divide the change in the target's "probability", its "logit",
                or its "margin", which is its log-probability less the source's.
            ig_steps: A fixed number of steps for IG-CFI, which otherwise chooses its own.
            locked: Words, phrases or compiled regular expressions that the generator must leave
                alone.
            max_passes: How many texts the search, and each method, may send through the model.
            seed: Makes the methods that sample repeatable.
            unit: What counts as one edit: a "word", a "phrase" or a "sentence".
            edits: Another explanation's edits of the same original. They are scored as they are,
                where otherwise the two texts would be compared to find the edits.

        Returns:
            An `Explanation`, with `scores[method]` for each of its `edits`.

        Example:
            >>> explainer.explain("The plot was dull.", "The story was clever.").to_frame()
        """
        segments = as_segments(original, "The original")
        edited = None if counterfactual is None else as_counterfactual(counterfactual, segments)
        options = Options.checked(output, ig_steps, locked, max_passes, seed, unit)
        engine = self._engine.anew()
        names = engine.choose_methods(methods, searches=edited is None and edits is None)
        if edits is None:
            return engine.deliver(engine.explain(segments, edited, target, names, options))
        diff = diff_of_edits(segments, edits, self._classifier.tokenize)
        if edited not in (None, diff.counterfactual):
            raise ValueError("These edits do not lead to this counterfactual. Pass one of the two.")
        return engine.deliver(engine.explain_diff(diff, target, names, options))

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
        """Explain a counterfactual that was written step by step, by a tool of your own.

        The edits are those from the first text to the last. TIGTEC-CFI credits each with what
        its step achieved.

        Args:
            texts: The original, the text after each step, and last the counterfactual.
            methods: As in `explain`. The default includes "tigtec".
            target, output, ig_steps, max_passes, seed: As in `explain`.

        Returns:
            An `Explanation`, with the texts in its `steps` if "tigtec" is among the methods.

        Example:
            >>> explainer.explain_steps(["A dull plot.", "A dull story.", "A clever story."]).scores
        """
        listed = as_text_list(texts, "texts")
        if len(listed) < 2:
            raise ValueError(
                "Pass at least two texts: the original first, the counterfactual last."
            )
        original = as_segments(listed[0], "Text 0")
        steps = [as_counterfactual(t, original, f"Text {i}") for i, t in enumerate(listed[1:], 1)]
        options, engine = (
            Options.checked(output, ig_steps, (), max_passes, seed),
            self._engine.anew(),
        )
        names = choose_methods(methods, self._classifier, has_steps=True)
        tokenize = self._classifier.tokenize
        diff, notes = align(original, steps[-1], tokenize)
        trail = StepTrail(tuple(steps), edits_by_step(diff, steps, tokenize), "given")
        return engine.deliver(engine.explain_diff(diff, target, names, options, notes, trail))

    def alternatives(
        self,
        text: Text,
        *,
        n: int = 3,
        target: str | int | None = None,
        methods: Sequence[str] | None = None,
        output: str = "probability",
        ig_steps: int | None = None,
        locked: Iterable[Locked] = (),
        max_passes: int | None = None,
        seed: int = 0,
    ) -> list[Explanation]:
        """Find and explain several different counterfactuals of one text.

        Args:
            text: The original.
            n: How many to look for. From a built-in generator, no two share a replacement word.
            target, methods, output, ig_steps, locked, max_passes, seed: As in `explain`.

        Returns:
            A list of up to `n` explanations, with a warning if there are fewer. If the first
            search falls short, the list holds its best attempt alone.

        Example:
            >>> [found.counterfactual for found in explainer.alternatives("A dull plot.", n=2)]
        """
        original, n = as_segments(text, "The text"), check_count("n", n)
        options = Options.checked(output, ig_steps, locked, max_passes, seed)
        names = self._engine.choose_methods(methods, searches=True)
        return self._engine.anew().alternatives(original, target, names, options, n)

    def sparsify(self, explanation: Explanation) -> Explanation:
        """Drop the edits that the flip does not need, and explain those that are left.

        Args:
            explanation: One that this model made, and whose label flipped.

        Returns:
            The `Explanation` of the fewest edits that were found to flip the label. Its
            `details["sparsify"]["guarantee"]` is "minimum" if no smaller set flips it,
            "irreducible" if no single edit can be dropped, and "budget" if neither was shown.

        Example:
            >>> explainer.sparsify(explanation).counterfactual
        """
        engine = self._engine.resume(explanation)
        chosen = [m for m in explanation.scores if m not in explanation.stand_ins.values()]
        names = list(engine.choose_methods(chosen))
        unscored = finish(engine.counting_requests(engine.sparsify(explanation)))
        return engine.deliver(engine.score(unscored, names))

    def verify(self, explanation: Explanation, *, max_passes: int | None = None) -> Explanation:
        """Check on real texts which edits flip the label, and how they work together.

        Args:
            explanation: One that this model made. Its passes are not made again.
            max_passes: How many new passes to make at most. By default the explanation's own
                `max_passes`, or else 1,024, which tries every subset of up to ten edits.

        Returns:
            The explanation with `findings` and "shapley" scores.

        Example:
            >>> print(explainer.verify(explanation).findings.summary)
        """
        budget = None if max_passes is None else check_count("max_passes", max_passes)
        engine = self._engine.resume(explanation)
        return engine.deliver(engine.verify(explanation, budget), told=explanation.warnings)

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
        locked: Iterable[Locked] = (),
        max_passes: int | None = None,
        seed: int = 0,
        unit: str = "word",
    ) -> Corpus:
        """Explain many texts, to see what the model relies on across them.

        Args:
            originals: A list or a column of texts. A bad row goes to `Corpus.failures`.
            counterfactuals: One for each original. Left out, the generator finds them.
            metadata: A table with a row for each original, which is kept with the results.
            checkpoint: A file that gets each finished row, and from which the same call resumes.
            executor: A `concurrent.futures` executor or a Dask client.
            progress: Whether to show a progress bar.
            target: One label for all rows, or one for each.
            methods, output, ig_steps, locked, max_passes, seed, unit: As in `explain`, for each
                row.

        Returns:
            A `Corpus`. If the run is stopped, its finished rows are in `partial`.

        Example:
            >>> corpus = explainer.explain_corpus(
            ...     ["A bad film.", "Dull songs."], ["A good film.", "Lovely songs."]
            ... )
            >>> corpus.global_cfi()
        """
        options = Options.checked(output, ig_steps, locked, max_passes, seed, unit)
        searches = counterfactuals is None
        names = self._engine.choose_methods(methods, searches=searches)
        if methods is None:
            names = resumed_methods(names, settings_of(checkpoint).get("methods", ()))
        work = Explaining(options, names, searches, target if is_one_target(target) else None)
        inputs = line_up(originals, counterfactuals, target, metadata)
        return run(self._engine, work, inputs, checkpoint, executor, progress, self._stopped)

    def audit(
        self,
        texts: Iterable[Text],
        swaps: Mapping[str, Iterable[str | Sequence[str]]] | None = None,
        *,
        target: str | int | None = None,
        y_true: Iterable[Any] | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        executor: Any = None,
        progress: bool = True,
    ) -> Audit:
        """Measure whether the model treats terms alike, by swapping them in the same texts.

        Args:
            texts: Each that holds a term of a group, or its name in braces, is scored with every
                term of that group. The others are counted.
            swaps: From each group's name to its terms. A term is a word, a phrase, or a tuple of
                parallel forms such as ("he", "him", "his"), and "" leaves the word out. By
                default, small English groups: gender, nationality, religion and name.
            target: The label, or its index, whose probability is compared. By default the second
                of two, and of more, the one that each group moves most. Any label's change counts.
            y_true: Each text's true label, or None where it is unknown, for each term's error
                rates. For a multi-label model, a list of labels or a row of 0s and 1s.
            checkpoint: A file that gets each finished text, and from which the same call resumes.
            executor: A `concurrent.futures` executor or a Dask client.
            progress: Whether to show a progress bar.

        Returns:
            An `Audit`, whose `groups` has a verdict for each group.

        Example:
            >>> swaps = {"nationality": ["American", "French", "Iraqi"]}
            >>> explainer.audit(texts, swaps).groups
        """
        work, inputs = plan_audit(self._classifier, texts, swaps, target, y_true, checkpoint)
        unjudged = Engine(self._classifier, self._engine.generator)
        return run(unjudged, work, inputs, checkpoint, executor, progress, self._stopped)

    def diagnose(
        self,
        texts: Iterable[Text],
        y_true: Iterable[Any] | None = None,
        *,
        training: tuple[Iterable[Text], Iterable[Any]] | None = None,
        metadata: pd.DataFrame | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        executor: Any = None,
        progress: bool = True,
    ) -> Diagnosis:
        """Find the words, phrases and marks that cause the model's errors, by deleting them.

        Args:
            texts: A list or a column of texts, best a few hundred or more.
            y_true: Each text's label, or its index. For a multi-label model, a list of labels for
                each text, or a table of 0 and 1. Left out, the judge's labels stand in.
            training: The model's training texts and their labels, to show what taught each cause.
            metadata: A table with a row for each text, by whose columns errors can be read.
            checkpoint: A file that gets each answer, and from which the same call resumes.
            executor: A `concurrent.futures` executor or a Dask client.
            progress: Whether to show a progress bar.

        Returns:
            A `Diagnosis`, whose `causes` are only those that were confirmed.

        Example:
            >>> explainer.diagnose(texts, labels).causes
        """
        engine, work, inputs = plan_diagnosis(
            self._engine, texts, y_true, training, metadata, checkpoint
        )
        return run(engine, work, inputs, checkpoint, executor, progress, self._stopped)

    def themes(self, corpus: Corpus) -> Corpus:
        """Group a corpus's edits by meaning, with the generator's sentence encoder.

        Args:
            corpus: What `explain_corpus` or `load` returned, for any model. It is left as it is.

        Returns:
            The same explanations with themes, which the views show and `save` keeps.

        Example:
            >>> explainer.themes(corpus).global_cfi(by="theme", intervals=True)
        """
        if not isinstance(corpus, Corpus):
            raise TypeError(
                f"Expected a Corpus, not {type(corpus).__name__}. Pass what explain_corpus() or "
                "load() returned."
            )
        encoder = self._engine.generator.models.encoder(self._classifier.device)
        return replace(corpus, themes=finish(find_themes(corpus, encoder.embed)))

    @overload
    def show(self, text_or_result: Corpus, *, theme: str = ...) -> CorpusWidget: ...
    @overload
    def show(self, text_or_result: Audit, *, theme: str = ...) -> AuditWidget: ...
    @overload
    def show(self, text_or_result: Diagnosis, *, theme: str = ...) -> DiagnosisWidget: ...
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
        text_or_result: Text | Result,
        counterfactual: Text | None = None,
        *,
        theme: str = "auto",
        **options: Any,
    ) -> RequestWidget:
        """A live widget, in which editing a text re-scores it.

        Args:
            text_or_result: A text, or an explanation, a corpus, an audit, a diagnosis or a
                comparison.
            counterfactual: The text's edited version. Left out, the generator finds one.
            theme: "auto", "light" or "dark".
            **options: For a text, those of `explain`.

        Returns:
            The widget, which a notebook shows as a cell's last value.

        Example:
            >>> explainer.show("The plot was dull.", "The story was clever.")
        """
        check_theme(theme)
        shown, engine = text_or_result, self._engine
        if not isinstance(shown, Result):
            with Preview(theme) as preview, watched_by(preview.watch):
                made = self.explain(shown, counterfactual, **options)
            return ExplanationWidget(made, theme=theme, _engine=engine.anew(made))
        if counterfactual is not None or options:
            raise TypeError("A result has its texts and options already. Pass it alone.")
        match shown:
            case Explanation():
                return ExplanationWidget(shown, theme=theme, _engine=engine.resume(shown))
            case Corpus():
                if shown:
                    engine.resume(shown[0])  # Another model's is refused now, and not at a click.
                return CorpusWidget(shown, theme=theme, _engine=engine)
            case Audit():
                check_same_model(shown, self._classifier)
                return AuditWidget(shown, theme=theme, engine=engine)
            case Diagnosis():
                check_diagnosed_model(shown, self._classifier)
                return DiagnosisWidget(shown, theme=theme, engine=engine)
            case Comparison():
                return ComparisonWidget(shown, theme=theme)

    def __repr__(self) -> str:
        device = self._classifier.device
        return f"<Explainer of {self._classifier.name}{f' on {device}' if device else ''}>"
