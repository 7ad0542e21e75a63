"""A task's examples, and the two ways in which they are thinned and split."""

import collections
import random
from collections.abc import Callable, Hashable, Sequence
from typing import Literal, TypeVar, get_args

from debatewatch.core.records import CORPUS_TYPES, Record, Relation, Window
from debatewatch.ray_jobs.sweep.experiment import Protocol, Task

Part = Literal["train", "dev", "test"]
PARTS: tuple[Part, ...] = get_args(Part)
Item = TypeVar("Item")
# Where a task has a negative class, it comes first.
LABELS: dict[Task, tuple[str, ...]] = {
    "detection": ("no_fallacy", "fallacy"),
    "classification": CORPUS_TYPES,
    "relations": ("no_relation", "support", "attack"),
    "propaganda": ("no_propaganda", "propaganda"),
}
_TENTHS: tuple[Part, ...] = ("train",) * 4 + ("dev",) + ("train",) * 4 + ("test",)


class Row(Record):
    """A sentence and its turn, or a relation's source and target. Queries come from `window`."""

    id: str
    text: str
    context: str
    label: int
    window: Window | None = None
    relations: tuple[Relation, ...] = ()


class Rows(Record):
    format: Literal[1] = 1
    task: Task
    protocol: Protocol
    parts: dict[Part, list[Row]]

    @property
    def labels(self) -> tuple[str, ...]:
        return LABELS[self.task]


def sampled(items: Sequence[Item], most: int | None) -> list[Item]:
    return random.Random(0).sample(items, len(items) if most is None else min(most, len(items)))


def split_in_tenths(
    items: Sequence[Item], stratum: Callable[[Item], Hashable]
) -> dict[Part, list[Item]]:
    """80/10/10 within each stratum."""
    strata = collections.defaultdict(list)
    for item in sampled(items, None):
        strata[stratum(item)].append(item)
    parts: dict[Part, list[Item]] = {part: [] for part in _TENTHS}
    for place, item in enumerate(item for members in strata.values() for item in members):
        parts[_TENTHS[place % 10]].append(item)
    return parts


def thinned(items: Sequence[Item], positive: Callable[[Item], bool], ratio: int) -> list[Item]:
    """Every positive, and `ratio` times as many negatives."""
    kept = [item for item in items if positive(item)]
    return kept + sampled([item for item in items if not positive(item)], ratio * len(kept))
