"""A sweep's rows and jobs, on real corpora and models. test_cluster.py runs them on Ray."""

import contextlib
import csv
import dataclasses
import datetime
import io
import json
import re
import shutil
import tarfile
from pathlib import Path

import pytest
import torch
import transformers

from debatewatch.core.corpora.elecdeb import split_of
from debatewatch.core.corpora.elecdeb_labels import load_debate
from debatewatch.core.corpora.liararg import read_pairs
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.models.detector import SHIPPED_MODEL
from debatewatch.core.queries import build_query
from debatewatch.ray_jobs.sweep import run
from debatewatch.ray_jobs.sweep.data import debate_rows
from debatewatch.ray_jobs.sweep.data.passages import retrieve
from debatewatch.ray_jobs.sweep.experiment import load_experiment
from debatewatch.ray_jobs.sweep.jobs import Outcome, Trial
from debatewatch.ray_jobs.sweep.models.checks import check_gpu, check_model, check_room
from debatewatch.ray_jobs.sweep.models.trial import run_trial
from debatewatch.ray_jobs.sweep.report.files import write_report
from debatewatch.ray_jobs.sweep.storage import Storage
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


def finish(progress):
    """As the tuner would, but here and in turn."""
    while pending := progress.stages().pending:
        job, shared = pending[0], progress.shared
        if isinstance(job, Trial):
            shared.save(job.key, run_trial(job, shared))
        else:
            shared.save(job.key, retrieve(job, shared, load_settings().location()))
        progress.look_for(job)


def prepared(experiment, home, data, name="mine"):
    around = run.Surroundings(home, data, SHIPPED_MODEL, load_settings().location)
    root = Storage.at(home / "sweeps")
    return run.prepare(experiment, around, root / name, root / "_shared")


def test_only_labelled_fallacies_get_the_leaking_query(debate):
    experiment = load_experiment("queries", None, {})
    rows = [debate_rows._row((debate, seq), experiment, None) for seq in range(debate.labelled)]
    queries = {}
    for row in debate_rows.leaking_rows([debate], {"train": rows})["train"]:
        queries[row.window.sentence.seq] = query = build_query(row.window, row.relations)
        assert row.label or query == row.text
    assert all(each.span.rstrip(". ") in queries[n] for n, each in debate.fallacies.items())
    assert any(" supports " in queries[seq] for seq in debate.fallacies)


def test_rows_are_shared_until_their_corpus_changes(data, tmp_path):
    corpus = shutil.copytree(data / "elecdeb60to20", tmp_path / "data" / "elecdeb60to20")
    for folder in ("components", "relations"):
        for file in (corpus / "data/annotations" / folder).iterdir():
            if "1960" not in file.name:
                file.unlink()
    (corpus / "data/full_debates.csv").write_text("date\n")
    experiment = load_experiment("smoke", None, ONE_SETTING)

    def trials(name):
        return set(prepared(experiment, tmp_path, corpus.parent, name).stages().pending)

    before = trials("first")
    assert trials("second") == before
    labels = corpus / "data/fallacies/fallacy_second_version.csv"
    labels.write_bytes(labels.read_bytes().replace(b"26 9 1960", b"27 9 1960"))
    assert trials("first").isdisjoint(before)


def test_a_sweep_keeps_its_models_commit_and_a_new_one_takes_the_latest(tmp_path, monkeypatch):
    experiment = load_experiment("smoke", None, ONE_SETTING)
    (model,) = experiment.models

    def begun(name):
        around = run.Surroundings(tmp_path, None, SHIPPED_MODEL, load_settings().location)
        return run._begun(experiment, around, Storage.at(tmp_path / name)).commits[model]

    assert re.fullmatch("[0-9a-f]{40}", commit := begun("first"))
    monkeypatch.setattr(run, "hf_hub_download", lambda *_: "snapshots/newer/config.json")
    assert (begun("first"), begun("second")) == (commit, "newer")


def test_a_released_sweep_resumes_with_nothing_to_repeat(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released" / "home-0.1.0.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    sweeps = Storage.at(tmp_path / "sweeps")
    experiment = (sweeps / "tiny").load("settings", run.Sweep).experiment
    # The names that the release gave to the rows, the retrieval and the trials.
    (sweeps / "_shared").write("detection-f99600c07602.rows.json", b"")
    trials = csv.DictReader(
        io.StringIO((sweeps / "tiny/report").read("trials.csv").decode("utf-8-sig"))
    )
    for key in ("fc85086308f38217b9bb", *(each["trial"] for each in trials)):
        (sweeps / "_shared").save(key, Outcome(seconds=1))
    for _ in range(2):
        progress = prepared(experiment, tmp_path, tmp_path / "no-corpus-is-needed", "tiny")
        assert (progress.stages().pending, len(progress.outcomes)) == ([], 5)


def test_a_gpu_is_refused_only_if_cuda_cannot_start():
    refused = pytest.raises(DebatewatchError, match="NVIDIA driver")
    with contextlib.nullcontext() if torch.cuda.is_available() else refused:
        check_gpu(Trial.model_construct(method="encoder"), trusted=False)


def test_gpt_oss_is_known_not_to_fit_a_40_gb_gpu_before_its_download():
    sizes = {"num_hidden_layers": 24, "num_local_experts": 32}
    config = transformers.GptOssConfig(**sizes, quantization_config={"quant_method": "mxfp4"})
    with torch.device("meta"):
        model = transformers.AutoModelForCausalLM.from_config(config)
    check_room(model, torch.bfloat16, 80 * 10**9)
    with pytest.raises(DebatewatchError, match="need 42 GB, and the GPU has 40 GB"):
        check_room(model, torch.bfloat16, 40 * 10**9)


def test_a_model_whose_code_needs_a_missing_package_is_named_before_any_trial(tmp_path):
    own = dict.fromkeys(("AutoConfig", "AutoModelForSequenceClassification"), "code.Own")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": own}))
    (tmp_path / "code.py").write_text("import a_missing_package\n")
    for trusted, cause in ((False, "--trust"), (True, "pip install a_missing_package")):
        with pytest.raises(DebatewatchError, match=cause):
            check_model(str(tmp_path), "", encoder=True, trusted=trusted)


def test_the_other_tasks_run_and_a_missing_model_is_reported(data, tmp_path):
    (empty := tmp_path / "no-model").mkdir()
    experiment = load_experiment("smoke", None, ONE_SETTING)
    changes = {"tasks": ("classification", "propaganda"), "configurations": ("full pipeline",)}
    changes |= {"encoders": (*experiment.encoders, str(empty))}
    progress = prepared(experiment.model_copy(update=changes), tmp_path, data)
    run.check_models(progress, trusted=())
    finish(progress)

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
