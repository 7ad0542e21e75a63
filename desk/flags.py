"""The editor's queue: the model's runs of flagged sentences, merged with the reviews."""

import difflib
import hashlib
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import more_itertools

from debatewatch.core.records import queue_score
from debatewatch.desk import reviews
from debatewatch.desk.lines import Line, lines_between
from debatewatch.desk.reviews import Decision, Review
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
    def debate(self) -> str:
        return self.lines[0].debate

    @property
    def seq(self) -> int:
        return self.lines[0].seq

    @property
    def seqs(self) -> range:
        return range(self.seq, self.lines[-1].seq + 1)

    @property
    def strongest(self) -> Line:
        return max(self.lines, key=lambda line: line.priority)

    @property
    def score(self) -> float:
        """Its place in the queue, which a second reading moves."""
        return queue_score(self.strongest.priority, self.strongest.second_score)

    @property
    def state(self) -> Decision | Literal["changed"]:
        return "changed" if self.changed else self.review.decision if self.review else "open"

    @property
    def raised(self) -> bool:
        """Whether anyone took it for a fallacy. An editor may only have corrected its speaker."""
        by_model = any(line.flag_start is not None for line in self.lines)
        return by_model or self.state != "open" or bool(self.review and self.review.note)

    @property
    def waiting(self) -> bool:
        return self.state in ("open", "changed")

    @property
    def type(self) -> str:
        return self.review.type if self.review else self.strongest.type

    @property
    def speaker(self) -> str | None:
        return self.lines[0].speaker

    @property
    def name(self) -> str | None:
        return self.lines[0].name

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def excerpt(self) -> str:
        """The words that an editor kept."""
        return (self.review and not self.changed and self.review.excerpt) or self.text

    @property
    def quote(self) -> str:
        """The excerpt as it is published, with an ellipsis where a sentence was cut."""
        start = self.text.index(self.excerpt)
        starts = {0, *itertools.accumulate(len(line.text) + 1 for line in self.lines)}
        cut_before, cut_after = start not in starts, start + len(self.excerpt) + 1 not in starts
        return "…" * cut_before + self.excerpt + "…" * cut_after

    @property
    def mark(self) -> str:
        """Changes with anything that a decision rests on: words, speaker, type and last review."""
        said = [(line.seq, line.speaker, line.name, line.text) for line in self.lines]
        seen = self.debate, said, self.type, self.review and self.review.id
        return hashlib.sha256(repr(seen).encode()).hexdigest()[:16]


def flags_by_line(flags: Iterable[Flag]) -> dict[int, Flag]:
    return {line.seq: flag for flag in flags for line in flag.lines}


def _likest(review: Review, free: Sequence[Line]) -> tuple[Line, ...]:
    """The free sentences that a changed quote has probably become."""
    reach = _DRIFT_SENTENCES + len(review.quote)
    nearby = [line for line in free if abs(line.seq - review.seq) <= reach]
    quote = " ".join(review.quote).split()
    runs = (
        run
        for length in {1, len(review.quote)}
        for run in more_itertools.sliding_window(nearby, length)
        if run[-1].seq - run[0].seq < length and len({line.heard_as for line in run}) == 1
    )
    return max(
        runs,
        key=lambda run: difflib.SequenceMatcher(
            None, " ".join(line.text for line in run).split(), quote
        ).ratio(),
        default=(),
    )


def _reviewed(database: Database, debate: str, free: dict[int, Line]) -> list[Flag]:
    """Takes each review's sentences out of `free`."""
    found, lost = [], []
    for review in reversed(reviews.standing(database, debate)):
        if (seqs := reviews.locate(database, review)) is None:
            lost.append(review)
        elif all(seq in free for seq in seqs):
            found.append(Flag(tuple(free.pop(seq) for seq in seqs), review))
    for review in lost:
        # A re-analysis may simply not have reached it yet.
        progress = health(database, debate)
        reached = progress.state != "running" or progress.analysed >= review.seq + len(review.quote)
        if reached and (lines := _likest(review, list(free.values()))):
            found.append(Flag(tuple(free.pop(line.seq) for line in lines), review, changed=True))
    return found


def reviewed_flags(database: Database, debate: str) -> list[Flag]:
    return _reviewed(database, debate, {line.seq: line for line in lines_between(database, debate)})


def flags(database: Database, debate: str) -> list[Flag]:
    """Changed quotes come first, and then the likeliest. What a review covers is its own flag."""
    free = {line.seq: line for line in lines_between(database, debate)}
    found = [flag for flag in _reviewed(database, debate, free) if flag.raised]
    runs = more_itertools.split_when(
        (line for line in free.values() if line.flag_start is not None),
        lambda one, other: one.flag_start != other.flag_start or one.seq + 1 != other.seq,
    )
    found += (Flag(tuple(run)) for run in runs)
    return sorted(found, key=lambda flag: (not flag.changed, -flag.score, flag.seq))


def flag_over(database: Database, debate: str, seqs: range) -> Flag | None:
    """The review that touches these sentences, or else the sentences as a flag of their own."""
    for flag in reviewed_flags(database, debate):
        if flag.seq < seqs.stop and seqs.start < flag.seqs.stop:
            return flag
    lines = lines_between(database, debate, seqs.start, seqs.stop - 1)
    whole = len(lines) == len(seqs) and len({line.heard_as for line in lines}) == 1
    return Flag(tuple(lines)) if whole else None


def flag_at(database: Database, debate: str, seq: int) -> Flag | None:
    """The flag that holds this sentence, or else the sentence alone."""
    listed = flags_by_line(flags(database, debate)).get(seq)
    return listed or flag_over(database, debate, range(seq, seq + 1))
