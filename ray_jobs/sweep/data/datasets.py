"""Makes each task's rows once, and keeps them in the sweep's storage."""

import functools
import hashlib
import json
from pathlib import Path

from debatewatch.core.corpora.elecdeb import Archive
from debatewatch.core.corpora.elecdeb_labels import LabelledDebate
from debatewatch.core.corpora.liararg import read_pairs
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.folders import fingerprint
from debatewatch.core.models.detector import Detector
from debatewatch.ray_jobs.sweep.data import debate_rows
from debatewatch.ray_jobs.sweep.data.debate_rows import Parts, Relate
from debatewatch.ray_jobs.sweep.data.propaganda_rows import propaganda_rows
from debatewatch.ray_jobs.sweep.data.rows import LABELS, PARTS, Row, Rows, sampled
from debatewatch.ray_jobs.sweep.experiment import Dataset, Experiment, Task
from debatewatch.ray_jobs.sweep.storage import Storage

_TASKS: dict[Dataset, Task] = {"transfer": "relations", "leaking": "detection"}


def _key(name: Dataset, causes: list[object]) -> str:
    return f"{name}-{hashlib.sha256(json.dumps(causes).encode()).hexdigest()[:12]}"


class Datasets:
    """`detector` is the model that predicts relations under the live protocol."""

    def __init__(
        self, experiment: Experiment, data: Path | None, detector: Path, shared: Storage
    ) -> None:
        self._experiment, self._data, self._detector = experiment, data, detector
        self._shared = shared
        self._keys: dict[Dataset, str] = {}

    @functools.cached_property
    def _debates(self) -> list[LabelledDebate]:
        return debate_rows.usable_debates(Archive(self._data))

    @functools.cached_property
    def _news(self) -> tuple[Parts, list[Row]]:
        return propaganda_rows(self._data, self._experiment)

    @functools.cached_property
    def _liararg(self) -> Parts | None:
        if (folder := self._experiment.liararg) is None:
            return None
        labels, most = LABELS["relations"], self._experiment.rows
        return {
            part: [
                Row(id=f"{part}#{n}", text=source, context=target, label=labels.index(label))
                for n, (source, target, label) in enumerate(sampled(read_pairs(folder, part), most))
            ]
            for part in PARTS
        }

    def _rows(self, name: Dataset, relate: Relate | None) -> Rows:
        experiment = self._experiment
        match name:
            case "detection":
                parts = debate_rows.detection_rows(self._debates, experiment, relate)
            case "classification":
                parts = debate_rows.classification_rows(self._debates, self._stored("detection"))
            case "leaking":
                parts = debate_rows.leaking_rows(self._debates, self._stored("detection"))
            case "relations":
                parts = self._liararg or debate_rows.relation_rows(self._debates, experiment)
            case "propaganda":
                parts = self._news[0]
            case "transfer":
                parts = self._stored("relations") | {"test": self._news[1]}
        if empty := [part for part in PARTS if not parts[part]]:
            raise DebatewatchError(f"The task {name} has no {empty[0]} rows. Raise `rows`.")
        return Rows(task=_TASKS.get(name, name), protocol=experiment.protocol, parts=parts)

    def _stored(self, name: Dataset) -> Parts:
        return self._shared.load(self.key(name), Rows).parts

    def key(self, name: Dataset) -> str:
        """Stores the rows under a digest of their content, so that a changed corpus shows."""
        if name not in self._keys:
            # Relations are slow to predict, so the key has their detector in their place.
            predicted = (name, self._experiment.protocol) == ("detection", "live")
            rows = self._rows(name, (lambda _: ()) if predicted else None)
            key = _key(name, [rows.model_dump_json(), predicted and fingerprint(self._detector)])
            if not self._shared.holds(key, Rows):
                if predicted:
                    rows = self._rows(name, Detector(self._detector).relate)
                self._shared.save(key, rows)
            self._keys[name] = key
        return self._keys[name]

    def adopt_first_format(self) -> None:
        """Keeps the rows that a format 1 sweep began with. They were named by settings alone."""
        experiment = self._experiment
        for name in experiment.datasets:
            causes: list[object] = [name, experiment.protocol, experiment.rows]
            causes.append(experiment.turn_words)
            if name in ("detection", "classification") and experiment.protocol == "live":
                causes.append(fingerprint(self._detector))
            if name in ("relations", "transfer"):
                causes.append(repr(self._liararg))
            if name == "transfer":
                causes.append(experiment.reach)
            if self._shared.holds(key := _key(name, causes), Rows):
                self._keys[name] = key
