"""The measures of the live protocol, and those that the sweep shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score

from debatewatch.core.corpora.elecdeb_labels import LabelledDebate
from debatewatch.core.corpora.taught import Taught
from debatewatch.core.records import CORPUS_TYPES, WORDS_PER_SECOND, Relation, Sentence

Array = NDArray[Any]
NO_FALLACY = -1
_RESAMPLES = 500
_CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Predictions:
    """One entry for each sentence. Types are positions in `CORPUS_TYPES`."""

    probabilities: Array
    types: Array
    threshold: float


@dataclass(frozen=True)
class Truth:
    debates: Array
    types: Array

    @classmethod
    def of(cls, debates: Sequence[LabelledDebate]) -> "Truth":
        rows = [
            (
                number,
                CORPUS_TYPES.index(each.fallacies[seq].type)
                if seq in each.fallacies
                else NO_FALLACY,
            )
            for number, each in enumerate(debates)
            for seq in range(each.labelled)
        ]
        return cls(*np.array(rows).T)

    @property
    def fallacious(self) -> Array:
        return np.asarray(self.types != NO_FALLACY)


def confusion(truth: Array, predicted: Array, labels: int) -> Array:
    return np.bincount(truth * labels + predicted, minlength=labels**2).reshape(labels, labels)


def macro(matrix: Array) -> dict[str, float]:
    """Averaged over the labels that occur or are predicted, as scikit-learn does."""
    right, true, predicted = matrix.diagonal(), matrix.sum(1), matrix.sum(0)
    seen = true + predicted > 0
    return {
        "accuracy": float(right.sum() / matrix.sum()),
        "precision": float((right / np.maximum(predicted, 1))[seen].mean()),
        "recall": float((right / np.maximum(true, 1))[seen].mean()),
        "F1": float((2 * right / np.maximum(true + predicted, 1))[seen].mean()),
    }


def _f1(actual: Array, flagged: Array) -> float:
    return float(2 * (actual & flagged).sum() / max(actual.sum() + flagged.sum(), 1))


def best_threshold(actual: Array, probabilities: Array) -> float:
    """The threshold of best F1, smoothed so that one lucky point cannot win."""
    candidates = np.quantile(probabilities, np.linspace(0.75, 0.995, 50))
    scores = [_f1(actual, probabilities >= candidate) for candidate in candidates]
    smoothed = np.convolve(np.pad(scores, 3, "edge"), np.ones(7), "valid")
    return round(float(candidates[smoothed.argmax()]), 4)


def calibration_error(actual: Array, probabilities: Array) -> float:
    """Expected calibration error over bins of equal width."""
    bins = np.minimum((probabilities * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, probabilities - actual)).sum() / len(actual))


def _measures(truth: Truth, predicted: Predictions, rows: Array) -> dict[str, float]:
    actual, chances = truth.fallacious[rows], predicted.probabilities[rows]
    debates = truth.debates[rows]
    tops = [
        actual[debates == each][np.argsort(-chances[debates == each], kind="stable")[:20]].mean()
        for each in np.unique(debates)
    ]
    types = truth.types[rows][actual], predicted.types[rows][actual]
    return {
        "average_precision": float(average_precision_score(actual, chances)),
        "f1": _f1(actual, chances >= predicted.threshold),
        "precision_at_20": float(np.mean(tops)),
        "type_macro_f1": macro(confusion(*types, len(CORPUS_TYPES)))["F1"],
        "calibration_error": calibration_error(actual, chances),
    }


def score(truth: Truth, predicted: Predictions) -> dict[str, dict[str, float]]:
    """Each measure with its 95% interval, from resampling sentences."""
    count, rng = len(truth.types), np.random.default_rng(0)
    samples = (rng.integers(0, count, count) for _ in range(_RESAMPLES))
    draws = [_measures(truth, predicted, rows) for rows in samples if truth.fallacious[rows].any()]
    scores = {}
    for name, value in _measures(truth, predicted, np.arange(count)).items():
        low, high = np.quantile([draw[name] for draw in draws], [0.025, 0.975])
        scores[name] = {"value": round(value, 3), "low": round(low, 3), "high": round(high, 3)}
    return scores


def _f1_of_sets(found: set[Any], labelled: set[Any]) -> float:
    return 2 * len(found & labelled) / max(len(found) + len(labelled), 1)


def relation_f1(debates: Sequence[Taught], found: Sequence[Sequence[Relation]]) -> float:
    """Source, target and label must all be right. Every annotated relation counts, however far."""
    return _f1_of_sets(
        {(n, (r.source, r.target), r.label) for n, each in enumerate(found) for r in each},
        {(n, *link) for n, each in enumerate(debates) for link in (each.relations or {}).items()},
    )


def denial_f1(debates: Sequence[Taught], found: Sequence[Sequence[Relation]]) -> float:
    """Of the attacks on another speaker's earlier sentence, against the model-labelled denials."""
    attacks = {
        (n, r.source, r.target)
        for n, (debate, each) in enumerate(zip(debates, found, strict=True))
        for r in each
        if r.label == "attack"
        and r.source > r.target
        and debate.sentences[r.source].speaker != debate.sentences[r.target].speaker
    }
    labelled = {
        (n, seq, target)
        for n, debate in enumerate(debates)
        for seq, labels in enumerate(debate.labels)
        for target in labels.denies or ()
    }
    return _f1_of_sets(attacks, labelled)


def hours_of(sentences: Sequence[Sentence]) -> float:
    return sum(len(each.text.split()) for each in sentences) / WORDS_PER_SECOND / 3600


def flag_runs(speakers: Array, flagged: Array) -> Array:
    """Each sentence's count of the flags so far. A flag is a run of one speaker's sentences."""
    continued = np.r_[False, flagged[:-1] & (speakers[1:] == speakers[:-1])]
    return np.cumsum(flagged & ~continued)
