"""Reads the store as the dashboard shows it: lines of transcript, and runs of flagged ones."""

from dataclasses import dataclass

from core.records import FallacyType
from streams.store.database import Database


@dataclass(frozen=True)
class Line:
    seq: int
    speaker: str | None
    start: float | None
    text: str
    probability: float
    flag_start: int | None
    type: FallacyType


@dataclass(frozen=True)
class Flag:
    """Adjacent flagged sentences by one speaker. It takes the score and type of its strongest."""

    lines: tuple[Line, ...]

    @property
    def seq(self) -> int:
        return self.lines[0].seq

    @property
    def strongest(self) -> Line:
        return max(self.lines, key=lambda line: line.probability)


_LINES = "SELECT seq, speaker, start, text, probability, flag_start, type FROM results"


def lines_between(database: Database, debate: str, first: int, last: int) -> list[Line]:
    sql = f"{_LINES} WHERE debate = ? AND seq BETWEEN ? AND ? ORDER BY seq"
    return [Line(*row) for row in database.query(sql, debate, first, last)]


def latest_lines(database: Database, debate: str, count: int) -> list[Line]:
    sql = f"{_LINES} WHERE debate = ? ORDER BY seq DESC LIMIT ?"
    return [Line(*row) for row in reversed(database.query(sql, debate, count))]


def flags(database: Database, debate: str) -> list[Flag]:
    """The likeliest first."""
    runs: dict[int | None, list[Line]] = {}
    for row in database.query(f"{_LINES} WHERE debate = ? AND flagged ORDER BY seq", debate):
        runs.setdefault(row["flag_start"], []).append(Line(*row))
    found = (Flag(tuple(lines)) for lines in runs.values())
    return sorted(found, key=lambda flag: -flag.strongest.probability)
