"""The analysis agents as a member of a Kafka consumer group."""

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncIterator

import faust

from debatewatch.core.errors import DebatewatchError
from debatewatch.streams.agents import STAGES, Analyses, Emit, analysis_agents
from debatewatch.streams.kafka.cluster import Cluster
from debatewatch.streams.kafka.delivery import explaining, sender
from debatewatch.streams.supervision import Supervisor


def _app(cluster: Cluster, scratch: str) -> faust.App:
    return faust.App(
        f"{cluster.prefix}-workers",
        broker=[f"kafka://{address}" for address in cluster.addresses],
        broker_credentials=cluster.credentials(),
        store="memory://",
        datadir=scratch,
        web_enabled=False,
        topic_disable_leader=True,
        topic_allow_declare=False,
        # Round robin gives a debate's partition of each topic to one worker, which has its vectors.
        table_standby_replicas=0,
        # The least that brokers allow by default: it is how long a takeover waits.
        broker_session_timeout=6.0,
        broker_heartbeat_interval=1.0,
        broker_rebalance_timeout=10.0,
        broker_request_timeout=15.0,
        broker_commit_interval=1.0,
        broker_max_poll_records=16,
        producer_request_timeout=10.0,
        # A broker that has just restarted may list no topics. Workers then get no partitions
        # until they ask again, which by default is five minutes later.
        consumer_metadata_max_age_ms=3000,
        stream_buffer_maxsize=16,
        stream_recovery_delay=0.0,
        stream_wait_empty=False,
        loop=asyncio.get_running_loop(),
    )


async def _work(cluster: Cluster, supervisor: Supervisor, analyses: Analyses) -> None:
    with (
        supervisor.reporting(),
        tempfile.TemporaryDirectory(prefix="debatewatch-faust-") as scratch,
    ):
        app = _app(cluster, scratch)
        topics = {
            name: app.topic(cluster.topic(name), key_serializer="raw", value_serializer="raw")
            for name in STAGES
        }

        def to(name: str) -> Emit:
            async def deliver(key: bytes, value: bytes) -> None:
                producer = await app.maybe_start_producer()
                await producer.send_and_wait(cluster.topic(name), key, value, None, None, None)

            return sender(cluster.topic(name), deliver)

        sends = {"search": to(STAGES[1]), "finish": to("results")}
        with analysis_agents(app, analyses, topics, supervisor, **sends), explaining("work"):
            try:
                await app.start()
                await app.wait_until_stopped()
                raise app.crash_reason or DebatewatchError("The worker stopped. Start it again.")
            finally:
                await app.stop()


@contextlib.asynccontextmanager
async def working(
    cluster: Cluster, supervisor: Supervisor, analyses: Analyses
) -> AsyncIterator[None]:
    task = asyncio.create_task(_work(cluster, supervisor, analyses))
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task], timeout=10)
