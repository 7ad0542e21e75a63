"""Fits the relation and context heads on the compiled encoder's vectors, and picks thresholds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from core.corpora.elecdeb_labels import LabelledDebate
from core.models.detector import Heads, infer_relations, reading_of
from core.models.features import RELATION_CLASSES, Reading, context_features, pair_features
from core.models.graph import CompiledGraph, Floats
from core.models.neutral_text import neutral_text
from core.records import Window
from ray_jobs.evaluation.metrics import best_threshold, relation_f1

_PROJECTED = 32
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
        vectors = np.stack([encoder(text) for text in tqdm(texts, desc=f"Encoding {debate.date}")])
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


def fit_context(
    dev: Sequence[EncodedDebate], heads: Heads, relation_threshold: float
) -> tuple[Heads, float]:
    """The calibrated head and its flag threshold. The encoder has not seen these debates."""
    rows, labels = [], []
    for each in dev:
        for window, readings in each.windows():
            relations = infer_relations(window, readings, heads, relation_threshold)
            rows.append(context_features(window, readings, relations))
            labels.append(window.sentence.seq in each.debate.fallacies)
    scaler = StandardScaler().fit(rows)
    model = LogisticRegression(C=0.1).fit(scaler.transform(rows), labels)
    chances = model.predict_proba(scaler.transform(rows))[:, 1]
    threshold = best_threshold(np.array(labels), chances)
    return _layer("context", model.coef_, model.intercept_, scaler), threshold
