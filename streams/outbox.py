"""The sentences of a run that still need an outcome in the store."""

import asyncio
import logging
import time
from collections.abc import Sequence

from debatewatch.core.records import Window
from debatewatch.streams.agents import Emit
from debatewatch.streams.events import Debate, Job, digest
from debatewatch.streams.store import results
from debatewatch.streams.store.database import Database

log = logging.getLogger(__name__)

REFILL_SECONDS = 15.0
_REFILLED_AT_ONCE = 10
_STALL_SECONDS = 30.0


class Outbox:
    def __init__(self, database: Database, debate: Debate) -> None:
        self._database, self.debate = database, debate
        self._stored = results.digests(database, debate.id)
        # The clock puts it above the jobs that a killed process left on Kafka.
        self.revision = max(time.time_ns() // 1000, results.last_revision(database, debate.id))
        self._awaited: dict[int, int] = {}
        self._unsent: dict[int, tuple[Window, float]] = {}
        self._posted = asyncio.Event()
        self._refilling: set[int] = set()
        self._moved_at, self._refilled_at = time.monotonic(), -REFILL_SECONDS

    def __len__(self) -> int:
        return len(self._awaited)

    def post(self, windows: Sequence[Window], sentences: int, heard_at: float) -> None:
        """Takes new and changed windows, of a debate that now has so many sentences."""
        self.revision += 1
        if not self._awaited:
            self._moved_at = time.monotonic()
        for seq in [seq for seq in self._awaited if seq >= sentences]:
            self._settle(seq)
        for window in windows:
            seq = window.sentence.seq
            if (stored := self._stored.pop(seq, None)) is None or stored != digest(window):
                self._awaited[seq], self._unsent[seq] = self.revision, (window, heard_at)
        self._stored.clear()
        self._posted.set()

    def _settle(self, seq: int) -> None:
        del self._awaited[seq]
        self._unsent.pop(seq, None)

    async def send(self, submit: Emit) -> None:
        """Runs until cancelled. A sentence that changes as it waits goes in its last form."""
        while await self._posted.wait():
            self._posted.clear()
            for seq in sorted(self._unsent):
                if unsent := self._unsent.pop(seq, None):
                    window, heard_at = unsent
                    revision = self._awaited[seq]
                    await submit(
                        Job(debate=self.debate, revision=revision, window=window, heard_at=heard_at)
                    )

    def refresh(self) -> None:
        """Asks the store, which on Kafka another process may be filling."""
        if sent := self._awaited.keys() - self._unsent.keys():
            stored = results.revisions(self._database, self.debate.id, min(sent), max(sent))
            for seq in sent:
                if stored.get(seq, -1) >= self._awaited[seq]:
                    self._settle(seq)
                    self._moved_at = time.monotonic()
        if self._awaited and time.monotonic() - self._moved_at > _STALL_SECONDS:
            log.warning(
                "%d sentences are waiting, and no result has come for %d seconds. On Kafka, check "
                "that a worker is running.",
                *(len(self), _STALL_SECONDS),
            )
            self._moved_at = time.monotonic()

    def refill(self, windows: Sequence[Window], *, now: bool = False) -> bool:
        """Sends a few results that lack evidence round again, and says whether there were any.

        It goes on while that works, and otherwise waits for its time, or for `now`.
        """
        lacking = [
            s for s in results.lacking_evidence(self._database, self.debate.id) if s < len(windows)
        ]
        working = self._refilling and self._refilling.isdisjoint(lacking)
        due = now or working or time.monotonic() - self._refilled_at > REFILL_SECONDS
        if not (lacking and due):
            return False
        self._refilling, self._refilled_at = set(lacking[:_REFILLED_AT_ONCE]), time.monotonic()
        self.post([windows[seq] for seq in self._refilling], len(windows), time.time())
        return True
