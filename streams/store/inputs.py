"""The durable log of a debate's input, from which its transcript can always be made again."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from debatewatch.core.records import Fragment, Record
from debatewatch.streams.store.database import Database


class Sent(Record):
    """What a producer called a message. Only messages can come late, or correct each other."""

    id: str | None = None
    session: str | None = None


class Input(NamedTuple):
    """A key makes it idempotent. With no fragment, it ends the sentence in progress."""

    key: str | None
    fragment: Fragment | None
    sent: Sent | None = None


class Entry(NamedTuple):
    """One with a `rewind` takes back the entries from that position on."""

    position: int
    heard_at: float
    fragment: Fragment | None
    sent: Sent | None = None
    rewind: int | None = None


class InputLog:
    def __init__(self, database: Database, debate: str) -> None:
        self._database, self._debate = database, debate

    def __len__(self) -> int:
        sql = "SELECT coalesce(max(position), 0) FROM inputs WHERE debate = ?"
        return int(self._database.query(sql, self._debate)[0][0])

    def append(self, inputs: Sequence[Input]) -> list[Entry]:
        """Returns, once they are on disk, those that were new."""
        added: list[Entry] = []
        with self._database.transaction():
            first, now = len(self) + 1, time.time()
            for key, fragment, sent in inputs:
                position = first + len(added)
                if self._database.query(
                    "INSERT OR IGNORE INTO inputs VALUES (?, ?, ?, ?, ?, ?, NULL) RETURNING 1",
                    *(self._debate, position, key, fragment and fragment.model_dump_json()),
                    *(now, sent and sent.model_dump_json()),
                ):
                    added.append(Entry(position, now, fragment, sent))
        return added

    def rewind(self, key: str) -> Entry:
        """Takes back the input from that key on, and frees the keys for use again."""
        query, debate = self._database.query, self._debate
        with self._database.transaction():
            ((first,),) = query(
                "SELECT position FROM inputs WHERE (debate, key) = (?, ?)", debate, key
            )
            query("UPDATE inputs SET key = NULL WHERE debate = ? AND position >= ?", debate, first)
            entry = Entry(len(self) + 1, time.time(), None, rewind=first)
            sql = "INSERT INTO inputs (debate, position, heard_at, rewind) VALUES (?, ?, ?, ?)"
            query(sql, debate, entry.position, entry.heard_at, first)
        return entry

    def entries(self) -> list[Entry]:
        sql = "SELECT * FROM inputs WHERE debate = ? ORDER BY position"
        return [
            Entry(
                row["position"],
                row["heard_at"],
                row["fragment"] and Fragment.model_validate_json(row["fragment"]),
                row["sent"] and Sent.model_validate_json(row["sent"]),
                row["rewind"],
            )
            for row in self._database.query(sql, self._debate)
        ]

    def keys(self) -> list[str]:
        sql = "SELECT key FROM inputs WHERE debate = ? AND key NOTNULL ORDER BY position"
        return [row["key"] for row in self._database.query(sql, self._debate)]
