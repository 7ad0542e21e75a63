"""A random sample of what the candidates said, and a person's answers, which correct the rates.

Sentences have one random order, and a sample is the start of it. So it can be enlarged or left
unfinished and still be random, as long as nothing in it is passed over.
"""

import collections
import hashlib
import itertools
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import ASKING_ROLES
from debatewatch.desk.lines import Line, lines_between
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import health

NO_FALLACY = "none"
# With fewer answers, a corrected rate says nothing.
FEWEST_ANSWERS = 20
USUAL_SIZE = 200


class Said(Protocol):
    @property
    def debate(self) -> str: ...
    @property
    def role(self) -> str: ...
    @property
    def text(self) -> str: ...


class Ticket(NamedTuple):
    """Identifies a sentence without its number, which a corrected transcript may change."""

    debate: str
    text: str
    occurrence: int


class Drawn(NamedTuple):
    """`type` is the fallacy that the answer named, if any."""

    seq: int
    answered: bool
    type: str | None
    editor: str


def shuffled(sentences: Iterable[Said]) -> list[tuple[int, Ticket]]:
    """The places of those that count in a rate, in an order that is the same on every run."""
    seen, tickets = collections.Counter[tuple[str, str]](), []
    for place, each in enumerate(sentences):
        if each.role not in ASKING_ROLES:
            tickets.append((place, Ticket(each.debate, each.text, seen[each.debate, each.text])))
        seen[each.debate, each.text] += 1

    def lot(entry: tuple[int, Ticket]) -> bytes:
        return hashlib.sha256("\0".join(map(str, entry[1])).encode()).digest()

    return sorted(tickets, key=lot)


def draw(database: Database, debate: str, size: int) -> None:
    """Sets the sample's size. A larger sample keeps every sentence and answer of a smaller one."""
    if size < FEWEST_ANSWERS:
        raise DebatewatchError(f"Draw {FEWEST_ANSWERS} sentences or more. {USUAL_SIZE} is usual.")
    if health(database, debate).state != "finished":
        raise DebatewatchError("A sample is drawn from a whole debate. Let this one finish first.")
    database.query("INSERT OR REPLACE INTO samples VALUES (?, ?)", debate, min(size, 2**31))


def _size(database: Database, debate: str) -> int:
    return sum(
        row[0] for row in database.query("SELECT size FROM samples WHERE debate = ?", debate)
    )


def _drawn(database: Database, debate: str, lines: Sequence[Line]) -> list[Drawn]:
    """The whole order, with its answers."""
    sql = "SELECT text, occurrence, answer, editor FROM sample_answers WHERE debate = ? ORDER BY id"
    given = {
        Ticket(debate, text, occurrence): (True, None if said == NO_FALLACY else said, editor)
        for text, occurrence, said, editor in database.query(sql, debate)
    }
    return [
        Drawn(lines[place].seq, *given.get(ticket, (False, None, "")))
        for place, ticket in shuffled(lines)
    ]


def sample(database: Database, debate: str) -> list[Drawn]:
    """In the order in which to answer them. Empty if none has been drawn."""
    size = _size(database, debate)
    return _drawn(database, debate, lines_between(database, debate))[:size] if size else []


def answer(
    database: Database, debate: str, seq: int, text_seen: str, type: str | None, editor: str = ""
) -> None:
    """Says which fallacy a drawn sentence holds, if any. This publishes nothing."""
    with database.transaction():
        lines = lines_between(database, debate)
        for place, ticket in shuffled(lines)[: _size(database, debate)]:
            if (lines[place].seq, ticket.text) == (seq, text_seen):
                values = *ticket, type or NO_FALLACY, editor, time.time()
                database.query(
                    "INSERT INTO sample_answers VALUES (NULL, ?, ?, ?, ?, ?, ?)", *values
                )
                return
    raise DebatewatchError("The transcript or the sample has changed here. Look at it again.")


def usable_answers(database: Database, debate: str, lines: Sequence[Line]) -> dict[int, str]:
    """By `seq`, up to the first that was passed over: people skip hard cases, not random ones."""
    if not _size(database, debate):
        return {}
    unbroken = itertools.takewhile(lambda each: each.answered, _drawn(database, debate, lines))
    return {each.seq: each.type or NO_FALLACY for each in unbroken}
