"""A rate for each 1,000 words, with a 95% interval from resampling turns of speech."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv, ndtri, stdtrit

PER_WORDS = 1000
_NOISE = 1e-6
_TAILS = np.array([0.025, 0.975])

Floats = NDArray[np.floating]


class Rate(NamedTuple):
    """One turn alone has no interval."""

    rate: float
    low: float | None
    high: float | None


def estimate(counts: Floats, words: Floats, one_case: float) -> Rate:
    """Takes each turn's count and words. One more case found would add `one_case` to the count.

    The variance is the jackknife's, which leaves out each turn once and so needs no seed. Counts
    are small and skewed, so the bounds are Jeffreys', for a Poisson count with that variance.
    """
    turns, total = len(words), words.sum()
    rate = max(float(counts.sum() / total), 0.0)
    if np.count_nonzero(words) < 2:
        return Rate(PER_WORDS * rate, None, None)
    without_each = (counts.sum() - counts) / (total - words)
    variance = (turns - 1) * without_each.var()
    step = one_case / total
    if not (step or (rate and variance > (rate * _NOISE) ** 2)):
        return Rate(*[PER_WORDS * rate] * 3)
    # What one Poisson case is worth. Counting one more keeps the interval open if none was found.
    scale = (variance + step**2) / (rate + step)
    # Spread beyond Poisson's is known only from these turns, so Student's t widens it.
    student = stdtrit(turns - 1, _TAILS[1]) / ndtri(_TAILS[1])
    scale += max(scale - step, 0) * (student**2 - 1)
    low, high = scale * gammaincinv(rate / scale + 0.5, _TAILS)
    return Rate(PER_WORDS * rate, PER_WORDS * min(float(low), rate), PER_WORDS * float(high))
