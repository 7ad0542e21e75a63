"""The public message that HTTP and Kafka producers send. docs/live.md describes it."""

from typing import Literal

from pydantic import ConfigDict, Field, model_validator

from debatewatch.core.records import Fragment, Record
from debatewatch.streams.feed import chained
from debatewatch.streams.store.inputs import Keyed

MAX_TEXT_CHARACTERS = 20_000


class FeedMessage(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="forbid")

    version: Literal[1] = 1
    debate: str | None = None
    id: str | None = Field(default=None, min_length=1, max_length=200)
    text: str = Field(default="", max_length=MAX_TEXT_CHARACTERS)
    speaker: str | None = Field(default=None, max_length=200)
    start: float | None = Field(default=None, ge=0)
    final: bool = True
    new_turn: bool = False
    end: bool = False

    @property
    def is_speech(self) -> bool:
        return self.final and bool(self.text.strip() or self.new_turn)

    @model_validator(mode="after")
    def _can_be_told_from_a_retry(self) -> "FeedMessage":
        if self.is_speech and self.id is None and self.start is None:
            raise ValueError("give an id or a start, so that a retry can be told from a repetition")
        return self

    def entries(self) -> list[Keyed]:
        if not self.is_speech:
            return []
        fragment = Fragment(**self.model_dump(include={"text", "speaker", "start", "new_turn"}))
        # The content counts too, so that a producer that restarts its ids loses no words.
        return [(chained(f"{self.id}:", fragment.model_dump_json()), fragment)]
