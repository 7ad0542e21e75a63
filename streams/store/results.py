"""Results and dead letters. Saving one again changes nothing."""

import sqlite3
import time
from collections.abc import Iterator

from debatewatch.core.records import Result, Sentence
from debatewatch.streams.events import DeadLetter, Job
from debatewatch.streams.store.database import Database

_PAGE = 500
_COLUMNS = {
    *("debate", "seq", "speaker", "name", "role", "start", "end", "text"),
    *("probability", "priority", "checkable", "flagged", "type"),
}
_WITH_DETAILS = "SELECT flag_start, result FROM results JOIN details USING (id)"


def _result(row: sqlite3.Row) -> Result:
    result = Result.model_validate_json(row["result"])
    return result.model_copy(update={"flag_start": row["flag_start"]})


def get_result(database: Database, debate: str, seq: int) -> Result | None:
    rows = database.query(f"{_WITH_DETAILS} WHERE debate = ? AND seq = ?", debate, seq)
    return _result(rows[0]) if rows else None


def read_results(database: Database, debate: str) -> Iterator[Result]:
    sql, last = f"{_WITH_DETAILS} WHERE debate = ? AND seq > ? ORDER BY seq LIMIT {_PAGE}", -1
    while page := [_result(row) for row in database.query(sql, debate, last)]:
        yield from page
        last = page[-1].seq


def is_stored(database: Database, debate: str, sentence: Sentence) -> bool:
    sql = "SELECT 1 FROM results WHERE debate = ? AND seq = ? AND text = ? AND speaker IS ?"
    return bool(database.query(sql, debate, sentence.seq, sentence.text, sentence.speaker))


def _link_flags(database: Database, result: Result) -> None:
    """Sets `flag_start`, here because it is the one field that needs earlier results."""
    current: Result | None = result
    previous = get_result(database, result.debate, result.seq - 1) if result.flagged else None
    while current is not None and current.flagged:
        previous = current.following(previous)
        database.query(
            "UPDATE results SET flag_start = ? WHERE debate = ? AND seq = ?",
            previous.flag_start,
            current.debate,
            current.seq,
        )
        current = get_result(database, current.debate, current.seq + 1)


def _save_result(database: Database, job: Job, result: Result) -> None:
    if is_stored(database, result.debate, job.window.sentence):
        return
    # On Kafka, another host may have taken the debate in.
    database.query(
        "INSERT OR IGNORE INTO debates (id, date, opened_at) VALUES (?, ?, ?)",
        result.debate,
        str(job.window.date),
        time.time(),
    )
    for table in ("results", "dead_letters"):
        database.query(
            f"DELETE FROM {table} WHERE debate = ? AND seq = ?", result.debate, result.seq
        )
    columns = result.model_dump(include=_COLUMNS) | {"latency": max(0, time.time() - job.heard_at)}
    names = ", ".join(f'"{name}"' for name in columns)
    database.query(
        f"INSERT INTO results ({names}) VALUES ({', '.join('?' * len(columns))})", *columns.values()
    )
    database.query("INSERT INTO details VALUES (last_insert_rowid(), ?)", result.model_dump_json())
    _link_flags(database, result)


def save(database: Database, outcome: Job | DeadLetter) -> None:
    with database.transaction():
        if isinstance(outcome, Job):
            if outcome.result is not None:
                _save_result(database, outcome, outcome.result)
        elif outcome.seq is None or not get_result(database, outcome.debate or "", outcome.seq):
            database.query(
                "INSERT OR IGNORE INTO dead_letters VALUES (?, ?, ?, ?, ?, ?)",
                outcome.place,
                outcome.debate,
                outcome.seq,
                outcome.error,
                outcome.payload,
                time.time(),
            )


def dead_letters(database: Database, debate: str | None, limit: int = 1000) -> list[DeadLetter]:
    """The newest first. Those that belong to no debate are listed with each."""
    rows = database.query(
        """SELECT place, debate, seq, error, payload FROM dead_letters
        WHERE ?1 ISNULL OR debate = ?1 OR debate ISNULL ORDER BY failed_at DESC LIMIT ?2""",
        debate,
        limit,
    )
    return [DeadLetter(**dict(row)) for row in rows]
