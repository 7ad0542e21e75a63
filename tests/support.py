"""Runs the product as a user does."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

BIN = Path(sys.executable).parent
DEMO = Path(__file__).parent.parent / "debatewatch" / "fictional-debate.txt"
DEMO_DATE = "1988-09-25"


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


def accepts_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Cli:
    """The command line, with a state folder of its own. Ends what it started."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.env = {"DEBATEWATCH_HOME": str(self.home)}
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.wait()

    def _call(self, arguments):
        command = [sys.executable, "-m", "debatewatch", *map(str, arguments)]
        return {"args": command, "env": os.environ | self.env, "cwd": self.folder}

    def run(self, *arguments, stdin="", ok=True):
        done = subprocess.run(
            **self._call(arguments), input=stdin, capture_output=True, text=True, timeout=500
        )
        assert (done.returncode == 0) == ok, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json_lines(self, *arguments):
        return [json.loads(line) for line in self.run(*arguments).stdout.splitlines()]

    def json(self, *arguments):
        return self.json_lines(*arguments, "--json")

    def exported(self, debate):
        """The stored results, without the columns that an export adds."""
        from debatewatch import Result

        rows = self.json_lines("export", debate)
        return [{name: row[name] for name in Result.model_fields} for row in rows]

    def start(self, *arguments):
        log = self.folder / f"process-{len(self._started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                **self._call(arguments), stdin=subprocess.PIPE, stdout=output, stderr=output
            )
        process.log = log
        self._started.append(process)
        return process

    def health(self, debate):
        from debatewatch.streams.store.database import Database
        from debatewatch.streams.store.debates import health

        database = Database(self.home)
        try:
            return health(database, debate)
        finally:
            database.close()


def store_debate(database, debate, turns, date="2020-01-01", *, afresh=True):
    """Stores (speaker, text, probability) sentences as a finished analysis."""
    import datetime

    from debatewatch.core.records import CORPUS_TYPES, Result, Sentence, Window
    from debatewatch.core.transcripts.speakers import Cast
    from debatewatch.streams.events import Debate, Job
    from debatewatch.streams.store import debates
    from debatewatch.streams.store.results import last_revision, save

    day = datetime.date.fromisoformat(date)
    run = None if afresh else debates.find_debate(database, debate)
    run = run or debates.begin_run(database, Debate(debate, day, Cast(), model="m"))
    job = {"debate": run, "revision": last_revision(database, debate) + 1}
    for seq, (speaker, text, probability, *more) in enumerate(turns):
        said = {"seq": seq, "speaker": speaker, "start": None, "text": text}
        judged = {
            "probability": probability,
            "priority": probability,
            "flagged": probability > 0.2,
            "type": "ad_hominem",
        }
        rest = {"debate": debate, "relations": (), "model": "m"}
        rest["type_probabilities"] = dict.fromkeys(CORPUS_TYPES, 1 / 6)
        window = Window(debate=debate, date=day, sentence=Sentence(**said), earlier=())
        result = Result(**said | judged | rest | dict(*more))
        save(database, Job(**job, window=window, heard_at=time.time(), result=result))
    debates.set_state(database, debate, "finished")
