"""A sweep's rows and jobs, on real corpora and models. test_cluster.py runs them on Ray."""

import dataclasses
import datetime

import pytest
import torch

from debatewatch.core.corpora.elecdeb import split_of
from debatewatch.core.corpora.elecdeb_labels import load_debate
from debatewatch.core.corpora.liararg import read_pairs
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.models.detector import SHIPPED_MODEL
from debatewatch.ray_jobs.sweep import run
from debatewatch.ray_jobs.sweep.data import debate_rows
from debatewatch.ray_jobs.sweep.experiment import load_experiment
from debatewatch.ray_jobs.sweep.report.files import write_report
from debatewatch.ray_jobs.sweep.search.progress import Progress
from debatewatch.ray_jobs.sweep.storage import Storage
from debatewatch.ray_jobs.sweep.work import run_job
from debatewatch.ray_jobs.sweep.workshop import Workshop
from debatewatch.ray_jobs.training.language_model import LanguageModel
from debatewatch.settings import load_settings

ONE_SETTING = {"decoders": [], "learning_rates": [1e-3], "epochs": [1], "seeds": [1], "rows": 200}
PAIRS = [("Jobs grew, at last.", "The plan works.", "support"), ("No.", "Yes.", "no_relation")]


@pytest.fixture(scope="module")
def debate(archive):
    return load_debate(archive, datetime.date(1960, 9, 26))


def test_no_row_depends_on_a_fallacy_label(debate):
    experiment = load_experiment("paper", None, {})
    unlabelled = dataclasses.replace(debate, fallacies={})
    for seq in debate.fallacies:
        row = debate_rows._row((debate, seq), experiment, None)
        blind = debate_rows._row((unlabelled, seq), experiment, None)
        assert (row.label, blind) == (1, row.model_copy(update={"label": 0}))


def test_a_live_row_knows_nothing_of_what_comes_later(debate, analysis):
    experiment, relate = load_experiment("paper", None, {}), analysis.detector.relate
    cut_short = dataclasses.replace(debate, sentences=debate.sentences[:41], relations={})
    row = debate_rows._row((debate, 40), experiment, relate)
    assert row == debate_rows._row((cut_short, 40), experiment, relate)
    assert row.context.endswith("...")


def test_a_few_live_rows_are_split_by_debate_and_drawn_from_all_of_it(archive):
    experiment = load_experiment("smoke", None, {"protocol": "live"})
    parts = debate_rows.detection_rows(
        debate_rows.usable_debates(archive), experiment, lambda _: ()
    )
    for part, rows in parts.items():
        assert len(rows) == experiment.rows // 3
        assert {split_of(row.window.date) for row in rows} == {part}
        assert {row.label for row in rows} == {0, 1}
        assert max(row.window.sentence.seq for row in rows) > 500


def test_the_other_tasks_run_and_a_missing_model_is_reported(data, tmp_path):
    (empty := tmp_path / "no-model").mkdir()
    experiment = load_experiment("smoke", None, ONE_SETTING)
    changes = {"tasks": ("classification", "propaganda"), "configurations": ("full pipeline",)}
    changes |= {"encoders": (*experiment.encoders, str(empty))}
    experiment, settings = experiment.model_copy(update=changes), load_settings()
    shared = Storage.at(tmp_path / "shared")
    around = run.Surroundings(tmp_path, data, SHIPPED_MODEL, settings.location)
    progress = Progress(experiment, run._inputs(experiment, around, shared, shared), shared)
    workshop = Workshop(shared, {"static": settings.location()})
    while pending := progress.stages().pending:
        try:
            run_job(workshop, pending[0], "here")
            progress.look_for(pending[0])
        except DebatewatchError as error:
            progress.failures[pending[0]] = str(error)

    tables = {table.title: table.rows for table in write_report(progress, tmp_path / "out").tables}
    assert [(row["what"], row["jobs"]) for row in tables["Failed"]] == [(str(empty), "5")]
    for task, count in (("Classification", 2), ("Relations", 1), ("Propaganda", 2)):
        assert len(tables[f"{task}, paper protocol: models"]) == count
    assert len(tables["Classification, paper protocol: confusion with retrieval"]) == 6
    assert len((tmp_path / "out" / "predictions-propaganda.csv").read_text().splitlines()) > 30


def test_a_labels_likelihood_does_not_depend_on_its_batch():
    model = LanguageModel(load_experiment("smoke", None, {}).decoders[0])
    prompts = ["Is it so?", "A much longer question, which forces padding on the other?"]
    answers = ["No", "Slogan", "Slope", "Yes indeed"]
    with torch.no_grad():
        alone = [[model.likelihoods([p], [a]).item() for a in answers] for p in prompts]
        together = model.likelihoods(prompts, answers)
    torch.testing.assert_close(together, torch.tensor(alone), atol=0.02, rtol=0)


@pytest.mark.parametrize(
    "saved",
    [
        b'sentence1,sentence2,label_value\n"Jobs grew, at last.",The plan works.,partial_support\n'
        b"No.,Yes.,no_relation\n",
        "My pairs\r\n\r\nLabel_Value;Sentence1;SENTENCE2\r\nSupport;Jobs grew, at last.;"
        "The plan works.\r\n;;\r\nNo relation;No.;Yes.".encode("utf-16"),
    ],
)
def test_liararg_pairs_are_read_however_they_were_saved(tmp_path, saved):
    (tmp_path / "train.csv").write_bytes(saved)
    assert read_pairs(tmp_path, "train") == PAIRS


def test_a_wrong_liararg_label_is_named(tmp_path):
    (tmp_path / "dev.csv").write_text("sentence1,sentence2,label_value\nA.,B.,agrees\n")
    with pytest.raises(DebatewatchError, match=r"dev\.csv: pair 1 .* 'agrees'"):
        read_pairs(tmp_path, "dev")
