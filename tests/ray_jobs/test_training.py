import datetime
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from sklearn.metrics import average_precision_score

from debatewatch.core.analysis import Analysis
from debatewatch.core.corpora import taught
from debatewatch.core.corpora.taught import Labels, Taught
from debatewatch.core.models.context import traits_of
from debatewatch.core.models.detector import Detector, Network
from debatewatch.core.models.heads import ENCODER_FOLDER
from debatewatch.core.models.neutral_text import neutral_text
from debatewatch.core.records import FALLACY_TYPES, Result, Sentence
from debatewatch.kb.embedders import load_embedder
from debatewatch.own_labels import labelled_table
from debatewatch.ray_jobs.evaluation.editor import editor_rows
from debatewatch.ray_jobs.evaluation.live import evaluate
from debatewatch.ray_jobs.evaluation.metrics import NO_FALLACY, Predictions, Truth, score
from debatewatch.ray_jobs.evaluation.promotion import paired
from debatewatch.ray_jobs.training.detector import pipeline
from debatewatch.ray_jobs.training.detector.batches import party_scales
from debatewatch.ray_jobs.training.detector.learner import Learner
from debatewatch.ray_jobs.training.recipe import Recipe, RetrieverRecipe
from debatewatch.ray_jobs.training.retriever import related_pairs, train_retriever

DAYS = ("1960-09-26", "1976-10-22", "1960-10-13")
TABLE = """Speaker;Text;Label
Roe;Only a true patriot would vote for the new ferry terminal.;No true Scotsman
Doe;The ferry leaves the north pier at noon on weekdays.;
Roe;He wants to close every harbour in the county, all of them.;Strawman
"""


@pytest.fixture(scope="module")
def small_archive(archive, data):
    small = type(archive)(data)
    small.dates = [datetime.date.fromisoformat(day) for day in DAYS]
    return small


@pytest.fixture(scope="module")
def recipe():
    base = "cross-encoder/ms-marco-TinyBERT-L2-v2"
    return Recipe(
        base=base, epochs=1, context_epochs=1, learning_rate=3e-3, beyond_the_archive=False
    )


def test_a_trained_model_compiles_faithfully_and_is_scored(
    small_archive, recipe, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("DEBATEWATCH_CACHE", str(tmp_path / "cache"))
    caplog.set_level("INFO", "debatewatch")
    from_test = max((s.text for s in small_archive.sentences(small_archive.dates[2])), key=len)
    (tmp_path / "mine.csv").write_text(f'{TABLE}Doe;"{from_test}";slogan\n', "utf-8")
    own = labelled_table(tmp_path / "mine.csv")
    pipeline.train(small_archive, recipe, tmp_path / "model", tmp_path / "work", own)
    assert "Learning from 3 of your 4 labelled sentences" in caplog.text
    detector = Detector(tmp_path / "model")
    assert detector.manifest.trained_on == ["1960-09-26", "mine"]
    assert detector.manifest.types == (*FALLACY_TYPES, "no_true_scotsman")

    # The checkpoints are finished, so this only loads them.
    usable, (run,) = (
        pipeline.learned_from(small_archive, recipe, own),
        (tmp_path / "work").iterdir(),
    )
    model = pipeline.learn_encoder(usable, recipe, run)
    pipeline.learn_context(model, usable, recipe, tmp_path / "model" / ENCODER_FOLDER, run)
    window = list(usable[0].windows())[59]
    slots, compiled = Network(tmp_path / "model", int8=False)(window)
    with torch.no_grad():
        vectors = model.packed_vectors([neutral_text(each.text) for each in slots])
        traits = torch.tensor(traits_of(window, slots))[: len(slots)]
        trained = model.context(vectors[None], traits[None])
    for ours, theirs in zip(compiled, trained, strict=True):
        assert ours[: theirs.shape[1]] == pytest.approx(theirs[0].numpy(), abs=0.01)

    rows = evaluate(small_archive, Analysis(detector, None), "test", variants=True)
    assert [row["system"] for row in rows[:3]] == ["chance", "tf-idf", detector.name]
    assert (rows[0]["sentences"], rows[0]["fallacious"]) == (490, 45)
    assert 0 < rows[3]["relation_f1"]["value"] < 1
    changed = {row["variant"]: row["flags_changed"] for row in rows if "variant" in row}
    assert changed["names swapped"] == 0
    assert changed["capitals"] == changed["lower case"]
    groups = ["Republicans' share", "Democratic", "Republican", "1960s"]
    assert [row["group"] for row in rows if "group" in row] == groups


def test_a_resumed_run_equals_an_unbroken_one(recipe, tmp_path, monkeypatch):
    debates = taught.written_exchanges()[:12]
    recipe = recipe.model_copy(update={"batch_size": 2})
    runs = [tmp_path / name for name in ("unbroken", "broken")]
    for run in runs:
        run.mkdir()
    unbroken = pipeline.learn_encoder(debates, recipe, runs[0])
    loss, calls = Learner.encoder_loss, iter(range(30))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(Learner, "encoder_loss", lambda *a: (next(calls), loss(*a))[1])
        pipeline.learn_encoder(debates, recipe, runs[1])
    assert torch.load(runs[1] / "encoder.pt")["done"] == 25
    resumed = pipeline.learn_encoder(debates, recipe, runs[1])
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())


def test_the_checkpoints_folder_is_the_same_in_every_process(data):
    script = f"""import datetime, hashlib, pathlib
from debatewatch.core.corpora import elecdeb, elecdeb_labels, taught
archive = elecdeb.Archive(pathlib.Path({str(data)!r}))
debate = taught.taught_debate(elecdeb_labels.load_debate(archive, datetime.date(1960, 9, 26)))
print(hashlib.sha256(repr(debate).encode()).hexdigest())"""
    command = [sys.executable, "-c", script]
    seeded = (os.environ | {"PYTHONHASHSEED": seed} for seed in "123")
    assert len({subprocess.check_output(command, env=variables) for variables in seeded}) == 1


def test_balancing_evens_out_the_parties_rates():
    labels = [Labels(0.02, party="Left")] * 10 + [Labels(0.06, party="Right")] * 10
    debates = [Taught("debate", [], labels)]
    assert party_scales(debates, 1) == pytest.approx({"Left": 2, "Right": 2 / 3})
    assert party_scales(debates, 0) == {"Left": 1, "Right": 1}


def test_promotion_allows_for_noise_but_not_for_a_real_loss():
    rng = np.random.default_rng(0)
    actual = rng.random(3000) < 0.06
    present, equal, worse = (actual * skill + rng.normal(size=3000) for skill in (1.5, 1.5, 0.7))
    first, second = sorted((present, equal), key=lambda s: average_precision_score(actual, s))
    assert not paired("priority", actual, first, second).worse
    assert paired("priority", actual, worse, present).worse


def test_the_editor_protocol_on_a_case_worked_by_hand(demo_results):
    results = [
        Result(**demo_results[0] | {"seq": seq, "priority": 1 - seq / 40, "flagged": seq < 2})
        for seq in range(40)
    ]
    said = [Sentence(seq=seq, speaker="A", start=None, text="word " * 243) for seq in range(40)]
    labels = [Labels(0.02) for _ in said]
    labels[0], labels[29] = Labels(0.8, {results[0].type: 0.8}), Labels(0.4, {"own": 0.4})
    *_, figures = editor_rows([Taught("debate", said, labels)], [results])
    assert figures["average_precision"] == pytest.approx((1 + 2 / 30) / 2, abs=0.001)
    assert (figures["precision_at_20"], figures["types_right"]) == (0.05, 0.5)
    assert (figures["flags_per_hour"], figures["flags_right"]) == (1, 1)


def test_the_measures_on_a_case_worked_by_hand():
    truth = Truth(np.zeros(40, int), np.array([0, NO_FALLACY, 1, 1] + [NO_FALLACY] * 36))
    chances = np.array([0.9, 0.8, 0.7, 0.3] + [0.0] * 36)
    predicted = Predictions(chances, np.array([0, 0, 1, 0] + [0] * 36), 0.5)
    values = {name: measure["value"] for name, measure in score(truth, predicted).items()}
    assert values == pytest.approx(
        {
            "average_precision": (1 + 2 / 3 + 3 / 4) / 3,
            "f1": 2 / 3,
            "precision_at_20": 3 / 20,
            "type_macro_f1": 2 / 3,
            "calibration_error": (0.1 + 0.8 + 0.3 + 0.7) / 40,
        },
        abs=0.001,
    )


def test_the_domain_retriever_learns_its_pairs(small_archive, tmp_path):
    recipe, pairs = RetrieverRecipe(epochs=3), related_pairs(small_archive)[:12]
    train_retriever(pairs, recipe, tmp_path / "retriever", tmp_path / "work")

    def margin(name):
        sources, targets = map(load_embedder(name).embed, zip(*pairs, strict=True))
        similarities = sources @ targets.T
        return similarities.diagonal().mean() - similarities.mean()

    assert margin(str(tmp_path / "retriever")) > margin(recipe.base)
