"""A dated document, and the passages that it is cut into."""

import datetime
import hashlib
from collections.abc import Sequence
from typing import Any, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from debatewatch.core.dates import last_day, publication_period
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Evidence, Kind, Record
from debatewatch.kb.document_countries import country_code, publisher_country
from debatewatch.kb.document_kinds import UNDATED_COLLECTIONS, likely_kind, named_kind

MAX_TEXT_CHARACTERS = 100_000_000
# Kinds of text that are written, or revised, after the time that they describe.
_HINDSIGHT_CATEGORIES = frozenset(
    """biography biography-early economic-indicator era-overview event-us event-world
    state-population wikipedia-overview wikipedia-person wikipedia-place""".split()
)
_AMERICAN_CATEGORIES = frozenset(
    """bill-summary biography biography-early congress-service constitution economic-indicator
    event-us executive-order executive-order-title executive-term law-summary news-us
    presidential-address public-law state-population us-profile""".split()
)


class Document(Record):
    """A fact check's `text` is the claim, its `title` the headline, its `date` its publication."""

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
    kind: Kind = "reference"
    country: str = ""
    claimant: str = Field(default="", max_length=1000)
    rating: str = Field(default="", max_length=2000)
    publisher: str = Field(default="", max_length=1000)
    # The file that gave it. That is no part of its content, so a copy elsewhere has the same keys.
    origin: str = Field(default="", exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _with_kind_and_country(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Files have their own ideas of `kind` and `country`, so an unknown one is no error."""

        def given(name: str) -> str:
            return str(fields.get(name) or "").strip()

        kind = named_kind(given("kind"))
        if kind is None and given("rating") and given("claimant"):
            kind = "fact_check"
        kind = kind or likely_kind(given("collection"), given("source"), given("category"))
        country = "US" if given("category") in _AMERICAN_CATEGORIES else ""
        if kind == "fact_check":
            country = publisher_country(given("url"))
            fields = fields | {"publisher": given("publisher") or given("source")}
        return fields | {
            "kind": kind,
            "country": country_code(given("country")) or "" if given("country") else country,
            "source": fields.get("source") or given("publisher"),
        }

    @field_validator("date")
    @classmethod
    def _as_iso_period(cls, date: str | None) -> str | None:
        try:
            return publication_period(date) if date else None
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

    def passages(self, texts: Sequence[str]) -> list["Passage"]:
        revision = self.revision
        common = self.model_dump(exclude={"text", "category", "license"}) | {
            "day": last_day(self.date).toordinal() if self.date else 0,
            "title": self.title[:500],
            "url": self.url or "",
            "date": self.date or "",
            "hindsight": self.hindsight or self.category in _HINDSIGHT_CATEGORIES,
        }
        return [
            Passage(key=f"{revision}-{number}-{len(texts)}", text=text, **common)
            for number, text in enumerate(texts)
        ]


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
    kind: Kind
    country: str
    claimant: str
    rating: str
    publisher: str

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
