"""Compares two detectors on the same dev sentences, allowing for the noise in so few debates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score

from debatewatch.core.analysis import Analysis
from debatewatch.core.corpora.editor_labels import POSITIVE
from debatewatch.core.corpora.taught import Taught
from debatewatch.core.models.detector import Detector
from debatewatch.ray_jobs.evaluation.editor import analysed
from debatewatch.ray_jobs.evaluation.metrics import Array

_RESAMPLES = 400
# Neighbouring sentences err together, so they are drawn together.
_BLOCK = 20


class Comparison(NamedTuple):
    """Average precisions, and the 95% interval of the new one's gain."""

    score: str
    new: float
    present: float
    low: float
    high: float

    @property
    def worse(self) -> bool:
        return self.high < 0

    def __str__(self) -> str:
        return (
            f"Average precision of {self.score} on dev is {self.new:.3f}, against "
            f"{self.present:.3f} now (gain {self.low:+.3f} to {self.high:+.3f})."
        )


def dev_scores(dev: Sequence[Taught], detector: Detector) -> dict[str, tuple[Array, Array]]:
    """For each score, which sentences are positive, and what it gave them."""
    results = [each for found in analysed(Analysis(detector, None), dev) for each in found]
    labels = [each for debate in dev for each in debate.labels]
    positives = {
        "priority": [(each.priority or 0) >= POSITIVE for each in labels],
        "probability": [bool(each.fallacious) for each in labels],
    }
    return {
        name: (np.array(actual), np.array([getattr(each, name) for each in results]))
        for name, actual in positives.items()
    }


def paired(score: str, actual: Array, new: Array, present: Array) -> Comparison:
    blocks, rng = np.arange(len(actual)) // _BLOCK, np.random.default_rng(0)
    count = blocks[-1] + 1

    def both(weights: Array | None = None) -> list[float]:
        return [average_precision_score(actual, s, sample_weight=weights) for s in (new, present)]

    draws = (rng.multinomial(count, [1 / count] * count)[blocks] for _ in range(_RESAMPLES))
    gains = [-np.diff(both(weights)) for weights in draws if weights[actual].any()]
    return Comparison(score, *both(), *np.quantile(gains, [0.025, 0.975]))


def compare(dev: Sequence[Taught], new: Detector, present: Detector) -> list[Comparison]:
    ours, theirs = dev_scores(dev, new), dev_scores(dev, present)
    return [paired(name, *ours[name], theirs[name][1]) for name in ours]
