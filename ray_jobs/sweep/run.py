"""`sweep`: prepares the inputs, runs what is not yet stored, and reports."""

import contextlib
import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import httpx
from huggingface_hub import hf_hub_download
from pydantic import Field

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.formats import Manifest
from debatewatch.core.sweep_reports import REPORT_FOLDER, SweepReport, report_folder
from debatewatch.kb.indexes import open_index
from debatewatch.kb.location import Location
from debatewatch.ray_jobs.cluster import connected
from debatewatch.ray_jobs.sweep.data.datasets import Datasets
from debatewatch.ray_jobs.sweep.experiment import Experiment
from debatewatch.ray_jobs.sweep.report.files import write_report
from debatewatch.ray_jobs.sweep.search.progress import Progress, in_brief
from debatewatch.ray_jobs.sweep.search.stages import Inputs
from debatewatch.ray_jobs.sweep.storage import Storage

log = logging.getLogger(__name__)

# No sweep can have this name.
_SHARED = "_shared"


class Sweep(Manifest):
    """Holds a sweep to the knowledge bases and the hub commits that it began with.

    Format 1 noted no commits. Such a sweep stays in it, so that its finished trials still count.
    """

    format: Literal[1, 2] = 2
    experiment: Experiment
    indexes: dict[str, str]
    commits: dict[str, str] = Field(default_factory=dict)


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


def _begun(experiment: Experiment, around: Surroundings, own: Storage) -> Sweep:
    sweep = Sweep(experiment=experiment, indexes={})
    if own.holds("settings", Sweep):
        sweep = own.load("settings", Sweep).model_copy(update={"experiment": experiment})
    for embedder in experiment.used_embedders:
        if embedder not in sweep.indexes:
            sweep.indexes[embedder] = open_index(around.locate(embedder)).version
    for model in experiment.models if sweep.format > 1 else ():
        if model not in sweep.commits and not Path(model).is_dir():
            # The check of the models will say why one is out of reach.
            with contextlib.suppress(OSError, ValueError, httpx.HTTPError):
                sweep.commits[model] = Path(hf_hub_download(model, "config.json")).parent.name
    own.save("settings", sweep)
    return sweep


def _last_change(folder: str) -> str:
    return str(max((file.stat().st_mtime_ns for file in Path(folder).glob("*")), default=""))


def prepare(
    experiment: Experiment, around: Surroundings, own: Storage, shared: Storage
) -> Progress:
    """Stores the rows, and finds what is finished already."""
    sweep = _begun(experiment, around, own)
    datasets = Datasets(experiment, around.data, around.detector, shared)
    if sweep.format == 1:
        datasets.adopt_first_format()
    inputs = Inputs(
        rows={name: datasets.key(name) for name in experiment.datasets},
        indexes=sweep.indexes,
        revisions={m: sweep.commits.get(m) or _last_change(m) for m in experiment.models},
    )
    return Progress(experiment, inputs, shared)


def check_models(progress: Progress, trusted: Collection[str]) -> None:
    """So that a model that cannot run is known in the first minute, and not when its turn comes."""
    from debatewatch.ray_jobs.sweep.models.checks import check_model

    for model, revision in progress.inputs.revisions.items():
        encoder = model in progress.experiment.encoders
        try:
            check_model(model, revision, encoder=encoder, trusted=model in trusted)
        except Exception as error:  # A model's own code can fail in any way.
            progress.unusable[model] = in_brief(error)
            log.warning("Going on without %s. %s", model, progress.unusable[model])


def run_sweep(name: str, experiment: Experiment, around: Surroundings) -> SweepReport:
    experiment = _with_absolute_models(experiment)
    root = Storage.at(around.storage or around.home / "sweeps")
    own = root / name
    try:
        progress = prepare(experiment, around, own, root / _SHARED)
    except OSError as error:
        raise DebatewatchError(f"Cannot prepare the sweep in {root.root}: {error}") from None
    if progress.stages().pending:
        check_models(progress, around.trusted)
    if progress.stages().pending and len(progress.unusable) < len(experiment.models):
        log.info("%d jobs are finished already. Starting the rest.", len(progress.outcomes))
        locations = {embedder: around.locate(embedder) for embedder in progress.inputs.indexes}
        with connected(around.home):
            from debatewatch.ray_jobs.sweep.search.tuner import Shares, run_jobs

            shares = Shares(around.encoder_gpus, around.decoder_gpus)
            run_jobs(progress, shares, own, locations, around.trusted)

    folder = report_folder(around.home, name)
    report = write_report(progress, folder)
    if around.storage:
        for file in list(folder.iterdir()):
            (own / REPORT_FOLDER).write(file.name, file.read_bytes())
    log.info("The report and the predictions are in %s", folder)
    if not any(found.baselines for found in progress.stages().findings.values()):
        raise DebatewatchError(f"Every trial failed. {next(iter(progress.failures.values()))}")
    return report
