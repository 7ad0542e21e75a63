"""Turns the compiled network's raw scores into chances, and picks its thresholds, on dev."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.isotonic import isotonic_regression
from sklearn.linear_model import LogisticRegression

from debatewatch.core.corpora.editor_labels import POSITIVE
from debatewatch.core.corpora.taught import Labels, Taught
from debatewatch.core.models.context import SCORES
from debatewatch.core.models.detector import (
    Calibration,
    Logits,
    Network,
    OperatingPoint,
    relations_in,
)
from debatewatch.core.progress import progress_bar
from debatewatch.core.records import ASKING_ROLES, Sentence
from debatewatch.ray_jobs.evaluation.metrics import (
    Array,
    best_threshold,
    denial_f1,
    flag_runs,
    hours_of,
    relation_f1,
)

_FLAGS_PER_HOUR = (5, 10, 20, 30, 45, 60, 90)
_THRESHOLDS = tuple(np.arange(0.1, 0.8, 0.025).round(3).tolist())
_NEVER = 2.0
# Each chance has a label, and a fixed blend of raw scores: dev is too small to weigh them.
_CHANCES: dict[str, tuple[Callable[[Labels], float | None], dict[str, float]]] = {
    "priority": (lambda each: each.priority, {"priority": 0.5, "strength": 0.5}),
    "probability": (lambda each: each.fallacious, {"fallacious": 0.5, "styled": 0.5}),
    "checkable": (lambda each: each.checkable, {"checkable": 1.0}),
}


@dataclass(frozen=True)
class Read:
    """A debate, with the network's answer to each of its windows."""

    debate: Taught
    answers: list[tuple[list[Sentence], Logits]]

    @classmethod
    def by(cls, network: Network, debate: Taught) -> "Read":
        windows = progress_bar(debate.windows(), f"Reading {debate.name}", len(debate.sentences))
        return cls(debate, list(map(network, windows)))


def _scores(debates: Sequence[Read]) -> Array:
    return np.array([logits.scores for each in debates for _, logits in each.answers])


def _labels(debates: Sequence[Read], label: Callable[[Labels], float | None]) -> Array:
    return np.array([label(labels) for each in debates for labels in each.debate.labels], float)


def calibrations(dev: Sequence[Read]) -> dict[str, Calibration]:
    fitted, scores = {}, _scores(dev)
    for name, (label, blend) in _CHANCES.items():
        known = ~np.isnan(chances := _labels(dev, label))
        blended = scores[known] @ [blend.get(each, 0) for each in SCORES]
        # A label that is itself a chance counts as a yes and a no, each with its share.
        model = LogisticRegression().fit(
            np.tile(blended, 2)[:, None],
            np.repeat([1, 0], known.sum()),
            sample_weight=np.r_[chances[known], 1 - chances[known]],
        )
        weights = {each: round(share * model.coef_.item(), 4) for each, share in blend.items()}
        fitted[name] = Calibration(weights=weights, bias=round(model.intercept_.item(), 4))
    return fitted


def probability_threshold(dev: Sequence[Read], probability: Calibration) -> float:
    known = ~np.isnan(actual := _labels(dev, lambda each: each.fallacious))
    return best_threshold(actual[known] > 0, probability(_scores(dev))[known])


def relation_thresholds(dev: Sequence[Read]) -> tuple[float, float]:
    """For the corpus's relations, and for denials: each at its best F1."""
    argued = [each for each in dev if each.debate.relations is not None]
    related = [
        [r for answer in each.answers for r in relations_in(*answer, _THRESHOLDS[0], _NEVER)]
        for each in argued
    ]
    denied = [
        [r for answer in each.answers for r in relations_in(*answer, _NEVER, _THRESHOLDS[0])]
        for each in dev
    ]

    def relations(least: float) -> float:
        kept = [[r for r in found if r.probability >= least] for found in related]
        return relation_f1([each.debate for each in argued], kept)

    def denials(least: float) -> float:
        kept = [[r for r in found if r.probability >= least] for found in denied]
        return denial_f1([each.debate for each in dev], kept)

    return max(_THRESHOLDS, key=relations), max(_THRESHOLDS, key=denials)


def operating_points(debates: Sequence[Read], priority: Calibration) -> list[OperatingPoint]:
    """A flag is a run of one speaker's sentences, and is right if an editor would take any."""
    sentences = [sentence for each in debates for sentence in each.debate.sentences]
    chances = priority(_scores(debates)) * [each.role not in ASKING_ROLES for each in sentences]
    actual = _labels(debates, lambda each: each.priority) >= POSITIVE
    speakers, hours = np.array([str(each.speaker) for each in sentences]), hours_of(sentences)
    thresholds, precisions = [], []
    for rate in _FLAGS_PER_HOUR:
        for threshold in np.sort(chances)[::-1]:
            runs = flag_runs(speakers, flagged := chances >= threshold)
            if runs[-1] >= rate * hours:
                break
        thresholds.append(round(float(threshold), 4))
        precisions.append(len(set(runs[flagged & actual])) / runs[-1])
    # Few flags give a noisy figure, and precision can only be expected to fall as they grow.
    smoothed = isotonic_regression(precisions, sample_weight=_FLAGS_PER_HOUR, increasing=False)
    return [
        OperatingPoint(flags_per_hour=rate, threshold=threshold, precision=round(precision, 2))
        for rate, threshold, precision in zip(_FLAGS_PER_HOUR, thresholds, smoothed, strict=True)
    ]
