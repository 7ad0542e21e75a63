"""Each debate's feed health, for Prometheus."""

import threading
from collections.abc import Iterable, Iterator
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry, make_wsgi_app
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import ThreadingWSGIServer
from prometheus_client.registry import Collector

from debatewatch.core.errors import DebatewatchError
from debatewatch.streams.listener import Listener
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import debate_ids, health

_GAUGES = {
    "analysed": ("analysed_sentences", "Sentences with a stored result"),
    "lag": ("lag_sentences", "Sentences heard but not yet analysed"),
    "errors": ("errors", "Dead letters"),
    "latency": ("latency_seconds", "Median time from input to stored result, last 50 sentences"),
    "input_age": ("input_age_seconds", "Time since the last input"),
}


class _FeedHealth(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        reports = {debate: health(self._database, debate) for debate in debate_ids(self._database)}
        for field, (name, meaning) in _GAUGES.items():
            gauge = GaugeMetricFamily(f"debatewatch_{name}", meaning, labels=["debate"])
            for debate, report in reports.items():
                if (value := getattr(report, field)) is not None:
                    gauge.add_metric([debate], value)
            yield gauge
        states = GaugeMetricFamily(
            "debatewatch_state", "1 for its state", labels=["debate", "state"]
        )
        for debate, report in reports.items():
            states.add_metric([debate, report.state], 1)
        yield states


class _Quiet(WSGIRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """A scrape every few seconds is not news."""


def serve_metrics(database: Database, listener: Listener) -> None:
    """Serves in the background until the process ends."""
    registry = CollectorRegistry()
    registry.register(_FeedHealth(database))
    metrics = make_wsgi_app(registry)

    def guarded(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        if not listener.admits(environ.get("HTTP_AUTHORIZATION", "")):
            start("401 Unauthorized", [])
            return []
        return list(metrics(environ, start))

    try:
        server = make_server(listener.host, listener.port, guarded, ThreadingWSGIServer, _Quiet)
    except OSError as error:
        raise DebatewatchError(
            f"Cannot serve metrics at {listener.url}: {error.strerror}."
        ) from None
    threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
