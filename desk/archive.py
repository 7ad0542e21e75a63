"""The stored debates, and which of them a comparison counts."""

import datetime
import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import State, health

# The share of their longer sentences beyond which two debates of one day are the same one.
_SHARED_BY_COPIES = 0.2
_TELLING_LETTERS = 25


@dataclass(frozen=True)
class Stored:
    """`copy_of` names the debate that is counted in its place."""

    id: str
    date: datetime.date
    state: State
    sentences: int
    left_out: bool
    copy_of: str | None = None

    @property
    def counts(self) -> bool:
        return self.state == "finished" and not self.left_out and self.copy_of is None


def _wording(database: Database, debate: str) -> set[str]:
    rows = database.query("SELECT text FROM results WHERE debate = ?", debate)
    said = {"".join(filter(str.isalnum, row[0].casefold())) for row in rows}
    return {letters for letters in said if len(letters) >= _TELLING_LETTERS} or said


def _is_copy(one: Stored, other: Stored, wording: Callable[[str], set[str]]) -> bool:
    if one.date != other.date:
        return False
    ours, theirs = wording(one.id), wording(other.id)
    return len(ours & theirs) > _SHARED_BY_COPIES * min(len(ours), len(theirs))


def stored_debates(database: Database) -> list[Stored]:
    """The oldest first. Of a debate stored twice, the archive's own counts, or else the longer."""
    listed = []
    for id, date, left_out in database.query("SELECT id, date, id IN left_out FROM debates"):
        progress, day = health(database, id), datetime.date.fromisoformat(date)
        listed.append(Stored(id, day, progress.state, progress.analysed, bool(left_out)))
    listed.sort(key=lambda each: (each.date, each.id != str(each.date), -each.sentences, each.id))
    wording = functools.cache(functools.partial(_wording, database))
    for place, debate in enumerate(listed):
        counted = (each for each in listed[:place] if each.counts)
        if original := next((x for x in counted if _is_copy(debate, x, wording)), None):
            listed[place] = replace(debate, copy_of=original.id)
    return listed


def compared(database: Database) -> list[Stored]:
    return [each for each in stored_debates(database) if each.counts]


def leave_out(database: Database, debate: str, left_out: bool) -> None:
    add, remove = (
        "INSERT OR IGNORE INTO left_out VALUES (?)",
        "DELETE FROM left_out WHERE debate = ?",
    )
    database.query(add if left_out else remove, debate)
