"""How to reach a Kafka cluster, and the topics that the monitor keeps there."""

import contextlib
import logging
import ssl
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, FilePath, SecretStr

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Record

if TYPE_CHECKING:
    import faust

TOPICS = ("input", "sentences", "detected", "results")
# A host that joins later fills its store from these. The others only hold work in progress.
_LASTING = ("input", "results")
_SAFE_REPLICAS = 3

# The client logs every retry. What the user must know is raised or logged by its callers.
logging.getLogger("kafka").setLevel(logging.CRITICAL)


class ClusterOptions(Record):
    prefix: str = Field(default="debatewatch", pattern=r"^[A-Za-z0-9._-]{1,200}$")
    partitions: int = Field(default=12, ge=1)
    replicas: int | None = Field(default=None, ge=1)
    retention_days: float | None = Field(default=None, gt=0)
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    username: str | None = None
    password: SecretStr = SecretStr("")
    ca_file: FilePath | None = None
    cert_file: FilePath | None = None
    key_file: FilePath | None = None


class Cluster(ClusterOptions):
    servers: str

    def topic(self, name: str) -> str:
        return f"{self.prefix}.{name}"

    @property
    def addresses(self) -> list[str]:
        return [each.strip().removeprefix("kafka://") for each in self.servers.split(",")]

    def credentials(self) -> "faust.SASLCredentials | faust.SSLCredentials | None":
        import faust

        context = None
        if self.security_protocol.endswith("SSL"):
            context = ssl.create_default_context(cafile=self.ca_file)
            if self.cert_file:
                context.load_cert_chain(self.cert_file, self.key_file)
        if self.security_protocol.startswith("SASL"):
            return faust.SASLCredentials(
                username=self.username,
                password=self.password.get_secret_value(),
                mechanism=self.sasl_mechanism,
                ssl_context=context,
            )
        return faust.SSLCredentials(context) if context else None

    def client_options(self) -> dict[str, Any]:
        """For kafka-python's clients, which name their credentials as aiokafka does."""
        from faust.transport.drivers.aiokafka import credentials_to_aiokafka_auth

        options = {"bootstrap_servers": self.addresses, "reconnect_backoff_max_ms": 1000}
        return options | dict(credentials_to_aiokafka_auth(self.credentials()))

    def topic_layout(self, name: str, brokers: int) -> dict[str, Any]:
        replicas = self.replicas or min(_SAFE_REPLICAS, brokers)
        # A write then outlives any one broker, and can go on without it.
        configs = {"min.insync.replicas": "2"} if replicas >= _SAFE_REPLICAS else {}
        if name in _LASTING:
            days = self.retention_days
            configs["retention.ms"] = str(round(days * 86_400_000) if days else -1)
        return {
            "num_partitions": self.partitions,
            "replication_factor": replicas,
            "configs": configs,
        }

    def create_topics(self) -> None:
        """Topics that exist are left as they are."""
        from kafka import KafkaAdminClient
        from kafka.errors import KafkaError, TopicAlreadyExistsError

        try:
            with KafkaAdminClient(**self.client_options()) as admin:
                existing = admin.list_topics()
                for name in (name for name in TOPICS if self.topic(name) not in existing):
                    layout = self.topic_layout(name, len(admin.describe_cluster()["brokers"]))
                    with contextlib.suppress(TopicAlreadyExistsError):
                        admin.create_topics({self.topic(name): layout})
        except KafkaError as error:
            raise DebatewatchError(
                f"Cannot use Kafka at {self.servers}: {error}. Start the broker and check the "
                "DEBATEWATCH_KAFKA settings, or unset them to run without one."
            ) from None

    def delete_topics(self) -> None:
        from kafka import KafkaAdminClient

        with KafkaAdminClient(**self.client_options()) as admin:
            admin.delete_topics(list(map(self.topic, TOPICS)))
