"""A stored debate as lines of transcript, under the speakers' corrected names."""

import sys
import time
from typing import NamedTuple

from debatewatch.core.records import FallacyType, Role
from debatewatch.streams.store.database import Database


class Line(NamedTuple):
    """`heard_as` is the transcript's name for the speaker, and `speaker` the one to show."""

    debate: str
    seq: int
    heard_as: str | None
    speaker: str | None
    role: Role
    start: float | None
    text: str
    probability: float
    priority: float
    flag_start: int | None
    type: FallacyType


def select_lines(database: Database, condition: str, *values: object) -> list[Line]:
    sql = f"""SELECT debate, seq, speaker, coalesce((
            SELECT name FROM speaker_names AS names
            WHERE names.debate = results.debate AND heard_as = speaker ORDER BY id DESC
        ), speaker), role, start, text, probability, priority, flag_start, type
        FROM results WHERE {condition}"""
    return [Line(*row) for row in database.query(sql, *values)]


def lines_between(
    database: Database, debate: str, first: int = 0, last: int = sys.maxsize
) -> list[Line]:
    condition = "debate = ? AND seq BETWEEN ? AND ? ORDER BY seq"
    return select_lines(database, condition, debate, first, last)


def latest_lines(database: Database, debate: str, count: int) -> list[Line]:
    return select_lines(database, "debate = ? ORDER BY seq DESC LIMIT ?", debate, count)[::-1]


def search_lines(database: Database, words: str, limit: int) -> list[Line]:
    """Those of any debate that hold these characters, likeliest fallacies first."""
    condition = "instr(lower(text), lower(?)) ORDER BY priority DESC LIMIT ?"
    return select_lines(database, condition, words, limit)


def rename_speaker(database: Database, debate: str, heard_as: str, name: str, editor: str) -> None:
    sql = "INSERT INTO speaker_names VALUES (NULL, ?, ?, ?, ?, ?)"
    database.query(sql, debate, heard_as, name, editor, time.time())
