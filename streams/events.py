"""What the agents pass to each other. Each event names its run, and carries all that it needs."""

import datetime
import hashlib
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, model_validator

from debatewatch.core.records import Record, Result, Window
from debatewatch.core.transcripts.speakers import Cast

# Only `finished` is a whole debate. `lost` is a run whose process died, or whose host went quiet.
State = Literal["running", "finished", "stopped", "failed", "lost"]
_PAYLOAD_BYTES = 2000


@dataclass(frozen=True)
class Debate:
    """One run of a debate: a later run has a higher `run`, and replaces it.

    `kb`, `model` and `threshold` are what it is analysed with, once that is known.
    """

    id: str
    date: datetime.date
    cast: Cast
    kb: str | None = None
    model: str | None = None
    threshold: float | None = None
    run: int = 0


class Job(Record):
    """A sentence on its way through the agents, which fill in `result`.

    A sentence that is corrected or tried again comes with a higher `revision`.
    """

    version: Literal[1, 2] = 2
    debate: Debate
    revision: int = 0
    window: Window
    heard_at: float
    result: Result | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, fields: Any) -> Any:
        """Topics may still hold these, which name no run."""
        match fields:
            case {"version": 1, "window": {"debate": id, "date": date}}:
                return {"debate": {"id": id, "date": date, "cast": {}}} | fields
        return fields

    @property
    def key(self) -> bytes:
        """Keying topics by debate keeps each debate in order."""
        return self.debate.id.encode()


class DeadLetter(Record):
    """A message or a sentence that failed. `place` identifies it, so a redelivery adds nothing."""

    version: Literal[1, 2] = 2
    place: str
    error: str
    payload: str
    debate: str | None = None
    seq: int | None = None
    run: int = 0
    revision: int = 0

    @property
    def key(self) -> bytes:
        return (self.debate or "").encode()


class Status(Record):
    """How a run stands, from the process that takes it in. `store` is that process's store.

    At `revision` it had so many `sentences`: a correction can make them fewer.
    """

    version: Literal[2] = 2
    debate: Debate
    store: str
    state: State
    reason: str | None = None
    sentences: int
    revision: int
    last_input_at: float | None

    @property
    def key(self) -> bytes:
        return self.debate.id.encode()


Event = Job | DeadLetter | Status
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(union_mode="left_to_right")])


def digest(window: Window) -> str:
    """Windows with the same digest have the same result."""
    return hashlib.sha256(window.model_dump_json().encode()).hexdigest()[:16]


def unreadable(
    place: str, error: str, payload: bytes | None, debate: Debate | None = None
) -> DeadLetter:
    return DeadLetter(
        place=f"{debate.id}, {place}" if debate else place,
        error=error[:1000],
        payload=(payload or b"")[:_PAYLOAD_BYTES].decode(errors="replace"),
        debate=debate.id if debate else None,
        run=debate.run if debate else 0,
    )
