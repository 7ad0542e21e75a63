"""Runs one job on a worker. Each kind imports only what it needs: PyTorch takes many seconds."""

import time

from debatewatch.ray_jobs.sweep.jobs import Job, Outcome, Trial
from debatewatch.ray_jobs.sweep.workshop import Workshop


def run_job(workshop: Workshop, job: Job, node: str, gpus: tuple[str, ...] = ()) -> None:
    # A worker may have died between storing its outcome and reporting it.
    if workshop.shared.holds(job.key, Outcome):
        return
    score, tokens = 0.0, 0
    if isinstance(job, Trial):
        from debatewatch.ray_jobs.sweep.models.trial import run_trial

        started = time.perf_counter()
        score, tokens = run_trial(workshop, job)
    else:
        from debatewatch.ray_jobs.sweep.data.passages import retrieve

        started = time.perf_counter()
        retrieve(workshop, job)
    seconds = round(time.perf_counter() - started, 2)
    outcome = Outcome(score=score, seconds=seconds, tokens=tokens, node=node, gpus=gpus)
    # Last, since it is what marks the job as finished.
    workshop.shared.save(job.key, outcome)
