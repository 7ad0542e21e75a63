"""Who took part in each archived debate, and where the corpus names the wrong speaker."""

import datetime
import functools
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from debatewatch.core.records import Fragment, Record, Role
from debatewatch.core.transcripts.speakers import Cast, Roster

Party = Literal["Democratic", "Republican", "Independent"]


class KnownCast(Record):
    """casts.toml describes each field."""

    candidates: dict[str, Party]
    moderators: tuple[str, ...]
    town_hall: bool = False
    turns: tuple[tuple[int, int, int, str], ...] = ()
    repeated_lines: frozenset[int] = frozenset()

    def cast(self, fragments: Iterable[Fragment]) -> Cast:
        roles: dict[str, Role] = dict.fromkeys(self.candidates, "candidate")
        roles |= dict.fromkeys(self.moderators, "moderator")
        named = tuple(roles)
        roster = Roster(Cast(labels=named))
        for label in dict.fromkeys(fragment.speaker for fragment in fragments):
            if self.town_hall and label and not roster.find(label):
                roles[label] = "audience"
        return Cast(labels=named, roles=roles)

    def mended(self, lines: Iterable[str]) -> Iterator[str]:
        for number, line in enumerate(lines, start=1):
            if number in self.repeated_lines:
                continue
            label, done = "", 0
            for _, begin, end, speaker in (turn for turn in self.turns if turn[0] == number):
                yield label + line[done:begin]
                label, done = f"{speaker}: ", end
            yield label + line[done:]


@functools.cache
def known_casts() -> dict[datetime.date, KnownCast]:
    days = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {datetime.date.fromisoformat(day): KnownCast(**cast) for day, cast in days.items()}


@functools.cache
def party_of(date: datetime.date, speaker: str | None) -> Party | None:
    """The party of a candidate in an archived debate, by `Sentence.speaker` or by name."""
    candidates = known_casts()[date].candidates if date in known_casts() else {}
    roster = Roster(Cast(labels=tuple(candidates)))
    parties = {roster.find(name): party for name, party in candidates.items()}
    return parties.get(roster.find(speaker)) if speaker else None
