"""Fits the relation and calibration heads on the encoder's vectors, and picks thresholds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.isotonic import isotonic_regression
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from debatewatch.core.corpora.elecdeb_labels import LabelledDebate
from debatewatch.core.models.detector import OperatingPoint, infer_relations, reading_of
from debatewatch.core.models.features import RELATION_CLASSES, Reading, pair_features
from debatewatch.core.models.graph import CompiledGraph
from debatewatch.core.models.heads import Floats, Heads
from debatewatch.core.models.neutral_text import neutral_text
from debatewatch.core.progress import progress_bar
from debatewatch.core.records import WORDS_PER_SECOND, Window
from debatewatch.ray_jobs.evaluation.metrics import Array, Truth, relation_f1

_PROJECTED = 32
_FLAGS_PER_HOUR = (5, 10, 20, 30, 45, 60, 90)
_RELATION_THRESHOLDS = (0.12, 0.15, 0.18, 0.21, 0.25, 0.3)


@dataclass(frozen=True)
class EncodedDebate:
    debate: LabelledDebate
    readings: list[Reading]

    def windows(self) -> Iterator[tuple[Window, list[Reading]]]:
        for window in self.debate.windows():
            seq = window.sentence.seq
            yield window, self.readings[seq - len(window.earlier) : seq + 1]


def encode(
    debate: LabelledDebate, encoder: CompiledGraph, heads: Heads, cache: Path
) -> EncodedDebate:
    texts = [neutral_text(sentence.text) for sentence in debate.sentences]
    file = cache / f"{debate.date}.npy"
    if not file.exists():
        vectors = np.stack(
            [encoder(each).mean(0) for each in progress_bar(texts, f"Encoding {debate.date}")]
        )
        np.save(cache / "partial.npy", vectors)
        (cache / "partial.npy").replace(file)
    pairs = zip(texts, np.load(file), strict=True)
    return EncodedDebate(debate, [reading_of(text, vector, heads) for text, vector in pairs])


def _relation_class(debate: LabelledDebate, earlier: int, later: int) -> int:
    for number, (label, later_is_source) in enumerate(RELATION_CLASSES, start=1):
        if debate.relations.get((later, earlier) if later_is_source else (earlier, later)) == label:
            return number
    return 0


def _layer(name: str, weight: Floats, bias: Floats, scaler: StandardScaler | None = None) -> Heads:
    """A linear layer, with the standardisation of its inputs folded in."""
    if scaler is not None:
        weight = weight / scaler.scale_
        bias = bias - weight @ scaler.mean_
    return {f"{name}.weight": weight, f"{name}.bias": bias}


def fit_relations(debates: Sequence[EncodedDebate], seed: int) -> Heads:
    vectors = np.stack([reading.vector for each in debates for reading in each.readings])
    pca = PCA(min(_PROJECTED, vectors.shape[1]), random_state=seed).fit(vectors)
    projection = pca.components_.T / np.sqrt(pca.explained_variance_ + 1e-9)
    rows, classes = [], []
    for each in debates:
        for window, readings in each.windows():
            if window.earlier:
                rows.append(pair_features(window, readings, pca.mean_, projection))
                later = window.sentence.seq
                classes += [_relation_class(each.debate, s.seq, later) for s in window.earlier]
    features = np.concatenate(rows)
    scaler = StandardScaler().fit(features)
    network = MLPClassifier((64,), alpha=0.1, batch_size=256, random_state=seed)
    scaled = scaler.transform(features)
    for _ in range(12):
        network.partial_fit(scaled, classes, classes=range(len(RELATION_CLASSES) + 1))
    return {
        "pairs.centre": pca.mean_,
        "pairs.projection": projection,
        **_layer("pairs.hidden", network.coefs_[0].T, network.intercepts_[0], scaler),
        **_layer("pairs.output", network.coefs_[1].T, network.intercepts_[1]),
    }


def choose_relation_threshold(dev: Sequence[EncodedDebate], heads: Heads) -> float:
    argued = [each for each in dev if each.debate.argued]
    found = [
        [r for window, read in each.windows() for r in infer_relations(window, read, heads, 0.0)]
        for each in argued
    ]

    def f1(threshold: float) -> float:
        kept = [[r for r in relations if r.probability >= threshold] for relations in found]
        return relation_f1([each.debate for each in argued], kept)

    return max(_RELATION_THRESHOLDS, key=f1)


def calibrate(dev: Sequence[EncodedDebate]) -> tuple[Heads, Array]:
    """The head that turns raw scores into a chance, and its chances on these unseen debates."""
    rows = [reading.scores for each in dev for reading in each.readings]
    scaler = StandardScaler().fit(rows)
    actual = Truth.of([each.debate for each in dev]).fallacious
    model = LogisticRegression(C=0.1).fit(scaler.transform(rows), actual)
    chances = model.predict_proba(scaler.transform(rows))[:, 1]
    return _layer("calibration", model.coef_, model.intercept_, scaler), chances


def operating_points(dev: Sequence[LabelledDebate], chances: Array) -> list[OperatingPoint]:
    """A flag is a run of one speaker's sentences, and is right if any of them is labelled."""
    sentences = [sentence for debate in dev for sentence in debate.sentences]
    hours = sum(len(each.text.split()) for each in sentences) / WORDS_PER_SECOND / 3600
    speakers = np.array([str(each.speaker) for each in sentences])
    same_turn = np.r_[False, speakers[1:] == speakers[:-1]]
    actual, descending = Truth.of(dev).fallacious, np.sort(chances)[::-1]
    thresholds, precisions = [], []
    for rate in _FLAGS_PER_HOUR:
        for threshold in descending:
            flagged = chances >= threshold
            runs = np.cumsum(flagged & ~(np.roll(flagged, 1) & same_turn))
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
