"""The side of a running debate that a source writes to, from a thread of its own."""

import hashlib
import logging
import threading
from collections.abc import Callable, Sequence

from debatewatch.streams.events import unreadable
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import get_debate, health
from debatewatch.streams.store.inputs import InputLog, Keyed
from debatewatch.streams.store.results import save

log = logging.getLogger(__name__)

MAX_BACKLOG = 2000


def chained(previous: str, content: str) -> str:
    """A key for content and all that preceded it: a repeat gets a new one, a resend the same."""
    return hashlib.sha256(f"{previous}{content}".encode(errors="replace")).hexdigest()[:24]


class Feed:
    def __init__(self, database: Database, debate: str, on_input: Callable[[], object]) -> None:
        self.debate = debate
        self.stopping = threading.Event()
        self.log = InputLog(database, debate)
        self.segmented = 0
        self._database, self._on_input = database, on_input

    @property
    def overloaded(self) -> bool:
        waiting = len(self.log) - self.segmented + health(self._database, self.debate).lag
        return waiting > MAX_BACKLOG

    def write(self, entries: Sequence[Keyed]) -> int:
        """Returns, once they are durable, how many entries were new."""
        added = self.log.append(entries)
        if added:
            self._on_input()
        return added

    def write_when_ready(self, entries: Sequence[Keyed]) -> None:
        """Back-pressure, for sources that can be made to wait."""
        while self.overloaded and not self.stopping.wait(0.2):
            pass
        self.write(entries)

    def reject(self, place: str, error: str, payload: bytes | None) -> None:
        log.warning("Skipped %s: %s", place, error)
        run = get_debate(self._database, self.debate)
        save(self._database, unreadable(place, error, payload, run))


Source = Callable[[Feed], None]
