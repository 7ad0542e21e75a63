"""Who spoke in a stored debate, as the editors have corrected it.

Speech comes under labels: each speaker as the transcript has them, and each review that gives its
words to someone else. A correction is stored for each label, so that a merge can be undone.
"""

import collections
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Role
from debatewatch.desk import reviews
from debatewatch.streams.store.database import Database


@dataclass(frozen=True)
class Person:
    """`speaker` identifies them, `name` is for display, and `heard` are the transcript's labels.

    `role_given` is an editor's correction of the role that was read.
    """

    speaker: str
    name: str
    role: Role
    role_given: Role | None
    labels: tuple[str, ...]
    heard: tuple[str, ...]
    sentences: int

    def is_called(self, name: str) -> bool:
        return name.casefold() in (self.speaker.casefold(), self.name.casefold())


@dataclass(frozen=True)
class Company:
    """A debate's people, in order of appearance. `given` has the sentences that changed hands."""

    people: tuple[Person, ...]
    given: dict[int, Person]

    def labelled(self, label: str) -> Person:
        for person in self.people:
            if label in person.labels:
                return person
        raise DebatewatchError("That speaker is no longer in this debate. Look at it again.")


class Correction(NamedTuple):
    was: str
    name: str
    role: Role | None
    editor: str
    at: datetime


class _Label(NamedTuple):
    label: str
    speaker: str
    name: str | None
    role: Role
    sentences: int
    heard: bool


def _person(speaker: str, labels: list[_Label], role_given: Role | None, sentences: int) -> Person:
    main = max(labels, key=lambda each: (each.heard, each.label == speaker, each.sentences))
    return Person(
        speaker,
        name=(main.label == speaker and main.name) or speaker,
        role=role_given or main.role,
        role_given=role_given,
        labels=tuple(each.label for each in labels),
        heard=tuple(each.label for each in labels if each.heard),
        sentences=sentences,
    )


def company(database: Database, debate: str) -> Company:
    # Live, a name and a role are learned as the debate goes on, so the last sentence's are best.
    rows = database.query(
        """SELECT results.speaker, name, role, sentences FROM (
            SELECT min(seq) AS first, max(seq) AS last, count(*) AS sentences FROM results
            WHERE debate = ?1 AND speaker NOTNULL GROUP BY speaker
        ) JOIN results ON debate = ?1 AND seq = last ORDER BY first""",
        debate,
    )
    labels = [_Label(label, label, name, role, count, True) for label, name, role, count in rows]
    counts = collections.Counter({each.label: each.sentences for each in labels})
    given: dict[int, str] = {}
    for review in reviews.reattributions(database, debate):
        if review.speaker and (seqs := reviews.locate(database, review)):
            label = f"review {review.id}"
            labels.append(_Label(label, review.speaker, None, "unknown", len(seqs), False))
            counts.update({label: len(seqs), review.heard_as or "": -len(seqs)})
            given |= dict.fromkeys(seqs, label)
    corrected = {label: (each.name, each.role) for label, each in _corrections(database, debate)}
    grouped, roles = collections.defaultdict(list), dict[str, Role | None]()
    for each in labels:
        speaker, role = corrected.get(each.label, (each.speaker, None))
        grouped[speaker].append(each)
        roles[speaker] = roles.get(speaker) or role
    people = tuple(
        _person(speaker, own, roles[speaker], sum(counts[each.label] for each in own))
        for speaker, own in grouped.items()
    )
    bearers = {label: person for person in people for label in person.labels}
    return Company(people, {seq: bearers[label] for seq, label in given.items()})


def tidy_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not 0 < len(name) <= reviews.MAX_NAME_CHARACTERS:
        raise DebatewatchError(f"Give a name of 1 to {reviews.MAX_NAME_CHARACTERS} characters.")
    return name


def _store(database: Database, debate: str, labels: tuple[str, ...], change: Correction) -> None:
    for label in labels:
        database.query(
            """INSERT INTO speaker_names (debate, heard_as, was, name, role, editor, at)
            VALUES (?, ?, ?, ?, ?, ?, ?)""",
            *(debate, label, *change[:4], change.at.timestamp()),
        )


def correct(
    database: Database,
    debate: str,
    speaker: str,
    *,
    name: str | None = None,
    role: Role | None = None,
    editor: str = "",
) -> Person:
    """Corrects everything that this person said. Another person's name merges the two."""
    with database.transaction():
        people = company(database, debate).people
        person = next((each for each in people if each.speaker == speaker), None)
        if person is None:
            raise DebatewatchError(f"Nobody is called {speaker} now: they have just been renamed.")
        name = speaker if name is None else tidy_name(name)
        other = next((each for each in people if each != person and each.is_called(name)), None)
        if other and name != speaker:
            name, role = other.speaker, other.role_given
        else:
            role = role or person.role_given
        change = Correction(speaker, name, role, editor, datetime.now(UTC))
        _store(database, debate, person.labels, change)
        return company(database, debate).labelled(person.labels[0])


def restore(database: Database, debate: str, label: str, editor: str = "") -> None:
    """Gives one of the transcript's labels back its own name and role, which undoes a merge."""
    with database.transaction():
        if label not in company(database, debate).labelled(label).heard:
            raise DebatewatchError(f"The transcript has no speaker {label}.")
        _store(
            database, debate, (label,), Correction(label, label, None, editor, datetime.now(UTC))
        )


def _corrections(database: Database, debate: str) -> list[tuple[str, Correction]]:
    sql = """SELECT heard_as, was, name, role, editor, at FROM speaker_names
        WHERE debate = ? ORDER BY id"""
    return [
        (label, Correction(was, name, role, editor, datetime.fromtimestamp(at, UTC)))
        for label, was, name, role, editor, at in database.query(sql, debate)
    ]


def corrections(database: Database, debate: str) -> list[Correction]:
    """The oldest first."""
    return list(dict.fromkeys(change for _, change in _corrections(database, debate)))


def corrections_of(database: Database, debate: str, speaker: str | None) -> list[Correction]:
    people = company(database, debate).people
    labels = {label for each in people if each.speaker == speaker for label in each.labels}
    stored = _corrections(database, debate)
    return list(dict.fromkeys(change for label, change in stored if label in labels))
