"""The ingester's side of distributed mode: sentences out to Kafka, results back to the store."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

import tenacity
from kafka import KafkaProducer
from kafka.errors import KafkaError

from debatewatch.core.analysis import Analysis
from debatewatch.streams.agents import STAGES, Emit
from debatewatch.streams.events import DeadLetter, Job
from debatewatch.streams.kafka.cluster import Cluster
from debatewatch.streams.kafka.collector import collecting
from debatewatch.streams.kafka.worker import working
from debatewatch.streams.store.database import Database

_SEND_SECONDS = 5


@contextlib.asynccontextmanager
async def kafka_backend(
    database: Database, cluster: Cluster, analysis: Analysis | None
) -> AsyncIterator[Emit]:
    """Yields the function that submits a sentence. With an `analysis`, this is a worker too."""
    # Redelivery is harmless, so the producer needs no idempotent state to lose in a crash.
    producer = KafkaProducer(
        **cluster.client_options(),
        acks="all",
        enable_idempotence=False,
        max_in_flight_requests_per_connection=1,
        max_block_ms=_SEND_SECONDS * 1000,
    )

    def produce(event: Job | DeadLetter) -> None:
        payload = event.model_dump_json().encode()
        producer.send(cluster.topic(STAGES[0]), key=event.key, value=payload).get(_SEND_SECONDS)

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(KafkaError), wait=tenacity.wait_fixed(0.5)
    )
    async def submit(event: Job | DeadLetter) -> None:
        await asyncio.to_thread(produce, event)

    async with contextlib.AsyncExitStack() as stack:
        stack.callback(producer.close, timeout=1)
        stack.enter_context(collecting(cluster, database))
        if analysis is not None:
            await stack.enter_async_context(working(cluster, analysis))
        yield submit
