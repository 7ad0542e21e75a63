import csv
import datetime
import io
import itertools
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest

import debatewatch
from debatewatch.cli.train import promote
from debatewatch.core.corpora import taught
from debatewatch.core.corpora.elecdeb_labels import load_debate
from debatewatch.core.models.detector import SHIPPED_MODEL, Calibration, DetectorManifest
from debatewatch.settings import load_settings
from tests.support import DEMO, DEMO_DATE, wait_until

REPLAY = ("replay", DEMO, "--date", DEMO_DATE, "--id", "demo", "--no-dashboard")
HOSTILE = 'ROE: =SUM(A1) is a <script>alert(1)</script> disgrace, a "total" disaster.'


def test_a_result_has_the_documented_fields(demo_results):
    assert [result["seq"] for result in demo_results] == list(range(47))
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text("utf-8")
    rows = manual.partition("## The result")[2].partition("\n## ")[0].splitlines()
    named = (re.findall(r"`(\w+)`", row.split("|")[1]) for row in rows if row.startswith("| `"))
    assert set(demo_results[0]) == set(itertools.chain.from_iterable(named))
    assert any(result["relations"] for result in demo_results)
    assert all(result["flagged"] == (result["flag_start"] is not None) for result in demo_results)
    assert any(result["flag_start"] == result["seq"] - 1 for result in demo_results)


def test_replay_and_analyze_agree(cli, demo_results):
    cli.run(*REPLAY)
    assert cli.exported("demo") == demo_results


def test_the_python_api_and_analyze_agree(demo_results):
    results = debatewatch.analyze(DEMO, date=DEMO_DATE, id="demo")
    assert [result.model_dump(mode="json") for result in results] == demo_results


def test_a_stopped_replay_resumes_to_the_same_results(cli, demo_results):
    for stop, status in ((signal.SIGKILL, -9), (signal.SIGINT, 130)):
        goal, replay = cli.health("demo").analysed + 6, cli.start(*REPLAY, "--speed", "10")
        wait_until(lambda goal=goal: cli.health("demo").analysed >= goal)
        replay.send_signal(stop)
        assert replay.wait(30) == status
        assert "Traceback" not in replay.log.read_text()
    assert cli.health("demo").analysed < len(demo_results)
    cli.run(*REPLAY)
    assert cli.exported("demo") == demo_results


def test_another_transcript_never_overwrites_a_stored_debate(cli):
    cli.env["DEBATEWATCH_EVIDENCE"] = "off"
    first, second = cli.folder / "first.txt", cli.folder / "second.txt"
    first.write_text("ROE: Good evening. Thank you.")
    second.write_text("DOE: Good morning.")
    options = ("--date", DEMO_DATE, "--id", "same", "--no-dashboard")
    cli.run("replay", first, *options)
    assert "--replace" in cli.run("replay", second, *options, ok=False).stderr
    assert len(cli.exported("same")) == 2
    cli.run("replay", second, *options, "--replace")
    assert [result["text"] for result in cli.exported("same")] == ["Good morning."]


def test_exports_keep_text_as_text(cli):
    (cli.folder / "2020-01-01.txt").write_text(HOSTILE)
    cli.run("replay", "2020-01-01.txt", "--id", "x", "--no-dashboard")
    spoken = HOSTILE.removeprefix("ROE: ")
    (row,) = csv.DictReader(io.StringIO(cli.run("export", "x", "--format", "csv").stdout))
    assert row["text"] == f"'{spoken}"
    cli.run("export", "x", "--output", "x.parquet")
    assert pyarrow.parquet.read_table(cli.folder / "x.parquet")["text"].to_pylist() == [spoken]
    report = cli.run("export", "x", "--format", "html").stdout
    assert "&lt;script&gt;" in report
    assert "<script" not in report


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("analyze", DEMO), "--date"),
        (("analyze", DEMO, "--date", "3/10/2000"), "ambiguous"),
        (("analyze", "absent.txt", "--date", DEMO_DATE), "absent.txt"),
        (("export", "absent"), "No debate is stored"),
        (("replay", DEMO, "--date", DEMO_DATE, "--speed", "0"), "--speed"),
        (("dashboard", "--host", "192.0.2.1"), "DEBATEWATCH_TOKEN"),
        (("worker",), "DEBATEWATCH_KAFKA"),
    ],
)
def test_bad_input_names_the_cause(cli, arguments, cause):
    done = cli.run(*arguments, ok=False)
    assert cause in done.stderr
    assert not done.stdout


def test_an_archived_debate_is_named_by_its_date(cli, data):
    cli.env["DEBATEWATCH_DATA"] = str(data)
    assert {each["speaker"] for each in cli.json("transcript", "2020-10-07")} == {
        "PAGE",
        "PENCE",
        "HARRIS",
    }
    assert "2020-10-07" in cli.run("transcript", "2020-10-08", ok=False).stderr


def test_the_live_path_imports_no_training_library_and_reports_to_no_one(demo_results):
    script = f"""
import os, sys, debatewatch
next(debatewatch.analyze({str(DEMO)!r}, date="2020-01-01"))
print(sorted({{"torch", "ray", "transformers", "sklearn"}} & set(sys.modules)))
print(os.environ["ORT_DISABLE_TELEMETRY"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n1\n"


def test_a_model_is_promoted_unless_dev_is_clearly_worse(archive, tmp_path, monkeypatch):
    dev = taught.taught_debate(load_debate(archive, datetime.date(2020, 10, 7)))
    opening = taught.Taught("dev", dev.sentences[:200], dev.labels[:200])
    monkeypatch.setattr(taught, "archived", lambda *_: [opening])
    monkeypatch.setenv("DEBATEWATCH_DATA", str(archive.data))
    monkeypatch.setenv("DEBATEWATCH_HOME", str(tmp_path / "home"))
    worse = shutil.copytree(SHIPPED_MODEL, tmp_path / "worse")
    manifest = DetectorManifest.load(worse)
    backwards = dict.fromkeys(manifest.calibrations, Calibration(weights={"priority": -1}))
    manifest.model_copy(update={"calibrations": backwards}).save(worse)

    with pytest.raises(debatewatch.DebatewatchError, match="Not promoted"):
        promote.callback(worse, None)
    assert load_settings().live_model == SHIPPED_MODEL
    promote.callback(SHIPPED_MODEL, None)
    assert load_settings().live_model == tmp_path / "home" / "models" / "promoted"


def test_the_benchmark_times_each_way_in(cli):
    cli.env["DEBATEWATCH_EVIDENCE"] = "off"
    rows = cli.json_lines("bench", "interfaces", DEMO, "--date", DEMO_DATE, "--sentences", 4)
    assert [(row["interface"], row["count"]) for row in rows] == [
        (name, 3) for name in ("analyze", "python", "replay", "http")
    ]
    assert not (cli.home / "results.sqlite").exists()
