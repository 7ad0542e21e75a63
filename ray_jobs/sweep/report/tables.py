"""The paper's tables for one task, with its figures beside ours."""

import functools
import statistics
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from importlib import resources

import numpy as np

from debatewatch.core.sweep_reports import Table
from debatewatch.ray_jobs.evaluation.metrics import confusion
from debatewatch.ray_jobs.sweep.data.rows import Rows
from debatewatch.ray_jobs.sweep.experiment import FULL_PIPELINE, LEAKING_QUERY, Experiment
from debatewatch.ray_jobs.sweep.jobs import Chances, Trial
from debatewatch.ray_jobs.sweep.report import scorer
from debatewatch.ray_jobs.sweep.search.stages import Findings, Scores, mean, ranked
from debatewatch.ray_jobs.sweep.storage import Storage

_NO_RETRIEVAL = "no retrieval"
_PUBLISHED = tomllib.loads((resources.files(__package__) / "published.toml").read_text("utf-8"))


def _spread(values: Iterable[float]) -> str:
    points = [100 * value for value in values]
    deviation = f" ± {statistics.stdev(points):.1f}" if len(points) > 1 else ""
    return f"{statistics.mean(points):.1f}{deviation}"


class TaskTables:
    def __init__(
        self, experiment: Experiment, data: Rows, found: Findings, shared: Storage
    ) -> None:
        self._experiment, self._data, self._found = experiment, data, found
        self.chances = functools.cache(lambda trial: shared.load(trial.key, Chances))
        self._measure = "AP" if scorer.ranks_sentences(data) else "F1"
        self._title = f"{data.task.capitalize()}, {data.protocol} protocol"

    def _tested(self, trial: Trial) -> dict[str, float]:
        return scorer.measures(self._data, self.chances(trial), "test")

    def _main(self, trials: Iterable[Trial]) -> list[float]:
        return [self._tested(trial)[self._measure] for trial in trials]

    def _paper(self, figure: object) -> dict[str, str]:
        """The paper's figures say nothing about the live protocol."""
        return {"paper F1": str(figure or "")} if self._data.protocol == "paper" else {}

    def _models(self) -> Table:
        rows, published = [], _PUBLISHED["models"][self._data.task]
        for model in ranked(self._found.baselines):
            theirs = [*published.get(model, ()), None, None]
            for stage, by_model in enumerate((self._found.baselines, self._found.augmented)):
                if scores := by_model.get(model):
                    tested = list(map(self._tested, scores))
                    row = {"model": model, "retrieval": "yes" if stage else "no"}
                    row |= {"setting": next(iter(scores)).setting, "seeds": str(len(scores))}
                    row[f"dev {self._measure}"] = _spread(scores.values())
                    row |= {name: _spread(each[name] for each in tested) for name in tested[0]}
                    rows.append(row | self._paper(theirs[stage]))
        sizes = ", ".join(f"{len(rows):,} {part}" for part, rows in self._data.parts.items())
        note = f"Rows: {sizes}. Percentages on test: the mean and deviation over seeds. "
        note += "Precision, recall and F1 are macro averages."
        if self._found.winner:
            note += f" Retrieval is the best on dev: {self._found.winner}."
        return Table(title=f"{self._title}: models", note=note, rows=rows)

    def _gain(self, after: Scores, before: Scores) -> dict[str, str]:
        def f1(trials: Scores) -> float:
            return statistics.mean(self._tested(trial)["F1"] for trial in trials)

        low, high = 100 * scorer.gain_interval(
            self._data, list(map(self.chances, after)), list(map(self.chances, before))
        )
        gain = 100 * (f1(after) - f1(before))
        return {"F1 gain (95% interval)": f"{gain:+.1f} ({low:+.1f} to {high:+.1f})"}

    def _paired(self, after: Scores, before: Scores) -> dict[str, str]:
        sides = [{trial.seed: trial for trial in side} for side in (after, before)]
        seeds = [seed for seed in self._experiment.seeds if all(seed in side for side in sides)]
        test = scorer.paired_test(*(self._main(side[s] for s in seeds) for side in sides))
        figures = [f"{value:.3g}" for value in test] if test else ["undefined"] * 3
        return {"seeds": str(len(seeds))} | dict(zip(("t", "p", "Cohen's d"), figures, strict=True))

    def _significance(self) -> Table:
        found, rows = self._found, []
        for model in ranked(found.augmented)[:1]:
            for baseline in dict.fromkeys([ranked(found.baselines)[0], model]):
                if before := found.baselines.get(baseline):
                    after = found.augmented[model]
                    row = {"with retrieval": model, "without": baseline}
                    rows.append(row | self._gain(after, before) | self._paired(after, before))
        note = (
            f"The best models on dev. The two-sided t-test pairs test {self._measure} by seed, and "
            "so covers the seeds' noise alone. The interval resamples the test rows as well."
        )
        return Table(title=f"{self._title}: what retrieval adds", note=note, rows=rows)

    def _ablation(self) -> Table:
        found, task, rows = self._found, self._data.task, []
        model = ranked(found.baselines)[0]
        seeds = self._experiment.seeds[: self._experiment.configuration_seeds]
        without = {t: score for t, score in found.baselines[model].items() if t.seed in seeds}
        variants = {
            name: found.compared.get(configuration, {}).get(model)
            for name, configuration in self._experiment.ablation(task).items()
        }
        variants[LEAKING_QUERY] = found.leaking.get(model)
        if task in _PUBLISHED["ablation"] and without and any(variants.values()):
            published = _PUBLISHED["ablation"][task]
            published = published | {LEAKING_QUERY: published[FULL_PIPELINE]}
            for name, scores in (variants | {_NO_RETRIEVAL: without}).items():
                if scores:
                    row = {"configuration": name, "seeds": str(len(scores))}
                    row[f"dev {self._measure}"] = _spread(scores.values())
                    row[self._measure] = _spread(self._main(scores))
                    gain = self._gain(scores, without)
                    row |= dict.fromkeys(gain, "") if scores is without else gain
                    rows.append(row | self._paper(published.get(name)))
        note = f"{model}, with its setting frozen, and one change at a time to the paper's best."
        if variants[LEAKING_QUERY]:
            note += (
                " The leaking row's query is the authors': only labelled fallacies get their span "
                "and relations. No detector can make it, so it is never chosen."
            )
        return Table(title=f"{self._title}: ablation", note=note, rows=rows)

    def _configurations(self) -> Table:
        rows = [
            {
                "configuration": str(configuration),
                "models": str(len(by_model)),
                f"dev {self._measure}": _spread([statistics.mean(map(mean, by_model.values()))]),
                self._measure: _spread(
                    [statistics.mean(self._main(t for each in by_model.values() for t in each))]
                ),
            }
            for configuration, by_model in self._found.compared.items()
        ]
        note = "The mean over the best models without retrieval."
        return Table(title=f"{self._title}: every configuration", note=note, rows=rows)

    def _confusion(self, trials: Sequence[Trial]) -> Table:
        data, truth = self._data, scorer.actual(self._data, "test")
        answers = (scorer.decided(data, self.chances(trial), "test") for trial in trials)
        matrix = np.sum([confusion(truth, each, len(data.labels)) for each in answers], 0)
        rows = [
            {"actual": label} | {name: str(matrix[n][m]) for m, name in enumerate(data.labels)}
            for n, label in enumerate(data.labels)
        ]
        kind = "with" if trials[0].retrieval else "without"
        note = f"{trials[0].model}. Columns are predictions on test, summed over the seeds."
        return Table(title=f"{self._title}: confusion {kind} retrieval", note=note, rows=rows)

    def __iter__(self) -> Iterator[Table]:
        if not self._found.baselines:
            return
        tables = [self._models(), self._significance(), self._ablation(), self._configurations()]
        for by_model in (self._found.baselines, self._found.augmented):
            tables += (self._confusion(list(by_model[model])) for model in ranked(by_model)[:1])
        yield from (table for table in tables if table.rows)
