"""Fits the ranker: the order of fact checks to journalists' links, and the odds to model labels."""

import csv
import hashlib
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import more_itertools
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from debatewatch.core.corpora.checked_events import CheckedEvents, Pair
from debatewatch.core.corpora.editor_labels import LABELS
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.folders import publishing
from debatewatch.core.progress import progress_bar
from debatewatch.core.queries import Claim, whole_claim
from debatewatch.core.records import Window
from debatewatch.kb.background import closely_read
from debatewatch.kb.documents import Passage
from debatewatch.kb.finder import EvidenceFinder
from debatewatch.kb.ranker import Candidates, Features, Linear, Ranker, Values, with_standing
from debatewatch.ray_jobs.evaluation.evidence import (
    is_right,
    ranking_figures,
    reciprocal_rank,
    require_gold,
)
from debatewatch.ray_jobs.evaluation.metrics import calibration_error

log = logging.getLogger(__name__)

LABEL_FILE = LABELS / "evidence.tsv"
_ORDER = """meaning whole_meaning age same_claimant length claim_covered passage_covered
    topic_covered figures_shared""".split()
_CHECK_ODDS = "standing behind_the_best crowd words whole_words claim_length".split()
_SCREEN = """fused claim_covered whole_covered passage_covered figure_and_name year_shared
    names_missing age length statistic news speech speaker_named statistic_age""".split()
_BACKGROUND_ODDS = """substance whole_meaning fused whole_covered figure_and_name year_shared
    names_missing age length statistic news speech statistic_age""".split()
_FOLDS = 6
_PENALTY = 2.0
# Some links are wrong, or cannot be told from the sentence. This bounds how hard they pull.
_HOPELESS = 0.02
_FEWEST_LABELS = 100


class Linked(NamedTuple):
    pair: Pair
    candidates: Candidates


class Judged(NamedTuple):
    """One passage for one sentence: it has that `row` of the features."""

    event: str
    features: Features
    row: int
    helps: bool


def passage_digest(passage: Passage) -> str:
    """Names a passage in the labels, which hold no outside text."""
    named = f"{passage.id}\0{passage.key.split('-')[2]}"
    return hashlib.sha256(named.encode()).hexdigest()[:10]


def _linear(names: Sequence[str], weights: Values, bias: float = 0.0) -> Linear:
    named = dict(zip(names, np.round(weights, 4).tolist(), strict=True))
    return Linear(weights=named, bias=round(bias, 4))


def fit_order(linked: Iterable[Linked]) -> Linear:
    """Makes a linked check the likeliest of its shortlist. The others need not all be wrong."""
    lists = []
    for pair, found in linked:
        if (right := np.array([is_right(pair, each) for each in found.passages])).any():
            table = np.column_stack([found.features[name] for name in _ORDER])
            lists.append((table - table.mean(axis=0), right))
    spread = np.concatenate([table for table, _ in lists]).std(axis=0) + 1e-6

    def loss(weights: Values) -> tuple[float, Values]:
        total, slope = _PENALTY * weights @ weights, 2 * _PENALTY * weights
        for table, right in lists:
            chances = softmax(table @ (weights / spread))
            hit = chances[right].sum()
            total -= np.log(hit + _HOPELESS)
            slope = slope + (chances * (hit - right)) @ table / spread / (hit + _HOPELESS)
        return float(total), slope

    return _linear(_ORDER, minimize(loss, np.zeros(len(_ORDER)), jac=True).x / spread)


def fit_odds(judged: Sequence[Judged], names: Sequence[str]) -> Linear:
    table = np.array([[each.features[name][each.row] for name in names] for each in judged])
    centre, spread = table.mean(axis=0), table.std(axis=0)
    spread[spread < 1e-9] = 1
    helps = [each.helps for each in judged]
    model = LogisticRegression().fit((table - centre) / spread, helps)
    weights = np.round(model.coef_[0] / spread, 4)
    return _linear(names, weights, float(model.intercept_[0] - weights @ centre))


def fit_ranker(
    linked: Sequence[Linked], checks: Sequence[Judged], others: Sequence[Judged]
) -> Ranker:
    order = fit_order(linked)
    standing = [each._replace(features=with_standing(each.features, order)) for each in checks]
    return Ranker(
        check_order=order,
        check_odds=fit_odds(standing, _CHECK_ODDS),
        background_screen=fit_odds(others, _SCREEN),
        background_odds=fit_odds(others, _BACKGROUND_ODDS),
    )


def cross_validate(
    linked: Sequence[Linked], checks: Sequence[Judged], others: Sequence[Judged]
) -> dict[str, float]:
    """Every figure is of events that its ranker never saw."""
    events = sorted({each.pair.event for each in linked} | {e.event for e in (*checks, *others)})
    ranks: list[float] = []
    chances: dict[str, list[tuple[bool, float]]] = {"checks": [], "others": []}
    for held in map(set, more_itertools.distribute(_FOLDS, events)):
        ranker = fit_ranker(
            [each for each in linked if each.pair.event not in held],
            *([each for each in kind if each.event not in held] for kind in (checks, others)),
        )
        for pair, found in (each for each in linked if each.pair.event in held):
            best = found.best(ranker.odds_of_checks(found.features), len(found)) if found else found
            ranks.append(reciprocal_rank(pair, best.passages))
        scorers: Mapping[str, Callable[[Features], Values]]
        scorers = {"checks": ranker.odds_of_checks, "others": ranker.background_odds}
        for (name, odds), judged in zip(scorers.items(), (checks, others), strict=True):
            unseen = (each for each in judged if each.event in held)
            chances[name] += [(each.helps, expit(odds(each.features)[each.row])) for each in unseen]
    figures = {name: each["value"] for name, each in ranking_figures(ranks).items()}
    for name, outcomes in chances.items():
        figures[f"calibration_error_of_{name}"] = calibration_error(*np.array(outcomes).T)
    return figures


def _claim_in(window: Window) -> Claim:
    """Without a detector's relations, so that the ranker suits any detector."""
    return whole_claim(window, (), None)


def gather(
    events: CheckedEvents, finder: EvidenceFinder, labels: Path = LABEL_FILE
) -> tuple[list[Linked], list[Judged], list[Judged]]:
    """Runs the monitor's own search, and keeps the labels of the passages that it meets."""

    require_gold((pair for pair, _ in events.pairs), finder)
    linked = [
        Linked(pair, finder.check_candidates(_claim_in(window), window.date))
        for pair, window in progress_bar(events.pairs, "Searching for the pairs")
    ]
    with labels.open(encoding="utf-8") as file:
        by_sentence: dict[tuple[str, int, str], dict[str, bool]] = more_itertools.map_reduce(
            csv.DictReader(file, delimiter="\t"),
            lambda row: (row["event"], int(row["line"]), row["kind"]),
            lambda row: (row["passage"], row["helps"] == "1"),
            dict,
        )
    judged: dict[str, list[Judged]] = {"check": [], "other": []}
    for (event, line, kind), helps in progress_bar(by_sentence.items(), "Searching for the labels"):
        if window := events.spoken.get((event, line)):
            search = finder.check_candidates if kind == "check" else finder.background_candidates
            found = search(claim := _claim_in(window), window.date)
            rows = [row for row, each in enumerate(found.passages) if passage_digest(each) in helps]
            if rows and kind == "other":
                found, rows = closely_read(claim, found.rows(rows)), list(range(len(rows)))
            judged[kind] += [
                Judged(event, found.features, row, helps[passage_digest(found.passages[row])])
                for row in rows
            ]
    if (fewest := min(map(len, judged.values()))) < _FEWEST_LABELS:
        raise DebatewatchError(
            f"The search met only {fewest} labelled passages of one kind. The knowledge base must "
            "hold the fact checks and the general documents that docs/evidence.md names."
        )
    return linked, judged["check"], judged["other"]


def train_ranker(events: CheckedEvents, finder: EvidenceFinder, output: Path) -> None:
    examples = linked, checks, others = gather(events, finder)
    log.info("Learning from %d pairs, and %d and %d labels", len(linked), len(checks), len(others))
    for name, value in cross_validate(*examples).items():
        log.info("Cross-validated %s: %.3f", name.replace("_", " "), value)
    with publishing(output) as draft:
        fit_ranker(*examples).save(draft)
