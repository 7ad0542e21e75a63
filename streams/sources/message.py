"""What HTTP and Kafka producers send: our public message, or a speech-to-text service's."""

import itertools
from typing import Literal, NamedTuple

import pydantic_core
from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from debatewatch.core.errors import DebatewatchError, describe
from debatewatch.core.records import Fragment, Record
from debatewatch.core.transcripts.vendors import turn_of, vendor_fragments
from debatewatch.streams.feed import fragment_key
from debatewatch.streams.store.inputs import Input, Sent

MAX_MESSAGES = 500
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


class Received(NamedTuple):
    inputs: list[Input]
    debate: str | None = None
    end: bool = False


def _vendor_inputs(message: object, fragments: list[Fragment]) -> list[Input]:
    if any((each.start or 0) >= _LATEST_START for each in fragments):
        raise DebatewatchError("start: it is not in seconds from the debate's start")
    if (turn := turn_of(message)) is None:
        keys = (fragment_key(f"{index}:", each) for index, each in enumerate(fragments))
        return [Input(key, each, Sent()) for key, each in zip(keys, fragments, strict=True)]
    # A turn may come again, formatted and so cut elsewhere. Whole, the second corrects the first.
    inputs = []
    for index, (_, pieces) in enumerate(itertools.groupby(fragments, lambda each: each.speaker)):
        run, id = list(pieces), f"turn {turn[0]}.{index}"
        whole = {"text": " ".join(each.text for each in run), "end": run[-1].end}
        fragment = run[0].model_copy(update=whole)
        inputs.append(Input(fragment_key(id, fragment), fragment, Sent(id=id)))
    return inputs


def _received(message: object) -> Received:
    try:
        ours = FeedMessage.model_validate(message)
    except ValidationError as error:
        if (fragments := vendor_fragments(message)) is None:
            raise DebatewatchError(describe(error)) from None
        return Received(_vendor_inputs(message, fragments))
    return Received(ours.inputs(), ours.debate, ours.end)


def read_messages(payload: bytes) -> list[Received]:
    """One message or a list of them, as JSON."""
    try:
        parsed = pydantic_core.from_json(payload.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise DebatewatchError(f"it is not JSON: {error}") from None
    if not isinstance(parsed, list):
        return [_received(parsed)]
    if len(parsed) > MAX_MESSAGES:
        raise DebatewatchError(f"it holds over {MAX_MESSAGES} messages. Split it.")
    received = []
    for index, message in enumerate(parsed):
        try:
            received.append(_received(message))
        except DebatewatchError as error:
            raise DebatewatchError(f"message {index}: {error}") from None
    return received
