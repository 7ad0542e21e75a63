"""Runs the models of format 1, which users may have trained: one score, six types, no context."""

import functools
import itertools
import math
import re
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from scipy.special import expit, softmax

from debatewatch.core.models.context import RELATION_CLASSES
from debatewatch.core.models.detector import (
    CACHED_SENTENCES,
    DetectorManifest,
    Finding,
    relation,
    strongest,
)
from debatewatch.core.models.graph import CompiledGraph
from debatewatch.core.models.heads import ENCODER_FOLDER, HEADS_FILE, Floats, Heads, linear
from debatewatch.core.models.neutral_text import neutral_text
from debatewatch.core.records import CONTEXT_SENTENCES, CORPUS_TYPES, Relation, Window


class _Reading(NamedTuple):
    text: str
    vector: Floats
    words: set[str]
    traits: list[float]


def _lexical_score(text: str, heads: Heads) -> float:
    """A linear model of words, pairs and stems, with their rarities scaled to unit length."""
    words = re.findall(r"\w+", text.lower())
    named = (*words, *map(" ".join, itertools.pairwise(words)), *(f"{w[:5]}-" for w in words))
    terms = np.unique(np.array([zlib.crc32(term.encode()) for term in named], np.uint32))
    known = heads["lexicon.terms"]
    rows = np.minimum(np.searchsorted(known, terms), len(known) - 1)
    rows = rows[known[rows] == terms]
    rarities = heads["lexicon.rarity"][rows]
    return float(rarities @ heads["lexicon.weight"][rows] / max(np.linalg.norm(rarities), 1e-9))


def _pair_features(window: Window, readings: list[_Reading], heads: Heads) -> Floats:
    vectors = np.stack([reading.vector for reading in readings]) - heads["pairs.centre"]
    projected, norms = vectors @ heads["pairs.projection"], np.linalg.norm(vectors, axis=1)
    rows = []
    for index, earlier in enumerate(window.earlier):
        between = window.earlier[index:]
        scalars = [
            float(earlier.speaker == window.sentence.speaker),
            float(all(each.speaker == window.sentence.speaker for each in between)),
            vectors[index] @ vectors[-1] / (norms[index] * norms[-1] + 1e-9),
            math.log1p(len(readings[-1].words & readings[index].words)),
            math.log1p(sum(len(each.text) for each in between[1:])) / 3,
            *(float(len(between) == distance + 1) for distance in range(CONTEXT_SENTENCES)),
            *readings[index].traits,
            *readings[-1].traits,
        ]
        pair = projected[index], projected[-1], projected[index] * projected[-1]
        rows.append(np.concatenate([scalars, *pair]))
    return np.array(rows, np.float32)


class FirstModel:
    def __init__(
        self, folder: Path, manifest: DetectorManifest, *, int8: bool, threads: int
    ) -> None:
        self._encoder = CompiledGraph(folder / ENCODER_FOLDER, int8=int8, threads=threads)
        self._heads = safetensors.numpy.load_file(folder / HEADS_FILE)
        self._threshold = manifest.relation_threshold
        self._read = functools.lru_cache(CACHED_SENTENCES)(self._reading)

    def _reading(self, said: str) -> _Reading:
        vector = self._encoder(text := neutral_text(said)).mean(0)
        shape = math.log(len(text.split())), float(text.endswith("?"))
        words = {word[:6] for word in re.findall(r"\w{5,}", text.lower())}
        return _Reading(text, vector, words, [*linear(self._heads, "components", vector), *shape])

    def _relations(self, window: Window) -> list[Relation]:
        if not window.earlier:
            return []
        readings = [self._read(each.text) for each in (*window.earlier, window.sentence)]
        hidden = linear(self._heads, "pairs.hidden", _pair_features(window, readings, self._heads))
        chances = softmax(linear(self._heads, "pairs.output", np.maximum(hidden, 0)), axis=1)[:, 1:]
        return strongest(
            [
                relation(window.sentence, earlier, RELATION_CLASSES[row.argmax()], row.max())
                for earlier, row in zip(window.earlier, chances, strict=True)
                if row.max() >= self._threshold
            ]
        )

    def __call__(self, window: Window) -> Finding:
        text, vector, *_ = self._read(window.sentence.text)
        heads = self._heads
        scores = np.array([linear(heads, "fallacy", vector)[0], _lexical_score(text, heads)])
        chance = float(expit(linear(heads, "calibration", scores)[0]))
        types = softmax(linear(heads, "types", vector))
        kind = CORPUS_TYPES[types.argmax()]
        return Finding(chance, chance, None, kind, types, self._relations(window))
