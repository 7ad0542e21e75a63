"""The live protocol: whole unseen debates, every sentence, and only the past as context."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from debatewatch.core.analysis import Analysis
from debatewatch.core.corpora.elecdeb import Archive, Split
from debatewatch.core.corpora.elecdeb_labels import LabelledDebate, load_split
from debatewatch.core.corpora.taught import taught_debate
from debatewatch.core.records import CORPUS_TYPES, Result
from debatewatch.ray_jobs.evaluation import baselines, fairness
from debatewatch.ray_jobs.evaluation.editor import Results, analysed, party_row
from debatewatch.ray_jobs.evaluation.metrics import (
    Predictions,
    Truth,
    best_threshold,
    relation_f1,
    score,
)


def _analyse(analysis: Analysis, debates: Sequence[LabelledDebate]) -> Results:
    return analysed(analysis, list(map(taught_debate, debates)))


def _predictions(results: Results, threshold: float) -> Predictions:
    flat = [result for debate in results for result in debate]
    types = np.array(
        [np.argmax([result.type_probabilities[k] for k in CORPUS_TYPES]) for result in flat]
    )
    return Predictions(np.array([result.probability for result in flat]), types, threshold)


def _with_evidence(dev: Sequence[LabelledDebate], on_dev: Results, results: Results) -> Predictions:
    """The model's score refitted on dev together with how well the evidence matched."""

    def features(debates: Results) -> list[list[float]]:
        rows = []
        for result in (result for debate in debates for result in debate):
            matches = [each.score for each in result.evidence] or [0.0]
            chances = np.clip([result.probability, max(matches), np.mean(matches)], 1e-4, 1 - 1e-4)
            rows.append(list(np.log(chances / (1 - chances))))
        return rows

    actual = Truth.of(dev).fallacious
    model = LogisticRegression().fit(features(on_dev), actual)
    threshold = best_threshold(actual, model.predict_proba(features(on_dev))[:, 1])
    types = _predictions(results, threshold).types
    return Predictions(model.predict_proba(features(results))[:, 1], types, threshold)


def evaluate(
    archive: Archive, analysis: Analysis, split: Split, *, variants: bool = False
) -> list[dict[str, Any]]:
    """A row for each system. If `analysis` has evidence, one row shows what that would add."""
    train, dev, target = (load_split(archive, name) for name in ("train", "dev", split))
    detector = analysis.detector
    threshold = detector.manifest.probability_threshold or detector.manifest.flag_threshold
    results: list[Sequence[Result]] = []
    varied: dict[str, list[Sequence[Result]]] = {name: [] for name in fairness.VARIANTS if variants}
    # Debate by debate, so that a sentence that reads the same in two variants is encoded once.
    for debate in target:
        results += _analyse(analysis, [debate])
        for name in varied:
            rewritten = fairness.rewritten(debate, fairness.VARIANTS[name])
            varied[name] += _analyse(Analysis(detector, None), [rewritten])
    systems = {
        "chance": baselines.chance(train, target),
        "tf-idf": baselines.tf_idf(train, dev, target),
        detector.name: _predictions(results, threshold),
    }
    if analysis.evidence is not None:
        on_dev = results if split == "dev" else _analyse(analysis, dev)
        systems[f"with evidence from {analysis.evidence.version}"] = _with_evidence(
            dev, on_dev, results
        )

    truth = Truth.of(target)
    about: dict[str, Any] = {"protocol": "live", "split": split, "sentences": len(truth.types)}
    about["fallacious"] = int(truth.fallacious.sum())
    rows = [about | {"system": name} | score(truth, found) for name, found in systems.items()]

    argued = [each for each in target if each.argued]
    inferred = [
        [relation for result in found for relation in result.relations]
        for each, found in zip(target, results, strict=True)
        if each.argued
    ]
    ruled = list(map(baselines.supports_the_one_before, argued))
    for name, relations in (("each supports the one before", ruled), (detector.name, inferred)):
        f1 = round(relation_f1(list(map(taught_debate, argued)), relations), 3)
        rows.append(about | {"system": name, "relation_f1": {"value": f1}})
    clean = systems[detector.name]
    for name, found in varied.items():
        figures = fairness.compared(truth, clean, _predictions(found, threshold))
        rows.append(about | {"variant": name} | figures)
    rows.append(about | party_row(list(map(taught_debate, target)), results))
    return rows + [about | row for row in fairness.error_rates(target, clean)]
