import datetime

import numpy as np
import pytest
import torch
import transformers

from debatewatch.core.analysis import Analysis
from debatewatch.core.corpora.arguments import flee_the_flaw
from debatewatch.core.corpora.elecdeb_labels import load_debate
from debatewatch.core.models.detector import Detector
from debatewatch.core.models.graph import CompiledGraph
from debatewatch.core.models.heads import ENCODER_FOLDER
from debatewatch.kb.embedders import load_embedder
from debatewatch.ray_jobs.evaluation.live import evaluate
from debatewatch.ray_jobs.evaluation.metrics import NO_FALLACY, Predictions, Truth, score
from debatewatch.ray_jobs.training import encoder, pipeline
from debatewatch.ray_jobs.training.examples import Example, examples_of
from debatewatch.ray_jobs.training.outside_examples import outside_examples
from debatewatch.ray_jobs.training.recipe import Recipe, RetrieverRecipe
from debatewatch.ray_jobs.training.retriever import related_pairs, train_retriever

DAYS = ("1960-09-26", "1960-10-07", "1976-10-22", "1960-10-13")


@pytest.fixture(scope="module")
def small_archive(archive, data):
    small = type(archive)(data)
    small.dates = [datetime.date.fromisoformat(day) for day in DAYS]
    return small


@pytest.fixture(scope="module")
def recipe():
    base = "cross-encoder/ms-marco-TinyBERT-L2-v2"
    return Recipe(base=base, epochs=3, learning_rate=3e-3, outside_corpora=False)


def test_a_trained_model_compiles_faithfully_and_is_scored(
    small_archive, recipe, tmp_path, monkeypatch, caplog
):
    import peft

    monkeypatch.setenv("DEBATEWATCH_CACHE", str(tmp_path / "cache"))
    caplog.set_level("INFO", "debatewatch")
    from_test = max(
        (s.text for s in load_debate(small_archive, small_archive.dates[3]).sentences), key=len
    )
    reviewed = [Example(text, None, None) for text in (from_test, "The ferry leaves at noon.")]
    pipeline.train(small_archive, recipe, tmp_path / "model", tmp_path / "work", reviewed)
    assert "Learning from 1 of 2 reviewed" in caplog.text
    detector = Detector(tmp_path / "model")
    assert detector.manifest.trained_on == ["1960-09-26", "1960-10-07"]

    folder, text = tmp_path / "model" / ENCODER_FOLDER, "That plan is a total disaster."
    adapted = peft.PeftModel.from_pretrained(
        transformers.AutoModel.from_pretrained(recipe.base), folder
    )
    tokens = transformers.AutoTokenizer.from_pretrained(recipe.base)(text, return_tensors="pt")
    expected = adapted(**tokens)[0][0].detach().numpy()
    assert CompiledGraph(folder, int8=False)(text) == pytest.approx(expected, abs=1e-3)

    rows = evaluate(small_archive, Analysis(detector, None), "test", variants=True)
    assert [row["system"] for row in rows[:3]] == ["chance", "tf-idf", detector.name]
    assert (rows[0]["sentences"], rows[0]["fallacious"]) == (490, 45)
    assert all(0 < row["relation_f1"]["value"] < 1 for row in rows[3:5])
    changed = {row["variant"]: row["flags_changed"] for row in rows if "variant" in row}
    assert changed["names swapped"] == 0
    assert changed["capitals"] == changed["lower case"]
    assert [row["group"] for row in rows if "group" in row] == ["Democratic", "Republican", "1960s"]


def test_outside_examples_quote_neither_the_debates_nor_the_explainers_test_set(archive, data):
    corpora = outside_examples(archive)
    texts = {each.text for examples in corpora.values() for each in examples}
    assert all(any(each.fallacy for each in examples) for examples in corpora.values())
    assert texts.isdisjoint(each.text for each in flee_the_flaw(data, "Dev"))
    phrases = [each for each in corpora["propaganda"] if each.fallacy]
    assert all(each.fallacy.words in each.text for each in phrases)


def test_a_resumed_run_equals_an_unbroken_one(small_archive, recipe, tmp_path, monkeypatch):
    examples = examples_of([load_debate(small_archive, day) for day in small_archive.dates[:2]])
    unbroken = encoder.train_encoder(examples, [], recipe, tmp_path / "unbroken.pt")
    loss, calls = encoder.MultiTaskEncoder.loss, iter(range(30))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(encoder.MultiTaskEncoder, "loss", lambda *a: (next(calls), loss(*a))[1])
        encoder.train_encoder(examples, [], recipe, tmp_path / "broken.pt")
    assert torch.load(tmp_path / "broken.pt")["done"] == 25
    resumed = encoder.train_encoder(examples, [], recipe, tmp_path / "broken.pt")
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())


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
