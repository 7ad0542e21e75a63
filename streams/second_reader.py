"""The Faust agent that gives stored flags a second reading.

It follows the store, not the first agents, so no flag waits for it, it needs no topic of its own,
and whatever a crash left unread is still there to find.
"""

import asyncio
import collections
import contextlib
import logging
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from anyio.from_thread import start_blocking_portal

from debatewatch.core.records import CONTEXT_SENTENCES, SecondReading, Sentence
from debatewatch.core.second_reader.case import REACH, Case
from debatewatch.core.second_reader.reader import AT_ONCE, SecondReader
from debatewatch.streams.embedded import local_app, running
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import get_debate
from debatewatch.streams.store.results import get_result, revisions
from debatewatch.streams.supervision import Supervisor, patiently

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_TRIES = 2


class _Flag(NamedTuple):
    """The digest tells it from a correction that has since taken its place."""

    seq: int
    digest: str | None


def _unread(database: Database, debate: str) -> list[_Flag]:
    """The likeliest first, in case the calls run out."""
    sql = """SELECT seq, digest FROM results WHERE debate = ? AND flagged
        AND id NOT IN (SELECT id FROM second_readings) ORDER BY priority DESC, seq"""
    return [_Flag(*row) for row in database.query(sql, debate)]


def _has_context(database: Database, debate: str, seq: int) -> bool:
    """Results land slightly out of order."""
    first = max(0, seq - CONTEXT_SENTENCES)
    return len(revisions(database, debate, first, seq)) > seq - first


def _case(database: Database, debate: str, seq: int) -> Case | None:
    sql = """SELECT seq, speaker, name, role, start, text FROM results
        WHERE debate = ?1 AND seq BETWEEN ?2 - ?3 AND ?2 - 1 ORDER BY seq"""
    earlier = [Sentence(**dict(row)) for row in database.query(sql, debate, seq, REACH)]
    flag = get_result(database, debate, seq)
    return Case(flag, get_debate(database, debate).date, earlier) if flag else None


@patiently
def _save(database: Database, debate: str, flag: _Flag, reading: SecondReading) -> None:
    database.query(
        """INSERT OR IGNORE INTO second_readings
        SELECT id, ?, ? FROM results WHERE debate = ? AND seq = ? AND digest IS ?""",
        *(reading.score, reading.model_dump_json(), debate, *flag),
    )


def _already_read(database: Database, debate: str) -> int:
    sql = "SELECT count(*) FROM results JOIN second_readings USING (id) WHERE debate = ?"
    return int(database.query(sql, debate)[0][0])


async def _follow(
    database: Database, debate: str, reader: SecondReader, done: asyncio.Event
) -> None:
    """Reads flags as they are stored. Once `done` is set, it ends when it can read no more."""
    app, supervisor = local_app("debatewatch-second-reader"), Supervisor()
    inbox, tries = app.channel(maxsize=AT_ONCE), collections.Counter[_Flag]()
    in_flight: set[_Flag] = set()
    freed = asyncio.Event()
    reader.usage.calls += _already_read(database, debate)

    async def ask(case: Case) -> SecondReading | None:
        # On a loop of its own, so that setting up a connection holds up no sentence.
        return await asyncio.wrap_future(portal.start_task_soon(reader.read, case))

    async def read(flags: Any) -> None:
        async for flag in flags:
            with supervisor.reporting():
                case = await asyncio.to_thread(_case, database, debate, flag.seq)
                if case and (reading := await ask(case)):
                    await asyncio.to_thread(_save, database, debate, flag, reading)
            in_flight.remove(flag)
            freed.set()

    def due(busy: set[_Flag], *, final: bool) -> list[_Flag]:
        fresh = (f for f in _unread(database, debate) if tries[f] < _TRIES and f not in busy)
        whole = (each for each in fresh if final or _has_context(database, debate, each.seq))
        return sorted(whole, key=tries.__getitem__)

    async def feed() -> None:
        while True:
            freed.clear()
            final, busy = done.is_set(), set(in_flight)
            flags = await asyncio.to_thread(due, busy, final=final) if reader.ready else []
            if final and not (flags or busy):
                return
            for flag in flags[: AT_ONCE - len(busy)]:
                tries[flag] += 1
                in_flight.add(flag)
                await inbox.send(value=flag)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(freed.wait(), _POLL_SECONDS)

    agent = app.agent(inbox, name="second_reader", concurrency=AT_ONCE)(read)
    with start_blocking_portal() as portal:
        async with running(app, [agent]):
            await supervisor.guard(feed())
    reader.report(len(_unread(database, debate)))


def _warn_of_failure(task: asyncio.Task[None]) -> None:
    """The debate goes on, and the error is raised at its end."""
    if not task.cancelled() and (error := task.exception()):
        log.warning("The second reader has stopped: %s", error)


@contextlib.asynccontextmanager
async def second_reading(
    database: Database, debate: str, reader: SecondReader
) -> AsyncIterator[None]:
    """Reads while the body takes in the debate, and then until it has caught up."""
    done = asyncio.Event()
    following = asyncio.create_task(_follow(database, debate, reader, done))
    following.add_done_callback(_warn_of_failure)
    try:
        yield
        done.set()
        await following
    finally:
        following.cancel()
        await asyncio.gather(following, return_exceptions=True)
