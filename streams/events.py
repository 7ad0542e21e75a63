"""What the agents pass to each other. Each event carries all the context that it needs."""

from typing import Literal

from pydantic import TypeAdapter

from debatewatch.core.records import Record, Result, Window


class Job(Record):
    """A sentence on its way through the agents, which fill in `result`."""

    version: Literal[1] = 1
    window: Window
    heard_at: float
    result: Result | None = None

    @property
    def key(self) -> bytes:
        """Keying topics by debate keeps each debate in order."""
        return self.window.debate.encode()


class DeadLetter(Record):
    """A message or a sentence that failed. `place` identifies it, so a redelivery adds nothing."""

    version: Literal[1] = 1
    place: str
    error: str
    payload: str
    debate: str | None = None
    seq: int | None = None

    @property
    def key(self) -> bytes:
        return (self.debate or "").encode()


OUTCOME: TypeAdapter[Job | DeadLetter] = TypeAdapter(Job | DeadLetter)
_PAYLOAD_BYTES = 2000


def unreadable(
    place: str, error: str, payload: bytes | None, debate: str | None = None
) -> DeadLetter:
    shown = (payload or b"")[:_PAYLOAD_BYTES].decode(errors="replace")
    return DeadLetter(place=place, error=error[:1000], payload=shown, debate=debate)
