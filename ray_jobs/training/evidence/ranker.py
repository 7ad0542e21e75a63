"""Fits the ranker: the order of fact checks to journalists' links, and the odds to model labels."""

import functools
import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import more_itertools
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from debatewatch.core.corpora.checked_events import CheckedEvents, Pair
from debatewatch.core.corpora.evidence_labels import HELPS, Graded
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.evidence import needs_search
from debatewatch.core.folders import publishing
from debatewatch.core.models.detector import Detector
from debatewatch.core.progress import progress_bar
from debatewatch.core.queries import Claim, whole_claim
from debatewatch.kb.finder import EvidenceFinder, Preferences, check_chances
from debatewatch.kb.judge import verdicts
from debatewatch.kb.ranker import Candidates, Features, Linear, Ranker, Stage, Values
from debatewatch.ray_jobs.evaluation.evidence import (
    is_right,
    ranking_figures,
    reciprocal_rank,
    require_gold,
)
from debatewatch.ray_jobs.evaluation.metrics import calibration_error
from debatewatch.ray_jobs.training.evidence.lessons import digest, kept_for_the_ranker

log = logging.getLogger(__name__)

_STANDING = "meaning age same_claimant words whole_words topic_words length figures_shared".split()
_CHECK_SCREEN = "standing meaning crowd whole_words checkable years".split()
_OTHER_SCREEN = """fused claim_covered whole_covered passage_covered figure_and_name year_shared
    names_missing age length statistic news speech speaker_named statistic_age""".split()
_OTHER_ODDS = "fused whole_covered age statistic news speech statistic_age".split()
_FOLDS = 6
_PENALTY = 2.0
# Some links are wrong, or cannot be told from the sentence. This bounds how hard they pull.
_HOPELESS = 0.02
_FEWEST_LABELS = 100


class Linked(NamedTuple):
    pair: Pair
    claim: Claim
    candidates: Candidates
    searched: bool


class Judged(NamedTuple):
    """Graded passages of one sentence. Their features hold the judge's `verdict`."""

    event: str
    features: Features
    helps: Sequence[bool]


class Examples(NamedTuple):
    linked: Sequence[Linked]
    checks: Sequence[Judged]
    others: Sequence[Judged]

    def of(self, chosen: Callable[[str], bool]) -> "Examples":
        return Examples(
            [each for each in self.linked if chosen(each.pair.event)],
            [each for each in self.checks if chosen(each.event)],
            [each for each in self.others if chosen(each.event)],
        )


def _linear(names: Sequence[str], weights: Values, bias: float = 0.0) -> Linear:
    named = dict(zip(names, np.round(weights, 4).tolist(), strict=True))
    return Linear(weights=named, bias=round(bias, 4))


def _fit_standing(linked: Iterable[Linked]) -> Linear:
    """Makes a linked check the likeliest of its shortlist. The others need not all be wrong."""
    lists = []
    for pair, _, found, _ in linked:
        if (right := np.array([is_right(pair, each) for each in found.passages])).any():
            table = np.column_stack([found.features[name] for name in _STANDING])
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

    return _linear(_STANDING, minimize(loss, np.zeros(len(_STANDING)), jac=True).x / spread)


def _fit_odds(judged: Sequence[Judged], names: Sequence[str]) -> Linear:
    table = np.array([np.concatenate([e.features[name] for e in judged]) for name in names]).T
    centre, spread = table.mean(axis=0), table.std(axis=0)
    spread[spread < 1e-9] = 1
    helps = np.concatenate([each.helps for each in judged])
    model = LogisticRegression().fit((table - centre) / spread, helps)
    weights = np.round(model.coef_[0] / spread, 4)
    return _linear(names, weights, float(model.intercept_[0] - weights @ centre))


def _with_standing(checks: Iterable[Judged], standing: Linear) -> list[Judged]:
    return [e._replace(features=e.features | {"standing": standing(e.features)}) for e in checks]


def fit_ranker(examples: Examples) -> Ranker:
    def stage(judged: Sequence[Judged], screen: Sequence[str], odds: Sequence[str]) -> Stage:
        return Stage(screen=_fit_odds(judged, screen), odds=_fit_odds(judged, [*odds, "verdict"]))

    standing = _fit_standing(examples.linked)
    return Ranker(
        standing=standing,
        checks=stage(_with_standing(examples.checks, standing), _CHECK_SCREEN, _CHECK_SCREEN),
        others=stage(examples.others, _OTHER_SCREEN, _OTHER_ODDS),
    )


def _outcome(linked: Linked, ranker: Ranker) -> tuple[float, bool]:
    """The reciprocal rank of the right check, and whether the monitor would show it."""
    pair, claim, found, searched = linked
    hits = sorted(check_chances(claim, found, ranker), key=lambda hit: -hit[1])
    shown = any(is_right(pair, e[0]) and Preferences().shows(e, pair.event_date) for e in hits)
    return reciprocal_rank(pair, (each for each, _ in hits)), searched and shown


def cross_validate(examples: Examples) -> dict[str, float]:
    """Every figure is of events that its ranker never saw."""
    events = sorted({each.pair.event for each in examples.linked})
    outcomes: list[tuple[float, bool]] = []
    chances: dict[str, list[tuple[bool, float]]] = {"checks": [], "others": []}
    for held in map(set, more_itertools.distribute(_FOLDS, events)):
        ranker = fit_ranker(examples.of((set(events) - held).__contains__))
        linked, checks, others = examples.of(held.__contains__)
        outcomes += map(functools.partial(_outcome, ranker=ranker), linked)
        stages = (ranker.checks, _with_standing(checks, ranker.standing)), (ranker.others, others)
        for seen, (stage, judged) in zip(chances.values(), stages, strict=True):
            for each in judged:
                seen += zip(each.helps, expit(stage.odds(each.features)), strict=True)
    ranks, shown = zip(*outcomes, strict=True)
    figures = {name: each["value"] for name, each in ranking_figures(ranks).items()}
    figures["shown"] = float(np.mean(shown))
    for name, seen in chances.items():
        figures[f"calibration_error_of_{name}"] = calibration_error(*np.array(seen).T)
    return figures


def _judged(graded: Graded, claim: Claim, found: Candidates) -> list[Judged]:
    grades = [graded.grades.get(digest(each.id, each.key)) for each in found.passages]
    if not (found := found.rows(row for row, grade in enumerate(grades) if grade is not None)):
        return []
    features = found.given(verdict=verdicts(claim, found.passages)).features
    return [Judged(graded.event, features, [each >= HELPS for each in grades if each is not None])]


def gather(
    events: CheckedEvents, graded: Iterable[Graded], detector: Detector, finder: EvidenceFinder
) -> Examples:
    """Runs the monitor's own search, and keeps the grades of the passages that it meets."""
    require_gold((pair for pair, _ in events.pairs), finder)
    linked, checks, others = [], [], []
    for pair, window in progress_bar(events.pairs, "Searching for the pairs"):
        result = detector.detect(window)
        claim = whole_claim(window, result.relations, result.checkable)
        found = finder.check_candidates(claim, window.date)
        linked.append(Linked(pair, claim, found, needs_search(result)))
    kept = kept_for_the_ranker(events)
    for each in progress_bar([e for e in graded if e.event in kept], "Searching for the labels"):
        result = detector.detect(each.window)
        claim = whole_claim(each.window, result.relations, result.checkable)
        checks += _judged(each, claim, finder.check_candidates(claim, each.window.date))
        others += _judged(each, claim, finder.background_candidates(claim, each.window.date))
    if (fewest := min(len(checks), len(others))) < _FEWEST_LABELS:
        raise DebatewatchError(
            f"The search met labelled passages of one kind for only {fewest} sentences. The "
            "knowledge base must hold the fact checks and the general documents that "
            "docs/evidence.md names."
        )
    return Examples(linked, checks, others)


def train_ranker(examples: Examples, output: Path) -> None:
    log.info("Learning from %d pairs, and the grades of %d and %d sentences", *map(len, examples))
    for name, value in cross_validate(examples).items():
        log.info("Cross-validated %s: %.3f", name.replace("_", " "), value)
    with publishing(output) as draft:
        fit_ranker(examples).save(draft)
