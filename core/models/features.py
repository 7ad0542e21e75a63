"""What the relation and fallacy heads see. Training and inference share these functions."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from debatewatch.core.models.heads import Floats
from debatewatch.core.records import CONTEXT_SENTENCES, RelationLabel, Window

# Class 0 is no relation. The rest give the label, and whether the later sentence is the source.
RELATION_CLASSES: tuple[tuple[RelationLabel, bool], ...] = (
    ("support", True),
    ("support", False),
    ("attack", True),
    ("attack", False),
)


@dataclass(frozen=True)
class Reading:
    """One sentence, alone. `fallacy` is the encoder's raw score, and `lexical` the lexicon's."""

    text: str
    vector: Floats
    fallacy: float
    lexical: float
    types: Floats
    components: Floats

    @property
    def scores(self) -> Floats:
        return np.array([self.fallacy, self.lexical], np.float32)

    @property
    def traits(self) -> list[float]:
        return [*self.components, math.log(len(self.text.split())), float(self.text.endswith("?"))]


def _content_words(text: str) -> set[str]:
    return {word[:6] for word in re.findall(r"\w{5,}", text.lower())}


def _cosine(one: Floats, other: Floats) -> float:
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9))


def pair_features(
    window: Window, readings: Sequence[Reading], centre: Floats, projection: Floats
) -> Floats:
    """One row for each earlier sentence. `readings` covers those, then the current one."""
    vectors = np.stack([reading.vector for reading in readings]) - centre
    projected = vectors @ projection
    current, words = readings[-1], _content_words(readings[-1].text)
    rows = []
    for index, earlier in enumerate(window.earlier):
        between = window.earlier[index:]
        scalars = [
            float(earlier.speaker == window.sentence.speaker),
            float(all(each.speaker == window.sentence.speaker for each in between)),
            _cosine(vectors[index], vectors[-1]),
            math.log1p(len(words & _content_words(readings[index].text))),
            math.log1p(sum(len(each.text) for each in between[1:])) / 3,
            *(float(len(between) == distance + 1) for distance in range(CONTEXT_SENTENCES)),
            *readings[index].traits,
            *current.traits,
        ]
        pair = projected[index], projected[-1], projected[index] * projected[-1]
        rows.append(np.concatenate([scalars, *pair]))
    return np.array(rows, np.float32)
