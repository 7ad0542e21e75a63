"""The editor's queue: the model's runs of flagged sentences, merged with the reviews."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import more_itertools

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import FallacyType
from debatewatch.desk import reviews
from debatewatch.desk.lines import Line, lines_between, select_lines
from debatewatch.desk.reviews import Decision, Review, Verdict
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import health

_DRIFT_SENTENCES = 30


@dataclass(frozen=True)
class Flag:
    """Adjacent sentences by one speaker. `changed` means that they are not the reviewed ones."""

    lines: tuple[Line, ...]
    review: Review | None = None
    changed: bool = False

    @property
    def seq(self) -> int:
        return self.lines[0].seq

    @property
    def strongest(self) -> Line:
        return max(self.lines, key=lambda line: line.priority)

    @property
    def state(self) -> Decision | Literal["changed"]:
        return "changed" if self.changed else self.review.decision if self.review else "open"

    @property
    def type(self) -> FallacyType:
        return self.review.type if self.review else self.strongest.type

    @property
    def speaker(self) -> str | None:
        return (self.review and not self.changed and self.review.speaker) or self.lines[0].speaker


def flags_by_line(flags: Iterable[Flag]) -> dict[int, Flag]:
    return {line.seq: flag for flag in flags for line in flag.lines}


def _likest(database: Database, review: Review, taken: set[int]) -> tuple[Line, ...]:
    """The free sentences that a changed quote has probably become."""
    reach = _DRIFT_SENTENCES + len(review.quote)
    nearby = lines_between(database, review.debate, review.seq - reach, review.seq + reach)
    quote = " ".join(review.quote).split()
    runs = (
        tuple(nearby[start : start + length])
        for start in range(len(nearby))
        for length in {1, len(review.quote)}
    )
    return max(
        (r for r in runs if all(x.seq not in taken and x.heard_as == r[0].heard_as for x in r)),
        key=lambda run: difflib.SequenceMatcher(
            None, " ".join(line.text for line in run).split(), quote
        ).ratio(),
        default=(),
    )


def reviewed_flags(database: Database, debate: str) -> list[Flag]:
    found, lost, taken = [], [], set[int]()
    for review in reversed(reviews.standing(database, debate)):
        if (lines := reviews.locate(database, review)) is None:
            lost.append(review)
        elif taken.isdisjoint(line.seq for line in lines):
            found.append(Flag(lines, review))
            taken.update(line.seq for line in lines)
    for review in lost:
        # A re-analysis may simply not have reached it yet.
        progress = health(database, debate)
        reached = progress.state != "running" or progress.analysed > review.seq + len(review.quote)
        if reached and (lines := _likest(database, review, taken)):
            found.append(Flag(lines, review, changed=True))
            taken.update(line.seq for line in lines)
    return found


def flags(database: Database, debate: str) -> list[Flag]:
    """Changed quotes come first, and then the likeliest. What a review covers is its own flag."""
    found = reviewed_flags(database, debate)
    taken = flags_by_line(found)
    flagged = select_lines(database, "debate = ? AND flagged ORDER BY seq", debate)
    runs = more_itertools.split_when(
        (line for line in flagged if line.seq not in taken),
        lambda one, other: one.flag_start != other.flag_start or one.seq + 1 != other.seq,
    )
    found += (Flag(tuple(run)) for run in runs)
    return sorted(found, key=lambda flag: (not flag.changed, -flag.strongest.priority))


def decide(database: Database, flag: Flag, verdict: Verdict) -> None:
    """Records a verdict on the flag as the editor saw it, unless that is out of date."""
    debate, seqs = flag.lines[0].debate, {line.seq for line in flag.lines}
    with database.transaction():
        latest = [
            other.review
            for other in reviewed_flags(database, debate)
            if not seqs.isdisjoint(line.seq for line in other.lines)
        ]
        if latest != ([flag.review] if flag.review else []):
            raise DebatewatchError("This was reviewed a moment ago. Look at it again.")
        reviews.append(database, flag.lines, verdict, flag.review.thread if flag.review else None)
