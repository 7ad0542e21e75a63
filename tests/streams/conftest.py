import asyncio
import concurrent.futures
import contextlib
import dataclasses
import datetime
import threading

import pytest

from debatewatch.core.transcripts.speakers import Cast
from debatewatch.streams.agents import analysed_by
from debatewatch.streams.embedded import embedded_backend
from debatewatch.streams.ingest import Ingest
from debatewatch.streams.runs import open_run, run_to_continue
from debatewatch.streams.store import debates
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.results import read_results
from tests.support import wait_until


class Night:
    """Takes in the debate `night` in this process, with the real agents, model and store."""

    def __init__(self, home, analysis):
        self.database, self.analysis = Database(home), dataclasses.replace(analysis, evidence=None)
        self.debate = debates.Debate("night", datetime.date(2020, 1, 1), Cast())

    async def _ingest(self, source, intent, silence):
        database = self.database
        stored = run_to_continue(database, self.debate, intent, None)
        before = {"was_finished": bool(stored) and self.health().state == "finished"}
        run = open_run(database, analysed_by(self.debate, self.analysis), stored, intent)
        async with embedded_backend(database, self.analysis) as backend:
            options = {"silence": silence, "appending": intent == "append"} | before
            await Ingest(database, run, backend, **options).run(source)

    def take(self, source, intent="resume", silence=None):
        with debates.ingest_lock(self.database, "night"):
            asyncio.run(self._ingest(source, intent, silence))

    @contextlib.contextmanager
    def taking(self, source, intent="resume", silence=None):
        """In the background, until the block ends. Yields the future of its outcome."""
        stop = threading.Event()

        async def run():
            task = asyncio.create_task(self._ingest(source, intent, silence))
            while not (task.done() or stop.is_set()):
                await asyncio.sleep(0.02)
            task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await task

        with (
            debates.ingest_lock(self.database, "night"),
            concurrent.futures.ThreadPoolExecutor(1) as thread,
        ):
            try:
                yield thread.submit(asyncio.run, run())
            finally:
                stop.set()

    def health(self):
        return debates.health(self.database, "night")

    def results(self):
        return list(read_results(self.database, "night"))

    def texts(self):
        return [each.text for each in self.results()]

    def await_texts(self, *texts):
        with contextlib.suppress(AssertionError):
            wait_until(lambda: self.texts() == list(texts), 20)
        assert self.texts() == list(texts)


@pytest.fixture
def night(tmp_path, analysis):
    return Night(tmp_path / "home", analysis)
