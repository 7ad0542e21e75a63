"""Distributed mode on real Apache Kafka. DEBATEWATCH_TEST_KILLS=20 makes the long form."""

import asyncio
import contextlib
import json
import os
import random
import shutil
import subprocess
import time

import pytest
from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import CoordinatorLoadInProgressError

from debatewatch.core.ports import free_port
from debatewatch.streams.kafka.cluster import Cluster
from debatewatch.streams.kafka.collector import collecting
from debatewatch.streams.kafka.worker import working
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.results import dead_letters
from infra.local_kafka import LocalKafka
from tests.support import DEMO, DEMO_DATE, Cli, need, wait_until

KILLS = int(os.environ.get("DEBATEWATCH_TEST_KILLS", 4))
PASSWORD = "test-password"


@pytest.fixture(autouse=True)
def java():
    need(shutil.which("java") and shutil.which("mvn"), "Java 17 and Maven, to run Kafka")


@pytest.fixture
def start_broker():
    started = []

    def start(kafka):
        started.append(kafka.start())
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.timeout(400 + 60 * KILLS)
def test_killing_any_process_loses_and_doubles_nothing(cli, start_broker, tmp_path_factory):
    transcript = cli.folder / "long.txt"
    transcript.write_text(DEMO.read_text("utf-8") * (3 * KILLS // 4), "utf-8")
    cli.env["DEBATEWATCH_EVIDENCE"] = "off"
    undisturbed = cli.json("analyze", transcript, "--date", DEMO_DATE)
    kafka = LocalKafka(cli.folder / "kafka", free_port())
    cli.env |= {"DEBATEWATCH_KAFKA": kafka.address, "DEBATEWATCH_KAFKA_PARTITIONS": "2"}
    # These fall on both partitions, so each worker has a debate.
    debates = ["a", "b", "d"]
    replay = ("replay", transcript, "--date", DEMO_DATE, "--no-dashboard", "--no-worker")
    starters = {
        "broker": lambda: start_broker(kafka),
        "consumer": lambda: cli.start("dashboard", "--port", free_port()),
        "worker 1": lambda: cli.start("worker"),
        "worker 2": lambda: cli.start("worker"),
    } | {
        f"ingester {name}": lambda name=name: cli.start(*replay, "--id", name, "--speed", "7")
        for name in debates
    }
    running = {}
    for name, start in starters.items():
        running[name] = start()
        if name == "consumer":
            wait_until(lambda: "Dashboard:" in running["consumer"].log.read_text())

    def counts():
        return [cli.health(name).analysed for name in debates]

    def all_move_on(steps=1):
        goals = [min(count + steps, len(undisturbed)) for count in counts()]
        wait_until(lambda: all(now >= goal for now, goal in zip(counts(), goals, strict=True)))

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

    for name in debates:
        assert running[f"ingester {name}"].wait(300) == 0
        assert cli.exported(name) == [result | {"debate": name} for result in undisturbed]
    assert cli.json("errors") == []


def test_a_worker_that_was_shown_no_topics_soon_asks_again(tmp_path, start_broker):
    """A broker that has just restarted can answer in this way."""
    start_broker(kafka := LocalKafka(tmp_path / "kafka", free_port()))
    cluster, database = Cluster(servers=kafka.address, partitions=1), Database(tmp_path)

    def has_joined(admin):
        with contextlib.suppress(CoordinatorLoadInProgressError):
            return "Stable" in str(admin.list_groups())

    def join_then_create():
        with KafkaAdminClient(bootstrap_servers=kafka.address) as admin:
            wait_until(lambda: has_joined(admin))
        cluster.create_topics()
        with contextlib.closing(KafkaProducer(bootstrap_servers=kafka.address)) as producer:
            producer.send(cluster.topic("sentences"), b"not an event").get(30)
        with collecting(cluster, database):
            return wait_until(lambda: dead_letters(database, None), 60)

    async def run():
        async with working(cluster, analysis=None):
            return await asyncio.to_thread(join_then_create)

    assert [letter.payload for letter in asyncio.run(run())] == ["not an event"]


def test_any_producer_can_write_the_input_topic_over_sasl_and_tls(tmp_path, start_broker):
    need(shutil.which("openssl"), "openssl")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    request += f" subjectAltName=IP:127.0.0.1 -keyout {key} -out {certificate}"
    subprocess.run(request.split(), check=True, capture_output=True)
    (tmp_path / "both.pem").write_text(key.read_text() + certificate.read_text())
    login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
    login += f' username="desk" password="{PASSWORD}" user_desk="{PASSWORD}";'
    secured = {
        "listener.security.protocol.map": "CLIENTS:SASL_SSL,CONTROLLER:PLAINTEXT",
        "sasl.enabled.mechanisms": "PLAIN",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "listener.name.clients.plain.sasl.jaas.config": login,
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": tmp_path / "both.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificate,
    }
    kafka = LocalKafka(tmp_path / "kafka", free_port(), secured)
    start_broker(kafka)
    with Cli(tmp_path) as cli:
        cli.env |= {
            "DEBATEWATCH_KAFKA": kafka.address,
            "DEBATEWATCH_KAFKA_SECURITY_PROTOCOL": "SASL_SSL",
            "DEBATEWATCH_KAFKA_CA_FILE": str(certificate),
            "DEBATEWATCH_KAFKA_USERNAME": "desk",
            "DEBATEWATCH_KAFKA_PASSWORD": PASSWORD,
            "DEBATEWATCH_KAFKA_PARTITIONS": "1",
        }
        live = cli.start("live", "--id", "night", "--date", DEMO_DATE, "--kafka", "--no-dashboard")
        wait_until(lambda: cli.health("night").state == "running")
        producer = KafkaProducer(
            bootstrap_servers=kafka.address,
            security_protocol="SASL_SSL",
            ssl_cafile=str(certificate),
            sasl_mechanism="PLAIN",
            sasl_plain_username="desk",
            sasl_plain_password=PASSWORD,
        )
        said = {"version": 1, "debate": "night", "id": "1", "speaker": "Roe", "text": "Hello."}
        producer.send("debatewatch.sentences", b"\xff not an event").get(30)
        messages = [said, said, {"version": 2}, said | {"debate": "other", "text": "No."}]
        for message in [*messages, said | {"id": "2"}, {"debate": "night", "end": True}]:
            producer.send("debatewatch.input", json.dumps(message).encode()).get(30)
        producer.close()
        assert live.wait(120) == 0, live.log.read_text()
        results = cli.exported("night")
        assert [(each["text"], len(each["evidence"])) for each in results] == [("Hello.", 5)] * 2
        places = sorted(each["place"] for each in cli.json("errors"))
        assert places == [
            "debatewatch.sentences, partition 0, offset 0",
            "night, debatewatch.input, partition 0, offset 2",
        ]
        assert PASSWORD not in live.log.read_text()

        cli.env["DEBATEWATCH_EVIDENCE"] = "off"
        bench = ("bench", "interfaces", DEMO, "--date", DEMO_DATE, "--sentences", 3)
        assert [row["count"] for row in cli.json_lines(*bench, "--through", "kafka")] == [2]
