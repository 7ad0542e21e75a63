"""The paper's three stages, as a function from the scores so far to the jobs wanted next.

Nothing here holds state, so a sweep resumes by asking again, and no model waits for another
unless a choice needs both. Only dev scores come in, so no choice can rest on test.
"""

import contextlib
import itertools
import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from debatewatch.kb.configurations import Configuration
from debatewatch.ray_jobs.sweep.experiment import FULL_PIPELINE, Experiment, Task
from debatewatch.ray_jobs.sweep.jobs import Job, Method, Retrieval, Trial

Status = float | Literal["pending", "failed"]
Scores = dict[Trial, float]
_DECODER_BATCH = 8
_SURVIVING_SHARE = 1 / 3


@dataclass(frozen=True)
class Inputs:
    """The key of each data set, the version of each embedder's index, and models' revisions."""

    rows: Mapping[str, str]
    indexes: Mapping[str, str]
    revisions: Mapping[str, str]


@dataclass
class Findings:
    """Each entry holds one setting's trials, a seed each, with their dev scores.

    `leaking` has seen the labels, so it is kept apart from all that can be chosen.
    """

    baselines: dict[str, Scores] = field(default_factory=dict)
    compared: dict[Configuration, dict[str, Scores]] = field(default_factory=dict)
    leaking: dict[str, Scores] = field(default_factory=dict)
    winner: Configuration | None = None
    augmented: dict[str, Scores] = field(default_factory=dict)


def mean(scores: Scores) -> float:
    return statistics.mean(scores.values())


def ranked(by_model: Mapping[str, Scores]) -> list[str]:
    return sorted(by_model, key=lambda model: -mean(by_model[model]))


class _PendingError(Exception):
    """A choice needs a score that is not in yet."""


class Stages:
    """`jobs` lists every job that the choices so far call for, with its status."""

    def __init__(
        self,
        experiment: Experiment,
        inputs: Inputs,
        status: Callable[[Job], Status],
        dev_loss: Callable[[Trial], float] = lambda _: 0.0,
    ) -> None:
        self._dev_loss = dev_loss
        self._experiment, self._inputs, self._status = experiment, inputs, status
        self.jobs: dict[Job, Status] = {}
        self.findings: dict[Task, Findings] = {}
        self._relater: Trial | None = None
        for task in experiment.ordered_tasks:
            try:
                self.findings[task] = self._run(task)
            except _PendingError:
                continue

    @property
    def pending(self) -> list[Job]:
        """Seed by seed: the choices wait for the first, and a stopped sweep has whole seeds."""
        seeds = self._experiment.seeds
        waiting = (job for job, status in self.jobs.items() if status == "pending")
        return sorted(waiting, key=lambda j: seeds.index(j.seed) if isinstance(j, Trial) else 0)

    def _check(self, job: Job) -> Status:
        """A job is not called for until what it reads is there."""
        needed = job.retrieval if isinstance(job, Trial) else job.relations
        if needed and isinstance(status := self._check(needed), str):
            return status
        if job not in self.jobs:
            self.jobs[job] = self._status(job)
        return self.jobs[job]

    def _scores(self, trials: Sequence[Trial]) -> Scores:
        statuses = {trial: self._check(trial) for trial in trials}
        if "pending" in statuses.values():
            raise _PendingError
        return {trial: score for trial, score in statuses.items() if not isinstance(score, str)}

    def _seeded(self, trial: Trial, count: int | None = None) -> list[Trial]:
        # Nothing in a zero-shot trial is random.
        seeds = self._experiment.seeds[: 1 if trial.method == "zero-shot" else count]
        return [trial.model_copy(update={"seed": seed}) for seed in seeds]

    def _retrieval(self, task: Task, configuration: Configuration) -> Retrieval:
        experiment = self._experiment
        if (
            task == "classification"
            and "detection" in experiment.tasks
            and configuration in experiment.tried("detection")
        ):
            task = "detection"
        return Retrieval(
            rows=self._inputs.rows[task],
            configuration=configuration,
            index=self._inputs.indexes[configuration.embedder],
            reranking=experiment.reranking,
            relations=self._relater if task == "propaganda" else None,
        )

    def _reading(self, trial: Trial, retrieval: Retrieval | None) -> Trial:
        words = self._experiment.passage_words if retrieval else None
        return trial.model_copy(update={"retrieval": retrieval, "passage_words": words})

    def _best_setting(self, task: Task, model: str, retrieval: Retrieval | None) -> Trial | None:
        """Searches the model's grid."""
        experiment = self._experiment

        def trial(method: Method, batch_size: int, rate: float = 0, epochs: int = 0) -> Trial:
            plain = Trial(
                rows=self._inputs.rows[task],
                model=model,
                revision=self._inputs.revisions.get(model, ""),
                method=method,
                batch_size=batch_size,
                learning_rate=rate,
                epochs=epochs,
                seed=experiment.seeds[0],
                grouped=not experiment.exhaustive,
                max_tokens=experiment.max_tokens,
            )
            return self._reading(plain, retrieval)

        if model in experiment.encoders:
            prompted, lengths = [], experiment.epochs
            grid = itertools.product(experiment.batch_sizes, experiment.learning_rates)
            probes = [trial("encoder", size, rate, 1) for size, rate in grid]
        else:
            prompted = [trial("zero-shot", _DECODER_BATCH), trial("few-shot", _DECODER_BATCH)]
            lengths = experiment.lora_epochs
            probes = [trial("lora", _DECODER_BATCH, r, 1) for r in experiment.lora_learning_rates]
        for each in prompted:
            self._check(each)
        if len(probes) > 1 and not experiment.exhaustive:
            # Early stopping: only the settings that do best in one epoch are trained in full.
            probed = self._scores(probes)
            survivors = math.ceil(_SURVIVING_SHARE * len(probes))
            # So early, several may still give one answer to everything, and tie.
            probes = sorted(probed, key=lambda t: (-probed[t], self._dev_loss(t)))[:survivors]
        full = [each.model_copy(update={"epochs": n}) for each in probes for n in lengths]
        if len(full + prompted) == 1:
            return full[0]
        scores = self._scores(full + prompted)
        return max(scores, key=scores.__getitem__, default=None)

    def _every_model(self, task: Task, retrieval: Retrieval | None) -> dict[str, Scores]:
        tuned = {}
        for model in self._experiment.models:
            try:
                best = self._best_setting(task, model, retrieval)
                tuned[model] = self._scores(self._seeded(best)) if best else {}
            except _PendingError:
                continue
        if len(tuned) < len(self._experiment.models):
            raise _PendingError
        return {model: scores for model, scores in tuned.items() if scores}

    def _retrievals(self, task: Task) -> list[Retrieval]:
        if task == "propaganda":
            if (related := self.findings.get("relations")) is None:
                return []
            for model in ranked(related.baselines)[:1]:
                best = next(iter(related.baselines[model]))
                self._relater = best.model_copy(update={"rows": self._inputs.rows["transfer"]})
            if self._relater is None:
                return []
        return [self._retrieval(task, each) for each in self._experiment.tried(task)]

    def _leak(self, task: Task) -> Retrieval | None:
        if task != "detection" or not self._experiment.leaking_query:
            return None
        full = self._retrieval(task, self._experiment.ablation(task)[FULL_PIPELINE])
        return full.model_copy(update={"rows": self._inputs.rows["leaking"]})

    def _frozen(self, setting: Trial, retrieval: Retrieval) -> list[Trial]:
        return self._seeded(self._reading(setting, retrieval), self._experiment.configuration_seeds)

    def _run(self, task: Task) -> Findings:
        experiment, leak = self._experiment, self._leak(task)
        retrievals = [*self._retrievals(task), *([leak] if leak else [])]
        # Retrieval waits for no baseline, so it can fill idle CPUs from the start.
        for retrieval in retrievals:
            self._check(retrieval)
        if len(experiment.models) <= experiment.finalists:
            # Nor need a model wait for the ranking, if all are finalists.
            for model in experiment.models:
                with contextlib.suppress(_PendingError):
                    if best := self._best_setting(task, model, None):
                        self._scores([t for each in retrievals for t in self._frozen(best, each)])
        found = Findings(baselines=self._every_model(task, None))

        finalists = ranked(found.baselines)[: experiment.finalists]
        trials = {
            (retrieval, model): self._frozen(next(iter(found.baselines[model])), retrieval)
            for retrieval in retrievals
            for model in finalists
        }
        self._scores(list(itertools.chain.from_iterable(trials.values())))
        for (retrieval, model), seeded in trials.items():
            if not (scores := self._scores(seeded)):
                continue
            if retrieval == leak:
                found.leaking[model] = scores
            else:
                found.compared.setdefault(retrieval.configuration, {})[model] = scores
        if not found.compared:
            return found

        def merit(configuration: Configuration) -> tuple[int, float]:
            """One that a finalist failed on must not win by that finalist's absence."""
            by_model = found.compared[configuration]
            return len(by_model), statistics.mean(map(mean, by_model.values()))

        found.winner = max(found.compared, key=merit)
        found.augmented = self._every_model(task, self._retrieval(task, found.winner))
        return found
