"""What an editor does to a flag. Each act names what they saw, and is refused if that has gone."""

import re
from typing import Literal

from pydantic import Field

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Record
from debatewatch.desk import people, publication, reviews
from debatewatch.desk.flags import Flag, flag_over
from debatewatch.desk.reviews import (
    MAX_NAME_CHARACTERS,
    MAX_NOTE_CHARACTERS,
    Decision,
    Verdict,
)
from debatewatch.streams.store.database import Database

Action = Literal["confirm", "dismiss", "retract", "save", "undo", "air"]
_DECISIONS: dict[Action, Decision] = {
    "confirm": "confirmed",
    "dismiss": "dismissed",
    "retract": "retracted",
}


class OvertakenError(DebatewatchError):
    """The flag is no longer as its editor saw it."""


class Seen(Record):
    """A flag as it was on an editor's screen. `review` and `called` explain a changed `mark`."""

    debate: str
    first: int = Field(ge=0, lt=2**31)
    last: int = Field(ge=0, lt=2**31)
    mark: str
    review: int = 0
    called: str = ""

    @classmethod
    def of(cls, flag: Flag) -> "Seen":
        return cls(
            debate=flag.debate,
            first=flag.seq,
            last=flag.seqs[-1],
            mark=flag.mark,
            review=flag.review.id if flag.review else 0,
            called=flag.name or "",
        )


class Edits(Record):
    """Only the boxes that the editor touched. `said_by` is a person's label, or "" for `name`."""

    type: str | None = Field(default=None, min_length=1, max_length=MAX_NAME_CHARACTERS)
    said_by: str | None = None
    name: str = ""
    excerpt: str | None = None
    note: str | None = Field(default=None, max_length=MAX_NOTE_CHARACTERS)


def _what_happened(database: Database, seen: Seen, flag: Flag | None) -> str:
    if flag is None or flag.changed:
        return "The transcript has changed here."
    if (review := flag.review) and review.id != seen.review:
        decided = review.decision != "open" and reviews.deciding(database, review) == review
        did = review.decision if decided else "edited"
        return f"{review.editor or 'A colleague'} has just {did} this."
    if flag.name and flag.name != seen.called:
        renames = people.corrections_of(database, seen.debate, flag.speaker)
        by = f"{renames[-1].editor or 'A colleague'} has" if renames else "The transcript has"
        return f"{by} just corrected this speaker, who is now {flag.name}."
    return "The transcript or its analysis has changed here."


def as_seen(database: Database, seen: Seen) -> Flag:
    """A flag that has only grown is still found as it was, and its new words are another flag."""
    flag = flag_over(database, seen.debate, range(seen.first, seen.last + 1))
    if flag is None or flag.mark != seen.mark:
        raise OvertakenError(_what_happened(database, seen, flag))
    return flag


def _speaker(database: Database, flag: Flag, edits: Edits) -> str | None:
    if edits.said_by is None:
        return flag.speaker if flag.review and flag.review.speaker and not flag.changed else None
    present = people.company(database, flag.debate)
    person: people.Person | None
    if edits.said_by:
        person = present.labelled(edits.said_by)
    else:
        name = people.tidy_name(edits.name)
        if (person := next((x for x in present.people if x.is_called(name)), None)) is None:
            return name
    return None if flag.lines[0].heard_as in person.heard else person.speaker


def _excerpt(flag: Flag, typed: str | None) -> str | None:
    if typed is None:
        kept = flag.excerpt
    else:
        words = r"\s+".join(map(re.escape, typed.strip().strip("…").split()))
        # Cutting "can't" to "can" would reverse the speaker.
        found = re.search(rf"(?<!\w)(?<!\w['’.,-]){words}(?!['’.,-]?\w)", flag.text)
        if not (words and found):
            raise DebatewatchError(
                "A quote must be whole words, exactly as they were said. Cut only from its ends."
            )
        kept = found[0]
    return None if kept == flag.text else kept


def _decision(database: Database, flag: Flag, action: Action) -> Decision:
    review = None if flag.changed else flag.review
    if action in ("retract", "air") and flag.state != "confirmed":
        raise DebatewatchError("This flag is not confirmed.")
    if action == "dismiss" and flag.state == "confirmed":
        raise DebatewatchError("This flag is published. Retract it instead.")
    if action == "undo" and review:
        *earlier, _ = reviews.history(database, flag.debate, review.thread)
        return earlier[-1].decision if earlier and earlier[-1].is_about_same(review) else "open"
    return _DECISIONS.get(action, review.decision if review else "open")


def act(
    database: Database, seen: Seen, action: Action, edits: Edits | None = None, editor: str = ""
) -> Flag:
    """Returns the flag as it now is. Confirming a flag also puts it on air."""
    edits = edits or Edits()
    with database.transaction():
        flag = as_seen(database, seen)
        last = flag.review
        verdict = Verdict(
            decision=_decision(database, flag, action),
            type=edits.type or flag.type,
            speaker=_speaker(database, flag, edits),
            excerpt=_excerpt(flag, edits.excerpt),
            note=(last.note if last else "") if edits.note is None else edits.note.strip(),
            editor=editor,
        )
        # Putting a flag on air as it stands is no new review.
        review = last if action == "air" and edits == Edits() else None
        thread = last.thread if last else None
        review = review or reviews.append(database, flag.debate, flag.seqs, verdict, thread)
        if action in ("confirm", "air"):
            publication.put_on_air(database, review)
        return flag_over(database, flag.debate, flag.seqs) or flag
