"""What may be published: confirmed flags, without the desk's notes or the model's estimates."""

from typing import Any

from debatewatch.desk.flags import reviewed_flags
from debatewatch.streams.store.database import Database


def published(database: Database, debate: str) -> dict[str, Any]:
    """The most recently confirmed comes first."""
    confirmed = [
        {
            "id": review.thread,
            "seq": flag.seq,
            "speaker": flag.speaker,
            "start": flag.lines[0].start,
            "quote": " ".join(review.quote),
            "type": flag.type,
            "confirmed_at": review.at.isoformat(timespec="seconds"),
        }
        for flag in reviewed_flags(database, debate)
        if (review := flag.review) and flag.state == "confirmed"
    ]
    return {"version": 1, "debate": debate, "flags": confirmed}
