"""The monitor's model: one encoder pass for a sentence, then a small network over its context."""

import functools
import threading
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import cachetools
import numpy as np
from pydantic import Field
from scipy.special import expit, softmax

from debatewatch.core.folders import fingerprint
from debatewatch.core.formats import Manifest
from debatewatch.core.models.context import (
    CONTEXT_FILE,
    RELATION_CLASSES,
    SCORES,
    SLOTS,
    slots_of,
    traits_of,
)
from debatewatch.core.models.graph import CORES, CompiledGraph, open_session
from debatewatch.core.models.heads import ENCODER_FOLDER, Floats
from debatewatch.core.models.neutral_text import neutral_text
from debatewatch.core.records import (
    ASKING_ROLES,
    CORPUS_TYPES,
    FALLACY_TYPES,
    Record,
    Relation,
    RelationLabel,
    Result,
    Sentence,
    Window,
)
from debatewatch.core.windows import quoted_question

SHIPPED_MODEL = Path(__file__).parent / "weights" / "detector"
CACHED_SENTENCES = 4096
_MOST_RELATIONS = 3


class OperatingPoint(Record):
    """On dev, a threshold gave this many flags an hour, and this share of them were right."""

    flags_per_hour: float
    threshold: float
    precision: float


class Calibration(Record):
    """A logistic function of some of the raw scores."""

    weights: dict[str, float]
    bias: float = 0.0

    def __call__(self, scores: Floats) -> Any:
        weighted = (w * scores[..., SCORES.index(name)] for name, w in self.weights.items())
        return expit(self.bias + sum(weighted))


class DetectorManifest(Manifest):
    """`probability_threshold` has the best F1 on the corpus's labels. It decides no flag."""

    format: Literal[1, 2] = 2
    flag_threshold: float
    probability_threshold: float | None = None
    relation_threshold: float
    denial_threshold: float = 1.0
    operating_points: list[OperatingPoint]
    calibrations: dict[str, Calibration] = Field(default_factory=dict)
    types: tuple[str, ...] = FALLACY_TYPES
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


class Logits(NamedTuple):
    """The network's outputs. The last two have a row for each slot."""

    scores: Floats
    types: Floats
    corpus_types: Floats
    relations: Floats
    denials: Floats


class Finding(NamedTuple):
    """What a model of any format makes of a window."""

    probability: float
    priority: float
    checkable: float | None
    type: str
    corpus_types: Floats
    relations: list[Relation]


class Model(Protocol):
    def __call__(self, window: Window) -> Finding: ...


def relation(
    later: Sentence, earlier: Sentence, kind: tuple[RelationLabel, bool], chance: float
) -> Relation:
    label, later_is_source = kind
    source, target = (later, earlier) if later_is_source else (earlier, later)
    chance = round(float(chance), 4)
    return Relation(source=source.seq, target=target.seq, label=label, probability=chance)


def strongest(relations: list[Relation]) -> list[Relation]:
    return sorted(relations, key=lambda each: -each.probability)[:_MOST_RELATIONS]


def relations_in(
    slots: list[Sentence], logits: Logits, threshold: float, denial_threshold: float
) -> list[Relation]:
    """A denial is linked to its likeliest target. Slot 0 stands for denying nothing."""
    chances = softmax(logits.relations[1 : len(slots)], axis=1)[:, 1:]
    found = {
        slot: relation(slots[0], slots[slot], RELATION_CLASSES[row.argmax()], row.max())
        for slot in (1 + np.flatnonzero(chances.max(1, initial=0) >= threshold))
        for row in [chances[slot - 1]]
    }
    denied = softmax(logits.denials[: len(slots)])
    if len(slots) > 1 and 1 - denied[0] >= denial_threshold:
        slot = 1 + denied[1:].argmax()
        found[slot] = relation(slots[0], slots[slot], ("attack", True), 1 - denied[0])
    return strongest(list(found.values()))


class Network:
    """The encoder and the context network of a model's folder."""

    def __init__(self, folder: Path, *, int8: bool = True, threads: int = CORES) -> None:
        encoder = CompiledGraph(folder / ENCODER_FOLDER, int8=int8, threads=threads)
        # With a condition, a thread waits for the vector that another is making.
        kept = cachetools.cached(
            cachetools.LRUCache(CACHED_SENTENCES), condition=threading.Condition()
        )
        self._vector = kept(lambda text: encoder(neutral_text(text)).mean(0))
        self._context = open_session(folder / CONTEXT_FILE, 1)

    def __call__(self, window: Window) -> tuple[list[Sentence], Logits]:
        slots = slots_of(window)
        read = [self._vector(each.text) for each in slots]
        vectors = np.zeros((1, SLOTS, len(read[0])), np.float32)
        vectors[0, : len(slots)] = read
        inputs = {"vectors": vectors, "traits": traits_of(window, slots)[None]}
        return slots, Logits(*(each[0] for each in self._context.run(None, inputs)))


def _find(network: Network, manifest: DetectorManifest, window: Window) -> Finding:
    slots, logits = network(window)
    chances = {name: float(each(logits.scores)) for name, each in manifest.calibrations.items()}
    thresholds = manifest.relation_threshold, manifest.denial_threshold
    return Finding(
        probability=chances["probability"],
        priority=chances["priority"],
        checkable=round(chances["checkable"], 4),
        type=manifest.types[logits.types.argmax()],
        corpus_types=softmax(logits.corpus_types),
        relations=relations_in(slots, logits, *thresholds),
    )


class Detector:
    """With `flag_everyone`, moderators and the audience can be flagged too."""

    def __init__(
        self,
        folder: Path = SHIPPED_MODEL,
        *,
        int8: bool = True,
        flags_per_hour: float | None = None,
        flag_everyone: bool = False,
        threads: int = CORES,
    ) -> None:
        self.manifest = manifest = DetectorManifest.load(folder)
        point = flags_per_hour and manifest.operating_point(flags_per_hour)
        self.threshold = point.threshold if point else manifest.flag_threshold
        base_name = str(manifest.recipe["base"]).rpartition("/")[2]
        self.name = f"{base_name}-{fingerprint(folder)}"
        self._spared = () if flag_everyone else ASKING_ROLES
        self._model: Model
        if manifest.format == 1:
            from debatewatch.core.models.first_detector import FirstModel

            self._model = FirstModel(folder, manifest, int8=int8, threads=threads)
        else:
            network = Network(folder, int8=int8, threads=threads)
            self._model = functools.partial(_find, network, manifest)

    def relate(self, window: Window) -> tuple[Relation, ...]:
        return tuple(self._model(window).relations)

    def detect(self, window: Window) -> Result:
        sentence, found = window.sentence, self._model(window)
        priority = round(found.priority, 4)
        return Result(
            debate=window.debate,
            seq=sentence.seq,
            speaker=sentence.speaker,
            name=sentence.name,
            role=sentence.role,
            start=sentence.start,
            end=sentence.end,
            text=sentence.text,
            probability=round(found.probability, 4),
            priority=priority,
            flagged=priority >= self.threshold and sentence.role not in self._spared,
            type=found.type,
            type_probabilities={
                name: round(chance, 4)
                for name, chance in zip(CORPUS_TYPES, found.corpus_types.tolist(), strict=True)
            },
            checkable=found.checkable,
            question=quoted_question(window),
            relations=tuple(found.relations),
            model=self.name,
        )
