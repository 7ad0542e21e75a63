"""How often speakers and decades are flagged, with the uncertainty of each count."""

import collections
import math
from collections.abc import Sequence
from dataclasses import dataclass

from debatewatch.core.records import ASKING_ROLES, FallacyType
from debatewatch.desk.flags import Flag, flags_by_line
from debatewatch.desk.labels import MATCHING
from debatewatch.desk.lines import Line
from debatewatch.streams.store.database import Database

FEWEST_SENTENCES = 15
_Z = 1.96


@dataclass(frozen=True)
class Rate:
    count: int
    sentences: int

    @property
    def per_100(self) -> float:
        return 100 * self.count / self.sentences

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%. It covers chance in the count, and not the model's mistakes."""
        n, centre = self.sentences, self.count + _Z**2 / 2
        spread = _Z * math.sqrt(self.count * (n - self.count) / n + _Z**2 / 4)
        return 100 * max(centre - spread, 0) / (n + _Z**2), 100 * (centre + spread) / (n + _Z**2)


@dataclass(frozen=True)
class SpeakerRates:
    """Keyed by type, with `None` for all types together."""

    speaker: str | None
    sentences: int
    flagged: collections.Counter[FallacyType | None]
    confirmed: collections.Counter[FallacyType | None]


def speaker_rates(lines: Sequence[Line], flags: Sequence[Flag]) -> list[SpeakerRates]:
    """In order of appearance, less the moderators and those who said too little to judge."""
    reviewed = flags_by_line(flag for flag in flags if flag.review)
    spoken = collections.defaultdict(list)
    for line in (line for line in lines if line.role not in ASKING_ROLES):
        spoken[reviewed[line.seq].speaker if line.seq in reviewed else line.speaker].append(line)
    confirmed = {seq: flag.type for seq, flag in reviewed.items() if flag.state == "confirmed"}

    def counted(types: list[FallacyType]) -> collections.Counter[FallacyType | None]:
        return collections.Counter([*types, *[None] * len(types)])

    return [
        SpeakerRates(
            speaker,
            len(own),
            counted([line.type for line in own if line.flag_start is not None]),
            counted([confirmed[line.seq] for line in own if line.seq in confirmed]),
        )
        for speaker, own in spoken.items()
        if len(own) >= FEWEST_SENTENCES
    ]


@dataclass(frozen=True)
class Period:
    """A debate or a decade. `labelled` is by the archive's annotators, where they read it."""

    name: str
    debates: int
    flagged: Rate
    labelled: Rate | None


def periods(database: Database, *, by_decade: bool) -> list[Period]:
    name = "substr(date, 1, 3) || '0s'" if by_decade else "id"
    rows = database.query(
        f"""SELECT {name}, count(*), sum(flagged), sum(sentences_read), sum(held), sum(judged)
        FROM debates JOIN (
            SELECT debate, sum(flagged) AS flagged, count(*) AS sentences_read
            FROM results GROUP BY debate
        ) AS model ON model.debate = id LEFT JOIN (
            SELECT debate, count(labels.type) AS held, count(*) AS judged
            FROM {MATCHING} GROUP BY debate
        ) AS corpus ON corpus.debate = id
        GROUP BY 1 ORDER BY min(date)"""
    )
    return [
        Period(name, debates, Rate(flagged, sentences), Rate(held, judged) if judged else None)
        for name, debates, flagged, sentences, held, judged in rows
    ]
