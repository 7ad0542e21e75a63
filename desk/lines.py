"""A stored debate as lines of transcript, with the editors' corrections of speakers and roles."""

import sys
from typing import NamedTuple

from debatewatch.core.records import ASKING_ROLES, Role
from debatewatch.desk.people import company
from debatewatch.streams.store.database import Database

# Debates from before the threshold was stored show it by their weakest flag.
_THRESHOLD = """SELECT coalesce(
    (SELECT threshold FROM debates WHERE id = ?1),
    (SELECT min(priority) FROM results WHERE debate = ?1 AND flagged))"""


class Line(NamedTuple):
    """`heard_as` is the label that was read, `speaker` the person, and `name` what to show."""

    debate: str
    seq: int
    heard_as: str | None
    speaker: str | None
    name: str | None
    role: Role
    start: float | None
    end: float | None
    text: str
    probability: float
    priority: float
    checkable: float | None
    flag_start: int | None
    type: str
    second_score: float | None = None


def _in_role(line: Line, role: Role, threshold: float | None) -> Line:
    """Those who put the questions are not flagged, so a new role can add or remove a flag."""
    flag_start = line.flag_start
    if (role in ASKING_ROLES) != (line.role in ASKING_ROLES):
        likely = threshold is not None and line.priority >= threshold
        flag_start = line.seq if likely and role not in ASKING_ROLES else None
    return line._replace(role=role, flag_start=flag_start)


def lines_between(
    database: Database, debate: str, first: int = 0, last: int = sys.maxsize
) -> list[Line]:
    rows = database.query(
        """SELECT speaker, seq, role, start, "end", text, probability, priority, checkable,
            flag_start, type, second_score
        FROM results LEFT JOIN second_readings USING (id)
        WHERE debate = ? AND seq BETWEEN ? AND ? ORDER BY seq""",
        *(debate, first, last),
    )
    # Read second, so that it knows every speaker in the rows of a debate that is still running.
    present = company(database, debate)
    heard = {label: person for person in present.people for label in person.heard}
    (threshold,) = database.query(_THRESHOLD, debate)[0]
    lines = []
    for label, seq, *rest in rows:
        person = present.given.get(seq) or heard.get(label)
        speaker, name = (person.speaker, person.name) if person else (label, label)
        line = Line(debate, seq, label, speaker, name, *rest)
        if person and (person.role_given or person.speaker != label):
            line = _in_role(line, person.role, threshold)
        lines.append(line)
    return lines
