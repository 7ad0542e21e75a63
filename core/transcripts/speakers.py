"""One name for one person, however a transcript spells the label."""

from dataclasses import dataclass
from typing import NamedTuple

from pydantic import Field

from debatewatch.core.records import Record, Role
from debatewatch.core.transcripts.names import Name, names_nobody, parse_name
from debatewatch.core.transcripts.roles import role_in_label

# A new label is compared with this many people, so that time does not grow by the square.
_MOST_NAMESAKES, _MOST_ABBREVIATED = 8, 60


class Cast(Record):
    """What the user, the archive or a whole file says about the speakers.

    `labels` are known before anyone speaks, so that an early `JR` can be the later `Jane Roe`.
    A `settled` cast leaves no role to infer.
    """

    renames: dict[str, str] = Field(default_factory=dict)
    moderators: tuple[str, ...] = ()
    roles: dict[str, Role] = Field(default_factory=dict)
    labels: tuple[str, ...] = ()
    settled: bool = False


class Speaker(NamedTuple):
    """`role` is `None` unless the cast or a label gives it."""

    id: str | None
    name: str | None = None
    role: Role | None = None


@dataclass(eq=False)
class _Person:
    id: str
    name: Name
    role: Role | None = None
    corrected: str | None = None
    merged_into: "_Person | None" = None


class Roster:
    """Names speakers by surname, from the cast and the labels seen so far."""

    def __init__(self, cast: Cast | None = None) -> None:
        cast = cast or Cast()
        self._namesakes: dict[str, list[_Person]] = {}
        self._people: list[_Person] = []
        self._by_label: dict[str, _Person] = {}
        self._renames = dict(cast.renames)
        moderators: dict[str, Role] = dict.fromkeys(cast.moderators, "moderator")
        self._roles = cast.roles | moderators
        self._corrected = False
        self.settled = cast.settled
        for label in sorted(cast.labels, key=lambda each: -len(parse_name(each).key)):
            self._meet(label)

    def identify(self, label: str | None) -> Speaker:
        if label is None or (label not in self._by_label and names_nobody(label)):
            return Speaker(None)
        person = self._by_label.get(label) or self._meet(label)
        if not self._corrected:
            self._correct()
        person = person.merged_into or person
        return Speaker(
            person.corrected or person.id, person.corrected or person.name.full, person.role
        )

    def find(self, name: str) -> str | None:
        """The speaker that a user means by `name`, if there has been one."""
        if not self._corrected:
            self._correct()
        if (person := self._named(name)) is None:
            return None
        person = person.merged_into or person
        return person.corrected or person.id

    def _named(self, text: str) -> _Person | None:
        return self._by_label.get(text) or self._match(parse_name(text))

    def _match(self, name: Name) -> _Person | None:
        for person in self._namesakes.get(name.key, [])[:_MOST_NAMESAKES]:
            if name.agrees_with(person.name):
                return person
        longer = [each for each in self._people[:_MOST_ABBREVIATED] if name.abbreviates(each.name)]
        return longer[0] if len(longer) == 1 else None

    def _meet(self, label: str) -> _Person:
        name = parse_name(label)
        person = self._match(name) or self._add(name)
        person.name = person.name.completed_by(name)
        person.role = person.role or role_in_label(label)
        self._by_label[label], self._corrected = person, False
        return person

    def _add(self, name: Name) -> _Person:
        """A second person who bears a surname keeps the given name too."""
        namesakes = self._namesakes.setdefault(name.key, [])
        distinct = f"{name.given or name.honorific} {name.surname}"
        person = _Person(
            (distinct if namesakes or name.lacks_surname else name.surname).upper(), name
        )
        namesakes.append(person)
        self._people.append(person)
        self._by_label.setdefault(person.id, person)
        return person

    def _correct(self) -> None:
        """Applies each correction once its person has appeared."""
        found = {old: person for old in self._renames if (person := self._named(old))}
        for old, person in found.items():
            new = self._renames.pop(old)
            other = self._named(new)
            if other is None:
                # Later labels may bear the new name.
                other = self._add(parse_name(new))
                other.corrected, other.role = new, role_in_label(new)
            if other is person:
                person.corrected = new
            else:
                other.name = other.name.completed_by(parse_name(new))
                person.merged_into, other.role = other, other.role or person.role
        for name, role in list(self._roles.items()):
            if named := self._named(name):
                named.role = role
                if named.merged_into:
                    named.merged_into.role = named.merged_into.role or role
                del self._roles[name]
        self._corrected = True
