"""Saves the agents' events, and reads results back. Saving an event again changes nothing."""

import itertools
import sqlite3
import time
from collections.abc import Iterator

from debatewatch.core.records import Result, SecondReading
from debatewatch.streams.events import DeadLetter, Event, Job, Status, digest
from debatewatch.streams.store import debates
from debatewatch.streams.store.database import Database

_PAGE = 500
_COLUMNS = {
    *("debate", "seq", "speaker", "name", "role", "start", "end", "text"),
    *("probability", "priority", "checkable", "flagged", "type"),
}
_WITH_DETAILS = """SELECT flag_start, result, reading
    FROM results JOIN details USING (id) LEFT JOIN second_readings USING (id)"""


def _result(row: sqlite3.Row) -> Result:
    result = Result.model_validate_json(row["result"])
    reading = row["reading"] and SecondReading.model_validate_json(row["reading"])
    return result.model_copy(update={"flag_start": row["flag_start"], "second_reading": reading})


def get_result(database: Database, debate: str, seq: int) -> Result | None:
    rows = database.query(f"{_WITH_DETAILS} WHERE debate = ? AND seq = ?", debate, seq)
    return _result(rows[0]) if rows else None


def read_results(database: Database, debate: str) -> Iterator[Result]:
    sql, last = f"{_WITH_DETAILS} WHERE debate = ? AND seq > ? ORDER BY seq LIMIT {_PAGE}", -1
    while page := [_result(row) for row in database.query(sql, debate, last)]:
        yield from page
        last = page[-1].seq


def digests(database: Database, debate: str) -> dict[int, str | None]:
    rows = database.query("SELECT seq, digest FROM results WHERE debate = ?", debate)
    return {row["seq"]: row["digest"] for row in rows}


def revisions(database: Database, debate: str, first: int, last: int) -> dict[int, int]:
    """The revision of each of these sentences that has an outcome, good or bad."""
    condition = "WHERE debate = ?1 AND seq BETWEEN ?2 AND ?3"
    sql = f"""SELECT seq, revision FROM results {condition}
        UNION ALL SELECT seq, revision FROM dead_letters {condition}"""
    return {row["seq"]: row["revision"] for row in database.query(sql, debate, first, last)}


def last_revision(database: Database, debate: str) -> int:
    sql = """SELECT coalesce(max(revision), 0) FROM (SELECT revision FROM debates WHERE id = ?1
        UNION ALL SELECT revision FROM results WHERE debate = ?1)"""
    return int(database.query(sql, debate)[0][0])


def lacking_evidence(database: Database, debate: str) -> list[int]:
    """The sentences that were analysed while the knowledge base was unavailable."""
    sql = "SELECT seq FROM results WHERE debate = ? AND lacks_evidence ORDER BY seq"
    return [row["seq"] for row in database.query(sql, debate)]


def _link_flags(database: Database, debate: str, seq: int) -> None:
    """Sets `flag_start` from `seq` on, here because it alone needs other results."""
    flagged = f"{_WITH_DETAILS} WHERE debate = ? AND seq = ? AND flagged"
    for number in itertools.count(seq):
        if rows := database.query(flagged, debate, number):
            linked = _result(rows[0]).following(get_result(database, debate, number - 1))
            sql = "UPDATE results SET flag_start = ? WHERE debate = ? AND seq = ?"
            database.query(sql, linked.flag_start, debate, number)
        elif number > seq:
            return


def _is_news(database: Database, debate: str, seq: int, revision: int) -> bool:
    """Whether the sentence has no outcome of this revision, and was not since corrected away."""
    gone = "SELECT 1 FROM debates WHERE id = ? AND sentences <= ? AND revision > ?"
    newer = revision > revisions(database, debate, seq, seq).get(seq, -1)
    return newer and not database.query(gone, debate, seq, revision)


def _drop(database: Database, debate: str, condition: str, *values: object) -> None:
    for table in ("results", "dead_letters"):
        database.query(f"DELETE FROM {table} WHERE debate = ? AND {condition}", debate, *values)


def _save_result(database: Database, job: Job, result: Result) -> None:
    window, lacking = digest(job.window), result.evidence_status == "unavailable"
    debates.pin_analysis(database, job.debate)
    # The same window again brings at most its evidence, and what refers to its row must stay.
    sql = "SELECT id, lacks_evidence FROM results WHERE debate = ? AND seq = ? AND digest = ?"
    for id, lacked in database.query(sql, result.debate, result.seq, window):
        sql = "UPDATE results SET revision = ?, lacks_evidence = ? WHERE id = ?"
        database.query(sql, job.revision, lacked and lacking, id)
        if lacked:
            sql = "UPDATE details SET result = ? WHERE id = ?"
            database.query(sql, result.model_dump_json(), id)
        return
    _drop(database, result.debate, "seq = ?", result.seq)
    columns = result.model_dump(include=_COLUMNS) | {
        "latency": max(0, time.time() - job.heard_at),
        "revision": job.revision,
        "digest": window,
        "lacks_evidence": lacking,
    }
    names = ", ".join(f'"{name}"' for name in columns)
    database.query(
        f"INSERT INTO results ({names}) VALUES ({', '.join('?' * len(columns))})", *columns.values()
    )
    database.query("INSERT INTO details VALUES (last_insert_rowid(), ?)", result.model_dump_json())
    _link_flags(database, result.debate, result.seq)


def _save_letter(database: Database, letter: DeadLetter) -> None:
    debate, seq = letter.debate, letter.seq
    if debate is not None and not debates.is_current(database, debate, letter.run):
        return
    if debate is not None and seq is not None:
        if not _is_news(database, debate, seq, letter.revision):
            return
        # An earlier result may quote words that have since been corrected.
        _drop(database, debate, "seq = ?", seq)
        _link_flags(database, debate, seq)
    database.query(
        "INSERT OR IGNORE INTO dead_letters VALUES (?, ?, ?, ?, ?, ?, ?)",
        *(letter.place, debate, seq, letter.error, letter.payload, time.time(), letter.revision),
    )


def _save_status(database: Database, status: Status) -> None:
    id, elsewhere = status.debate.id, status.store != database.identity
    database.query(
        """UPDATE debates SET (state, reason, sentences, revision, last_input_at, reported_at)
            = (?2, ?3, ?4, ?5, ?6, ?7) WHERE id = ?1""",
        *(id, status.state, status.reason, status.sentences, status.revision),
        *(status.last_input_at, time.time() if elsewhere else None),
    )
    _drop(database, id, "seq >= ? AND revision < ?", status.sentences, status.revision)


def save(database: Database, event: Event) -> None:
    """Events of a replaced or deleted run are dropped. The input log can give the rest again."""
    with database.transaction(durable=False):
        if isinstance(event, DeadLetter):
            _save_letter(database, event)
        elif not debates.admit_run(database, event.debate):
            return
        elif isinstance(event, Status):
            _save_status(database, event)
        elif event.result and _is_news(database, event.debate.id, event.result.seq, event.revision):
            _save_result(database, event, event.result)


def dead_letters(database: Database, debate: str | None, limit: int = 1000) -> list[DeadLetter]:
    """The newest first. With no debate given, those that belong to none are listed too."""
    rows = database.query(
        """SELECT place, debate, seq, error, payload, dead_letters.revision, ifnull(run, 0) AS run
        FROM dead_letters LEFT JOIN debates ON id = debate
        WHERE ?1 ISNULL OR debate = ?1 ORDER BY failed_at DESC LIMIT ?2""",
        debate,
        limit,
    )
    return [DeadLetter(**dict(row)) for row in rows]
