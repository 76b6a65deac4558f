"""95% intervals for the mean score of each line of g-CFI.

Edits of one text are not independent, so the jackknife leaves out one whole text at a time. Unlike
the bootstrap it needs no seed and one pass, and with Student's t it holds for a line of few texts.
"""

import numpy as np

from cfi_widgets.arrays import Floats, Ints


def mean_intervals(lines: Ints, texts: Ints, scores: Floats, size: int) -> tuple[Floats, Floats]:
    """The low and high ends for `size` lines, from each score's line and text.

    A line with fewer than two texts has NaN.
    """
    from scipy.special import stdtrit

    stride = int(texts.max(initial=0)) + 1
    cells, cell = np.unique(lines * stride + texts, return_inverse=True)
    line = cells // stride
    sums, counts = np.bincount(lines, scores, size), np.bincount(lines, minlength=size)
    n = np.bincount(line, minlength=size)
    with np.errstate(invalid="ignore", divide="ignore"):
        without = (sums[line] - np.bincount(cell, scores)) / (counts[line] - np.bincount(cell))
        centre = np.bincount(line, without, size) / n
        error = np.sqrt((n - 1) / n * np.bincount(line, (without - centre[line]) ** 2, size))
        distinct, place = np.unique(n, return_inverse=True)
        margin = np.where(n > 1, stdtrit(distinct - 1, 0.975)[place] * error, np.nan)
        return sums / counts - margin, sums / counts + margin
