"""The list of debates, and how each one's feed is doing."""

import datetime
import hashlib
import statistics
import time
from dataclasses import dataclass
from typing import Literal

from filelock import FileLock

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.transcripts.speakers import Cast
from debatewatch.streams.store.database import Database

State = Literal["running", "stopped", "finished"]
MAX_ID_LENGTH = 200
_RECENT_RESULTS = 50


@dataclass(frozen=True)
class Debate:
    id: str
    date: datetime.date
    cast: Cast
    kb: str | None = None


@dataclass(frozen=True)
class Health:
    """`lag` counts sentences heard but not yet analysed. Times are in seconds."""

    state: State
    analysed: int
    lag: int
    errors: int
    latency: float | None
    input_age: float | None


def debate_ids(database: Database) -> list[str]:
    """The most recently opened comes first."""
    return [row["id"] for row in database.query("SELECT id FROM debates ORDER BY opened_at DESC")]


def find_debate(database: Database, debate: str) -> Debate | None:
    for row in database.query("SELECT * FROM debates WHERE id = ?", debate):
        date = datetime.date.fromisoformat(row["date"])
        return Debate(debate, date, Cast.model_validate_json(row["cast"]), row["kb"])
    return None


def get_debate(database: Database, debate: str) -> Debate:
    if (found := find_debate(database, debate)) is None:
        known = ", ".join(debate_ids(database)) or "none yet; try `debatewatch demo`"
        raise DebatewatchError(f"No debate is stored as {debate!r}. Stored debates: {known}.")
    return found


def ingest_lock(database: Database, debate: str) -> FileLock:
    """Held by the one process that takes in this debate."""
    if not (0 < len(debate) <= MAX_ID_LENGTH and debate.isprintable()):
        raise DebatewatchError(f"Give an --id of 1 to {MAX_ID_LENGTH} printable characters.")
    return database.lock(hashlib.sha256(debate.encode()).hexdigest()[:16])


def open_debate(database: Database, debate: Debate) -> None:
    """Starts or resumes a debate. Sentences that failed before get another try."""
    with database.transaction():
        database.query(
            """INSERT INTO debates (id, date, "cast", kb, opened_at) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET state = 'running', kb = excluded.kb,
                "cast" = excluded."cast", opened_at = excluded.opened_at""",
            debate.id,
            str(debate.date),
            debate.cast.model_dump_json(),
            debate.kb,
            time.time(),
        )
        database.query("DELETE FROM dead_letters WHERE debate = ? AND seq NOTNULL", debate.id)


def forget_analysis(database: Database, debate: str) -> None:
    """Drops a debate's input and results. Its reviews stay."""
    with database.transaction():
        database.query("DELETE FROM debates WHERE id = ?", debate)
        database.query("DELETE FROM dead_letters WHERE debate = ?", debate)


def set_state(database: Database, debate: str, state: State) -> None:
    database.query("UPDATE debates SET state = ? WHERE id = ?", state, debate)


def count_sentences(database: Database, debate: str, sentences: int) -> None:
    database.query(
        "UPDATE debates SET sentences = ?1 WHERE id = ?2 AND sentences < ?1", sentences, debate
    )


def health(database: Database, debate: str) -> Health:
    (row,) = database.query(
        """SELECT state, sentences, last_input_at,
            (SELECT count(*) FROM results WHERE debate = ?1) AS analysed,
            (SELECT count(*) FROM dead_letters WHERE debate = ?1 AND seq NOTNULL) AS failed,
            (SELECT count(*) FROM dead_letters WHERE debate = ?1 OR debate ISNULL) AS errors
        FROM (SELECT 1) LEFT JOIN debates ON id = ?1""",
        debate,
    )
    recent = database.query(
        "SELECT latency FROM results WHERE debate = ? ORDER BY seq DESC LIMIT ?",
        debate,
        _RECENT_RESULTS,
    )
    return Health(
        state=row["state"] or "stopped",
        analysed=row["analysed"],
        lag=max(0, (row["sentences"] or 0) - row["analysed"] - row["failed"]),
        errors=row["errors"],
        latency=statistics.median(each["latency"] for each in recent) if recent else None,
        input_age=row["last_input_at"] and time.time() - row["last_input_at"],
    )


def revision(database: Database, debate: str) -> tuple[object, ...]:
    """Changes with each result, review and restart of the debate."""
    (row,) = database.query(
        """SELECT (SELECT count(*) FROM results WHERE debate = ?1),
            (SELECT state || opened_at FROM debates WHERE id = ?1),
            (SELECT max(id) FROM reviews), (SELECT max(id) FROM speaker_names)""",
        debate,
    )
    return tuple(row)
