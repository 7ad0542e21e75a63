"""The public Kafka input topic."""

import contextlib
import heapq
import itertools
import logging
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import more_itertools
from pydantic import Field

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Record
from debatewatch.streams.feed import Feed
from debatewatch.streams.kafka.cluster import Cluster
from debatewatch.streams.kafka.consumer import Message, Reader
from debatewatch.streams.sources.message import Received, read_messages
from debatewatch.streams.store.debates import had_earlier_run
from debatewatch.streams.supervision import patiently
from debatewatch.streams.timeline import LATEST_SECONDS

log = logging.getLogger(__name__)

# Records without a key can reach their partitions after those that followed them.
_STRAGGLER_SECONDS, _LAST_STRAGGLER_SECONDS = 0.3, 2.0
_WRITTEN_AT_ONCE = 20


class _Bookmark(Record):
    """How far a debate's id has read. It outlasts the run, so the next one starts after it."""

    offsets: dict[int, int] = Field(default_factory=dict)
    mid_debate: bool = False
    ended: bool = False


class _Said(NamedTuple):
    record: Message
    message: Received

    @property
    def start(self) -> float | None:
        return next((each.fragment.start for each in self.message.inputs if each.fragment), None)

    @property
    def order(self) -> tuple[int, bool, float]:
        start = self.start
        return self.record.timestamp, self.message.end, math.inf if start is None else start


def _count_through_end(batch: list[_Said]) -> int:
    return next((count for count, said in enumerate(batch, start=1) if said.message.end), 0)


class _TopicFeed:
    def __init__(self, feed: Feed, cluster: Cluster) -> None:
        self._feed, self._topic = feed, cluster.topic("input")
        sql = "SELECT bookmark FROM bookmarks WHERE id = ? AND topic = ?"
        if rows := feed.database.query(sql, feed.debate, self._topic):
            self._mark = _Bookmark.model_validate_json(rows[0][0])
        else:
            self._mark = _Bookmark(mid_debate=had_earlier_run(feed.database, feed.debate))
        self.reader = Reader(cluster, "input", feed.stopping, offsets=self._mark.offsets)
        self._offsets = dict(self._mark.offsets)
        self._last: _Said | None = None

    def _ours(self, record: Message) -> list[Received]:
        feed, key = self._feed, record.key.decode(errors="replace") if record.key else None
        try:
            messages = read_messages(record.value or b"")
        except DebatewatchError as error:
            if key in (None, feed.debate):
                feed.reject(record.place, str(error), record.value, ours=key is not None)
            return []
        if key is None and any(message.debate is None for message in messages):
            problem = "it names no debate, in its key or its body"
            feed.reject(record.place, problem, record.value, ours=False)
        return [message for message in messages if (message.debate or key) == feed.debate]

    def _said(self, polls: Iterable[list[Message]]) -> Iterator[_Said]:
        for record in itertools.chain.from_iterable(polls):
            self._offsets[record.partition] = record.offset + 1
            yield from (_Said(record, message) for message in self._ours(record))

    def _in_order(self, polls: Iterable[list[Message]]) -> list[_Said]:
        """This debate's messages as they were sent, whichever partitions they fell on."""
        batch = list(self._said(polls))
        if any(said.record.key != self._feed.debate.encode() for said in batch):
            for pause in (_STRAGGLER_SECONDS, _LAST_STRAGGLER_SECONDS):
                self._feed.stopping.wait(pause)
                batch += self._said(self.reader.backlog())
                if not _count_through_end(batch):
                    break
        partitions = more_itertools.map_reduce(batch, lambda said: said.record.partition)
        return list(heapq.merge(*partitions.values(), key=lambda said: said.order))

    def _check_order(self, said: _Said) -> None:
        """Across partitions, only the times in the records say which came first."""
        last, self._last = self._last, said
        if last is None or last.record.partition == said.record.partition:
            return
        placed = said.start is not None and said.start >= (last.start or 0) - LATEST_SECONDS
        if not placed and said.record.timestamp <= last.record.timestamp:
            raise DebatewatchError(
                f"The order of {said.record.place} is lost, as this debate's records lie on "
                "several partitions. Key each by its debate, and send them again under another id."
            )

    def _write(self, batch: list[_Said]) -> None:
        for said in batch:
            if said.message.inputs:
                self._check_order(said)
        inputs = [each for said in batch for each in said.message.inputs]
        for some in more_itertools.chunked(inputs, _WRITTEN_AT_ONCE):
            self._feed.write_when_ready(some)

    def _save(self, *, mid_debate: bool, ended: bool) -> None:
        feed = self._feed
        mark = _Bookmark(offsets=self._offsets, mid_debate=mid_debate, ended=ended)
        if mark != self._mark and not feed.stopping.is_set():
            with feed.database.transaction(durable=False):
                sql = "INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?)"
                feed.database.query(sql, feed.debate, self._topic, mark.model_dump_json())
            self._mark = mark

    def _without_earlier_run(self, batch: list[_Said]) -> list[_Said]:
        if passed := _count_through_end(batch):
            log.warning("Passed over %d records that end the run before this one.", passed)
        return batch[passed:]

    def read(self) -> None:
        feed, resumed, mid_debate = self._feed, len(self._feed.log) > 0, self._mark.mid_debate
        batch = self._in_order(self.reader.backlog())
        if mid_debate and not resumed:
            batch, mid_debate = self._without_earlier_run(batch), False
        ended = self._mark.ended and resumed and not feed.appending
        if ended:
            feed.seal()
        elif self._mark.ended:
            # The last run's `end` may have been sent twice.
            batch = list(itertools.dropwhile(lambda said: not said.message.inputs, batch))
        while not feed.stopping.is_set():
            if count := _count_through_end(batch):
                batch, ended = self._through_end(batch, count), True
            self._write(batch)
            mid_debate = not ended and (mid_debate or bool(batch))
            patiently(self._save)(mid_debate=mid_debate, ended=ended)
            if ended:
                return
            batch = self._in_order([self.reader.poll()])

    def _through_end(self, batch: list[_Said], count: int) -> list[_Said]:
        """What was sent before the `end`. Later records are left for the next run to read."""
        end = batch[count - 1]

        def is_later(said: _Said) -> bool:
            if said.record.partition == end.record.partition:
                return said.record.offset > end.record.offset
            return said.record.timestamp > end.record.timestamp

        earlier, later = map(list, more_itertools.partition(is_later, batch))
        for record, _ in later:
            self._offsets[record.partition] = min(self._offsets[record.partition], record.offset)
        if later:
            log.warning("%d records follow the end. --replace or --append reads them.", len(later))
        return earlier


def input_topic(feed: Feed, cluster: Cluster) -> None:
    topic = _TopicFeed(feed, cluster)
    with contextlib.closing(topic.reader):
        topic.read()
