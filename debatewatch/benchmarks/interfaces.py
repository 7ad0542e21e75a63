"""Times the product from outside, in a process of its own, through each way in."""

import contextlib
import datetime
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests

from debatewatch.api import read_transcript
from debatewatch.benchmarks.load import megabytes
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.ports import free_port
from debatewatch.core.records import Sentence
from debatewatch.settings import Settings
from debatewatch.streams.store.database import Database

_COMMAND = ("-m", "debatewatch")
_SCRIPT = """import sys, debatewatch
for result in debatewatch.analyze(sys.argv[1], date=sys.argv[2]): print(result.seq, flush=True)"""
_POLL_SECONDS = 0.002
Send = Callable[[list[dict[str, Any]]], object]


@dataclass(frozen=True)
class Timing:
    """`times` are the milliseconds of each sentence after the first, which `start` covers."""

    start_seconds: float
    times: list[float]
    peak_memory_mb: int


class _Run:
    """One debate through one interface, with a temporary store and the user's knowledge base."""

    def __init__(
        self, settings: Settings, home: Path, day: datetime.date, sentences: Sequence[Sentence]
    ) -> None:
        self._settings, self._home, self._day, self._sentences = settings, home, str(day), sentences
        self._id, self._file = f"bench-{uuid.uuid4().hex[:8]}", home / "debate.jsonl"
        self._stored = ("--id", self._id, "--date", self._day, "--no-dashboard")
        self._file.write_text("\n".join(map(json.dumps, self._messages())), "utf-8")
        self._database = Database(home)
        self.cleanup = contextlib.ExitStack()

    def _messages(self) -> Iterator[dict[str, Any]]:
        return ({"id": s.seq, "speaker": s.speaker, "text": s.text} for s in self._sentences)

    def _start(self, *arguments: object, **variables: str) -> None:
        own = {"HOME": self._home, "MODEL": self._settings.live_model, "KAFKA": ""}
        own |= {"KB": self._settings.location().folder} | variables
        with (self._home / "log").open("w") as log:
            self.started = time.perf_counter()
            self.process = subprocess.Popen(
                [sys.executable, *map(str, arguments)],
                env=os.environ | {f"DEBATEWATCH_{name}": str(value) for name, value in own.items()},
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self.cleanup.callback(self.process.kill)

    def failure(self) -> DebatewatchError:
        return DebatewatchError(f"The run failed: {(self._home / 'log').read_text()}")

    def _wait_until(self, condition: Callable[[], object]) -> None:
        while not condition():
            # Unlike `poll`, this leaves the process's memory figures to be read.
            ended = os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            if ended and not condition():
                raise self.failure()
            time.sleep(_POLL_SECONDS)

    def _results(self) -> int:
        sql = "SELECT (SELECT count(*) FROM results) + (SELECT count(*) FROM dead_letters)"
        return int(self._database.query(sql)[0][0])

    def _await_result(self, number: int) -> None:
        self._wait_until(lambda: self._results() >= number)

    def _fed(self, send: Send) -> Iterator[None]:
        """Sends a sentence only when the one before is stored, so that none waits in a queue."""
        for message in self._messages():
            expected = self._results() + 1
            send([message, message | {"text": "", "new_turn": True}])
            self._await_result(expected)
            yield
        send([{"end": True}])

    def analyze(self) -> Iterator[object]:
        self._start(*_COMMAND, "analyze", self._file, "--date", self._day, "--json")
        yield from self.process.stdout or ()

    def python(self) -> Iterator[object]:
        self._start("-c", _SCRIPT, self._file, self._day)
        yield from self.process.stdout or ()

    def replay(self) -> Iterator[object]:
        self._start(*_COMMAND, "replay", self._file, *self._stored)
        for number in range(len(read_transcript(self._file))):
            self._await_result(number + 1)
            yield number

    def http(self) -> Iterator[object]:
        port = free_port()
        self._start(*_COMMAND, "live", "--http", port, *self._stored, TOKEN="")
        with requests.Session() as session:
            session.trust_env = False

            def listening() -> bool:
                with contextlib.suppress(requests.ConnectionError):
                    return session.post(f"http://127.0.0.1:{port}/fragments", json=[]).ok
                time.sleep(0.05)
                return False

            self._wait_until(listening)
            yield from self._fed(
                lambda batch: session.post(f"http://127.0.0.1:{port}/fragments", json=batch)
            )

    def kafka(self) -> Iterator[object]:
        from kafka import KafkaProducer

        cluster = self._settings.cluster()
        assert cluster is not None
        # Topics of its own keep these sentences from the real workers, and from later runs.
        prefix = f"{cluster.prefix}-{self._id}"
        cluster = cluster.model_copy(update={"prefix": prefix, "partitions": 1})
        cluster.create_topics()
        self.cleanup.callback(cluster.delete_topics)
        with contextlib.closing(KafkaProducer(**cluster.client_options())) as producer:
            variables = {"KAFKA": cluster.servers, "KAFKA_PREFIX": prefix}
            self._start(*_COMMAND, "live", "--kafka", *self._stored, **variables)

            def send(batch: list[dict[str, Any]]) -> None:
                for each in batch:
                    producer.send(
                        cluster.topic("input"), json.dumps(each).encode(), self._id.encode()
                    )
                producer.flush()

            yield from self._fed(send)


def time_interface(
    settings: Settings, interface: str, day: datetime.date, sentences: Sequence[Sentence]
) -> Timing:
    with tempfile.TemporaryDirectory() as home:
        run = _Run(settings, Path(home), day, sentences)
        with run.cleanup:
            moments = [time.perf_counter() for _ in getattr(run, interface)()]
            _, status, usage = os.wait4(run.process.pid, 0)
            run.process.communicate()
        if status:
            raise run.failure()
    start, *rest = (after - before for before, after in itertools.pairwise([run.started, *moments]))
    return Timing(start, [1000 * each for each in rest], megabytes(usage.ru_maxrss))
