"""Editors' decisions with their history, and where each belongs in the present transcript."""

import datetime
from typing import Literal

from pydantic import Field

from debatewatch.core.records import Record
from debatewatch.streams.store.database import Database

Decision = Literal["open", "confirmed", "dismissed", "retracted"]
MAX_NOTE_CHARACTERS, MAX_NAME_CHARACTERS = 2000, 100
_STANDING = "id IN (SELECT max(id) FROM reviews WHERE debate = ? GROUP BY thread)"


class Verdict(Record):
    """What an editor enters. `speaker` is set only to correct this flag's, `excerpt` to trim it."""

    decision: Decision
    type: str
    speaker: str | None = None
    excerpt: str | None = None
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

    def agrees_with(self, other: "Review") -> bool:
        """Whether both are the same decision on the same words."""
        return self.decision == other.decision and self.is_about_same(other)

    def is_about_same(self, other: "Review") -> bool:
        return (self.heard_as, self.quote) == (other.heard_as, other.quote)


def _reviews(database: Database, condition: str, *values: object) -> list[Review]:
    rows = database.query(f"SELECT review FROM reviews WHERE {condition} ORDER BY id", *values)
    return [Review.model_validate_json(row[0]) for row in rows]


def history(database: Database, debate: str, thread: int | None = None) -> list[Review]:
    if thread is None:
        return _reviews(database, "debate = ?", debate)
    return _reviews(database, "debate = ? AND thread = ?", debate, thread)


def standing(database: Database, debate: str) -> list[Review]:
    """The last word on each flag."""
    return _reviews(database, _STANDING, debate)


def reattributions(database: Database, debate: str) -> list[Review]:
    """The standing reviews that give their words to another speaker."""
    return _reviews(database, f"{_STANDING} AND json_extract(review, '$.speaker') NOTNULL", debate)


def deciding(database: Database, review: Review) -> Review:
    """The review that made this one's decision. Those after it only amended the details."""
    for earlier in reversed(history(database, review.debate, review.thread)):
        if earlier.id < review.id:
            if not earlier.agrees_with(review):
                break
            review = earlier
    return review


def _said(database: Database, debate: str, seqs: range) -> list[tuple[str | None, str]]:
    sql = "SELECT speaker, text FROM results WHERE debate = ? AND seq >= ? AND seq < ? ORDER BY seq"
    return [(row[0], row[1]) for row in database.query(sql, debate, seqs.start, seqs.stop)]


def _preceding(database: Database, debate: str, seq: int) -> str:
    return "".join(text for _, text in _said(database, debate, range(seq - 1, seq)))


def _places(database: Database, debate: str, text: str) -> list[int]:
    sql = "SELECT seq FROM results WHERE debate = ? AND text = ?"
    return [row[0] for row in database.query(sql, debate, text)]


def append(
    database: Database, debate: str, seqs: range, verdict: Verdict, thread: int | None
) -> Review:
    said = _said(database, debate, seqs)
    (number,) = database.query("SELECT coalesce(max(id), 0) + 1 FROM reviews")[0]
    review = Review(
        **dict(verdict),
        id=number,
        thread=thread or number,
        debate=debate,
        at=datetime.datetime.now(datetime.UTC),
        seq=seqs[0],
        heard_as=said[0][0],
        quote=tuple(text for _, text in said),
        preceding=_preceding(database, debate, seqs[0]),
        repeated=len(_places(database, debate, said[0][1])) > 1,
    )
    values = number, debate, review.thread, review.model_dump_json()
    database.query("INSERT INTO reviews VALUES (?, ?, ?, ?)", *values)
    return review


def locate(database: Database, review: Review) -> range | None:
    """The reviewed sentences. If they have moved or may be a repeat, the one before must agree."""
    debate, quoted = review.debate, [(review.heard_as, text) for text in review.quote]

    def quoted_at(seq: int) -> range | None:
        seqs = range(seq, seq + len(quoted))
        return seqs if _said(database, debate, seqs) == quoted else None

    in_place = quoted_at(review.seq)
    if in_place and _preceding(database, debate, review.seq) == review.preceding:
        return in_place
    openings = _places(database, debate, review.quote[0])
    vouched = [seq for seq in openings if _preceding(database, debate, seq) == review.preceding]
    moved = [seqs for seq in vouched if (seqs := quoted_at(seq))]
    if len(moved) == 1:
        return moved[0]
    return in_place if not review.repeated and len(openings) == 1 else None
