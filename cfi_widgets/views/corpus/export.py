"""A corpus as static HTML, a page, a figure or a table."""

import os

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.global_cfi import Grouping, as_table
from cfi_widgets.views.corpus.archive import archive_of
from cfi_widgets.views.corpus.entries import MEANING_TITLES
from cfi_widgets.views.corpus.navigator import CorpusNavigator
from cfi_widgets.views.corpus.payload import NO_WORD, Line, Notice
from cfi_widgets.views.export import page, to_csv, write_by_suffix
from cfi_widgets.views.formatting import signed, visible
from cfi_widgets.views.html import card, muted, table, text

# It also stands under a progress bar, so the rest is folded.
_LINES, _NOTICES = 10, 3


def to_html(corpus: Corpus) -> str:
    return navigator_html(CorpusNavigator(corpus))


def navigator_html(navigator: CorpusNavigator) -> str:
    """The top lines of what a navigator shows."""
    view, by = navigator.view, navigator.grouping.by
    parts = [f"<b>g-CFI by {by}</b> · {text(view['tally']['counts'])}"]
    if meanings := view["tally"]["meanings"]:
        parts.append(" · ".join(f"{n:,} {MEANING_TITLES[name]}" for name, n in meanings.items()))
    notices = list(map(_notice, view["notices"]))
    parts += notices[:_NOTICES]
    if rest := notices[_NOTICES:]:
        parts.append(_folded(f"{len(rest)} more", "".join(rest)))
    if not (lines := view["top"]):
        return card([*parts, text(view["whyEmpty"])])
    labels = view["labelPairs"][0] if len(view["labelPairs"]) == 1 else None
    words = ["From", "To"] if view["directed"] else ["One side", "The other"]
    words = ["Word", "On the side of"] if by == "word" else list(map(text, labels or words))
    header = [*words, "Sum", "Mean", "95% interval", "Count"]
    largest = view["largest"]
    rows = [[*_words(line, labelled=not labels), *_numbers(line, largest)] for line in lines]
    parts += [text(view["caption"]), table(header, rows[:_LINES])]
    if more := rows[_LINES:]:
        parts.append(_folded(f"The next {len(more)}", table(header, more)))
    if any("" in (line.get("word_a"), line.get("word_b")) for line in lines):
        parts.append(muted(NO_WORD))
    return card(parts)


def _notice(notice: Notice) -> str:
    rows = ", ".join(text(row) for _, row in notice["rows"])
    if others := notice["count"] - len(notice["rows"]):
        rows += f" and {others:,} more"
    return _folded(f"⚠ {notice['heading']}: {text(notice['message'])}", f"Rows: {rows}")


def _folded(summary: str, content: str) -> str:
    return f"<details><summary>{summary}</summary>{content}</details>"


def _words(line: Line, *, labelled: bool) -> list[str]:
    if "word" in line:
        other = line["label_b"] if line["label"] == line["label_a"] else line["label_a"]
        return [text(line["word"]), text(line["label"]) + f" (against {text(other)})" * labelled]
    sides = ((line["word_a"], line["label_a"]), (line["word_b"], line["label_b"]))
    return [text(visible(word)) + f" ({text(label)})" * labelled for word, label in sides]


def _numbers(line: Line, largest: dict[str, float]) -> list[str]:
    mean, *ends = (signed(x, 3, largest["mean"]) for x in (line["mean"], *line.get("interval", ())))
    return [signed(line["sum"], 3, largest["sum"]), mean, " to ".join(ends), f"{line['count']:,}"]


def export(
    corpus: Corpus, path: str | os.PathLike[str], grouping: Grouping, *, of_edits: bool
) -> None:
    """`of_edits` says that no option was given, so a view opens as the widget does."""
    navigator = CorpusNavigator(corpus, None if of_edits else grouping)

    def html() -> str:
        return page("corpus", "g-CFI", navigator_html(navigator), archive_of(navigator))

    def flow() -> str:
        if grouping.by == "word":
            raise ValueError("The flow plot shows pairs. Leave out by='word', or export a .csv.")
        if not navigator.legend["labelPairs"]:
            mend = " Pass flipped_only=False to count the others." * grouping.flipped_only
            raise ValueError(f"There is nothing to plot: no edit of a word flipped a label.{mend}")
        return navigator.flow()

    def table() -> str:
        return to_csv(corpus.to_frame() if of_edits else as_table(corpus.aggregate(grouping).frame))

    write_by_suffix(path, html=html, svg=flow, csv=table)
