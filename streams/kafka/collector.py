"""Copies the results topic into this host's store."""

import contextlib
import threading
from collections.abc import Iterator

from filelock import Timeout
from pydantic import ValidationError

from debatewatch.core.errors import describe
from debatewatch.streams.events import EVENT, unreadable
from debatewatch.streams.kafka.cluster import Cluster
from debatewatch.streams.kafka.consumer import consume
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.results import save


def _collect(cluster: Cluster, database: Database, stopping: threading.Event) -> None:
    group = f"{cluster.prefix}-store-{database.identity}"
    for message in consume(cluster, "results", stopping, group):
        try:
            outcome = EVENT.validate_json(message.value or b"")
        except ValidationError as error:
            outcome = unreadable(message.place, describe(error), message.value)
        save(database, outcome)


@contextlib.contextmanager
def collecting(cluster: Cluster, database: Database) -> Iterator[None]:
    """Of the processes that share a store, one collects and the others stand by."""
    stopping = threading.Event()

    def stand_by() -> None:
        while not stopping.is_set():
            with contextlib.suppress(Timeout), database.lock("collector").acquire(timeout=0.5):
                _collect(cluster, database, stopping)

    thread = threading.Thread(target=stand_by, name="collector", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(3)
