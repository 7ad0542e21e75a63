"""Makes each task's rows once, and keeps them in the sweep's storage."""

import functools
import hashlib
import json
from pathlib import Path
from typing import Literal

from debatewatch.core.corpora.elecdeb import Archive
from debatewatch.core.corpora.elecdeb_labels import LabelledDebate
from debatewatch.core.corpora.liararg import read_pairs
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.folders import fingerprint
from debatewatch.core.models.detector import Detector
from debatewatch.ray_jobs.sweep.data import debate_rows
from debatewatch.ray_jobs.sweep.data.debate_rows import Parts
from debatewatch.ray_jobs.sweep.data.propaganda_rows import propaganda_rows
from debatewatch.ray_jobs.sweep.data.rows import LABELS, PARTS, Row, Rows, sampled
from debatewatch.ray_jobs.sweep.experiment import Experiment, Task
from debatewatch.ray_jobs.sweep.storage import Storage

# `transfer` learns from the relation task, and has propaganda's pairs in place of a test part.
Name = Task | Literal["transfer"]


class Datasets:
    """`detector` is the model that predicts relations under the live protocol."""

    def __init__(
        self, experiment: Experiment, data: Path | None, detector: Path, shared: Storage
    ) -> None:
        self._experiment, self._data, self._detector = experiment, data, detector
        self._shared = shared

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

    def _parts(self, name: Name) -> Parts:
        experiment = self._experiment
        match name:
            case "detection":
                relate = Detector(self._detector).relate if experiment.protocol == "live" else None
                return debate_rows.detection_rows(self._debates, experiment, relate)
            case "classification":
                return debate_rows.classification_rows(self._debates, self._stored("detection"))
            case "relations":
                return self._liararg or debate_rows.relation_rows(self._debates, experiment)
            case "propaganda":
                return self._news[0]
            case "transfer":
                return self._stored("relations") | {"test": self._news[1]}

    def _stored(self, name: Name) -> Parts:
        return self._shared.load(self.key(name), Rows).parts

    def key(self, name: Name) -> str:
        """Where the rows are stored. They are made now if they are not there yet."""
        experiment = self._experiment
        causes: list[object] = [name, experiment.protocol, experiment.rows, experiment.turn_words]
        if name in ("detection", "classification") and experiment.protocol == "live":
            causes.append(fingerprint(self._detector))
        if name in ("relations", "transfer"):
            causes.append(repr(self._liararg))
        if name == "transfer":
            causes.append(experiment.reach)
        key = f"{name}-{hashlib.sha256(json.dumps(causes).encode()).hexdigest()[:12]}"
        if not self._shared.holds(key, Rows):
            parts = self._parts(name)
            if empty := [part for part in PARTS if not parts[part]]:
                raise DebatewatchError(f"The task {name} has no {empty[0]} rows. Raise `rows`.")
            task = "relations" if name == "transfer" else name
            self._shared.save(key, Rows(task=task, protocol=experiment.protocol, parts=parts))
        return key
