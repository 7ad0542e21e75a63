"""The ingester's side of distributed mode: sentences and reports out to Kafka."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from kafka import KafkaProducer

from debatewatch.streams.agents import STAGES, Analyses, Backend, Emit
from debatewatch.streams.kafka.cluster import Cluster
from debatewatch.streams.kafka.delivery import explaining, sender
from debatewatch.streams.kafka.worker import working
from debatewatch.streams.supervision import Supervisor

_SEND_SECONDS = 5


@contextlib.asynccontextmanager
async def kafka_backend(
    cluster: Cluster, supervisor: Supervisor, analyses: Analyses | None
) -> AsyncIterator[Backend]:
    """With `analyses`, this is a worker too. A collector must bring the results back."""
    # Redelivery is harmless, so the producer needs no idempotent state to lose in a crash.
    with explaining("connect"):
        producer = KafkaProducer(
            **cluster.client_options(),
            acks="all",
            enable_idempotence=False,
            max_in_flight_requests_per_connection=1,
            max_block_ms=_SEND_SECONDS * 1000,
        )

    def to(topic: str) -> Emit:
        def produce(key: bytes, value: bytes) -> None:
            producer.send(topic, key=key, value=value).get(_SEND_SECONDS)

        return sender(topic, lambda key, value: asyncio.to_thread(produce, key, value))

    async with contextlib.AsyncExitStack() as stack:
        stack.callback(producer.close, timeout=1)
        if analyses is not None:
            await stack.enter_async_context(working(cluster, supervisor, analyses))
        yield Backend(supervisor, to(cluster.topic(STAGES[0])), to(cluster.topic("results")))
