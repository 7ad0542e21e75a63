"""Which of a sweep's jobs are finished, read from its storage."""

from debatewatch.ray_jobs.sweep.data.rows import Rows
from debatewatch.ray_jobs.sweep.experiment import Experiment
from debatewatch.ray_jobs.sweep.jobs import Chances, Job, Outcome, Trial
from debatewatch.ray_jobs.sweep.report import scorer
from debatewatch.ray_jobs.sweep.search.stages import Inputs, Stages, Status
from debatewatch.ray_jobs.sweep.storage import Storage


def in_brief(reason: object) -> str:
    return " ".join(str(reason).split())[:500]


class Progress:
    """Failures are not stored, so that the next run tries them again. `unusable` is by model."""

    def __init__(self, experiment: Experiment, inputs: Inputs, shared: Storage) -> None:
        self.experiment, self.inputs, self.shared = experiment, inputs, shared
        self.outcomes: dict[Job, Outcome] = {}
        self.failures: dict[Job, str] = {}
        self.unusable: dict[str, str] = {}
        self._looked_for: set[Job] = set()
        self._losses: dict[Trial, float] = {}

    def _dev_loss(self, trial: Trial) -> float:
        if trial not in self._losses:
            data, chances = self.shared.load(trial.rows, Rows), self.shared.load(trial.key, Chances)
            self._losses[trial] = scorer.dev_loss(data, chances)
        return self._losses[trial]

    def look_for(self, job: Job) -> Outcome | None:
        self._looked_for.add(job)
        if self.shared.holds(job.key, Outcome):
            self.outcomes[job] = self.shared.load(job.key, Outcome)
        return self.outcomes.get(job)

    def _status(self, job: Job) -> Status:
        if job not in self._looked_for:
            self.look_for(job)
        if job in self.outcomes:
            return self.outcomes[job].score
        if isinstance(job, Trial) and job.model in self.unusable:
            self.failures[job] = self.unusable[job.model]
        return "failed" if job in self.failures else "pending"

    def stages(self) -> Stages:
        return Stages(self.experiment, self.inputs, self._status, self._dev_loss)
