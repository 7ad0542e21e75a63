"""Runs one Apache Kafka node on loopback, without Docker. Needs Java 17 and Maven.

Usage: python -m infra.local_kafka FOLDER [--port 9092]
"""

import contextlib
import hashlib
import signal
import socket
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

import click

from debatewatch.core.folders import cache_folder, publishing
from debatewatch.core.ports import free_port

_POM = Path(__file__).parent / "kafka" / "pom.xml"
_CLUSTER_ID = "ZGViYXRld2F0Y2gtbG9jYQ"
_START_SECONDS = 120


def _jars() -> Path:
    folder = cache_folder() / f"kafka-{hashlib.sha256(_POM.read_bytes()).hexdigest()[:8]}"
    if not folder.exists():
        with publishing(folder) as draft:
            fetch = ["mvn", "-q", "-B", "-f", str(_POM), "dependency:copy-dependencies"]
            subprocess.run([*fetch, f"-DoutputDirectory={draft}"], check=True)
    return folder


class LocalKafka:
    """A broker that keeps its data in `folder`, and so can be killed and started again."""

    def __init__(self, folder: Path, port: int, extra: Mapping[str, object] | None = None) -> None:
        self.address = f"127.0.0.1:{port}"
        self._folder, self._port = folder.resolve(), port
        controller = f"127.0.0.1:{free_port()}"
        self._settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"CLIENTS://{self.address},CONTROLLER://{controller}",
            "advertised.listeners": f"CLIENTS://{self.address}",
            "listener.security.protocol.map": "CLIENTS:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "inter.broker.listener.name": "CLIENTS",
            "controller.listener.names": "CONTROLLER",
            "log.dirs": (self._folder / "data").as_posix(),
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            **(extra or {}),
        }

    def start(self) -> subprocess.Popen[bytes]:
        """Returns once the broker takes connections."""
        self._folder.mkdir(parents=True, exist_ok=True)
        properties = self._folder / "server.properties"
        properties.write_text("".join(f"{k}={v}\n" for k, v in self._settings.items()), "utf-8")
        java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        java += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{_jars()}/*"]
        with (self._folder / "broker.log").open("ab") as log:
            if not (self._folder / "data" / "meta.properties").exists():
                storage = ["kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c"]
                subprocess.run([*java, *storage, properties], check=True, stdout=log, stderr=log)
            broker = subprocess.Popen([*java, "kafka.Kafka", properties], stdout=log, stderr=log)
        deadline = time.monotonic() + _START_SECONDS
        while broker.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self._port)):
                return broker
            time.sleep(0.2)
        broker.kill()
        raise click.ClickException(f"Kafka did not start. See {self._folder / 'broker.log'}.")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--port", default=9092)
def main(folder: Path, port: int) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    kafka = LocalKafka(folder, port)
    with kafka.start() as broker:
        click.echo(f"export DEBATEWATCH_KAFKA={kafka.address}")
        try:
            broker.wait()
        finally:
            broker.terminate()


if __name__ == "__main__":
    main()
