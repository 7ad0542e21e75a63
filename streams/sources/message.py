"""The public message that HTTP and Kafka producers send. docs/live.md describes it."""

from typing import Literal

from pydantic import ConfigDict, Field, field_validator, model_validator

from debatewatch.core.records import Fragment, Record
from debatewatch.streams.feed import fragment_key
from debatewatch.streams.store.inputs import Input, Sent

MAX_TEXT_CHARACTERS = 20_000
# Seconds since 1970 stay below this, and milliseconds do not.
_LATEST_START = 1e10


class FeedMessage(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="forbid")

    version: Literal[1] = 1
    debate: str | None = None
    id: str | None = Field(default=None, min_length=1, max_length=200)
    session: str | None = Field(default=None, min_length=1, max_length=200)
    text: str = Field(default="", max_length=MAX_TEXT_CHARACTERS)
    speaker: str | None = Field(default=None, max_length=200)
    start: float | None = Field(default=None, ge=0)
    final: bool = True
    new_turn: bool = False
    end: bool = False

    @property
    def is_speech(self) -> bool:
        return self.final and bool(self.text.strip() or self.new_turn)

    @field_validator("start")
    @classmethod
    def _is_in_seconds(cls, start: float | None) -> float | None:
        if start is not None and start >= _LATEST_START:
            raise ValueError("give it in seconds from the debate's start, not in smaller units")
        return start

    @model_validator(mode="after")
    def _can_be_told_from_a_retry(self) -> "FeedMessage":
        if self.is_speech and self.id is None and self.start is None:
            raise ValueError("give an id or a start, so that a retry can be told from a repetition")
        return self

    def inputs(self) -> list[Input]:
        if not self.is_speech:
            return []
        fragment = Fragment(**self.model_dump(include={"text", "speaker", "start", "new_turn"}))
        # The content counts too: under a known id, it is a correction or a new connection.
        key = fragment_key(f"{self.id}:{self.session or ''}", fragment)
        # A bare `new_turn` may reuse an id without taking back its words.
        sent = Sent(id=self.id if self.text.strip() else None, session=self.session)
        return [Input(key, fragment, sent)]
