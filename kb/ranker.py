"""The few learned weights that order passages, and say how likely each is to help an editor."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from debatewatch.core.formats import Manifest
from debatewatch.core.records import Record
from debatewatch.kb.documents import Passage
from debatewatch.kb.embedders import WEIGHTS

RANKER_FOLDER = "ranker"
Values = NDArray[np.floating]
Features = dict[str, Values]


@dataclass(frozen=True)
class Candidates:
    """Each feature has a value for each passage."""

    passages: Sequence[Passage]
    features: Features

    def __len__(self) -> int:
        return len(self.passages)

    def rows(self, rows: Iterable[int]) -> "Candidates":
        kept = list(rows)
        features = {name: values[kept] for name, values in self.features.items()}
        return Candidates([self.passages[row] for row in kept], features)

    def given(self, **features: Values) -> "Candidates":
        return Candidates(self.passages, self.features | features)

    def best(self, scores: Values, limit: int) -> "Candidates":
        return self.rows(np.argsort(-scores, kind="stable")[:limit])


class Linear(Record):
    weights: dict[str, float]
    bias: float = 0.0

    def __call__(self, features: Mapping[str, Values]) -> Values:
        terms = [weight * features[name] for name, weight in self.weights.items()]
        total: Values = np.sum(terms, axis=0) + self.bias
        return total


class Stage(Record):
    """Log odds of helping: the `screen`'s before the judge has read a passage, and then `odds`."""

    screen: Linear
    odds: Linear


class Ranker(Manifest):
    """`standing` only compares the checks of one claim, and is a feature of their stage."""

    format: Literal[1] = 1
    standing: Linear
    checks: Stage
    others: Stage


@functools.cache
def shipped_ranker() -> Ranker:
    return Ranker.load(WEIGHTS / RANKER_FOLDER)
