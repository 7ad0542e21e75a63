"""A dated document, and the passages that it is cut into."""

import datetime
import hashlib
from typing import Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from debatewatch.core.dates import last_day, parse_period
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Evidence, Record

UNDATED_COLLECTIONS = ("definitions", "exemplars")
MAX_TEXT_CHARACTERS = 10_000_000
# Kinds of text that are written, or revised, after the time that they describe.
_HINDSIGHT_CATEGORIES = frozenset(
    """biography biography-early economic-indicator era-overview event-us event-world
    state-population wikipedia-overview wikipedia-person wikipedia-place""".split()
)


class Document(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    collection: str = Field(min_length=1, max_length=100)
    id: str = Field(min_length=1, max_length=1000)
    title: str = Field(default="", max_length=5000)
    text: str = Field(min_length=1, max_length=MAX_TEXT_CHARACTERS)
    source: str = Field(default="", max_length=1000)
    url: str | None = Field(default=None, max_length=2000)
    date: str | None = None
    category: str = ""
    license: str = ""
    hindsight: bool = False

    @field_validator("date")
    @classmethod
    def _as_iso_period(cls, date: str | None) -> str | None:
        try:
            return parse_period(date) if date else None
        except DebatewatchError as error:
            raise ValueError(str(error)) from None

    @model_validator(mode="after")
    def _must_be_dated(self) -> Self:
        if self.date is None and self.collection not in UNDATED_COLLECTIONS:
            raise ValueError(
                f"it has no date, and only {' and '.join(UNDATED_COLLECTIONS)} may be undated. "
                "Give the year, month or day when it was published."
            )
        return self

    @property
    def key(self) -> str:
        """Names the document, whatever its content."""
        return hashlib.sha256(f"{self.collection}\0{self.id}".encode()).hexdigest()[:20]

    @property
    def revision(self) -> str:
        """Names the document with this content."""
        return f"{self.key}-{hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]}"

    def passage(self, text: str, number: int, count: int) -> "Passage":
        return Passage(
            key=f"{self.revision}-{number}-{count}",
            day=last_day(self.date).toordinal() if self.date else 0,
            id=self.id,
            title=self.title[:500],
            text=text,
            source=self.source,
            url=self.url or "",
            date=self.date or "",
            collection=self.collection,
            hindsight=self.hindsight or self.category in _HINDSIGHT_CATEGORIES,
        )


class Passage(Record):
    """`key` is `document-content-number-count`, so keys alone show what a build still lacks."""

    key: str
    day: int
    id: str
    title: str
    text: str
    source: str
    url: str
    date: str
    collection: str
    hindsight: bool

    @property
    def titled_text(self) -> str:
        return titled(self.title, self.text)

    def as_evidence(self, score: float) -> Evidence:
        return Evidence(
            **self.model_dump(exclude={"key", "day", "url", "date"}),
            url=self.url or None,
            date=self.date or None,
            score=round(score, 4),
        )


def titled(title: str, text: str) -> str:
    """What is searched: a passage rarely repeats the name of the bill or person it is about."""
    return f"{' '.join(title.split()[:20])}: {text}" if title else text


def first_hidden_day(before: datetime.date | None) -> int:
    """Passages are visible if their `day` is strictly below this."""
    return datetime.date.max.toordinal() + 1 if before is None else before.toordinal()
