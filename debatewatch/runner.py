"""Wires a source, a backend and the dashboard together, and stops them all on Ctrl-C."""

import asyncio
import contextlib
import logging
import signal
from collections.abc import Callable, Coroutine, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from debatewatch.core.analysis import Analysis
from debatewatch.core.errors import DebatewatchError
from debatewatch.dashboard.launcher import serving
from debatewatch.monitor import Monitor
from debatewatch.settings import Settings
from debatewatch.streams.agents import Analyses, Backend, analysed_by
from debatewatch.streams.embedded import embedded_backend
from debatewatch.streams.feed import Source
from debatewatch.streams.ingest import IncompleteError, Ingest
from debatewatch.streams.kafka.cluster import Cluster
from debatewatch.streams.listener import Listener
from debatewatch.streams.runs import Intent, open_run, run_to_continue
from debatewatch.streams.store import debates
from debatewatch.streams.store.database import Database
from debatewatch.streams.supervision import Supervisor

if TYPE_CHECKING:
    from debatewatch.core.second_reader.reader import SecondReader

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
        for number in handlers:
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(task.cancel))
        await work

    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        asyncio.run(run())
    except asyncio.CancelledError:
        return False
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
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


@contextlib.contextmanager
def _collecting(cluster: Cluster | None, database: Database) -> Iterator[Supervisor]:
    """With Kafka, this host consumes the results topic into its store."""
    supervisor = Supervisor()
    with contextlib.ExitStack() as stack:
        if cluster:
            from debatewatch.streams.kafka.collector import collecting

            stack.enter_context(collecting(cluster, database, supervisor))
        yield supervisor


async def _stay_open(cluster: Cluster | None, database: Database) -> None:
    with _collecting(cluster, database) as supervisor:
        await supervisor.guard(asyncio.Event().wait())


def _keep_dashboard_open(cluster: Cluster | None, database: Database) -> None:
    log.info("The dashboard stays open until Ctrl-C.")
    _until_interrupted(_stay_open(cluster, database))


def _analyses(monitor: Monitor, loaded: Analysis) -> Analyses:
    """A worker serves each debate from its own version of the knowledge base."""

    def at(kb: str | None) -> Analysis:
        same = kb is None or loaded.evidence is None or kb == loaded.evidence.version
        return loaded if same else monitor.analysis(kb)

    return at


def _backend(
    monitor: Monitor, database: Database, supervisor: Supervisor, analysis: Analysis | None
) -> contextlib.AbstractAsyncContextManager[Backend]:
    if cluster := monitor.settings.cluster():
        from debatewatch.streams.kafka.backend import kafka_backend

        analyses = _analyses(monitor, analysis) if analysis else None
        return kafka_backend(cluster, supervisor, analyses)
    assert analysis is not None
    return embedded_backend(database, analysis)


def _sum_up(debate: str, health: debates.Health, intent: Intent, *, finished: bool) -> None:
    if not finished:
        less = f", less --{intent}," if intent in ("replace", "reanalyse") else ""
        message = "Stopped %s after %d sentences. The same command%s resumes it."
        log.info(message, debate, health.analysed, less)
        return
    log.info("Finished %s: %d sentences.", debate, health.analysed)
    if health.errors:
        log.warning("%d inputs were skipped. List them with: debatewatch errors", health.errors)
    if health.lacking_evidence:
        log.warning(
            "%d sentences lack evidence, as the knowledge base was unavailable. The same command "
            "fills it in.",
            health.lacking_evidence,
        )


def _second_reading(
    database: Database, debate: str, reader: "SecondReader | None"
) -> contextlib.AbstractAsyncContextManager[None]:
    if reader is None:
        return contextlib.nullcontext()
    # The client takes a second to import.
    from debatewatch.streams.second_reader import second_reading

    return second_reading(database, debate, reader)


def take_in(
    settings: Settings,
    debate: debates.Debate,
    source: Source,
    servers: Servers,
    *,
    intent: Intent = "resume",
    keys: Sequence[str] | None = None,
    silence: float | None = None,
    work: bool = True,
    backlog: bool = False,
    on_open: Callable[[Database], object] = lambda _: None,
) -> bool:
    """Takes in a debate, and says whether it reached its end. One left incomplete is an error.

    `keys` are those of a finished transcript, which must continue what is stored under its id.
    `backlog` says that the source delivers as fast as it can. `on_open` is called unless refused.
    """
    database, cluster, monitor = Database(settings.home), settings.cluster(), Monitor(settings)
    reader = monitor.second_reader()
    if cluster:
        cluster.create_topics()
    elif not work:
        raise DebatewatchError("--no-worker needs DEBATEWATCH_KAFKA: nothing else would analyse.")

    with contextlib.ExitStack() as served, contextlib.ExitStack() as locked:
        locked.enter_context(debates.ingest_lock(database, debate.id))
        if cluster:
            from debatewatch.streams.kafka.collector import catch_up

            # Another host may have used the id.
            catch_up(cluster, database)
        stored = run_to_continue(database, debate, intent, keys)
        was_finished = bool(stored) and debates.health(database, debate.id).state == "finished"
        served.enter_context(_serving(database, servers, debate.id))
        kb = stored.kb if stored and intent != "reanalyse" else None
        analysis = monitor.analysis(kb, backlog=backlog) if work else None
        run = open_run(
            database, analysed_by(debate, analysis) if analysis else debate, stored, intent
        )
        on_open(database)
        if was_finished and keys is None and intent == "resume":
            log.warning("%s is finished. New speech needs --append or --replace.", run.id)

        async def ingest() -> None:
            with _collecting(cluster, database) as supervisor:
                async with (
                    _second_reading(database, run.id, reader),
                    _backend(monitor, database, supervisor, analysis) as backend,
                ):
                    options = {"appending": intent == "append", "was_finished": was_finished}
                    await Ingest(database, run, backend, silence=silence, **options).run(source)

        try:
            with locked:
                finished = _until_interrupted(ingest())
        except IncompleteError as error:
            # Editors may be at work on what there is.
            if servers.dashboard and debates.health(database, run.id).analysed:
                log.error("Error: %s", error)
                _keep_dashboard_open(cluster, database)
            raise
        _sum_up(run.id, debates.health(database, run.id), intent, finished=finished)
        if finished and servers.dashboard:
            _keep_dashboard_open(cluster, database)
    return finished


def show_dashboard(settings: Settings, servers: Servers) -> None:
    database, cluster = Database(settings.home), settings.cluster()
    if cluster:
        cluster.create_topics()
    with _serving(database, servers, None):
        _until_interrupted(_stay_open(cluster, database))


def run_worker(settings: Settings) -> None:
    from debatewatch.streams.kafka.worker import working

    if (cluster := settings.cluster()) is None:
        raise DebatewatchError("A worker needs Kafka. Set DEBATEWATCH_KAFKA to a broker's address.")
    cluster.create_topics()
    monitor = Monitor(settings)
    analyses = _analyses(monitor, monitor.analysis())

    async def work() -> None:
        async with working(cluster, supervisor := Supervisor(), analyses):
            await supervisor.guard(asyncio.Event().wait())

    log.info("Working for %s. Ctrl-C stops.", cluster.servers)
    _until_interrupted(work())
