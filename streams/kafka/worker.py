"""The analysis agents as a member of a Kafka consumer group."""

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncIterator

import faust

from debatewatch.core.analysis import Analysis
from debatewatch.streams.agents import STAGES, analysis_agents, sender
from debatewatch.streams.kafka.cluster import Cluster


def _credentials(cluster: Cluster) -> faust.SASLCredentials | faust.SSLCredentials | None:
    context = cluster.ssl_context()
    if cluster.security_protocol.startswith("SASL"):
        return faust.SASLCredentials(
            username=cluster.username,
            password=cluster.password.get_secret_value(),
            mechanism=cluster.sasl_mechanism,
            ssl_context=context,
        )
    return faust.SSLCredentials(context) if context else None


def _app(cluster: Cluster, scratch: str) -> faust.App:
    return faust.App(
        f"{cluster.prefix}-workers",
        broker=[f"kafka://{address}" for address in cluster.addresses],
        broker_credentials=_credentials(cluster),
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


async def work(cluster: Cluster, analysis: Analysis) -> None:
    with tempfile.TemporaryDirectory(prefix="debatewatch-faust-") as scratch:
        app = _app(cluster, scratch)
        topics = {
            name: app.topic(cluster.topic(name), key_serializer="raw", value_serializer="raw")
            for name in (*STAGES, "results")
        }
        with analysis_agents(app, analysis, topics, sender(topics["results"])):
            try:
                await app.start()
                await app.wait_until_stopped()
            finally:
                await app.stop()


@contextlib.asynccontextmanager
async def working(cluster: Cluster, analysis: Analysis) -> AsyncIterator[asyncio.Task[None]]:
    task = asyncio.create_task(work(cluster, analysis))
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.wait([task], timeout=10)
