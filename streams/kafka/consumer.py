"""Reads every partition of a topic, with no group to rebalance."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from typing import NamedTuple

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaError

from debatewatch.streams.kafka.cluster import Cluster

log = logging.getLogger(__name__)


class Message(NamedTuple):
    place: str
    key: bytes | None
    value: bytes | None


def consume(
    cluster: Cluster, topic: str, stopping: threading.Event, group: str | None = None
) -> Iterator[Message]:
    """Outlasts broker failures. With a `group`, it resumes after the last message handled."""
    name = cluster.topic(topic)
    options = cluster.client_options() | {
        "group_id": group,
        "enable_auto_commit": False,
        "auto_offset_reset": "earliest",
        "isolation_level": "read_committed",
    }
    while not stopping.is_set():
        try:
            with contextlib.closing(KafkaConsumer(**options)) as consumer:
                partitions = consumer.partitions_for_topic(name) or ()
                consumer.assign([TopicPartition(name, number) for number in partitions])
                while partitions and not stopping.is_set():
                    batches = consumer.poll(timeout_ms=200)
                    for record in (record for batch in batches.values() for record in batch):
                        place = f"{name}, partition {record.partition}, offset {record.offset}"
                        yield Message(place, record.key, record.value)
                    if batches and group:
                        consumer.commit_async()
        except KafkaError as error:
            log.warning("Lost Kafka (%s); trying again", error)
        stopping.wait(1)
