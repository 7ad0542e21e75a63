"""The commands, as processes that end badly too."""

import datetime
import json
import signal

import pytest
import requests
from click.testing import CliRunner

from debatewatch.cli import cli as commands
from debatewatch.core.corpora.elecdeb import Archive
from debatewatch.core.ports import free_port
from debatewatch.streams.sources import replay
from debatewatch.streams.store import debates
from debatewatch.streams.store.database import Database
from tests.support import DEMO, DEMO_DATE, accepts_connections, wait_until

LIVE = ("live", "--id", "demo", "--date", DEMO_DATE, "--no-dashboard")


@pytest.fixture
def cli(cli):
    cli.env["DEBATEWATCH_EVIDENCE"] = "off"
    return cli


def invoke(cli, *arguments):
    """In this process, where a new one would prove nothing."""
    return CliRunner().invoke(commands, list(map(str, arguments)), env=cli.env)


def test_standard_input_agrees_with_analyze_and_is_not_mixed_with_another(cli, demo_results):
    text = DEMO.read_text("utf-8")
    assert "without any speech" in cli.run(*LIVE, stdin='{"text": \n', ok=False).stderr
    assert cli.health("demo").state == "failed"
    cli.run(*LIVE, stdin=text)
    assert "--replace" in cli.run(*LIVE, stdin="POE: Another night.\n", ok=False).stderr
    assert [(each["text"], each["probability"]) for each in cli.exported("demo")] == [
        (each["text"], each["probability"]) for each in demo_results
    ]
    assert json.loads(invoke(cli, "debates", "--json").stdout)["state"] == "finished"
    assert invoke(cli, "delete", "demo").exit_code == 0
    assert "No debate" in invoke(cli, "debates").stdout


def test_http_outlasts_a_kill_and_a_restart_repeats_a_timed_flush(cli):
    port, metrics = free_port(), free_port()
    command = (*LIVE, "--http", port, "--metrics-port", metrics, "--silence")

    def post(body):
        return requests.post(f"http://127.0.0.1:{port}/fragments", json=body, timeout=30)

    live = cli.start(*command, 0.2)
    wait_until(lambda: accepts_connections(port))
    opening = [
        {"speaker": "Roe", "text": "we were groaning", "final": False},
        {"speaker": "Roe", "text": "we were going to", "id": 1},
    ]
    assert post(opening).json() == {"added": 1}
    wait_until(lambda: cli.health("demo").analysed == 1)
    assert cli.health("demo").state == "running"
    live.kill()
    live.wait()
    assert cli.health("demo").state == "lost"

    live = cli.start(*command, 60)
    wait_until(lambda: accepts_connections(port))
    assert "Another process" in str(invoke(cli, *LIVE).exception)
    assert post(opening).json() == {"added": 0}
    assert post({"text": "No id."}).status_code == 400
    for number, text in enumerate(["Four more years!"] * 2, start=2):
        assert post({"speaker": "Roe", "text": text, "id": number}).json() == {"added": 1}
    wait_until(lambda: cli.health("demo").analysed == 3)
    gauges = requests.get(f"http://127.0.0.1:{metrics}/metrics", timeout=30).text
    assert 'debatewatch_errors{debate="demo"} 1.0' in gauges
    assert 'debatewatch_state{debate="demo",state="running"} 1.0' in gauges
    live.send_signal(signal.SIGTERM)
    assert live.wait(30) == 0
    assert cli.health("demo").state == "stopped"
    texts = [row[0] for row in Database(cli.home).query("SELECT text FROM results ORDER BY seq")]
    assert texts == ["we were going to", "Four more years!", "Four more years!"]


def test_archive_redoes_only_what_is_not_whole_and_a_refusal_keeps_labels(cli, data, monkeypatch):
    days = [datetime.date(1960, 9, 26), datetime.date(2016, 9, 26)]
    monkeypatch.setattr(Archive, "dates", days)
    cli.env["DEBATEWATCH_DATA"] = str(data)
    whole = replay.Replay
    monkeypatch.setattr(replay, "Replay", lambda said, speed: whole(list(said)[:1], speed))
    assert invoke(cli, "archive").exit_code == 0
    database, (first, second) = Database(cli.home), map(str, days)

    def stored(sql):
        return [tuple(row) for row in database.query(sql)]

    labels = stored("SELECT * FROM labels")
    assert labels
    refused = invoke(cli, "replay", second, "--id", first, "--no-dashboard")
    assert "--replace" in str(refused.exception)
    assert stored("SELECT * FROM labels") == labels

    results, opened = stored("SELECT text FROM results"), stored("SELECT opened_at FROM debates")
    database.query("DELETE FROM results WHERE debate = ?", second)
    debates.set_state(database, second, "failed")
    assert invoke(cli, "archive").exit_code == 0
    assert stored("SELECT text FROM results") == results
    assert stored("SELECT opened_at FROM debates")[0] == opened[0]
    assert debates.health(database, second).state == "finished"
