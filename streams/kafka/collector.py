"""Copies the results topic into this host's store."""

import contextlib
import itertools
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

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


def _collect(reader: Reader, polls: Iterable[list[Message]], database: Database) -> None:
    committed_at, uncommitted = time.monotonic(), False
    for messages in itertools.chain(polls, [[]]):
        if messages:
            _save_all(database, messages)
            uncommitted = True
        if uncommitted and (not messages or time.monotonic() - committed_at > _COMMIT_SECONDS):
            # Kafka will not send these again, so they must outlast a power cut.
            patiently(database.sync)()
            reader.commit()
            committed_at, uncommitted = time.monotonic(), False


def _in_turn(
    cluster: Cluster,
    database: Database,
    stopping: threading.Event,
    polls: Callable[[Reader], Iterable[list[Message]]],
) -> None:
    """Of the processes that share a store, one collects. For the others, this returns."""
    group = f"{cluster.prefix}-store-{database.identity}"
    with (
        contextlib.suppress(Timeout),
        database.lock("collector").acquire(timeout=0.5),
        contextlib.closing(Reader(cluster, "results", stopping, group=group)) as reader,
    ):
        _collect(reader, polls(reader), database)


def catch_up(cluster: Cluster, database: Database) -> None:
    """Collects what the topic holds now."""
    timer = threading.Timer(_CATCH_UP_SECONDS, (stopping := threading.Event()).set)
    timer.start()
    try:
        _in_turn(cluster, database, stopping, Reader.backlog)
    finally:
        timer.cancel()


@contextlib.contextmanager
def collecting(cluster: Cluster, database: Database, supervisor: Supervisor) -> Iterator[None]:
    stopping = threading.Event()

    def polls(reader: Reader) -> Iterator[list[Message]]:
        while not stopping.is_set():
            yield reader.poll()

    def stand_by() -> None:
        while not stopping.is_set():
            _in_turn(cluster, database, stopping, polls)

    thread = supervisor.thread("collector", stand_by)
    try:
        yield
    finally:
        stopping.set()
        thread.join(3)
