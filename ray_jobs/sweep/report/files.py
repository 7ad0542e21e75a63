"""Writes a finished sweep's tables, trials and predictions."""

import collections
from collections.abc import Iterator
from pathlib import Path

from debatewatch.core.folders import publishing
from debatewatch.core.spreadsheets import write_csv
from debatewatch.core.sweep_reports import SweepReport, Table
from debatewatch.ray_jobs.sweep.data.rows import Rows
from debatewatch.ray_jobs.sweep.jobs import Job, Trial
from debatewatch.ray_jobs.sweep.report import scorer
from debatewatch.ray_jobs.sweep.report.tables import TaskTables
from debatewatch.ray_jobs.sweep.search.progress import Progress
from debatewatch.ray_jobs.sweep.search.stages import Findings, Stages, ranked

Cells = Iterator[list[object]]


def _subject(job: Job) -> str:
    return job.model if isinstance(job, Trial) else str(job)


def _failures(progress: Progress) -> list[Table]:
    counts = collections.Counter((_subject(job), why) for job, why in progress.failures.items())
    rows = [{"what": what, "jobs": str(n), "reason": why} for (what, why), n in counts.items()]
    note = "These are missing from the choices and tables below. The same command tries them again."
    return [Table(title="Failed", note=note, rows=rows)] if rows else []


def _summary(progress: Progress, stages: Stages) -> str:
    def spent(*, trials: bool) -> str:
        jobs = (job for job in stages.jobs if isinstance(job, Trial) == trials)
        seconds = [progress.outcomes[job].seconds for job in jobs if job in progress.outcomes]
        return f"{len(seconds):,} in {sum(seconds) / 60:,.1f} worker-minutes"

    tokens = sum(outcome.tokens for outcome in progress.outcomes.values())
    versions = ", ".join(progress.inputs.indexes.values()) or "none"
    return (
        f"{progress.experiment.note} Trials: {spent(trials=True)}, reading {tokens:,} tokens. "
        f"Retrievals: {spent(trials=False)}. Knowledge base: {versions}."
    ).strip()


def _trials(progress: Progress) -> Cells:
    names = {key: name for name, key in progress.inputs.rows.items()}
    settings = ["model", "method", "batch_size", "learning_rate", "epochs", "seed"]
    yield ["trial", "task", *settings, "retrieval", "dev", "seconds", "tokens", "node", "gpus"]
    for job, made in progress.outcomes.items():
        if isinstance(job, Trial):
            passages = job.retrieval.name if job.retrieval else ""
            ran = made.score, made.seconds, made.tokens, made.node, " ".join(made.gpus)
            yield [job.key, names[job.rows], *(getattr(job, n) for n in settings), passages, *ran]


def _predictions(data: Rows, found: Findings, tables: TaskTables) -> Cells:
    """On test, for each model's chosen settings."""
    chances = [f"p_{label}" for label in data.labels]
    yield ["trial", "model", "retrieval", "seed", "row", "text", "label", "predicted", *chances]
    for trial in (t for s in (*found.baselines.values(), *found.augmented.values()) for t in s):
        stored = tables.chances(trial)
        about = trial.key, trial.model, "yes" if trial.retrieval else "no", trial.seed
        answers = zip(scorer.decided(data, stored, "test"), stored.test, strict=True)
        for row, (answer, each) in zip(data.parts["test"], answers, strict=True):
            yield [*about, row.id, row.text, data.labels[row.label], data.labels[answer], *each]


def _best_encoder(progress: Progress, stages: Stages) -> str | None:
    """Without retrieval, since the monitor's probability uses none."""
    baselines = stages.findings.get("detection", Findings()).baselines
    return next((name for name in ranked(baselines) if name in progress.experiment.encoders), None)


def write_report(progress: Progress, folder: Path) -> SweepReport:
    stages, tables = progress.stages(), _failures(progress)
    with publishing(folder) as draft:
        for task, found in stages.findings.items():
            data = progress.shared.load(progress.inputs.rows[task], Rows)
            of_task = TaskTables(progress.experiment, data, found, progress.shared)
            tables += of_task
            with (draft / f"predictions-{task}.csv").open("wb") as file:
                write_csv(_predictions(data, found, of_task), file)
        with (draft / "trials.csv").open("wb") as file:
            write_csv(_trials(progress), file)
        report = SweepReport(
            summary=_summary(progress, stages),
            tables=tables,
            best_encoder=_best_encoder(progress, stages),
        )
        report.save(draft)
    return report
