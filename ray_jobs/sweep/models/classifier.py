"""Trains and applies any of the sweep's classifiers, with the loop that `train` uses."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import more_itertools
import torch

from debatewatch.ray_jobs.sweep.jobs import Trial
from debatewatch.ray_jobs.training.loop import batched_by_length, fit, mixed_precision


class Sample(NamedTuple):
    text: str
    context: str
    passages: tuple[str, ...]
    label: int

    @property
    def length(self) -> int:
        return sum(map(len, (self.text, self.context, *self.passages)))


class Classifier(Protocol):
    model: Any

    @property
    def tokens(self) -> int:
        """How many it has read, padding included."""

    def loss(self, batch: Sequence[Sample]) -> torch.Tensor: ...

    def chances(self, batch: Sequence[Sample]) -> torch.Tensor: ...


def learn(classifier: Classifier, samples: Sequence[Sample], trial: Trial) -> None:
    rng = random.Random(trial.seed)

    def length(sample: Sample) -> int:
        return sample.length if trial.grouped else 0

    steps = [
        batch
        for _ in range(trial.epochs)
        for batch in batched_by_length(samples, trial.batch_size, length, rng)
    ]
    if steps:
        rate = trial.learning_rate
        fit(classifier.model, steps, classifier.loss, learning_rate=rate, seed=trial.seed)


@torch.no_grad()
def predict(classifier: Classifier, samples: Sequence[Sample], trial: Trial) -> list[list[float]]:
    classifier.model.eval()
    order = sorted(range(len(samples)), key=lambda n: samples[n].length if trial.grouped else 0)
    chances: dict[int, list[float]] = {}
    for rows in more_itertools.chunked(order, trial.batch_size):
        with mixed_precision():
            found = classifier.chances([samples[n] for n in rows])
        if not found.isfinite().all():
            raise ArithmeticError("training diverged, and the probabilities are not numbers")
        chances.update(zip(rows, found.double().round(decimals=6).tolist(), strict=True))
    return [chances[n] for n in range(len(samples))]
