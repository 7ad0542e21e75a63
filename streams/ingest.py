"""Takes in one debate: source, durable log, the segment agent, and on to a backend."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import faust

from debatewatch.core.transcripts.segmenter import Segmenter
from debatewatch.core.transcripts.speakers import Roster
from debatewatch.core.windows import Windower
from debatewatch.streams.agents import Emit
from debatewatch.streams.embedded import local_app, running
from debatewatch.streams.events import Job, digest
from debatewatch.streams.feed import Feed, Source
from debatewatch.streams.store import debates
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.inputs import Entry
from debatewatch.streams.store.results import digests

_POLL_SECONDS = 0.1


def _in_background(source: Source, feed: Feed, done: Callable[[], object]) -> Future[None]:
    """A daemon thread, because a read of standard input cannot be interrupted."""
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            source(feed)
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)
        if not feed.stopping.is_set():
            done()

    threading.Thread(target=run, name="source", daemon=True).start()
    return outcome


class Ingest:
    """`silence` is how long an unfinished sentence waits for more words; `None` is for ever."""

    def __init__(
        self, database: Database, debate: debates.Debate, submit: Emit, silence: float | None
    ) -> None:
        self._database, self._debate, self._submit = database, debate, submit
        self._silence = silence
        self._segmenter = Segmenter(Roster(debate.cast))
        self._windower = Windower(debate.id, debate.date)
        self._wake = asyncio.Event()
        self._failure: Exception | None = None
        loop = asyncio.get_running_loop()
        self._notify = lambda: loop.call_soon_threadsafe(self._wake.set)
        self._feed = Feed(database, debate.id, self._notify)

    async def _segment(self, stream: faust.StreamT[Any]) -> None:
        async for entry in stream:
            try:
                await self._take(entry)
            except Exception as error:  # Faust would drop the entry, and with it spoken words.
                self._failure = error
            self._feed.segmented = entry.position
            self._wake.set()

    async def _take(self, entry: Entry) -> None:
        segmenter, debate = self._segmenter, self._debate.id
        sentences = segmenter.feed(entry.fragment) if entry.fragment else segmenter.flush()
        if sentences:
            sql = "UPDATE debates SET sentences = max(sentences, ?) WHERE id = ?"
            self._database.query(sql, sentences[-1].seq + 1, debate)
        for window in self._windower.windows(sentences):
            if self._stored.get(window.sentence.seq) != digest(window):
                await self._submit(
                    Job(
                        debate=self._debate,
                        revision=time.time_ns() // 1000,
                        window=window,
                        heard_at=entry.heard_at,
                    )
                )

    async def _pump(self, entries: Any, source: Future[None]) -> None:
        """Follows the log from its start. Flushes go through it too, so a restart repeats them."""
        position, last_input = 0, time.monotonic()
        while True:
            self._wake.clear()
            if self._failure:
                raise self._failure
            ended = source.done()
            if fresh := self._feed.log.after(position):
                for entry in fresh:
                    await entries.put(entry)
                position, last_input = fresh[-1].position, time.monotonic()
                continue
            if self._feed.segmented == position:
                silent = self._silence is not None and time.monotonic() - last_input > self._silence
                if self._segmenter.holding and (silent or (ended and not source.exception())):
                    self._feed.write([(None, None)])
                elif ended:
                    return
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._wake.wait()

    async def run(self, source: Source) -> None:
        """Returns when the source has ended and every sentence has its outcome stored."""
        app = local_app("debatewatch-ingest")
        entries = app.channel(maxsize=4)

        async def segment(stream: faust.StreamT[Any]) -> None:
            await self._segment(stream)

        known = debates.find_debate(self._database, self._debate.id)
        self._debate = (debates.resume_run if known else debates.begin_run)(
            self._database, self._debate
        )
        debates.set_state(self._database, self._debate.id, "running")
        self._stored = digests(self._database, self._debate.id)
        state: debates.State = "stopped"
        try:
            async with running(app, [app.agent(entries, name="segment")(segment)]):
                outcome = _in_background(source, self._feed, self._notify)
                await self._pump(entries, outcome)
                while debates.health(self._database, self._debate.id).lag:
                    await asyncio.sleep(_POLL_SECONDS)
            outcome.result()
            state = "finished"
        finally:
            self._feed.stopping.set()
            debates.set_state(self._database, self._debate.id, state)
