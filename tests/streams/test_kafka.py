"""Distributed mode on real Apache Kafka. DEBATEWATCH_TEST_KILLS=20 makes the long form."""

import asyncio
import concurrent.futures
import contextlib
import datetime
import functools
import json
import os
import random
import shutil
import subprocess
import threading
import time
import uuid

import pytest
from kafka import KafkaAdminClient, KafkaProducer
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ConfigResource,
    ResourcePattern,
    ResourceType,
)

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.ports import free_port
from debatewatch.core.transcripts.speakers import Cast
from debatewatch.runner import Servers, take_in
from debatewatch.settings import load_settings
from debatewatch.streams.kafka.cluster import Cluster
from debatewatch.streams.kafka.collector import collecting
from debatewatch.streams.kafka.worker import working
from debatewatch.streams.sources.topic import input_topic
from debatewatch.streams.store import debates
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.results import dead_letters, read_results
from debatewatch.streams.supervision import Supervisor
from infra.local_kafka import LocalKafka
from tests.support import DEMO, DEMO_DATE, need, wait_until

KILLS = int(os.environ.get("DEBATEWATCH_TEST_KILLS", 4))
PASSWORD = "test-password"


class Broker(LocalKafka):
    def restart(self):
        self.process = self.start()
        return self.process


@contextlib.contextmanager
def serving(folder, settings=None):
    need(shutil.which("java") and shutil.which("mvn"), "Java 17 and Maven, to run Kafka")
    (broker := Broker(folder / "kafka", free_port(), settings)).restart()
    try:
        yield broker
    finally:
        broker.process.kill()
        broker.process.wait()


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("plain")) as started:
        yield started


@pytest.fixture
def cluster(broker):
    return Cluster(servers=broker.address, prefix=uuid.uuid4().hex, partitions=4)


def produce(cluster, messages, key=b"k1", topic="input", **options):
    now = int(1000 * time.time())
    with contextlib.closing(KafkaProducer(**cluster.client_options(), **options)) as producer:
        for number, message in enumerate(messages):
            value = message if isinstance(message, bytes) else json.dumps(message).encode()
            partition = None if key else -number % cluster.partitions
            producer.send(cluster.topic(topic), value, key, partition=partition, timestamp_ms=now)
        producer.flush(30)


def debate_of(*texts):
    return [*({"id": id, "text": text} for id, text in enumerate(texts)), {"end": True}]


@pytest.fixture
def live(cluster, tmp_path, monkeypatch):
    """`live --id k1 --kafka`, in this process."""
    monkeypatch.setenv("DEBATEWATCH_KAFKA_PREFIX", cluster.prefix)
    settings = load_settings(home=tmp_path / "first", kafka=cluster.servers, evidence=False)
    cluster.create_topics()

    def run(intent="resume", **options):
        debate = debates.Debate("k1", datetime.date(2020, 1, 1), Cast())
        source = functools.partial(input_topic, cluster=cluster)
        take_in(settings, debate, source, Servers(), intent=intent, **options)
        return texts(Database(settings.home))

    return run


def texts(database):
    return [each.text for each in read_results(database, "k1")]


@contextlib.contextmanager
def second_host(cluster, home):
    """Collects from a thread, as its dashboard does."""
    database, stop = Database(home), threading.Event()

    async def collect():
        with collecting(cluster, database, supervisor := Supervisor()):
            await supervisor.guard(asyncio.to_thread(stop.wait))

    with concurrent.futures.ThreadPoolExecutor(1) as thread:
        collected = thread.submit(asyncio.run, collect())
        try:
            yield database
        finally:
            stop.set()
        collected.result()


def test_a_rehearsal_is_replaced_here_and_on_a_second_host(cluster, live, tmp_path):
    with second_host(cluster, tmp_path / "second") as second:
        produce(cluster, debate_of("Testing.", "One.", "Two."))
        assert live() == ["Testing.", "One.", "Two."]
        wait_until(lambda: debates.health(second, "k1").state == "finished")

        real = debate_of("Good evening.", "Hello.")
        for message, codec in zip(real, ["snappy", "lz4", "zstd"], strict=True):
            # A batch that would not shrink is sent as it is.
            produce(cluster, [message] * 20, compression_type=codec, linger_ms=100)
        with pytest.raises(DebatewatchError, match="--replace"):
            live(work=False)
        assert live("replace") == ["Good evening.", "Hello."]
        wait_until(lambda: texts(second) == ["Good evening.", "Hello."])
        wait_until(lambda: debates.health(second, "k1").state == "finished")


def test_records_without_a_key_are_ordered_by_start_or_refused(cluster, live):
    spoken = [f"This is point {number}." for number in range(24)]
    messages = [{"text": text, "start": 5 * number} for number, text in enumerate(spoken)]
    produce(cluster, [each | {"debate": "k1"} for each in [*messages, {"end": True}]], key=None)
    assert live() == spoken
    produce(cluster, [each | {"debate": "k1"} for each in debate_of(*spoken)], key=None)
    with pytest.raises(DebatewatchError, match="Key each by its debate"):
        live("replace", work=False)


def test_topics_are_replicated_and_results_are_kept(cluster):
    cluster.create_topics()
    with KafkaAdminClient(**cluster.client_options()) as admin:
        name = cluster.topic("results")
        kept = admin.describe_configs([ConfigResource("TOPIC", name, ["retention.ms"])])
    assert kept["topic"][name]["retention.ms"]["value"] == "-1"
    layout = cluster.model_copy(update={"retention_days": 2}).topic_layout("results", brokers=5)
    assert layout["replication_factor"] == 3
    assert layout["configs"] == {"min.insync.replicas": "2", "retention.ms": "172800000"}


def test_a_worker_that_was_shown_no_topics_soon_asks_again(cluster, tmp_path):
    """A broker that has just restarted can answer in this way."""

    def has_joined(admin):
        groups = admin.list_groups()
        return any(cluster.prefix in str(group) and "Stable" in str(group) for group in groups)

    def join_then_create():
        with KafkaAdminClient(**cluster.client_options()) as admin:
            wait_until(lambda: has_joined(admin))
        cluster.create_topics()
        produce(cluster, [b"not an event" * 20], topic="sentences", compression_type="zstd")
        with second_host(cluster, tmp_path) as database:
            return wait_until(lambda: dead_letters(database, None), 60)

    async def run():
        async with working(cluster, supervisor := Supervisor(), None):
            return await supervisor.guard(asyncio.to_thread(join_then_create))

    assert [letter.payload for letter in asyncio.run(run())] == ["not an event" * 20]


def test_a_second_host_sees_the_lag_and_that_the_process_was_killed(cli, cluster, monkeypatch):
    cluster.create_topics()
    cli.env |= {"DEBATEWATCH_KAFKA": cluster.servers, "DEBATEWATCH_KAFKA_PREFIX": cluster.prefix}
    produce(cluster, [*debate_of("One.", "Two.")[:2], b"{broken"])
    with second_host(cluster, cli.folder / "second") as second:
        live = cli.start("live", "--id", "k1", "--kafka", "--no-worker", "--no-dashboard")
        health = functools.partial(debates.health, second, "k1")
        wait_until(lambda: (health().state, health().lag, health().errors) == ("running", 2, 1))
        live.kill()
        monkeypatch.setattr(debates, "REPORT_SECONDS", 0.1)
        wait_until(lambda: health().state == "lost")


@pytest.mark.timeout(600 + 150 * KILLS)
def test_killing_any_process_loses_and_doubles_nothing(cli, broker):
    transcript = cli.folder / "long.txt"
    transcript.write_text(DEMO.read_text("utf-8") * (3 * KILLS // 4), "utf-8")
    cli.env["DEBATEWATCH_EVIDENCE"] = "off"
    undisturbed = cli.json("analyze", transcript, "--date", DEMO_DATE)
    cli.env |= {"DEBATEWATCH_KAFKA": broker.address, "DEBATEWATCH_KAFKA_PARTITIONS": "2"}
    # These fall on both partitions, so each worker has a debate.
    ids = ["a", "b", "d"]
    replay = ("replay", transcript, "--date", DEMO_DATE, "--no-dashboard", "--no-worker")
    starters = {
        "broker": broker.restart,
        "consumer": lambda: cli.start("dashboard", "--port", free_port()),
        "worker 1": lambda: cli.start("worker"),
        "worker 2": lambda: cli.start("worker"),
    } | {
        f"ingester {name}": lambda name=name: cli.start(*replay, "--id", name, "--speed", "7")
        for name in ids
    }
    running = {"broker": broker.process, "consumer": starters["consumer"]()}
    wait_until(lambda: "Dashboard:" in running["consumer"].log.read_text())
    running |= {name: start() for name, start in starters.items() if name not in running}

    def counts():
        return [cli.health(name).analysed for name in ids]

    def all_move_on(steps=1):
        goals = [min(count + steps, len(undisturbed)) for count in counts()]

        def moved():
            time.sleep(0.3)
            return all(now >= goal for now, goal in zip(counts(), goals, strict=True))

        wait_until(moved, 400)

    rng = random.Random(0)
    victims = ["worker 1", "ingester a", "consumer", "broker"]
    victims += rng.choices(list(starters), k=KILLS - len(victims))
    for victim in victims:
        all_move_on(3)
        time.sleep(rng.random())
        assert min(counts()) < len(undisturbed), "the debates ended before the kills did"
        running[victim].kill()
        running[victim].wait()
        killed_at, before = time.monotonic(), counts()
        if victim.startswith("worker"):
            all_move_on(3)
            print(
                f"{victim} killed at {before}: taken over in {time.monotonic() - killed_at:.1f} s"
            )
        else:
            print(f"{victim} killed at {before}")
        running[victim] = starters[victim]()

    for name in ids:
        assert running[f"ingester {name}"].wait(900) == 0, running[
            f"ingester {name}"
        ].log.read_text()
        assert cli.exported(name) == [result | {"debate": name} for result in undisturbed]
    assert cli.json("errors") == []
    first, second = Database(cli.home), Database(cli.folder / "second")
    with second_host(Cluster(servers=broker.address), second.home):
        for name in ids:
            wait_until(lambda name=name: debates.health(second, name).state == "finished")
            assert list(read_results(second, name)) == list(read_results(first, name))


@pytest.fixture
def secured(tmp_path):
    need(shutil.which("openssl"), "openssl")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    request += f" subjectAltName=IP:127.0.0.1 -keyout {key} -out {certificate}"
    subprocess.run(request.split(), check=True, capture_output=True)
    (tmp_path / "both.pem").write_text(key.read_text() + certificate.read_text())
    login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
    login += f' username="desk" password="{PASSWORD}" user_desk="{PASSWORD}"'
    login += f' user_reader="{PASSWORD}";'
    settings = {
        "listener.security.protocol.map": "CLIENTS:SASL_SSL,CONTROLLER:PLAINTEXT",
        "sasl.enabled.mechanisms": "PLAIN",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "listener.name.clients.plain.sasl.jaas.config": login,
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:desk;User:ANONYMOUS",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": tmp_path / "both.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificate,
    }
    with serving(tmp_path, settings) as broker:
        yield {
            "servers": broker.address,
            "security_protocol": "SASL_SSL",
            "ca_file": certificate,
            "username": "desk",
            "password": PASSWORD,
            "partitions": 1,
        }


def test_it_runs_over_sasl_and_tls_and_says_what_it_may_not_write(cli, secured):
    cluster = Cluster(**secured)
    cli.env |= {f"DEBATEWATCH_KAFKA_{name.upper()}": str(v) for name, v in secured.items()}
    cli.env |= {"DEBATEWATCH_KAFKA": cluster.servers, "DEBATEWATCH_EVIDENCE": "off"}
    cluster.create_topics()
    said = {"version": 1, "debate": "k1", "id": "1", "speaker": "Roe", "text": "Hello."}
    messages = [said, said, {"version": 2}, said | {"debate": "other", "text": "No."}]
    produce(cluster, [*messages, said | {"id": "2"}, {"end": True}])
    live = ("live", "--id", "k1", "--date", DEMO_DATE, "--kafka", "--no-dashboard")
    assert PASSWORD not in cli.run(*live).stderr
    database = Database(cli.home)
    assert texts(database) == ["Hello."] * 2
    places = [each.place for each in dead_letters(database, None)]
    assert places == ["k1, debatewatch.input, partition 0, offset 2"]
    bench = ("bench", "interfaces", DEMO, "--date", DEMO_DATE, "--sentences", 3)
    assert [row["count"] for row in cli.json_lines(*bench, "--through", "kafka")] == [2]

    may_read = ("User:reader", "*", ACLOperation.READ, ACLPermissionType.ALLOW)
    kinds = (ResourceType.TOPIC, ResourceType.GROUP)
    with KafkaAdminClient(**cluster.client_options()) as admin:
        admin.create_acls([ACL(*may_read, ResourcePattern(kind, "*")) for kind in kinds])
    cli.env["DEBATEWATCH_KAFKA_USERNAME"] = "reader"
    assert "Authorization" in cli.run(*live, "--reanalyse", "--no-worker", ok=False).stderr
    produce(cluster, [b"anything"], topic="sentences")
    assert "Authorization" in cli.run("worker", ok=False).stderr
