"""Floors under the shipped model, a little below the figures in docs/model.md."""

import datetime

from sklearn.metrics import average_precision_score

from debatewatch.core.analysis import Analysis
from debatewatch.core.corpora import taught
from debatewatch.core.corpora.elecdeb_labels import load_debate
from debatewatch.core.models.detector import Detector
from debatewatch.ray_jobs.evaluation.editor import analysed, editor_rows
from debatewatch.ray_jobs.evaluation.metrics import relation_f1
from debatewatch.ray_jobs.training.recipe import Recipe


def test_it_was_made_with_the_defaults_and_from_no_held_out_debate(archive):
    manifest = Detector().manifest
    assert manifest.recipe == Recipe().model_dump()
    held_out = {str(day) for day in archive.dates if taught.split_of(day) != "train"}
    assert not {*held_out, *taught.EDITOR_DEV} & set(manifest.trained_on)


def test_its_flags_on_a_debate_from_another_country(archive):
    debates = taught.editor_dev(archive)[:1]
    *_, figures = editor_rows(debates, analysed(Analysis(Detector(), None), debates))
    assert figures["average_precision"] > 0.42
    assert figures["precision_at_20"] >= 0.45
    assert figures["types_right"] > 0.33


def test_its_probability_and_relations_on_a_dev_debate(archive):
    debate = taught.taught_debate(load_debate(archive, datetime.date(1976, 10, 22)))
    (results,) = analysed(Analysis(Detector(), None), [debate])
    actual = [each.fallacious for each in debate.labels]
    assert average_precision_score(actual, [each.probability for each in results]) > 0.2
    assert relation_f1([debate], [[r for each in results for r in each.relations]]) > 0.25
