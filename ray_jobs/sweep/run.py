"""`sweep`: prepares the inputs, runs what is not yet stored, and reports."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.formats import Manifest
from debatewatch.core.sweep_reports import REPORT_FOLDER, SweepReport, report_folder
from debatewatch.kb.indexes import open_index
from debatewatch.kb.location import Location
from debatewatch.ray_jobs.cluster import connected
from debatewatch.ray_jobs.sweep.data.datasets import Datasets, Name
from debatewatch.ray_jobs.sweep.experiment import Experiment
from debatewatch.ray_jobs.sweep.report.files import write_report
from debatewatch.ray_jobs.sweep.search.progress import Progress
from debatewatch.ray_jobs.sweep.search.stages import Inputs
from debatewatch.ray_jobs.sweep.storage import Storage
from debatewatch.ray_jobs.sweep.workshop import Workshop

log = logging.getLogger(__name__)

# No sweep can have this name.
_SHARED = "_shared"


class Sweep(Manifest):
    """`indexes` holds a sweep to the knowledge base that it began with."""

    format: Literal[1] = 1
    experiment: Experiment
    indexes: dict[str, str]


@dataclass(frozen=True)
class Surroundings:
    """What a sweep needs that cannot change its results' meaning."""

    home: Path
    data: Path | None
    detector: Path
    locate: Callable[[str], Location]
    storage: str | None = None
    trusted: Collection[str] = ()
    encoder_gpus: float | None = None
    decoder_gpus: float | None = None


def _with_absolute_models(experiment: Experiment) -> Experiment:
    """Workers run in folders of their own."""

    def placed(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(str(Path(n).resolve()) if Path(n).is_dir() else n for n in names)

    kinds = ("encoders", "decoders", "embedders")
    return experiment.model_copy(update={k: placed(getattr(experiment, k)) for k in kinds})


def _revision(model: str) -> str:
    return str(max((file.stat().st_mtime_ns for file in Path(model).glob("*")), default=""))


def _inputs(experiment: Experiment, around: Surroundings, own: Storage, shared: Storage) -> Inputs:
    indexes = own.load("settings", Sweep).indexes if own.holds("settings", Sweep) else {}
    used = {c.embedder for task in experiment.ordered_tasks for c in experiment.tried(task)}
    for embedder in sorted(used - indexes.keys()):
        indexes[embedder] = open_index(around.locate(embedder)).version
    own.save("settings", Sweep(experiment=experiment, indexes=indexes))
    datasets = Datasets(experiment, around.data, around.detector, shared)
    names: list[Name] = [*experiment.ordered_tasks]
    if experiment.tried("propaganda") and "propaganda" in names:
        names.append("transfer")
    return Inputs(
        rows={name: datasets.key(name) for name in names},
        indexes=indexes,
        revisions={model: _revision(model) for model in experiment.models},
    )


def run_sweep(name: str, experiment: Experiment, around: Surroundings) -> SweepReport:
    experiment = _with_absolute_models(experiment)
    root = Storage.at(around.storage or around.home / "sweeps")
    own, shared = root / name, root / _SHARED
    try:
        progress = Progress(experiment, _inputs(experiment, around, own, shared), shared)
    except OSError as error:
        raise DebatewatchError(f"Cannot prepare the sweep in {root.root}: {error}") from None
    if progress.stages().pending:
        log.info("%d jobs are finished already. Starting the rest.", len(progress.outcomes))
        locations = {embedder: around.locate(embedder) for embedder in progress.inputs.indexes}
        with connected(around.home):
            from debatewatch.ray_jobs.sweep.search.tuner import Shares, run_jobs

            workshop = Workshop(shared, locations, frozenset(around.trusted))
            run_jobs(progress, workshop, Shares(around.encoder_gpus, around.decoder_gpus), own)

    folder = report_folder(around.home, name)
    report = write_report(progress, folder)
    if around.storage:
        for file in list(folder.iterdir()):
            (own / REPORT_FOLDER).write(file.name, file.read_bytes())
    log.info("The report and the predictions are in %s", folder)
    if not any(found.baselines for found in progress.stages().findings.values()):
        raise DebatewatchError(f"Every trial failed. {next(iter(progress.failures.values()))}")
    return report
