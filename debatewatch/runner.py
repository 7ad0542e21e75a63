"""Wires a source, a backend and the dashboard together, and stops them all on Ctrl-C."""

import asyncio
import contextlib
import logging
import signal
from collections.abc import Coroutine, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from debatewatch.core.analysis import Analysis
from debatewatch.core.errors import DebatewatchError
from debatewatch.dashboard.launcher import serving
from debatewatch.monitor import Monitor
from debatewatch.settings import Settings
from debatewatch.streams.embedded import embedded_backend
from debatewatch.streams.feed import Source
from debatewatch.streams.ingest import Ingest
from debatewatch.streams.listener import Listener
from debatewatch.streams.store import debates
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.inputs import InputLog

log = logging.getLogger(__name__)

_DASHBOARD = "debatewatch.dashboard_process"


@dataclass(frozen=True)
class Servers:
    """What a command serves besides its own work."""

    dashboard: Listener | None = None
    metrics: Listener | None = None
    open_browser: bool = False


def _until_interrupted(work: Coroutine[Any, Any, object]) -> bool:
    """Runs `work`, and says whether it ended by itself. SIGTERM acts like Ctrl-C."""

    async def run() -> None:
        task = asyncio.current_task()
        assert task is not None
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(task.cancel))
        await work

    try:
        asyncio.run(run())
    except asyncio.CancelledError:
        return False
    return True


@contextlib.contextmanager
def _serving(database: Database, servers: Servers, debate: str | None) -> Iterator[None]:
    if servers.metrics:
        from debatewatch.streams.metrics import serve_metrics

        serve_metrics(database, servers.metrics)
    with contextlib.ExitStack() as stack:
        if servers.dashboard:
            stack.enter_context(
                serving(_DASHBOARD, servers.dashboard, debate, open_browser=servers.open_browser)
            )
        yield


def _check_resumable(
    database: Database, debate: debates.Debate, stored: debates.Debate, keys: Sequence[str] | None
) -> None:
    logged = InputLog(database, debate.id).keys()
    if stored.date != debate.date:
        difference = f"the date {stored.date}"
    elif logged and stored.cast != debate.cast:
        difference = "other speaker options"
    elif keys is not None and logged != list(keys[: len(logged)]):
        difference = "a different transcript"
    else:
        return
    raise DebatewatchError(
        f"The debate {debate.id!r} is already stored with {difference}. Give another --id, or add "
        "--replace to analyse it afresh."
    )


async def _ingest(
    settings: Settings,
    database: Database,
    debate: debates.Debate,
    source: Source,
    analysis: Analysis | None,
    silence: float | None,
) -> None:
    if cluster := settings.cluster():
        from debatewatch.streams.kafka.backend import kafka_backend

        backend = kafka_backend(database, cluster, analysis)
    else:
        assert analysis is not None
        backend = embedded_backend(database, analysis)
    async with backend as submit:
        await Ingest(database, debate, submit, silence).run(source)


def take_in(
    settings: Settings,
    debate: debates.Debate,
    source: Source,
    servers: Servers,
    *,
    keys: Sequence[str] | None = None,
    silence: float | None = None,
    afresh: bool = False,
    work: bool = True,
    backlog: bool = False,
) -> bool:
    """Takes in a debate, and says whether it reached its end.

    `keys` are those of a finished transcript, which must continue what is stored under its id.
    `backlog` says that the source delivers as fast as it can.
    """
    database, cluster = Database(settings.home), settings.cluster()
    if cluster:
        cluster.create_topics()
    elif not work:
        raise DebatewatchError("--no-worker needs DEBATEWATCH_KAFKA: nothing else would analyse.")
    lock = contextlib.ExitStack()
    lock.enter_context(debates.ingest_lock(database, debate.id))
    stored = None if afresh else debates.find_debate(database, debate.id)
    if stored:
        _check_resumable(database, debate, stored, keys)

    with _serving(database, servers, debate.id):
        analysis = (
            Monitor(settings).analysis(stored.kb if stored else None, backlog=backlog)
            if work
            else None
        )
        if analysis and analysis.evidence:
            debate = replace(debate, kb=analysis.evidence.version)
        if afresh:
            debates.begin_run(database, debate)
        finished = _until_interrupted(
            _ingest(settings, database, debate, source, analysis, silence)
        )
        lock.close()
        health = debates.health(database, debate.id)
        if not finished:
            hint = "" if afresh else " The same command resumes it."
            log.info("Stopped %s after %d sentences.%s", debate.id, health.analysed, hint)
            return False
        log.info("Finished %s: %d sentences.", debate.id, health.analysed)
        if health.errors:
            log.warning("%d items failed. List them with: debatewatch errors", health.errors)
        if servers.dashboard:
            log.info("The dashboard stays open until Ctrl-C.")
            _until_interrupted(asyncio.Event().wait())
    return True


def show_dashboard(settings: Settings, servers: Servers) -> None:
    """With Kafka, this host also consumes the results topic into its store."""
    database = Database(settings.home)
    with contextlib.ExitStack() as stack:
        if cluster := settings.cluster():
            from debatewatch.streams.kafka.collector import collecting

            cluster.create_topics()
            stack.enter_context(collecting(cluster, database))
        stack.enter_context(_serving(database, servers, None))
        _until_interrupted(asyncio.Event().wait())


def run_worker(settings: Settings) -> None:
    from debatewatch.streams.kafka.worker import work

    if (cluster := settings.cluster()) is None:
        raise DebatewatchError("A worker needs Kafka. Set DEBATEWATCH_KAFKA to a broker's address.")
    cluster.create_topics()
    analysis = Monitor(settings).analysis()
    log.info("Working for %s. Ctrl-C stops.", cluster.servers)
    _until_interrupted(work(cluster, analysis))
