import asyncio
import datetime
import json
import shutil
import signal
import subprocess

import pytest
import requests

from debatewatch.core.analysis import Analysis
from debatewatch.core.ports import free_port
from debatewatch.core.records import Fragment
from debatewatch.core.transcripts.speakers import Cast
from debatewatch.streams.embedded import embedded_backend
from debatewatch.streams.ingest import Ingest
from debatewatch.streams.sources.replay import Replay
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import Debate, health
from debatewatch.streams.store.results import dead_letters, read_results
from tests.support import DEMO, DEMO_DATE, accepts_connections, need, wait_until

LIVE = ("live", "--id", "demo", "--date", DEMO_DATE, "--no-dashboard")


@pytest.fixture
def cli(cli):
    cli.env["DEBATEWATCH_EVIDENCE"] = "off"
    return cli


def spoken(cli):
    return [(each["speaker"], each["text"]) for each in cli.exported("demo")]


def test_standard_input_agrees_with_analyze_and_a_resend_adds_nothing(cli, demo_results):
    text = DEMO.read_text("utf-8")
    cli.run(*LIVE, stdin=text[: text.index("BRIGHTWELL: Yes")])
    cli.run(*LIVE, stdin=text)
    assert [(each["text"], each["probability"]) for each in cli.exported("demo")] == [
        (each["text"], each["probability"]) for each in demo_results
    ]


def test_a_growing_file_flushes_on_silence_and_a_restart_repeats_the_flush(cli):
    feed = cli.folder / "feed.jsonl"
    feed.write_text('{"speaker": "Roe", "text": "we were going to"}\nnot json\n')
    command = (*LIVE, "--file", feed, "--silence", "0.5")
    live = cli.start(*command)
    wait_until(lambda: cli.health("demo").analysed == 1)
    live.kill()
    live.wait()
    with feed.open("a") as file:
        file.write('{"speaker": "Roe", "text": "win this."}\n')
    live = cli.start(*command)
    wait_until(lambda: cli.health("demo").analysed == 2)
    assert "Another process" in cli.run(*command, ok=False).stderr
    live.send_signal(signal.SIGTERM)
    assert live.wait(30) == 0
    assert spoken(cli) == [("ROE", "we were going to"), ("ROE", "win this.")]
    assert [each["payload"] for each in cli.json("errors")] == ["not json"]


def test_http_is_durable_idempotent_and_guarded(cli):
    port, metrics = free_port(), free_port()
    command = (*LIVE, "--http", port, "--metrics-port", metrics, "--silence", "60")

    def post(body, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body)
        url = f"http://127.0.0.1:{port}/fragments"
        return requests.post(url, data=body, headers=headers, timeout=30)

    live = cli.start(*command)
    wait_until(lambda: accepts_connections(port))
    opening = [
        {"speaker": "Roe", "text": "Four more ears", "final": False},
        {"speaker": "Roe", "text": "Four more", "id": 1},
    ]
    assert post(opening).json() == {"added": 1}
    live.kill()
    live.wait()

    live = cli.start(*command)
    wait_until(lambda: accepts_connections(port))
    assert post(opening).json() == {"added": 0}
    for number in (2, 3):
        text = "years! Four more" if number == 2 else "years!"
        assert post({"speaker": "Roe", "text": text, "id": number}).json() == {"added": 1}
    assert "id or a start" in post({"text": "No id."}).json()["error"]
    assert post(b"[" * 100_000).status_code == 400
    assert post(b" " * 1_100_000).status_code == 413
    assert post({"text": "Hi.", "id": 9}, Origin="http://127.0.0.1:1").status_code == 403
    wait_until(lambda: cli.health("demo").analysed == 2)
    gauges = requests.get(f"http://127.0.0.1:{metrics}/metrics", timeout=30).text
    assert 'debatewatch_errors{debate="demo"} 2.0' in gauges
    assert 'debatewatch_lag_sentences{debate="demo"} 0.0' in gauges
    assert post({"end": True}).ok
    assert live.wait(30) == 0
    assert spoken(cli) == [("ROE", "Four more years!")] * 2


def test_a_failing_sentence_is_a_dead_letter_and_gets_another_try(analysis, tmp_path):
    class Faulty(Analysis):
        def retrieve(self, window, result):
            if window.sentence.seq == 1:
                raise RuntimeError("boom")
            return result

    database = Database(tmp_path)
    debate = Debate("debate", datetime.date(2020, 1, 1), Cast())
    text = "It is a total disaster and a disgrace. " * 3

    async def run(steps):
        async with embedded_backend(database, steps) as submit:
            await Ingest(database, debate, submit, None).run(Replay([Fragment(text=text)], None))

    asyncio.run(run(Faulty(analysis.detector, None)))
    assert [each.flag_start for each in read_results(database, "debate")] == [0, 2]
    assert ["boom" in each.error for each in dead_letters(database, "debate")] == [True]
    asyncio.run(run(Analysis(analysis.detector, None)))
    assert [each.flag_start for each in read_results(database, "debate")] == [0, 0, 0]
    assert health(database, "debate").errors == 0


def test_a_recording_is_transcribed(cli):
    need(shutil.which("ffmpeg") and shutil.which("espeak-ng"), "ffmpeg and espeak-ng")
    speech = "The president of the United States spoke about the economy today."
    voice = ["espeak-ng", "-v", "en-us", "-s", "140", "-w", cli.folder / "speech.wav", speech]
    subprocess.run(voice, check=True)
    cli.run(*LIVE, "--audio", "speech.wav", "--whisper", "openai/whisper-tiny")
    assert "united states" in " ".join(text for _, text in spoken(cli)).lower()
