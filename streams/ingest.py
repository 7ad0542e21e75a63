"""Takes in one run of a debate: source, durable log, the segment agent, and on to a backend."""

import asyncio
import contextlib
import logging
import math
import time
from typing import Any

import faust

from debatewatch.core.errors import DebatewatchError
from debatewatch.streams.agents import Backend, Emit
from debatewatch.streams.embedded import local_app, running
from debatewatch.streams.events import Debate, State, Status
from debatewatch.streams.feed import AnotherDebateError, Feed, Source
from debatewatch.streams.outbox import Outbox
from debatewatch.streams.store import debates
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.inputs import Entry
from debatewatch.streams.store.results import dead_letters, save
from debatewatch.streams.supervision import patiently
from debatewatch.streams.transcript import RunningTranscript

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_PUBLISH_SECONDS, _LAST_WORD_SECONDS = 0.5, 3.0
# After so long with no input, more of it under the same id is probably another debate.
_STALE_SECONDS = 6 * 3600


class IncompleteError(DebatewatchError):
    """The input ended, but the stored debate is not all of it."""


class Ingest:
    """`run` is the stored run, and the caller holds its `ingest_lock`.

    `silence` is how long an unfinished sentence waits for more words; `None` is for ever.
    """

    def __init__(
        self,
        database: Database,
        run: Debate,
        backend: Backend,
        *,
        silence: float | None = None,
        appending: bool = False,
        was_finished: bool = False,
    ) -> None:
        self._database, self._backend, self._silence = database, backend, silence or math.inf
        self._id, self._store = run.id, database.identity
        self._transcript, self._outbox = RunningTranscript(run), Outbox(database, run)
        self._input, self._ended = asyncio.Event(), False
        self._position, self._last_input_at = 0, 0.0
        self._saved: Status | None = None
        self._was_finished = was_finished
        stale = (debates.health(database, run.id).input_age or 0) > _STALE_SECONDS
        loop = asyncio.get_running_loop()
        self._feed = Feed(
            database,
            run,
            lambda: loop.call_soon_threadsafe(self._input.set),
            sealed=was_finished or stale,
            appending=appending,
        )
        self._take(self._feed.log.entries())
        self._outstanding = bool(self._outbox)

    def _take(self, entries: list[Entry]) -> None:
        changed = self._transcript.add(entries)
        self._position += len(entries)
        heard = (entry.heard_at for entry in entries if entry.fragment)
        self._last_input_at = max(heard, default=self._last_input_at)
        heard_at = entries[-1].heard_at if entries else 0
        self._outbox.post(changed, len(self._transcript.windows), heard_at)
        self._feed.awaited = len(self._outbox)

    def _status(self, state: State, reason: str | None = None) -> Status:
        # A finished debate that is only sent again stays whole, however that ends.
        if self._was_finished and not (self._feed.has_grown or self._outstanding):
            state, reason = "finished", None
        return Status(
            debate=self._outbox.debate,
            store=self._store,
            state=state,
            reason=reason,
            sentences=len(self._transcript.windows),
            revision=self._outbox.revision,
            last_input_at=self._last_input_at or None,
        )

    async def _save(self, status: Status) -> None:
        if status != self._saved:
            await asyncio.to_thread(patiently(save), self._database, status)
            self._saved = status

    async def _publish(self, publish: Emit) -> None:
        """Other hosts hear of each change, and of no change often enough to know that we live."""
        published, published_at = None, 0.0
        while True:
            await self._publish_rejected(publish)
            quiet = time.monotonic() - published_at > debates.REPORT_SECONDS
            if self._saved and (self._saved is not published or quiet):
                published, published_at = self._saved, time.monotonic()
                await publish(published)
            await asyncio.sleep(_PUBLISH_SECONDS)

    async def _publish_rejected(self, publish: Emit) -> None:
        while self._feed.rejected:
            await publish(self._feed.rejected[0])
            self._feed.rejected.popleft()

    async def _pump(self, batches: Any) -> None:
        while await self._input.wait():
            self._input.clear()
            await batches.put(self._feed.read())

    def _follow_store(self) -> None:
        stored = debates.find_debate(self._database, self._id)
        if stored is None or stored.run != self._outbox.debate.run:
            raise DebatewatchError(f"Another host has begun {self._id!r} afresh, in place of this.")
        self._outbox.debate = stored
        self._outbox.refresh()
        self._feed.awaited = len(self._outbox)

    async def _keep_up(self) -> None:
        """Returns when the source has ended and every sentence has its outcome stored."""
        held_at, last_chance = time.time(), True
        while True:
            ended = self._ended
            self._follow_store()
            await self._save(self._status("running"))
            if not self._feed.has_room():
                # A source that is made to wait is not silent.
                held_at = time.time()
            if self._position == len(self._feed.log):
                silent = time.time() - max(self._last_input_at, held_at) > self._silence
                if self._transcript.holding and (ended or silent):
                    # Flushes go through the log too, so that a restart repeats them.
                    await asyncio.to_thread(self._feed.flush, self._position)
                elif not self._outbox:
                    self._outstanding = self._outstanding and self._failed_sentences() > 0
                    now, last_chance = ended and last_chance, last_chance and not ended
                    if not self._outbox.refill(self._transcript.windows, now=now) and ended:
                        return
            await asyncio.sleep(_POLL_SECONDS)

    def _failed_sentences(self) -> int:
        return len(self._transcript.windows) - debates.health(self._database, self._id).analysed

    def _check_whole(self) -> None:
        cast, sentences = self._outbox.debate.cast, len(self._transcript.windows)
        letters = dead_letters(self._database, self._id, 1)
        cause = f" The last error: {letters[0].error} See: debatewatch errors" if letters else ""
        if not sentences:
            raise IncompleteError(f"The input of {self._id!r} ended without any speech.{cause}")
        if failed := self._failed_sentences():
            raise IncompleteError(
                f"{failed} of the {sentences} sentences of {self._id!r} could not be analysed. "
                f"The same command tries them again.{cause}"
            )
        for name in (*cast.moderators, *cast.roles, *cast.renames):
            if not cast.settled and self._transcript.roster.find(name) is None:
                log.warning("No speaker matched the name %r.", name)

    async def _conclude(self, state: State, reason: str | None = None) -> None:
        """What went wrong may be the store or the broker, and its own error is the one to raise."""
        status = self._status(state, reason)
        if state == "finished":
            await self._save(status)
        else:
            with contextlib.suppress(DebatewatchError):
                save(self._database, status)
        if publish := self._backend.publish:
            try:
                async with asyncio.timeout(None if state == "finished" else _LAST_WORD_SECONDS):
                    await self._publish_rejected(publish)
                    await publish(status)
            except (TimeoutError, DebatewatchError):
                log.warning("Other hosts could not be told that %s has ended.", self._id)

    async def run(self, source: Source) -> None:
        """Returns when the debate is stored whole. However it ends, the store says how."""
        app, backend = local_app("debatewatch-ingest"), self._backend
        batches = app.channel(maxsize=1)

        async def segment(stream: faust.StreamT[Any]) -> None:
            with backend.supervisor.reporting():
                async for entries in stream:
                    self._take(entries)

        def read_source() -> None:
            source(self._feed)
            self._ended = True

        try:
            async with running(app, [app.agent(batches, name="segment")(segment)]):
                await self._save(self._status("running"))
                backend.supervisor.thread("source", read_source)
                beside = [self._pump(batches), self._outbox.send(backend.submit)]
                beside += [self._publish(backend.publish)] if backend.publish else []
                await backend.supervisor.guard(self._keep_up(), *beside)
            await self._save(self._status("running"))
            self._check_whole()
        except BaseException as error:
            self._feed.stopping.set()
            if isinstance(error, Exception) and not isinstance(error, AnotherDebateError):
                await self._conclude("failed", str(error))
            else:
                await self._conclude("stopped")
            raise
        await self._conclude("finished")
