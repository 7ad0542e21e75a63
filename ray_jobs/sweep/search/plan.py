"""What a sweep would run and cost, worked out without reading data or starting anything."""

import collections

from debatewatch.core.sweep_reports import Table
from debatewatch.ray_jobs.sweep.experiment import LEAKING_QUERY, Experiment
from debatewatch.ray_jobs.sweep.jobs import Retrieval, Trial
from debatewatch.ray_jobs.sweep.search.stages import Inputs, Stages

# Rows to train on and to score, by protocol.
_ROWS = {
    "detection": {"paper": (2_900, 720), "live": (5_000, 8_300)},
    "classification": {"paper": (1_450, 360), "live": (1_250, 530)},
    "relations": {"paper": (22_000, 5_500), "live": (36_000, 110_000)},
    "propaganda": {"paper": (13_000, 3_300), "live": (13_000, 3_300)},
}
# Weights that a token passes through, in millions.
_MILLIONS = {
    "bert_uncased_L-2_H-128_A-2": 0.4,
    "ms-marco-TinyBERT-L2-v2": 0.4,
    "pythia-14m": 1.2,
}
_USUAL_MILLIONS = {"encoder": 100, "decoder": 7_000}
_SENTENCE_WORDS, _TURN_WORDS, _PASSAGE_WORDS, _PROMPT_WORDS = 20, 250, 110, 40
_TOKENS_A_WORD = 1.35
_CORE_FLOPS, _GPU_FLOPS = 35e9, 100e12
# What a token costs a core however small the model is.
_TOKEN_SECONDS = 40e-6
_RERANK_SECONDS = {"quick": 0.06, "thorough": 0.8, "deep": 2.5, "paper": 3.0}
_SEARCH_SECONDS = 0.015


def _rows(experiment: Experiment, name: str) -> tuple[float, float]:
    task = {"transfer": "relations", "leaking": "detection"}.get(name, name)
    train, scored = _ROWS[task][experiment.protocol]
    whole = sum(_ROWS["detection" if task == "classification" else task][experiment.protocol])
    share = min(1.0, (experiment.rows or whole) / whole)
    if name == "transfer":
        return share * train, sum(_rows(experiment, "propaganda")) * min(2 * experiment.reach, 80)
    return share * train, share * scored


def _hours(experiment: Experiment, trial: Trial) -> tuple[float, float]:
    """On one core, and on one GPU."""
    kind = "encoder" if trial.method == "encoder" else "decoder"
    paired = trial.rows in ("relations", "transfer")
    words = _SENTENCE_WORDS + (
        _SENTENCE_WORDS if paired else min(experiment.turn_words, _TURN_WORDS)
    )
    words += 5 * min(trial.passage_words or 0, _PASSAGE_WORDS) + _PROMPT_WORDS * (kind == "decoder")
    train, scored = _rows(experiment, trial.rows)
    # Learning from a token costs three times as much as reading it.
    passes = min(_TOKENS_A_WORD * words, trial.max_tokens) * (3 * trial.epochs * train + scored)
    flops = 2e6 * _MILLIONS.get(trial.model.rpartition("/")[2], _USUAL_MILLIONS[kind]) * passes
    return (flops / _CORE_FLOPS + passes * _TOKEN_SECONDS) / 3600, flops / _GPU_FLOPS / 3600


def _retrieval_hours(experiment: Experiment, job: Retrieval) -> float:
    hybrid = job.configuration.strategy == "hybrid"
    seconds = _RERANK_SECONDS[job.reranking] if hybrid else _SEARCH_SECONDS
    return sum(_rows(experiment, job.rows)) * seconds / 3600


def plan(experiment: Experiment) -> list[Table]:
    """Walks the real stages, with longer training always winning and the first models leading."""
    names: dict[str, str] = {name: name for name in (*experiment.datasets, "transfer")}
    inputs = Inputs(names, dict.fromkeys(experiment.embedders, ""), {})
    jobs = Stages(experiment, inputs, lambda job: float(getattr(job, "epochs", 0))).jobs
    costs = collections.defaultdict(list)
    for job in jobs:
        if isinstance(job, Trial):
            costs[job.model].append(_hours(experiment, job))
    retrievals = [job for job in jobs if isinstance(job, Retrieval)]
    searching = sum(_retrieval_hours(experiment, job) for job in retrievals)

    models = [
        {
            "model": name,
            "trials": f"{len(hours):,}",
            "hours on one core": f"{sum(core for core, _ in hours):,.2f}",
            "or on one GPU": f"{sum(gpu for _, gpu in hours):,.2f}",
        }
        for name, hours in (costs | {"all": [h for each in costs.values() for h in each]}).items()
    ]
    used = collections.defaultdict(list)
    for task in experiment.ordered_tasks:
        for configuration in experiment.tried(task):
            used[str(configuration)].append(task)
    if "leaking" in names:
        used[LEAKING_QUERY].append("detection")
    return [
        Table(
            title=f"Models, for {', '.join(experiment.ordered_tasks)}",
            note=f"The {experiment.protocol} protocol. Hours are rough arithmetic, at "
            f"{_CORE_FLOPS / 1e9:.0f} GFLOPS a core or {_GPU_FLOPS / 1e12:.0f} TFLOPS a GPU, "
            "and depend on which models and settings win.",
            rows=models,
        ),
        Table(
            title="Retrieval configurations",
            note=f"{len(retrievals)} retrievals, taking about {searching:,.2f} core-hours more.",
            rows=[{"configuration": name, "tasks": ", ".join(on)} for name, on in used.items()],
        ),
    ]
