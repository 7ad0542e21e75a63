"""What a sweep decides to run, and how it scores it."""

import dataclasses
import random

import numpy as np
import pytest
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st

from debatewatch.core.errors import DebatewatchError
from debatewatch.ray_jobs.evaluation.metrics import confusion, macro
from debatewatch.ray_jobs.sweep.data.rows import split_in_tenths
from debatewatch.ray_jobs.sweep.experiment import Experiment, load_experiment
from debatewatch.ray_jobs.sweep.jobs import Retrieval, Trial
from debatewatch.ray_jobs.sweep.models.encoder import shares
from debatewatch.ray_jobs.sweep.report import scorer
from debatewatch.ray_jobs.sweep.search.stages import Inputs, Stages, mean
from debatewatch.ray_jobs.sweep.search.tuner import Shares

SMALL = Experiment(
    tasks=("detection",),
    encoders=("a", "b", "c"),
    decoders=("d",),
    seeds=(1, 2),
    finalists=2,
    configurations="ablation",
    embedders=("e",),
)


def run(experiment, score, choose=lambda pending: pending, loss=lambda _: 0):
    names = {name: name for name in experiment.datasets}
    inputs, done = Inputs(names, dict.fromkeys(experiment.embedders, ""), {}), {}
    while (stages := Stages(experiment, inputs, lambda j: done.get(j, "pending"), loss)).pending:
        done.update({job: score(job) for job in choose(stages.pending)})
    return stages, done


def arbitrary(job):
    return random.Random(job.key).random()


def test_the_paper_preset_runs_three_stages_over_42_shared_retrievals():
    experiment = load_experiment("paper", None, {"tasks": ["detection", "classification"]})
    stages, done = run(experiment, arbitrary)
    assert sum(isinstance(job, Retrieval) for job in done) == 42
    for found in stages.findings.values():
        assert len(found.baselines) == len(found.augmented) == 14
        best = sorted(found.baselines, key=lambda model: -mean(found.baselines[model]))[:3]
        assert [list(each) for each in found.compared.values()] == [best] * 42
        for model in experiment.encoders:
            assert [trial.seed for trial in found.augmented[model]] == [14, 3, 42, 55, 89]
            assert {t.retrieval.configuration for t in found.augmented[model]} == {found.winner}


@pytest.mark.parametrize("seed", range(3))
def test_the_order_in_which_jobs_finish_changes_nothing(seed):
    rng = random.Random(seed)
    shuffled, done = run(SMALL, arbitrary, lambda pending: [rng.choice(pending)])
    ordered, expected = run(SMALL, arbitrary)
    assert (shuffled.findings, done) == (ordered.findings, expected)


def test_a_failing_model_or_retrieval_does_not_end_the_sweep():
    def score(job):
        lost = job.model == "b" if isinstance(job, Trial) else job.configuration.strategy == "bm25"
        return "failed" if lost else arbitrary(job)

    found = run(SMALL, score)[0].findings["detection"]
    assert set(found.augmented) == {"a", "c", "d"}
    assert {each.strategy for each in found.compared} == {"hybrid", "similarity"}


def test_the_leaking_query_is_measured_and_never_chosen():
    def leaks(job):
        return isinstance(job, Trial) and "LEAKING" in str(job)

    leaking = SMALL.model_copy(update={"leaking_query": True})
    stages, _ = run(leaking, lambda job: 1.0 if leaks(job) else arbitrary(job))
    found, honest = stages.findings["detection"], run(SMALL, arbitrary)[0].findings["detection"]
    assert [mean(scores) for scores in found.leaking.values()] == [1.0] * SMALL.finalists
    assert dataclasses.replace(found, leaking={}) == honest


def test_with_nothing_to_choose_all_trials_are_called_for_at_once_seed_by_seed():
    experiment, rounds = load_experiment("queries", None, {}), []
    run(experiment, arbitrary, lambda pending: rounds.append(pending) or pending)
    assert len(rounds) == 2
    assert [trial.seed for trial in rounds[1]] == [s for s in experiment.seeds for _ in range(3)]


def test_only_the_best_third_of_the_grid_is_trained_in_full():
    one = SMALL.model_copy(update={"encoders": ("a",), "decoders": (), "configurations": ()})
    for exhaustive, rates in ((False, {5e-5}), (True, {2e-5, 3e-5, 5e-5})):
        _, done = run(one.model_copy(update={"exhaustive": exhaustive}), lambda j: j.learning_rate)
        assert {trial.learning_rate for trial in done if trial.epochs > 1} == rates
    _, done = run(one, lambda _: 0.1, loss=lambda trial: abs(trial.learning_rate - 3e-5))
    assert {trial.learning_rate for trial in done if trial.epochs > 1} == {3e-5}


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1))
def test_macro_measures_agree_with_scikit_learn(pairs):
    truth, predicted = np.array(pairs).T
    found = macro(confusion(truth, predicted, 6))
    expected = sklearn.metrics.precision_recall_fscore_support(
        truth, predicted, average="macro", zero_division=0
    )
    assert [found[name] for name in ("precision", "recall", "F1")] == pytest.approx(expected[:3])


def test_the_paired_test_on_a_case_worked_by_hand():
    t, p, d = scorer.paired_test([2, 4, 6], [1, 2, 3])
    assert (t, p, d) == pytest.approx((2 * 3**0.5, 1 - (12 / 14) ** 0.5, 2))
    assert scorer.paired_test([2, 3], [1, 2]) is None


@given(st.lists(st.integers(0, 300), min_size=1, max_size=6), st.integers(-5, 600))
def test_pieces_are_cut_to_fit_longest_first(lengths, room):
    kept = shares(lengths, room)
    assert min(sum(lengths), room - len(lengths)) <= sum(kept) <= max(room, 0)
    assert all(each in (length, max(kept)) for each, length in zip(kept, lengths, strict=True))


@given(st.integers(0, 300))
def test_a_split_loses_and_repeats_nothing(count):
    parts = split_in_tenths(range(count), lambda item: item % 3)
    assert sorted(item for part in parts.values() for item in part) == list(range(count))
    assert abs(len(parts["test"]) - count / 10) < 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [("epoch = [3]", "epoch"), ("seeds = []", "seeds"), ("rows =", "not a TOML file")],
)
def test_wrong_settings_name_the_cause(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(DebatewatchError, match=cause):
        load_experiment("smoke", tmp_path / "mine.toml", {})


def test_a_plan_counts_trials_and_starts_nothing(cli):
    models, retrievals = cli.json("sweep", "--preset", "paper", "--plan")
    assert len(models["rows"]) == 14 + 1
    assert len(retrievals["rows"]) == 42
    assert not cli.home.exists()


def test_a_trial_takes_a_share_of_a_gpu_only_if_the_cluster_has_one(monkeypatch):
    encoder, decoder = (Trial.model_construct(method=each) for each in ("encoder", "lora"))
    for gpus, shares_asked, expected in (
        (2, Shares(), [0.5, 1]),
        (0, Shares(), [0, 0]),
        (2, Shares(encoder=0, decoder=0.25), [0, 0.25]),
    ):
        monkeypatch.setattr("ray.cluster_resources", {"GPU": gpus}.copy)
        assert [shares_asked.resources(job, {})["GPU"] for job in (encoder, decoder)] == expected
