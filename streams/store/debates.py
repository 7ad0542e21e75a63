"""The stored debates: each one's run, its life cycle, and how its feed is doing."""

import contextlib
import dataclasses
import datetime
import hashlib
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass

from filelock import Timeout

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.transcripts.speakers import Cast
from debatewatch.streams.events import Debate as Debate
from debatewatch.streams.events import State as State
from debatewatch.streams.store.database import Database

MAX_ID_LENGTH = 200
# A running debate reports to other hosts this often, and is lost after four missed reports.
REPORT_SECONDS = 5.0
_RECENT_RESULTS = 50


@dataclass(frozen=True)
class Health:
    """`lag` counts sentences heard but not yet analysed. Times are in seconds.

    `reason` says why it failed or is lost, and `elsewhere` that another host took it in.
    """

    state: State
    analysed: int
    lag: int
    errors: int
    latency: float | None
    input_age: float | None
    reason: str | None = None
    lacking_evidence: int = 0
    elsewhere: bool = False


def debate_ids(database: Database) -> list[str]:
    """The most recently opened comes first."""
    return [row["id"] for row in database.query("SELECT id FROM debates ORDER BY opened_at DESC")]


def find_debate(database: Database, debate: str) -> Debate | None:
    for row in database.query("SELECT * FROM debates WHERE id = ?", debate):
        date, cast = datetime.date.fromisoformat(row["date"]), Cast.model_validate_json(row["cast"])
        return Debate(debate, date, cast, row["kb"], row["model"], row["threshold"], row["run"])
    return None


def get_debate(database: Database, debate: str) -> Debate:
    if (found := find_debate(database, debate)) is None:
        known = ", ".join(debate_ids(database)) or "none yet; try `debatewatch demo`"
        raise DebatewatchError(f"No debate is stored as {debate!r}. Stored debates: {known}.")
    return found


def _lock_name(debate: str) -> str:
    return hashlib.sha256(debate.encode(errors="replace")).hexdigest()[:16]


@contextlib.contextmanager
def ingest_lock(database: Database, debate: str) -> Iterator[None]:
    """Held by the one process that takes in this debate. Without it, a running debate is lost."""
    if not (0 < len(debate) <= MAX_ID_LENGTH and debate.isprintable()):
        raise DebatewatchError(f"Give an --id of 1 to {MAX_ID_LENGTH} printable characters.")
    try:
        # Whoever asks for the debate's health holds it for a moment.
        held = database.lock(_lock_name(debate)).acquire(timeout=0.5)
    except Timeout:
        raise DebatewatchError(
            f"Another process is taking in {debate!r}. Stop it first, or give another id."
        ) from None
    with held:
        yield


def _last_run(database: Database, debate: str) -> int:
    sql = """SELECT coalesce(max(run), -1) FROM (
        SELECT run FROM debates WHERE id = ?1 UNION SELECT run FROM deleted_runs WHERE id = ?1)"""
    return int(database.query(sql, debate)[0][0])


def had_earlier_run(database: Database, debate: str) -> bool:
    """Whether one that had any speech was replaced or deleted."""
    return bool(database.query("SELECT 1 FROM deleted_runs WHERE id = ?", debate))


def _retire(database: Database, debate: str) -> None:
    """Drops a run's results, and bars those that are still on their way."""
    database.query(
        """INSERT OR REPLACE INTO deleted_runs SELECT id, run FROM debates
        WHERE id = ?1 AND (sentences OR EXISTS (SELECT 1 FROM results WHERE debate = ?1))""",
        debate,
    )
    for table in ("results", "dead_letters"):
        database.query(f"DELETE FROM {table} WHERE debate = ?", debate)


def _begin(database: Database, debate: Debate, *, keep_input: bool = False) -> None:
    _retire(database, debate.id)
    if not keep_input:
        database.query("DELETE FROM debates WHERE id = ?", debate.id)
    database.query(
        """INSERT INTO debates (id, date, "cast", kb, model, threshold, run, opened_at)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET
            (date, "cast", kb, model, threshold, run, opened_at) = (?2, ?3, ?4, ?5, ?6, ?7, ?8),
            state = 'running'""",
        *(debate.id, str(debate.date), debate.cast.model_dump_json()),
        *(debate.kb, debate.model, debate.threshold, debate.run, time.time()),
    )


def begin_run(database: Database, debate: Debate, *, keep_input: bool = False) -> Debate:
    """Gives the debate a new run, which replaces any stored one. Its reviews stay."""
    with database.transaction():
        # The clock orders the runs of hosts that have not heard of each other.
        number = max(time.time_ns() // 1_000_000, _last_run(database, debate.id) + 1)
        begun = dataclasses.replace(debate, run=number)
        _begin(database, begun, keep_input=keep_input)
    return begun


def resume_run(database: Database, debate: Debate) -> Debate:
    """Takes up the stored run. Sentences that failed get another try."""
    with database.transaction():
        database.query("UPDATE debates SET opened_at = ? WHERE id = ?", time.time(), debate.id)
        database.query("DELETE FROM dead_letters WHERE debate = ? AND seq NOTNULL", debate.id)
        pin_analysis(database, debate)
        return get_debate(database, debate.id)


def pin_analysis(database: Database, debate: Debate) -> None:
    """A run that is left to workers learns from its first result what it is analysed with."""
    database.query(
        """UPDATE debates
        SET (kb, model, threshold) = (ifnull(kb, ?2), ifnull(model, ?3), ifnull(threshold, ?4))
        WHERE id = ?1 AND (kb ISNULL AND ?2 NOTNULL OR threshold ISNULL AND ?4 NOTNULL)""",
        *(debate.id, debate.kb, debate.model, debate.threshold),
    )


def is_current(database: Database, debate: str, run: int) -> bool:
    return bool(database.query("SELECT 1 FROM debates WHERE id = ? AND run = ?", debate, run))


def admit_run(database: Database, debate: Debate) -> bool:
    """Whether an event of this run still counts. Another host's later run replaces ours."""
    if is_current(database, debate.id, debate.run):
        return True
    if debate.run <= _last_run(database, debate.id):
        return False
    _begin(database, debate)
    database.query("UPDATE debates SET reported_at = opened_at WHERE id = ?", debate.id)
    return True


def delete_debate(database: Database, debate: str) -> None:
    """Removes all that is stored of a debate, its reviews too. Refuses one that is running here."""
    get_debate(database, debate)
    with ingest_lock(database, debate), database.transaction():
        _retire(database, debate)
        database.query("DELETE FROM debates WHERE id = ?", debate)
        for (table,) in database.query(
            """SELECT t.name FROM sqlite_master AS t JOIN pragma_table_info(t.name) AS c
            WHERE t.sql LIKE 'CREATE TABLE%' AND c.name = 'debate'"""
        ):
            database.query(f'DELETE FROM "{table}" WHERE debate = ?', debate)


def set_state(database: Database, debate: str, state: State, reason: str | None = None) -> None:
    database.query("UPDATE debates SET state = ?, reason = ? WHERE id = ?", state, reason, debate)


def health(database: Database, debate: str) -> Health:
    # Asked first, since a process stores its last state before it lets go of the lock.
    attended = database.is_locked(_lock_name(debate))
    (row,) = database.query(
        """SELECT state, reason, sentences, last_input_at, reported_at,
            (SELECT count(*) FROM results WHERE debate = ?1) AS analysed,
            (SELECT count(*) FROM results WHERE debate = ?1 AND lacks_evidence) AS lacking,
            (SELECT count(*) FROM dead_letters WHERE debate = ?1 AND seq NOTNULL) AS failed,
            (SELECT count(*) FROM dead_letters WHERE debate = ?1) AS errors
        FROM (SELECT 1) LEFT JOIN debates ON id = ?1""",
        debate,
    )
    recent = database.query(
        "SELECT latency FROM results WHERE debate = ? ORDER BY seq DESC LIMIT ?",
        debate,
        _RECENT_RESULTS,
    )
    state: State = row["state"] or "stopped"
    reason, elsewhere = row["reason"], bool(row["reported_at"])
    if state == "running" and not elsewhere and not attended:
        state, reason = "lost", "Its process died. The same command resumes it."
    if state == "running" and elsewhere and time.time() - row["reported_at"] > 4 * REPORT_SECONDS:
        state, reason = "lost", "The host that takes it in has stopped reporting."
    return Health(
        state=state,
        analysed=row["analysed"],
        lag=max(0, (row["sentences"] or 0) - row["analysed"] - row["failed"]),
        errors=row["errors"],
        latency=statistics.median(each["latency"] for each in recent) if recent else None,
        input_age=row["last_input_at"] and max(0, time.time() - row["last_input_at"]),
        reason=reason,
        lacking_evidence=row["lacking"],
        elsewhere=elsewhere,
    )
