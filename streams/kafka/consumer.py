"""Reads every partition of a topic, with no group to rebalance."""

import contextlib
import threading
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import tenacity
from kafka import KafkaConsumer, TopicPartition

from debatewatch.streams.kafka.cluster import Cluster
from debatewatch.streams.kafka.delivery import OutageError, explaining, outlasting


class Message(NamedTuple):
    place: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None


class Reader:
    """Outlasts broker failures. It starts at `offsets`, or where its `group` last committed."""

    def __init__(
        self,
        cluster: Cluster,
        topic: str,
        stopping: threading.Event,
        *,
        group: str | None = None,
        offsets: Mapping[int, int] | None = None,
    ) -> None:
        self._topic, self._stopping = cluster.topic(topic), stopping
        self._offsets = dict(offsets or {})
        self._options = cluster.client_options() | {
            "group_id": group,
            "enable_auto_commit": False,
            "auto_offset_reset": "earliest",
            "isolation_level": "read_committed",
        }
        self._consumer: Any = None
        self._outlasting = outlasting(lambda call: call()).retry_with(
            stop=tenacity.stop_when_event_set(stopping), retry_error_callback=lambda _: {}
        )

    @contextlib.contextmanager
    def _connected(self) -> Iterator[Any]:
        try:
            with explaining(f"read {self._topic}"):
                if self._consumer is None:
                    self._connect()
                yield self._consumer
        except OutageError:
            self.close()
            raise

    def _connect(self) -> None:
        self._consumer = consumer = KafkaConsumer(**self._options)
        if not (numbers := consumer.partitions_for_topic(self._topic)):
            raise OutageError(f"Kafka does not show the topic {self._topic}.")
        consumer.assign([TopicPartition(self._topic, number) for number in numbers])
        for number in numbers & self._offsets.keys():
            consumer.seek(TopicPartition(self._topic, number), self._offsets[number])

    def poll(self) -> list[Message]:
        def fetch() -> Any:
            with self._connected() as consumer:
                return consumer.poll(timeout_ms=200)

        messages = []
        for record in (each for batch in self._outlasting(fetch).values() for each in batch):
            partition, offset = record.partition, record.offset
            place = f"{self._topic}, partition {partition}, offset {offset}"
            messages.append(
                Message(place, partition, offset, record.timestamp, record.key, record.value)
            )
            self._offsets[partition] = offset + 1
        return messages

    def backlog(self) -> Iterator[list[Message]]:
        """Polls until it has read all that the topic held when it began."""
        ends: dict[Any, int] = {}

        def unread() -> list[Any]:
            with self._connected() as consumer:
                if not ends:
                    ends.update(consumer.end_offsets(list(consumer.assignment())))
                return [each for each, end in ends.items() if consumer.position(each) < end]

        while not self._stopping.is_set() and self._outlasting(unread):
            yield self.poll()

    def commit(self) -> None:
        """One that is lost only means that some messages come again."""
        with contextlib.suppress(OutageError), self._connected() as consumer:
            consumer.commit_async()

    def close(self) -> None:
        if self._consumer is not None:
            self._consumer.close()
            self._consumer = None
