"""Copies the results topic into this host's store."""

import asyncio
import contextlib
import itertools
import threading
import time
from collections.abc import AsyncIterator, Sequence

from filelock import Timeout
from pydantic import ValidationError

from debatewatch.core.errors import describe
from debatewatch.streams.events import EVENT, Event, Status, unreadable
from debatewatch.streams.kafka.cluster import Cluster
from debatewatch.streams.kafka.consumer import Message, Reader
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.results import save
from debatewatch.streams.supervision import Supervisor, patiently

_COMMIT_SECONDS = 2.0
# A long history must not keep a debate from starting.
_CATCH_UP_SECONDS = 10.0


def _event(message: Message) -> Event:
    try:
        return EVENT.validate_json(message.value or b"")
    except ValidationError as error:
        return unreadable(message.place, describe(error), message.value)


@patiently
def _save_all(database: Database, messages: Sequence[Message]) -> None:
    with database.transaction(durable=False):
        for event in map(_event, messages):
            # Our own reports went to the store before they went to Kafka.
            if not (isinstance(event, Status) and event.store == database.identity):
                save(database, event)


def _collect(
    reader: Reader, database: Database, stopping: threading.Event, caught_up: threading.Event
) -> None:
    def news() -> list[Message] | None:
        caught_up.set()
        return None if stopping.is_set() else reader.poll()

    committed_at, uncommitted = time.monotonic(), False
    for messages in itertools.chain(reader.backlog(), iter(news, None)):
        if messages:
            _save_all(database, messages)
            uncommitted = True
        if uncommitted and (not messages or time.monotonic() - committed_at > _COMMIT_SECONDS):
            # Kafka will not send these again, so they must outlast a power cut.
            patiently(database.sync)()
            reader.commit()
            committed_at, uncommitted = time.monotonic(), False


@contextlib.asynccontextmanager
async def collecting(
    cluster: Cluster, database: Database, supervisor: Supervisor
) -> AsyncIterator[None]:
    """Enters once the store has caught up. Of the processes that share it, one collects."""
    stopping, caught_up = threading.Event(), threading.Event()
    group = f"{cluster.prefix}-store-{database.identity}"

    def stand_by() -> None:
        while not stopping.is_set():
            with (
                contextlib.suppress(Timeout),
                database.lock("collector").acquire(timeout=0.5),
                contextlib.closing(Reader(cluster, "results", stopping, group=group)) as reader,
            ):
                _collect(reader, database, stopping, caught_up)
            caught_up.set()

    thread = supervisor.thread("collector", stand_by)
    try:
        await supervisor.guard(asyncio.to_thread(caught_up.wait, _CATCH_UP_SECONDS))
        yield
    finally:
        stopping.set()
        caught_up.set()
        thread.join(3)
