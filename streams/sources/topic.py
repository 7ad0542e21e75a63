"""The public Kafka input topic."""

from pydantic import ValidationError

from debatewatch.core.errors import describe
from debatewatch.streams.feed import Feed
from debatewatch.streams.kafka.cluster import Cluster
from debatewatch.streams.kafka.consumer import consume
from debatewatch.streams.sources.message import FeedMessage


def input_topic(feed: Feed, cluster: Cluster) -> None:
    """Reads from the topic's start each time: the input log drops what it already has."""
    for record in consume(cluster, "input", feed.stopping):
        key = record.key.decode(errors="replace") if record.key else None
        try:
            message = FeedMessage.model_validate_json(record.value or b"")
        except ValidationError as error:
            if key in (None, feed.debate):
                feed.reject(record.place, describe(error), record.value)
            continue
        debate = message.debate or key
        if debate is None:
            feed.reject(record.place, "it names no debate, in its key or its body", record.value)
        elif debate == feed.debate:
            feed.write_when_ready(message.entries())
            if message.end:
                return
