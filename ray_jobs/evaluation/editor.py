"""The editor protocol: how well `priority` ranks what an editor would write up."""

import csv
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score

from debatewatch.core.analysis import Analysis
from debatewatch.core.corpora.editor_labels import LABELS, POSITIVE
from debatewatch.core.corpora.taught import Taught
from debatewatch.core.models.detector import Detector
from debatewatch.core.progress import progress_bar
from debatewatch.core.records import Result, Sentence
from debatewatch.ray_jobs.evaluation.metrics import Array, flag_runs, hours_of

Results = Sequence[Sequence[Result]]


def analysed(analysis: Analysis, debates: Sequence[Taught]) -> Results:
    return [
        list(progress_bar(analysis.run(d.windows()), f"Analysing {d.name}", len(d.sentences)))
        for d in debates
    ]


def _ranks(results: Sequence[Result]) -> Array:
    return np.argsort(np.argsort([-each.priority for each in results], kind="stable"))


def _debate_row(debate: Taught, results: Sequence[Result]) -> dict[str, float]:
    actual = np.array([(each.priority or 0) >= POSITIVE for each in debate.labels])
    flagged = np.array([each.flagged for each in results])
    runs = flag_runs(np.array([str(each.speaker) for each in results]), flagged)
    return {
        "average_precision": average_precision_score(actual, [each.priority for each in results]),
        "precision_at_20": actual[_ranks(results) < 20].mean(),
        "flags_per_hour": runs[-1] / hours_of(debate.sentences),
        "flags_right": len(set(runs[flagged & actual])) / max(runs[-1], 1),
    }


def _pooled(debates: Sequence[Taught], results: Results) -> dict[str, float]:
    right, evasions, gaps = [], [], []
    for debate, found in zip(debates, results, strict=True):
        for labels, result, rank in zip(debate.labels, found, _ranks(found), strict=True):
            gaps.append(result.priority - (labels.priority or 0))
            if (labels.priority or 0) >= POSITIVE and labels.type:
                right.append(result.type == labels.type)
                evasions += [rank < len(found) / 10] if labels.type == "evasion" else []
    shares = {"types_right": right, "evasions_in_top_tenth": evasions, "priority_bias": gaps}
    return {name: float(np.mean(values)) for name, values in shares.items() if values}


def editor_rows(debates: Sequence[Taught], results: Results) -> list[dict[str, Any]]:
    """A row for each debate that has a positive, and then their mean."""
    rows = {
        debate.name: _debate_row(debate, found)
        for debate, found in zip(debates, results, strict=True)
        if any((each.priority or 0) >= POSITIVE for each in debate.labels)
    }
    measures = next(iter(rows.values()), {})
    means = {name: float(np.mean([row[name] for row in rows.values()])) for name in measures}
    rows["all"] = {**means, **_pooled(debates, results)}
    return [
        {"protocol": "editor", "debate": name} | {k: round(float(v), 3) for k, v in row.items()}
        for name, row in rows.items()
    ]


def mirrored_row(detector: Detector) -> dict[str, Any]:
    """On model-written pairs that make the same move from the left and from the right."""
    lines = (LABELS / "mirrored-pairs.tsv").read_text("utf-8").splitlines()[1:]
    pairs = list(csv.DictReader(lines, delimiter="\t"))

    def judged(question: str, answer: str) -> Result:
        said = [
            Sentence(seq=0, speaker="M", role="moderator", start=None, text=question),
            Sentence(seq=1, speaker="A", role="candidate", start=None, text=answer),
        ]
        return detector.detect(list(Taught("pair", said, ()).windows())[-1])

    row: dict[str, Any] = {"group": "mirrored pairs", "pairs": len(pairs)}
    for side in ("left", "right"):
        found = [judged(pair[f"{side}_question"], pair[side]) for pair in pairs]
        row[f"{side}_flagged"] = round(float(np.mean([each.flagged for each in found])), 3)
        row[f"{side}_priority"] = round(float(np.mean([each.priority for each in found])), 3)
    return row


def party_row(debates: Sequence[Taught], results: Results) -> dict[str, Any]:
    """Republicans' share of each debate's top 40, and of the fallacies that people labelled."""
    top, labelled = [], []
    for debate, found in zip(debates, results, strict=True):
        for labels, rank in zip(debate.labels, _ranks(found), strict=True):
            if labels.party in ("Democratic", "Republican"):
                top += [labels.party == "Republican"] * int(rank < 40)
                labelled += [labels.party == "Republican"] * bool(labels.fallacious)
    shares = {"of_top_40": top, "of_peoples_labels": labelled}
    return {"group": "Republicans' share"} | {
        name: round(float(np.mean(values)), 3) for name, values in shares.items()
    }
