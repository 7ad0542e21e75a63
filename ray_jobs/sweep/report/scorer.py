"""A sweep's measures and its tests of significance."""

from collections.abc import Sequence

import numpy as np
import scipy.stats
from sklearn.metrics import average_precision_score

from debatewatch.ray_jobs.evaluation.metrics import Array, best_threshold, confusion, macro
from debatewatch.ray_jobs.sweep.data.rows import Part, Rows
from debatewatch.ray_jobs.sweep.jobs import Chances

_RESAMPLES = 2000


def actual(data: Rows, part: Part) -> Array:
    return np.array([row.label for row in data.parts[part]])


def ranks_sentences(data: Rows) -> bool:
    """Live detection is judged by average precision, as the monitor is."""
    return (data.task, data.protocol) == ("detection", "live")


def decided(data: Rows, chances: Chances, part: Part) -> Array:
    """The likeliest label. Where only training was thinned, dev sets the bar for a positive."""
    found = np.array(chances.dev if part == "dev" else chances.test)
    if data.protocol == "paper" or data.task in ("classification", "propaganda"):
        return np.asarray(found.argmax(1))
    bar = best_threshold(actual(data, "dev") > 0, 1 - np.array(chances.dev)[:, 0])
    return np.where(1 - found[:, 0] >= bar, 1 + found[:, 1:].argmax(1), 0)


def measures(data: Rows, chances: Chances, part: Part) -> dict[str, float]:
    truth = actual(data, part)
    matrix = confusion(truth, decided(data, chances, part), len(data.labels))
    if not ranks_sentences(data):
        return macro(matrix)
    found = np.array(chances.dev if part == "dev" else chances.test)[:, 1]
    return macro(matrix) | {
        "fallacy F1": float(2 * matrix[1, 1] / max(matrix[1].sum() + matrix[:, 1].sum(), 1)),
        "AP": float(average_precision_score(truth, found)),
    }


def dev_score(data: Rows, chances: Chances) -> float:
    return measures(data, chances, "dev")["AP" if ranks_sentences(data) else "F1"]


def dev_loss(data: Rows, chances: Chances) -> float:
    truth = actual(data, "dev")
    return float(-np.log(np.array(chances.dev)[range(len(truth)), truth] + 1e-6).mean())


def paired_test(after: Sequence[float], before: Sequence[float]) -> tuple[float, ...] | None:
    """Two-sided t and p, and Cohen's d of the differences. `None` if those do not vary."""
    differences = np.subtract(after, before)
    if len(differences) < 2 or np.ptp(differences) < 1e-12:
        return None
    t, p = scipy.stats.ttest_rel(after, before)
    return float(t), float(p), float(differences.mean() / differences.std(ddof=1))


def gain_interval(data: Rows, after: Sequence[Chances], before: Sequence[Chances]) -> Array:
    """The 95% interval of the gain in test macro-F1, resampling both the rows and the seeds."""
    truth, rng = actual(data, "test"), np.random.default_rng(0)
    sides = [[decided(data, each, "test") for each in side] for side in (after, before)]

    def f1(side: Sequence[Array], rows: Array) -> float:
        drawn = (side[n][rows] for n in rng.integers(0, len(side), len(side)))
        matrices = (confusion(truth[rows], each, len(data.labels)) for each in drawn)
        return float(np.mean([macro(each)["F1"] for each in matrices]))

    samples = (rng.integers(0, len(truth), len(truth)) for _ in range(_RESAMPLES))
    return np.quantile(
        [f1(sides[0], rows) - f1(sides[1], rows) for rows in samples], [0.025, 0.975]
    )
