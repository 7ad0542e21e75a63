"""How Kafka's failures are met, by both clients: an outage is waited out, and the rest is said."""

import contextlib
import re
from collections.abc import Awaitable, Callable, Iterator

import aiokafka.errors
import kafka.errors
import tenacity
from faust.exceptions import ProducerSendError

from debatewatch.core.errors import DebatewatchError
from debatewatch.streams.agents import Emit
from debatewatch.streams.events import Event
from debatewatch.streams.supervision import RETRY_SECONDS, warn_of_retry

# The clients give the protocol's errors the same names, but neither marks every outage retriable.
_HOPELESS = re.compile("Authoriz|Authentic|Codec|TooLarge|InvalidTopic|InvalidRecord|Policy")


class OutageError(DebatewatchError):
    """The broker is away, and may come back."""


@contextlib.contextmanager
def explaining(doing: str) -> Iterator[None]:
    try:
        yield
    except (kafka.errors.KafkaError, aiokafka.errors.KafkaError, ProducerSendError) as error:
        cause = error.__cause__ if isinstance(error, ProducerSendError) else None
        said = f"Cannot {doing} on Kafka: {str(cause or error).rstrip('.')}."
        if _HOPELESS.search(type(cause or error).__name__):
            raise DebatewatchError(
                f"{said} Check the DEBATEWATCH_KAFKA settings, and what the cluster lets them do."
            ) from error
        raise OutageError(said) from error


outlasting = tenacity.retry(
    retry=tenacity.retry_if_exception_type(OutageError),
    wait=tenacity.wait_fixed(RETRY_SECONDS),
    before_sleep=warn_of_retry,
)


def sender(topic: str, deliver: Callable[[bytes, bytes], Awaitable[object]]) -> Emit:
    """Returns only when `deliver` has the key and the value on the broker."""

    @outlasting
    async def send(event: Event) -> None:
        with explaining(f"write to {topic}"):
            await deliver(event.key, event.model_dump_json().encode())

    return send
