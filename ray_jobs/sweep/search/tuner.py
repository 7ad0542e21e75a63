"""Runs a sweep's jobs on Ray Tune, as soon as the stages call for them."""

import contextlib
import io
import logging
import os
import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import ray
from ray import tune
from ray.tune.search import Searcher

from debatewatch.core.errors import DebatewatchError
from debatewatch.kb.location import Location
from debatewatch.ray_jobs.sweep.jobs import Job, Outcome, Retrieval
from debatewatch.ray_jobs.sweep.search.progress import Progress, in_brief
from debatewatch.ray_jobs.sweep.storage import Storage

log = logging.getLogger(__name__)

RETRIES = 2
_TUNE_SETTINGS = {
    # With a searcher of its own, Tune would otherwise start one worker at a time.
    "TUNE_MAX_PENDING_TRIALS_PG": "16",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    # Tune's handler would return from `fit` as if the sweep had finished.
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
}


@dataclass(frozen=True)
class Shares:
    """The GPUs of one trial. `None` means half for an encoder and one for a decoder, if any."""

    encoder: float | None = None
    decoder: float | None = None

    def resources(self, job: Job, locations: Mapping[str, Location]) -> dict[str, float]:
        if isinstance(job, Retrieval):
            if locations[job.configuration.embedder].server:
                return {"CPU": 1}
            # A local knowledge base is on this machine's disk alone.
            return {"CPU": 1, f"node:{ray.util.get_node_ip_address()}": 0.001}
        asked, usual = (self.encoder, 0.5) if job.method == "encoder" else (self.decoder, 1.0)
        if asked is None:
            asked = usual if ray.cluster_resources().get("GPU") else 0
        return {"CPU": 1, "GPU": asked}


def _work(
    config: dict[str, Job],
    shared: Storage,
    notes: Storage,
    locations: Mapping[str, Location],
    trusted: Collection[str],
) -> None:
    """On a worker. Each kind of job imports only what it needs: PyTorch takes many seconds."""
    job, gpus = config["job"], tuple(map(str, ray.get_gpu_ids()))
    # A worker may have died between storing its outcome and reporting it.
    if shared.holds(job.key, Outcome):
        return
    if not gpus:
        # Ray would let it use the GPUs that other trials hold.
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    try:
        if isinstance(job, Retrieval):
            from debatewatch.ray_jobs.sweep.data.passages import retrieve

            outcome = retrieve(job, shared, locations[job.configuration.embedder])
        else:
            from debatewatch.ray_jobs.sweep.models.checks import check_gpu
            from debatewatch.ray_jobs.sweep.models.trial import run_trial

            if gpus:
                check_gpu(job, trusted=job.model in trusted)
            outcome = run_trial(job, shared, trusted=job.model in trusted)
        # Last, since it is what marks the job as finished.
        node = ray.get_runtime_context().get_node_id()[:8]
        shared.save(job.key, outcome.model_copy(update={"node": node, "gpus": gpus}))
    except DebatewatchError as error:
        # A model that cannot be had will not be there on a retry.
        notes.write(job.key, str(error).encode())
    except Exception as error:
        notes.write(job.key, f"{type(error).__name__}: {error}".encode())
        raise


class _StagedSearch(Searcher):  # type: ignore[misc]
    def __init__(self, progress: Progress, notes: Storage) -> None:
        super().__init__()
        self._progress, self._notes = progress, notes
        self._running: dict[str, Job] = {}
        self._waiting = progress.stages().pending

    def suggest(self, trial_id: str) -> dict[str, Job] | str | None:
        if not self._waiting:
            return None if self._running else str(Searcher.FINISHED)
        job = self._running[trial_id] = self._waiting.pop(0)
        return {"job": job}

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        job, progress = self._running.pop(trial_id), self._progress
        if outcome := progress.look_for(job):
            score = "" if isinstance(job, Retrieval) else f"; dev {outcome.score:.3f}"
            log.info("Finished in %.0f s: %s%s", outcome.seconds, job, score)
        else:
            noted = self._notes.has(job.key)
            reason = self._notes.read(job.key).decode() if noted else "Its worker died each time."
            progress.failures[job] = in_brief(reason)
            log.warning("Failed: %s. %s", job, progress.failures[job])
        running = set(self._running.values())
        self._waiting = [job for job in progress.stages().pending if job not in running]

    def save(self, checkpoint_path: str) -> None:
        """The stored outcomes are all the state there is."""


def run_jobs(
    progress: Progress,
    shares: Shares,
    folder: Storage,
    locations: Mapping[str, Location],
    trusted: Collection[str],
) -> None:
    """Returns when nothing is pending. Tune's own files pass through `folder`.

    `locations` is by embedder. The `trusted` models may run code of their own.
    """
    os.environ.update(_TUNE_SETTINGS)
    name = f".tune-{uuid.uuid4().hex[:8]}"
    scratch = folder / name
    notes = scratch / "notes"
    work = tune.with_parameters(
        _work, shared=progress.shared, notes=notes, locations=locations, trusted=trusted
    )
    tuner = tune.Tuner(
        tune.with_resources(
            work,
            lambda config: tune.PlacementGroupFactory([shares.resources(config["job"], locations)]),
        ),
        tune_config=tune.TuneConfig(
            search_alg=_StagedSearch(progress, notes),
            num_samples=-1,
            reuse_actors=True,
            trial_dirname_creator=lambda trial: trial.trial_id,
        ),
        run_config=tune.RunConfig(
            name=name,
            storage_path=folder.root,
            storage_filesystem=folder.files,
            failure_config=tune.FailureConfig(max_failures=RETRIES),
            verbose=0,
        ),
    )
    try:
        # Tune prints a banner, whatever its verbosity, where the report belongs.
        with contextlib.redirect_stdout(io.StringIO()):
            tuner.fit()
    finally:
        folder.files.delete_dir(scratch.root)
