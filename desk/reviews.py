"""Editors' decisions with their history, and where each belongs in the present transcript."""

import datetime
from typing import Literal

from pydantic import Field

from debatewatch.core.records import FallacyType, Record
from debatewatch.desk.lines import Line, lines_between, select_lines
from debatewatch.streams.store.database import Database

Decision = Literal["open", "confirmed", "dismissed", "retracted"]
MAX_NOTE_CHARACTERS, MAX_NAME_CHARACTERS = 2000, 100


class Verdict(Record):
    """What an editor enters. `speaker` is set only to correct this flag's."""

    decision: Decision
    type: FallacyType
    speaker: str | None = Field(default=None, max_length=MAX_NAME_CHARACTERS)
    note: str = Field(default="", max_length=MAX_NOTE_CHARACTERS)
    editor: str = Field(default="", max_length=MAX_NAME_CHARACTERS)


class Review(Verdict):
    """A verdict on exactly these sentences, by this speaker, after that sentence."""

    version: Literal[1] = 1
    id: int
    thread: int
    debate: str
    at: datetime.datetime
    seq: int
    heard_as: str | None
    quote: tuple[str, ...]
    preceding: str
    repeated: bool


def _reviews(database: Database, condition: str, *values: object) -> list[Review]:
    rows = database.query(f"SELECT review FROM reviews WHERE {condition} ORDER BY id", *values)
    return [Review.model_validate_json(row[0]) for row in rows]


def history(database: Database, debate: str, thread: int | None = None) -> list[Review]:
    return _reviews(database, "debate = ?1 AND (?2 ISNULL OR thread = ?2)", debate, thread)


def standing(database: Database, debate: str) -> list[Review]:
    """The last word on each flag."""
    latest = "id IN (SELECT max(id) FROM reviews WHERE debate = ? GROUP BY thread)"
    return _reviews(database, latest, debate)


def _preceding(database: Database, line: Line) -> str:
    before = lines_between(database, line.debate, line.seq - 1, line.seq - 1)
    return before[0].text if before else ""


def append(
    database: Database, lines: tuple[Line, ...], verdict: Verdict, thread: int | None
) -> None:
    first = lines[0]
    (number,) = database.query("SELECT coalesce(max(id), 0) + 1 FROM reviews")[0]
    alike = select_lines(database, "debate = ? AND text = ?", first.debate, first.text)
    review = Review(
        **dict(verdict),
        id=number,
        thread=thread or number,
        debate=first.debate,
        at=datetime.datetime.now(datetime.UTC),
        seq=first.seq,
        heard_as=first.heard_as,
        quote=tuple(line.text for line in lines),
        preceding=_preceding(database, first),
        repeated=len(alike) > 1,
    )
    values = number, review.debate, review.thread, review.model_dump_json()
    database.query("INSERT INTO reviews VALUES (?, ?, ?, ?)", *values)


def locate(database: Database, review: Review) -> tuple[Line, ...] | None:
    """The reviewed sentences. If they have moved or may be a repeat, the one before must agree."""

    def quoted_at(seq: int) -> tuple[Line, ...] | None:
        lines = tuple(lines_between(database, review.debate, seq, seq + len(review.quote) - 1))
        said = [(line.heard_as, line.text) for line in lines]
        return lines if said == [(review.heard_as, text) for text in review.quote] else None

    in_place = quoted_at(review.seq)
    if in_place and _preceding(database, in_place[0]) == review.preceding:
        return in_place
    openings = select_lines(database, "debate = ? AND text = ?", review.debate, review.quote[0])
    vouched = [line for line in openings if _preceding(database, line) == review.preceding]
    moved = [lines for line in vouched if (lines := quoted_at(line.seq))]
    if len(moved) == 1:
        return moved[0]
    return in_place if not review.repeated and len(openings) == 1 else None
