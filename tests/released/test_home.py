"""A home as release 0.1.0 wrote it, on fictional speech. `expected/` is what it printed."""

import json
import tarfile
from pathlib import Path

import pytest

import debatewatch
from debatewatch.core.sweep_reports import SweepReport, report_folder, reported_sweeps
from debatewatch.ray_jobs.sweep.run import Sweep
from tests.support import DEMO


@pytest.fixture
def home(cli):
    with tarfile.open(Path(__file__).with_name("home-0.1.0.tar.xz")) as packed:
        packed.extractall(cli.home, filter="data")
    return cli.home


def printed(home, name):
    return list(map(json.loads, (home / "expected" / name).read_text("utf-8").splitlines()))


def within(then, now):
    """What a later release gives, less the fields that it has added."""
    if isinstance(then, dict):
        return {name: within(value, now[name]) for name, value in then.items()}
    if isinstance(then, list):
        return [within(*pair) for pair in zip(then, now, strict=True)]
    return now


def test_results_reviews_and_the_rename_open_whole(cli, home):
    results = cli.json_lines("export", "fictional")
    assert "A renamed speaker" in {each["speaker"] for each in results}
    results = [each | {"speaker": each["heard_as"]} for each in results]
    for name, now in (
        ("results.jsonl", results),
        ("reviews.jsonl", cli.json_lines("reviews", "fictional")),
        ("published.json", cli.json_lines("reviews", "fictional", "--published")),
    ):
        then = printed(home, name)
        assert then
        assert within(then, now) == then
    assert all(each["priority"] == each["probability"] for each in results)
    assert [each["payload"].strip() for each in cli.json("errors", "feed")] == ["{broken"]


def test_the_knowledge_base_is_searched_and_added_to(cli, home, tmp_path):
    def found(query):
        monitor = debatewatch.Monitor.load(home=home)
        return [each.id for each in monitor.search(query, before="2024-10-01")]

    assert found("When did the harbor bridge open?")[0] == "bridge"
    assert "late" not in found("The council closed the ferry")
    added = {"id": "tram", "date": "2020-01-01", "text": "The tram line was extended."}
    (tmp_path / "transport.jsonl").write_text(json.dumps(added))
    cli.run("kb", "build", "transport.jsonl")
    assert found("The tram line was extended")[0] == "tram"
    assert found("The county raised the school budget")[0] == "budget"


def test_the_trained_models_give_the_same_scores(home):
    models = {"model": home / "models/detector", "explainer": home / "models/explainer"}
    monitor = debatewatch.Monitor.load(home=home, evidence=False, **models)
    then, now = printed(home, "tiny-model.jsonl"), list(monitor.analyze(DEMO, date="2024-10-01"))
    assert [each.probability for each in now] == pytest.approx(
        [each["probability"] for each in then], abs=0.01
    )
    assert all(each.priority == each.probability for each in now)
    assert any(each.relations for each in now)
    assert any(each.explanation for each in now)


def test_the_sweep_opens(home):
    assert reported_sweeps(home) == ["tiny"]
    assert SweepReport.load(report_folder(home, "tiny")).tables[0].rows
    settings = Sweep.model_validate_json((home / "sweeps/tiny/settings.sweep.json").read_bytes())
    assert settings.experiment.rows == 120
