"""The stored debates, and which of them a comparison counts."""

import datetime
import functools
from collections.abc import Iterable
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


def wording(texts: Iterable[str]) -> set[str]:
    """A debate's longer sentences, without the marks that transcribers disagree on."""
    said = {"".join(filter(str.isalnum, text.casefold())) for text in texts}
    return {letters for letters in said if len(letters) >= _TELLING_LETTERS} or said


def same_wording(ours: set[str], theirs: set[str]) -> bool:
    return len(ours & theirs) > _SHARED_BY_COPIES * min(len(ours), len(theirs))


def stored_debates(database: Database) -> list[Stored]:
    """The oldest first. Of a debate stored twice, the archive's own counts, or else the longer."""
    listed = []
    for id, date, left_out in database.query("SELECT id, date, id IN left_out FROM debates"):
        progress, day = health(database, id), datetime.date.fromisoformat(date)
        listed.append(Stored(id, day, progress.state, progress.analysed, bool(left_out)))
    listed.sort(key=lambda each: (each.date, each.id != str(each.date), -each.sentences, each.id))

    @functools.cache
    def words(debate: str) -> set[str]:
        rows = database.query("SELECT text FROM results WHERE debate = ?", debate)
        return wording(row[0] for row in rows)

    for place, debate in enumerate(listed):
        rivals = (each for each in listed[:place] if each.counts and each.date == debate.date)
        if original := next(
            (x for x in rivals if same_wording(words(debate.id), words(x.id))), None
        ):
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
