"""The durable log of a debate's input, from which the segmenter can always start again."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from debatewatch.core.records import Fragment
from debatewatch.streams.store.database import Database

# A key makes a fragment idempotent. No fragment means a flush.
Keyed = tuple[str | None, Fragment | None]


class Entry(NamedTuple):
    position: int
    fragment: Fragment | None
    heard_at: float


class InputLog:
    def __init__(self, database: Database, debate: str) -> None:
        self._database, self._debate = database, debate

    def __len__(self) -> int:
        sql = "SELECT coalesce(max(position), 0) FROM inputs WHERE debate = ?"
        return int(self._database.query(sql, self._debate)[0][0])

    def append(self, entries: Sequence[Keyed]) -> int:
        """Returns, once they are on disk, how many entries were new."""
        with self._database.transaction():
            before = position = len(self)
            for key, fragment in entries:
                position += len(
                    self._database.query(
                        "INSERT OR IGNORE INTO inputs VALUES (?,?,?,?,?,NULL,NULL) RETURNING 1",
                        self._debate,
                        position + 1,
                        key,
                        fragment and fragment.model_dump_json(),
                        time.time(),
                    )
                )
            if any(fragment for _, fragment in entries):
                self._database.query(
                    "UPDATE debates SET last_input_at = ? WHERE id = ?", time.time(), self._debate
                )
        return position - before

    def after(self, position: int, limit: int = 200) -> list[Entry]:
        rows = self._database.query(
            "SELECT * FROM inputs WHERE debate = ? AND position > ? ORDER BY position LIMIT ?",
            self._debate,
            position,
            limit,
        )
        return [
            Entry(
                row["position"],
                Fragment.model_validate_json(row["fragment"]) if row["fragment"] else None,
                row["heard_at"],
            )
            for row in rows
        ]

    def keys(self) -> list[str]:
        sql = "SELECT key FROM inputs WHERE debate = ? AND key NOTNULL ORDER BY position"
        return [row["key"] for row in self._database.query(sql, self._debate)]
