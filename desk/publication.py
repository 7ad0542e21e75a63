"""What may be published: confirmed flags, without the desk's notes or the model's estimates."""

from typing import Any

from debatewatch.desk.flags import Flag, reviewed_flags
from debatewatch.desk.reviews import Review, deciding
from debatewatch.streams.store.database import Database


def put_on_air(database: Database, review: Review) -> None:
    database.query("INSERT OR REPLACE INTO air VALUES (?, ?)", review.debate, review.thread)


def clear_air(database: Database, debate: str, thread: int) -> None:
    """Takes down that flag only, since a colleague may have just put another in its place."""
    database.query("DELETE FROM air WHERE debate = ? AND thread = ?", debate, thread)


def aired_thread(database: Database, debate: str) -> int | None:
    rows = database.query("SELECT thread FROM air WHERE debate = ?", debate)
    return rows[0][0] if rows else None


def _confirmations(database: Database, debate: str) -> list[tuple[Flag, Review]]:
    confirmed = (
        (flag, deciding(database, flag.review))
        for flag in reviewed_flags(database, debate)
        if flag.review and flag.state == "confirmed"
    )
    return sorted(confirmed, key=lambda pair: -pair[1].id)


def confirmed_flags(database: Database, debate: str) -> list[Flag]:
    """The most recently confirmed comes first."""
    return [flag for flag, _ in _confirmations(database, debate)]


def published(database: Database, debate: str) -> dict[str, Any]:
    aired = aired_thread(database, debate)
    listed = [
        {
            "id": review.thread,
            "seq": flag.seq,
            "speaker": flag.speaker,
            "name": flag.name,
            "start": flag.lines[0].start,
            "quote": flag.quote,
            "type": flag.type,
            "confirmed_at": review.at.isoformat(timespec="seconds"),
            "on_air": review.thread == aired,
        }
        for flag, review in _confirmations(database, debate)
    ]
    return {"version": 1, "debate": debate, "flags": listed}
