"""The monitor's model: one encoder pass for a sentence, then small heads over cached vectors."""

import functools
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.numpy
from scipy.special import expit, softmax

from debatewatch.core.folders import fingerprint
from debatewatch.core.formats import Manifest
from debatewatch.core.models.features import RELATION_CLASSES, Reading, pair_features
from debatewatch.core.models.graph import CORES, CompiledGraph
from debatewatch.core.models.heads import ENCODER_FOLDER, HEADS_FILE, Floats, Heads, linear
from debatewatch.core.models.lexicon import lexical_score
from debatewatch.core.models.neutral_text import neutral_text
from debatewatch.core.records import (
    ASKING_ROLES,
    CORPUS_TYPES,
    Record,
    Relation,
    Result,
    Sentence,
    Window,
)
from debatewatch.core.windows import quoted_question

SHIPPED_MODEL = Path(__file__).parent / "weights" / "detector"
_CACHED_SENTENCES = 4096
_MOST_RELATIONS = 3


class OperatingPoint(Record):
    """On dev, a threshold gave this many flags an hour, and this share held a labelled fallacy."""

    flags_per_hour: float
    threshold: float
    precision: float


class DetectorManifest(Manifest):
    format: Literal[1] = 1
    flag_threshold: float
    relation_threshold: float
    operating_points: list[OperatingPoint]
    recipe: dict[str, Any]
    trained_on: list[str]

    def operating_point(self, flags_per_hour: float) -> OperatingPoint:
        rates, thresholds, precisions = zip(
            *((p.flags_per_hour, p.threshold, p.precision) for p in self.operating_points),
            strict=True,
        )
        return OperatingPoint(
            flags_per_hour=flags_per_hour,
            threshold=float(np.interp(flags_per_hour, rates, thresholds)),
            precision=float(np.interp(flags_per_hour, rates, precisions)),
        )


def reading_of(text: str, vector: Floats, heads: Heads) -> Reading:
    return Reading(
        text=text,
        vector=vector,
        fallacy=float(linear(heads, "fallacy", vector)[0]),
        lexical=lexical_score(text, heads),
        types=linear(heads, "types", vector),
        components=linear(heads, "components", vector),
    )


def infer_relations(
    window: Window, readings: list[Reading], heads: Heads, threshold: float
) -> tuple[Relation, ...]:
    """The likeliest relations between the sentence and those before it, strongest first."""
    if not window.earlier:
        return ()
    features = pair_features(window, readings, heads["pairs.centre"], heads["pairs.projection"])
    hidden = np.maximum(linear(heads, "pairs.hidden", features), 0)
    chances = softmax(linear(heads, "pairs.output", hidden), axis=1)[:, 1:]
    relations = []
    for earlier, row in zip(window.earlier, chances, strict=True):
        if row.max() >= threshold:
            label, later_is_source = RELATION_CLASSES[row.argmax()]
            ends = window.sentence.seq, earlier.seq
            source, target = ends if later_is_source else ends[::-1]
            probability = round(float(row.max()), 4)
            relations.append(
                Relation(source=source, target=target, label=label, probability=probability)
            )
    return tuple(sorted(relations, key=lambda each: -each.probability)[:_MOST_RELATIONS])


class Detector:
    def __init__(
        self,
        folder: Path = SHIPPED_MODEL,
        *,
        int8: bool = True,
        threshold: float | None = None,
        threads: int = CORES,
    ) -> None:
        self.manifest = DetectorManifest.load(folder)
        self.threshold = self.manifest.flag_threshold if threshold is None else threshold
        base_name = str(self.manifest.recipe["base"]).rpartition("/")[2]
        self.name = f"{base_name}-{fingerprint(folder)}"
        encoder = CompiledGraph(folder / ENCODER_FOLDER, int8=int8, threads=threads)
        self._heads = heads = safetensors.numpy.load_file(folder / HEADS_FILE)
        self._read = functools.lru_cache(_CACHED_SENTENCES)(
            lambda text: reading_of(text, encoder(text).mean(0), heads)
        )

    def read(self, sentence: Sentence) -> Reading:
        return self._read(neutral_text(sentence.text))

    def relate(self, window: Window) -> tuple[Relation, ...]:
        readings = list(map(self.read, (*window.earlier, window.sentence)))
        return infer_relations(window, readings, self._heads, self.manifest.relation_threshold)

    def detect(self, window: Window) -> Result:
        sentence = window.sentence
        reading = self.read(sentence)
        probability = round(float(expit(linear(self._heads, "calibration", reading.scores)[0])), 4)
        types = softmax(reading.types)
        return Result(
            debate=window.debate,
            seq=sentence.seq,
            speaker=sentence.speaker,
            name=sentence.name,
            role=sentence.role,
            start=sentence.start,
            end=sentence.end,
            text=sentence.text,
            probability=probability,
            priority=probability,
            flagged=probability >= self.threshold and sentence.role not in ASKING_ROLES,
            question=quoted_question(window),
            type=CORPUS_TYPES[types.argmax()],
            type_probabilities={
                name: round(float(chance), 4)
                for name, chance in zip(CORPUS_TYPES, types, strict=True)
            },
            relations=self.relate(window),
            model=self.name,
        )


def load_detector(
    folder: Path = SHIPPED_MODEL, *, flags_per_hour: float | None = None, threads: int = CORES
) -> Detector:
    point = flags_per_hour and DetectorManifest.load(folder).operating_point(flags_per_hour)
    return Detector(folder, threshold=point.threshold if point else None, threads=threads)
