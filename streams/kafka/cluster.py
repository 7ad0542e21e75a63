"""How to reach a Kafka cluster, and the topics that the monitor keeps there."""

import logging
import ssl
from typing import Any, Literal

from pydantic import Field, FilePath, SecretStr

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Record

TOPICS = ("input", "sentences", "detected", "results")

# The client logs every retry. What the user must know is raised or logged by its callers.
logging.getLogger("kafka").setLevel(logging.CRITICAL)


class ClusterOptions(Record):
    prefix: str = Field(default="debatewatch", pattern=r"^[A-Za-z0-9._-]{1,200}$")
    partitions: int = Field(default=12, ge=1)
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

    def ssl_context(self) -> ssl.SSLContext | None:
        if not self.security_protocol.endswith("SSL"):
            return None
        context = ssl.create_default_context(cafile=self.ca_file)
        if self.cert_file:
            context.load_cert_chain(self.cert_file, self.key_file)
        return context

    def client_options(self) -> dict[str, Any]:
        """For kafka-python's producer, consumer and admin client."""
        options: dict[str, Any] = {
            "bootstrap_servers": self.addresses,
            "security_protocol": self.security_protocol,
            "ssl_context": self.ssl_context(),
            "reconnect_backoff_max_ms": 1000,
        }
        if self.security_protocol.startswith("SASL"):
            options["sasl_mechanism"] = self.sasl_mechanism
            options["sasl_plain_username"] = self.username
            options["sasl_plain_password"] = self.password.get_secret_value()
        return options

    def create_topics(self) -> None:
        from kafka import KafkaAdminClient
        from kafka.errors import KafkaError, TopicAlreadyExistsError

        try:
            with KafkaAdminClient(**self.client_options()) as admin:
                for topic in set(map(self.topic, TOPICS)) - set(admin.list_topics()):
                    try:
                        admin.create_topics({topic: {"num_partitions": self.partitions}})
                    except TopicAlreadyExistsError:
                        continue
        except KafkaError as error:
            raise DebatewatchError(
                f"Cannot use Kafka at {self.servers}: {error}. Start the broker and check the "
                "DEBATEWATCH_KAFKA settings, or unset them to run without one."
            ) from None

    def delete_topics(self) -> None:
        from kafka import KafkaAdminClient

        with KafkaAdminClient(**self.client_options()) as admin:
            admin.delete_topics(list(map(self.topic, TOPICS)))
